#include "runner/sweep_report.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "runner/table.hpp"

namespace ganglion::runner {
namespace {

// Numbers, truth values and lists stay what they are, and all else is text.
std::string setting_json(const std::string& value) {
  return nlohmann::json::accept(value) ? value : json_string(value);
}

}  // namespace

std::string json_text(const std::vector<MemberReport>& members) {
  std::vector<std::string> objects;
  for (const MemberReport& member : members) {
    std::vector<std::string> settings;
    for (const auto& [address, value] : member.variant.settings)
      settings.push_back(json_string(address) + ": " + setting_json(value));
    objects.push_back(fmt::format(R"({{"settings": {{{}}}, "seed": {}, {})", fmt::join(settings, ", "), member.seed,
                                  json_text(member.report).substr(1)));
  }
  return fmt::format("[{}]\n", fmt::join(objects, ",\n "));
}

// A row for each member, and after the table the printed blocks that are more than one value.
std::string plain_text(const std::vector<MemberReport>& members) {
  std::vector<TextRow> rows{{"Member"}};
  std::string blocks;
  for (const MemberReport& member : members) {
    rows.push_back({std::to_string(rows.size())});
    const auto add_cell = [&](const std::string& title, const std::string& text) {
      const std::size_t column = std::ranges::find(rows[0].begin() + 1, rows[0].end(), title) - rows[0].begin();
      if (column == rows[0].size()) rows[0].push_back(title);
      rows.back().resize(std::max(rows.back().size(), column + 1));
      rows.back()[column] = text;
    };
    for (const auto& [address, value] : member.variant.settings) add_cell(address, value);
    add_cell("seed", std::to_string(member.seed));
    Report rest{member.report.steps, member.report.backend, 0, {}, {}};
    for (const auto& [address, values] : member.report.blocks) {
      if (element_count(values.shape) == 1 && values.type == ElementType::f32) {
        add_cell(address, fmt::format("{:.5g}", values.values<float>()[0]));
      } else {
        rest.blocks.emplace_back(address, values);
      }
    }
    for (const Score& score : member.report.scores)
      add_cell("test " + score.address, fmt::format("{:.5g}", score.value));
    if (!rest.blocks.empty()) blocks += fmt::format("\nMember {}\n{}", rows.size() - 1, plain_text(rest));
  }
  return table_text(rows) + blocks;
}

}  // namespace ganglion::runner
