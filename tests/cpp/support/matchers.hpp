// The matchers that most tests use.
#pragma once

#include <gmock/gmock.h>

#include "ndpad/error.hpp"

namespace ndpad::test {

using testing::ElementsAre;
using testing::FieldsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

// Matches a callable that throws an Error whose message starts with `text`.
inline auto refusal(const char* text) { return ThrowsMessage<Error>(testing::StartsWith(text)); }

template <class Call>
void expect_refusal(Call call, const char* words) {
  EXPECT_THAT(call, ThrowsMessage<Error>(HasSubstr(words)));
}

}  // namespace ndpad::test
