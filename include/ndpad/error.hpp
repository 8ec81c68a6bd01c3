// What ndpad throws. It throws before it writes to the output.
#pragma once

#include <new>
#include <stdexcept>
#include <string>

namespace ndpad {

enum class Fault {
  value,  // A width, shape, mode or buffer breaks a rule.
  type,   // The element type does not suit the request.
  fill,   // The element type cannot hold a fill or end value.
};

class Error : public std::invalid_argument {
 public:
  Error(Fault fault, const std::string& message) : std::invalid_argument(message), fault_(fault) {}
  [[nodiscard]] Fault fault() const noexcept { return fault_; }

 private:
  Fault fault_;
};

class OutOfMemory : public std::bad_alloc {
 public:
  // NOLINTNEXTLINE(bugprone-throw-keyword-missing)
  explicit OutOfMemory(const std::string& message) : message_(message) {}
  [[nodiscard]] const char* what() const noexcept override { return message_.what(); }

 private:
  std::runtime_error message_;  // Unlike a string, it copies without throwing.
};

}  // namespace ndpad
