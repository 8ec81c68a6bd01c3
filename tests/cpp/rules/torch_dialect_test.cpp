#include "rules/torch_dialect.hpp"

#include <gmock/gmock.h>

namespace ndpad::torch {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;
using Pad = std::vector<std::int64_t>;

TEST(TorchDialect, PairsStartAtTheLastAxis) {
  const Meaning meaning = interpret({3, 3, 4, 2}, Pad{0, 1, -2, 9, 3, 3}, "symmetric");
  EXPECT_EQ(meaning.spec, Spec({{0, 0}, {3, 3}, {-2, 9}, {0, 1}}, Mode::symmetric));
  EXPECT_EQ(meaning.start, Dims({0, 0, 0, 0}));
  EXPECT_EQ(meaning.shape, Dims({3, 3, 4, 2}));
  EXPECT_EQ(meaning.output_shape, Dims({3, 9, 11, 3}));
}

TEST(TorchDialect, CircularCropsFirst) {
  const Meaning meaning = interpret({5, 4}, Pad{-1, 7, 1, -2}, "circular");
  EXPECT_EQ(meaning.start, Dims({0, 1}));
  EXPECT_EQ(meaning.shape, Dims({3, 3}));
  EXPECT_EQ(meaning.spec, Spec({{1, 0}, {0, 7}}, Mode::wrap));
  EXPECT_EQ(meaning.output_shape, Dims({4, 10}));
  EXPECT_EQ(interpret({0, 2, 4}, Pad{-4, 1}, "circular").output_shape, Dims({0, 2, 1}));
}

TEST(TorchDialect, RefusesMeaninglessCalls) {
  const auto expect = [](const Dims& shape, const Pad& pad, const char* mode, const char* words) {
    EXPECT_THAT([&] { interpret(shape, pad, mode); },
                ThrowsMessage<RuntimeError>(HasSubstr(words)));
  };
  expect({4}, {1}, "constant", "divisible by 2");
  expect({4}, {1, 1, 1, 1}, "constant", "padding length 4 and input of dimension 1");
  expect({8}, {-9, 10}, "constant", "narrow(): length must be non-negative.");
  expect({4}, {-3, -2}, "reflect", "input (W: 4) is too small. Calculated output W: -1");
  expect({1, 1, 1, 1}, {0, 0, 0, 0, 0, 0, -1, -1}, "replicate", "below zero");
  expect({4}, {-3, -2}, "circular", circular_too_small);
  expect({4}, {-4, 2}, "circular", "leave nothing of axis 0");
  expect({0}, {1, 0}, "reflect", "because it is empty");
  expect({4}, {INT64_MAX, INT64_MAX}, "replicate", "overflow");
  EXPECT_THROW(interpret({4}, Pad{1, 1}, "edge"), NotImplementedError);
  EXPECT_THROW(interpret({4}, Pad{1, 1}, "reflect", true), RuntimeError);
}

}  // namespace
}  // namespace ndpad::torch
