// The calculator for JavaScript. Sizes cross as text or BigInt, since a Number stops at 2^53.
#include <emscripten/bind.h>

#include "calculator/dialect.hpp"
#include "calculator/pasted.hpp"
#include "calculator/picture.hpp"
#include "calculator/report.hpp"
#include "ndpad/explain.hpp"

namespace ndpad::calculator {
namespace {

using emscripten::val;

val object(std::initializer_list<std::pair<const char*, val>> fields) {
  val result = val::object();
  for (const auto& [name, value] : fields) result.set(name, value);
  return result;
}

template <class Range, class Convert>
val array(const Range& range, Convert convert) {
  val result = val::array();
  for (const auto& item : range) result.call<void>("push", convert(item));
  return result;
}

val text(std::string_view words) { return val(std::string(words)); }
val texts(const std::vector<std::string>& lines) { return array(lines, text); }

val verdict_of(const Verdict& verdict) {
  return object({{"version", text(verdict.version)},
                 {"summary", text(summary(verdict))},
                 {"when", text(when_it_works(verdict))},
                 {"state", text(!verdict.shape      ? "error"
                                : verdict.undefined ? "undefined"
                                                    : "ok")}});
}

val translation_of(const Translation& other) {
  return object({{"title", text(other.title)},
                 {"imports", text(other.imports)},
                 {"code", text(other.code)},
                 {"summary", text(summary(other))},
                 {"note", text(remark(other))}});
}

val cell_of(const Cell& cell) {
  return object({{"index", val::global("BigInt")(std::to_string(cell.index))},
                 {"kept", val(cell.kept)},
                 {"source", cell.source ? val(*cell.source) : val::null()}});
}

val strip_of(const Strip& strip) {
  return object({{"axis", val(strip.axis)},
                 {"input", array(strip.input, cell_of)},
                 {"output", array(strip.output, cell_of)}});
}

val answer_of(const Explanation& answer) {
  return object({{"title", text(answer.title)},
                 {"code", text(answer.code)},
                 {"input", text(shape_text(answer.call.shape, answer.call.names))},
                 {"pad", text(to_string(answer.call.pad))},
                 {"mode", text(answer.call.mode)},
                 {"verdict", verdict_of(answer.verdict)},
                 {"fix", text(answer.fix)},
                 {"fixedCode", text(answer.fixed_code)},
                 {"layer", text(answer.layer)},
                 {"notes", texts(answer.notes)},
                 {"table", array(axis_table(answer), texts)},
                 {"formulas", texts(formulas(answer))},
                 {"versions", array(answer.versions, verdict_of)},
                 {"translations", array(answer.translations, translation_of)},
                 {"picture", array(picture(answer), strip_of)}});
}

// `form` holds the page's fields by name.
val calculate(const val& form, bool solves) {
  const auto field = [&](const char* name) { return form[name].as<std::string>(); };
  const auto dims = [&](const char* name) { return parse_dims(field(name), name); };
  try {
    const Call call = parse_call({field("shape"), solves ? "()" : field("pad"), field("mode"),
                                  field("framework"), field("version")});
    if (!solves) return answer_of(explain(call));
    const std::string kind = field("goal");
    const Dims sizes = parse_dims(field("sizes"), kind == "same" ? "kernel" : kind);
    Goal goal{.same = sizes};
    if (kind == "same") {
      goal.stride = dims("stride");
      goal.dilation = dims("dilation");
    } else {
      goal = {.align = parse_align(field("align"))};
      (kind == "target" ? goal.target : goal.multiple) = sizes;
    }
    return answer_of(solve(call, goal));
  } catch (const Error& error) {
    const std::string_view message = error.what();
    return object({{"problem", text(message.substr(message.find(": ") + 2))}});
  }
}

val choices(const std::string& pad) {
  Choices found;
  try {
    found = choices_in(pad);
  } catch (const Error&) {  // calculate() reports it.
  }
  return object({{"framework", text(found.framework)}, {"mode", text(found.mode)}});
}

// Without the second names that some modes have.
val mode_names(const Dialect& dialect) {
  std::vector<std::string> names;
  for (const ModeName& named : dialect.modes) {
    if (first_name(dialect.modes, named.mode) == &named) names.emplace_back(named.name);
  }
  return texts(names);
}

val frameworks() {
  return array(dialects(), [](const Dialect* dialect) {
    return object({{"name", text(dialect->name)},
                   {"title", text(dialect->title)},
                   {"order", text(dialect->order)},
                   {"versions", array(dialect->versions, text)},
                   {"modes", mode_names(*dialect)}});
  });
}

}  // namespace

EMSCRIPTEN_BINDINGS(ndpad) {
  emscripten::function("calculate", calculate);
  emscripten::function("choices", choices);
  emscripten::function("frameworks", frameworks);
}

}  // namespace ndpad::calculator
