// All that one interpreter holds: its commands, its tensors and its random numbers.
#pragma once

#include <deque>
#include <functional>
#include <map>
#include <random>

#include "tensor.hpp"

namespace ndpad::tcl {

class Session {
 public:
  // Returns the command's result, or null if it has set the interpreter's result and `code` itself.
  using Body = std::function<Tcl_Obj*(Words arguments)>;

  explicit Session(Tcl_Interp* interp) : interp(interp) {}

  // A name with underscores gets its camelCase form too.
  void define(const std::string& name, const Body& body);

  // Returns the new handle.
  Tcl_Obj* add(Tensor tensor);
  [[nodiscard]] std::optional<std::int64_t> number_of(Tcl_Obj* handle) const;
  // `message` gets the handle added if it ends in a space.
  [[nodiscard]] const Tensor& find(Tcl_Obj* handle,
                                   std::string_view message = "Invalid tensor name") const;

  Tcl_Interp* const interp;
  std::map<std::int64_t, Tensor> tensors;
  std::int64_t next_number = 0;
  std::mt19937_64 engine{std::random_device()()};
  int code = TCL_OK;

 private:
  struct Command {
    Session& session;
    std::string name;
    Body body;
  };

  static int invoke(void* data, Tcl_Interp* interp, int count, Tcl_Obj* const* words) noexcept;

  std::deque<Command> commands_;
};

inline constexpr std::string_view naming_the_handle = "Invalid tensor name: ";

std::string camel_case(std::string_view name);
Tcl_Obj* new_handle(std::int64_t number);

void define_padding(Session& session);
void define_creation(Session& session);
void define_queries(Session& session);
void define_own_commands(Session& session);

}  // namespace ndpad::tcl
