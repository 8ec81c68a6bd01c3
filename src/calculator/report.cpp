#include "calculator/report.hpp"

#include <algorithm>

#include "calculator/dialect.hpp"
#include "rules/fail.hpp"

namespace ndpad::calculator {
namespace {

std::string side_cell(const SideChange& side) {
  if (side.name.empty()) return "-";
  return side.position ? join(side.width, " (", side.name, ", pad[", *side.position, "])")
                       : join(side.width);
}

// Pads each column to its widest cell. A cell of the last column may have several lines.
std::string aligned(const Table& table) {
  std::vector<std::size_t> widths(table[0].size());
  for (const auto& row : table) {
    for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  std::string text;
  for (const auto& row : table) {
    std::string start = "  ";
    for (std::size_t i = 0; i + 1 < row.size(); ++i) {
      start += row[i] + std::string(widths[i] + 2 - row[i].size(), ' ');
    }
    text += start;
    for (const char letter : row.back()) {
      text += letter;
      if (letter == '\n') text.append(start.size(), ' ');
    }
    text += '\n';
  }
  return text;
}

}  // namespace

Table axis_table(const Explanation& explanation) {
  Table table{{"axis", "input", "before", "after", "output"}};
  for (const AxisChange& axis : explanation.axes) {
    const bool is_number = axis.input_name.empty();
    table.push_back({join(table.size() - 1, axis.name.empty() ? "" : " " + axis.name),
                     is_number ? join(axis.input) : axis.input_name, side_cell(axis.before),
                     side_cell(axis.after),
                     !is_number    ? axis.output_name
                     : axis.output ? join(*axis.output)
                                   : "overflows"});
  }
  return table;
}

std::string summary(const Verdict& verdict) {
  if (!verdict.shape) return verdict.error;
  return join(shape_text(*verdict.shape, verdict.names),
              verdict.undefined ? ", with undefined values" : "");
}

std::string all_of(const Conditions& conditions) {
  std::string text;
  for (const std::string& condition : conditions) {
    const bool groups = conditions.size() > 1 && condition.find(" or ") != std::string::npos;
    text += join(text.empty() ? "" : " and ", groups ? join("(", condition, ")") : condition);
  }
  return text;
}

std::string when_it_works(const Verdict& verdict) {
  const bool usually = verdict.shape && !verdict.undefined;
  if (!verdict.conditions.empty())
    return join(usually ? "if " : "only if ", all_of(verdict.conditions));
  return usually && !verdict.names.empty() ? "for all sizes" : "";
}

std::string remark(const Translation& translation) {
  if (translation.conditions.empty()) return translation.note;
  return join("Equal if ", all_of(translation.conditions), translation.note.empty() ? "." : ". ",
              translation.note);
}

std::string summary(const Translation& translation) {
  return translation.code.empty() ? "No equal call." : translation.code;
}

bool versions_differ(const Explanation& explanation) {
  return std::any_of(explanation.versions.begin(), explanation.versions.end(),
                     [&](const Verdict& other) {
                       return summary(other) != summary(explanation.verdict) ||
                              other.conditions != explanation.verdict.conditions;
                     });
}

std::vector<std::string> formulas(const Explanation& explanation) {
  std::vector<std::string> lines;
  for (const AxisChange& axis : explanation.axes) {
    if (axis.before.width != 0 || axis.after.width != 0) lines.push_back(axis.formula);
  }
  return lines;
}

}  // namespace ndpad::calculator

namespace ndpad {

std::string to_string(const Explanation& explanation) {
  using namespace calculator;
  Table facts{{"call", explanation.code},
              {"input", shape_text(explanation.call.shape, explanation.call.names)},
              {explanation.verdict.shape ? "output" : "error", summary(explanation.verdict)}};
  if (const std::string when = when_it_works(explanation.verdict); !when.empty())
    facts.push_back({"works", when});
  if (!explanation.fix.empty()) {
    facts.push_back({"fix", join(explanation.fix, explanation.fixed_code.empty() ? "" : "\n",
                                 explanation.fixed_code)});
  }
  if (!explanation.layer.empty()) facts.push_back({"layer", explanation.layer});
  for (const std::string& note : explanation.notes) facts.push_back({"note", note});
  std::string text = join(explanation.title, " ", explanation.call.version, "\n", aligned(facts));

  if (!explanation.axes.empty()) text += "\nAxes\n" + aligned(axis_table(explanation));
  const std::vector<std::string> lines = formulas(explanation);
  if (!lines.empty()) text += "\n";
  for (const std::string& line : lines) text += join("  ", line, "\n");

  if (versions_differ(explanation)) {
    Table versions;
    for (const Verdict& verdict : explanation.versions) {
      const std::string when = when_it_works(verdict);
      versions.push_back(
          {verdict.version, join(summary(verdict), when.empty() ? "" : "\nIt works ", when)});
    }
    text += "\nBy version\n" + aligned(versions);
  }
  Table calls;
  for (const Translation& other : explanation.translations) {
    const std::string note = remark(other);
    const char* gap = note.empty() ? "" : other.code.empty() ? " " : "\n";
    calls.push_back({other.title, join(summary(other), gap, note)});
  }
  if (!calls.empty()) text += "\nIn each framework\n" + aligned(calls);
  text.pop_back();
  return text;
}

}  // namespace ndpad
