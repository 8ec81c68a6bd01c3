// What ndpad throws. It throws before it writes to the output.
#pragma once

#include <new>
#include <stdexcept>
#include <string>
#include <string_view>

namespace ndpad {

enum class Fault {
  value,  // A width, shape, mode or buffer breaks a rule.
  type,   // The element type does not suit the request.
  fill,   // The element type cannot hold a fill or end value.
};

// The parts of a message, which reads "operation: problem".
class Refusal {
 public:
  // Empty where the message is in another library's words.
  [[nodiscard]] std::string_view operation() const noexcept { return {message(), operation_size_}; }
  [[nodiscard]] const char* problem() const noexcept {
    return message() + (operation_size_ == 0 ? 0 : operation_size_ + 2);
  }

 protected:
  Refusal(std::string_view operation, const std::string& problem)
      // NOLINTNEXTLINE(bugprone-throw-keyword-missing)
      : message_(operation.empty() ? problem : std::string(operation) + ": " + problem),
        operation_size_(operation.size()) {}

  [[nodiscard]] const char* message() const noexcept { return message_.what(); }

 private:
  std::runtime_error message_;  // Unlike a string, it copies without throwing.
  std::size_t operation_size_;
};

class Error : public Refusal, public std::invalid_argument {
 public:
  Error(Fault fault, std::string_view operation, const std::string& problem)
      : Refusal(operation, problem), std::invalid_argument(message()), fault_(fault) {}
  Error(Fault fault, const std::string& message) : Error(fault, "", message) {}

  [[nodiscard]] Fault fault() const noexcept { return fault_; }

 private:
  Fault fault_;
};

class OutOfMemory : public Refusal, public std::bad_alloc {
 public:
  OutOfMemory(std::string_view operation, const std::string& problem)
      : Refusal(operation, problem) {}
  explicit OutOfMemory(const std::string& message) : Refusal("", message) {}

  [[nodiscard]] const char* what() const noexcept override { return message(); }
};

}  // namespace ndpad
