// Typed text, through the parsers and the calculator. An input is one line:
// shape|pad|mode|framework|version|goal|stride|dilation|align, of which any tail may be left out.
#include <algorithm>
#include <cstdlib>
#include <iostream>

#include "ndpad/ndpad.hpp"

namespace ndpad::test {
namespace {

void require(bool holds, const char* rule, std::string_view text) {
  if (holds) return;
  std::cerr << rule << ": " << text << '\n';
  std::abort();
}

void check_printable(std::string_view text) {
  const auto is_control = [](unsigned char c) { return (c < ' ' && c != '\n') || c == 0x7f; };
  require(!text.empty() && std::ranges::none_of(text, is_control), "not fit for a terminal", text);
}

// Any other exception ends the run.
template <class Step>
bool is_accepted(Step step) {
  try {
    step();
    return true;
  } catch (const Error& error) {
    check_printable(error.what());
    return false;
  }
}

void check_reads_back(const Call& call) {
  const std::string shape = to_string(call.shape);
  const std::string pad = to_string(call.pad);
  if (pad.size() > 10000) return;  // The parser's limit.
  const auto read_back = [&] {
    require(parse_dims(shape) == call.shape, "reads back as another shape", shape);
    const PadArgument again = parse_pad(pad);
    require(again.form == call.pad.form && again.values == call.pad.values &&
                again.axes == call.pad.axes,
            "reads back as another pad", pad);
  };
  require(is_accepted(read_back), "does not read back", shape + " " + pad);
}

void check_answer(const Explanation& answer) {
  const std::string report = to_string(answer);
  check_printable(report);
  const Verdict& verdict = answer.verdict;
  require(verdict.shape.has_value() == verdict.error.empty(), "needs a shape or an error", report);
  if (!verdict.shape) return;
  for (std::size_t axis = 0; axis < verdict.shape->size(); ++axis) {
    const bool is_named = !verdict.names.empty() && !verdict.names[axis].empty();
    require(is_named || (*verdict.shape)[axis] >= 0, "has a negative size", report);
  }
  for (const std::string& condition : verdict.conditions) check_printable(condition);
}

void check_line(std::string_view line) {
  const auto field = [&line](std::string_view otherwise) {
    const std::string_view text = line.substr(0, line.find('|'));
    line.remove_prefix(std::min(text.size() + 1, line.size()));
    return std::string(text.empty() ? otherwise : text);
  };
  // What cannot be read keeps its default, so that the later steps still run.
  Call call{.shape = {1, 3, 4}, .pad = {1, 1}};
  CallText text{field(""), field("")};
  is_accepted([&] { call.shape = parse_dims(text.shape); });
  is_accepted([&] { call.pad = parse_pad(text.pad); });
  check_reads_back(call);
  if (const std::string mode = field(""); !mode.empty()) text.mode = call.mode = mode;
  if (const std::string name = field(""); !name.empty()) text.framework = call.framework = name;
  text.version = call.version = field("");
  // A line of the seeds cannot hold a line break.
  std::ranges::replace(text.pad, '~', '\n');
  is_accepted([&] { call = parse_call(text); });
  is_accepted([&] { check_answer(explain(call)); });

  if (line.empty()) return;
  is_accepted([&] {
    Goal goal;
    const std::string wanted = field(" ");
    auto& kind = wanted[0] == 't' ? goal.target : wanted[0] == 'm' ? goal.multiple : goal.same;
    kind = parse_dims(wanted.substr(1));
    goal.stride = parse_dims(field("1"));
    goal.dilation = parse_dims(field("1"));
    goal.align = static_cast<Align>(field("0")[0] % 3U);
    check_answer(solve(call, goal));
  });
}

}  // namespace
}  // namespace ndpad::test

extern "C" int LLVMFuzzerTestOneInput(const char* text, std::size_t size) {
  ndpad::test::check_line({text, size});
  return 0;
}
