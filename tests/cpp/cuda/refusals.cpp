// For test_unusable_gpus.py, which runs it on a stand-in driver. Prints the obstacle of each device
// in its arguments, and what each function throws there.
#include <array>
#include <functional>
#include <iostream>
#include <thread>

#include "ndpad/ndpad.hpp"

namespace {

using namespace ndpad;

std::string obstacle_from_many_threads(int device) {
  std::array<std::string, 8> answers;
  std::vector<std::thread> threads;
  threads.reserve(answers.size());
  for (std::string& answer : answers) {
    threads.emplace_back([&answer, device] { answer = cuda::obstacle(device); });
  }
  for (std::thread& thread : threads) thread.join();
  const bool agree = std::ranges::count(answers, answers[0]) == std::ssize(answers);
  return agree ? answers[0] : "the threads disagree";
}

void print_refusals(cuda::Stream stream) {
  std::array<float, 3> inner{};
  std::array<float, 5> outer{};
  std::array<float, 3> other{};
  const View small = view(inner.data(), {3});
  const View large = view(outer.data(), {5});
  const std::array<ConstView, 1> items{small};
  const Spec spec({{1, 1}}, Mode::mean);
  const std::array<std::function<void()>, 6> calls{
      [&] { cuda::pad(small, spec, large, stream); },
      [&] { cuda::pad_adjoint(large, spec, small, stream); },
      [&] { cuda::pad_vjp(small, large, spec, view(other.data(), {3}), stream); },
      [&] { cuda::fill_halo(large, spec, stream); },
      [&] {
        cuda::stack(items, {}, view(other.data(), {1, 3}), stream);
      },
      [&] { cuda::concatenate(items, 0, spec, large, stream); }};
  for (const auto& call : calls) {
    try {
      call();
    } catch (const std::exception& error) {
      std::cout << error.what() << '\n';
    }
  }
}

}  // namespace

int main(int count, char** arguments) {
  for (int i = 1; i < count; ++i) {
    const int device = std::atoi(arguments[i]);
    const std::string obstacle = obstacle_from_many_threads(device);
    std::cout << obstacle << '\n';
    if (!obstacle.empty()) print_refusals({device});
  }
}
