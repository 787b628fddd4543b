#include "runner/report.hpp"

#include <fmt/format.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "formats/text.hpp"
#include "runner/table.hpp"

namespace ganglion::runner {
namespace {

// The shortest text that reads back as the same value.
template <class Real>
std::string real_text(Real value, bool for_json) {
  return for_json && !std::isfinite(value) ? "null" : fmt::format("{}", value);
}

std::string value_text(const Array& array, std::int64_t index, bool for_json) {
  switch (array.type) {
    case ElementType::f32: return real_text(array.values<float>()[index], for_json);
    case ElementType::u8: return std::to_string(array.values<std::uint8_t>()[index]);
    case ElementType::i32: return std::to_string(array.values<std::int32_t>()[index]);
    default: return std::to_string(array.values<std::int64_t>()[index]);
  }
}

std::string block_json(const std::string& address, const Array& array) {
  std::string text =
      fmt::format(R"({}: {{"shape": [{}], "values": [)", json_string(address), fmt::join(array.shape, ", "));
  const std::int64_t count = element_count(array.shape);
  for (std::int64_t index = 0; index < count; ++index) {
    if (index > 0) text += ", ";
    text += value_text(array, index, true);
  }
  return text + "]}";
}

std::string block_text(const std::string& address, const Array& array) {
  const std::int64_t width = array.shape.back();
  std::vector<TextRow> rows(element_count(array.shape) / width);
  for (std::int64_t index = 0; index < std::ssize(rows) * width; ++index)
    rows[index / width].push_back(value_text(array, index, false));
  return fmt::format("{} {}\n{}", printable(address), shape_text(array.shape), table_text(rows));
}

}  // namespace

std::string json_string(const std::string& text) {
  return nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

std::string json_text(const Report& report) {
  std::vector<std::string> blocks;
  for (const auto& [address, array] : report.blocks) blocks.push_back(block_json(address, array));
  std::vector<std::string> scores;
  for (const Score& score : report.scores)
    scores.push_back(json_string(score.address) + ": " + real_text(score.value, true));
  return fmt::format(R"({{"steps": {}, "device": "{}", "executor": "{}", "microseconds_per_step": {:.6g}, )"
                     R"("blocks": {{{}}}, "evaluation": {{{}}}}})",
                     report.steps, name_of(report.backend.device_kind), name_of(report.backend.executor),
                     report.microseconds_per_step, fmt::join(blocks, ", "), fmt::join(scores, ", "));
}

std::string plain_text(const Report& report) {
  std::string text;
  for (const auto& [address, array] : report.blocks) text += block_text(address, array);
  std::vector<TextRow> rows;
  for (const Score& score : report.scores) {
    rows.push_back({score.address, fmt::format("{:.5g}", score.value),
                    score.test_rows > 0 ? "over " + counted(score.test_rows, "test row") : ""});
  }
  return rows.empty() ? text : text + "Evaluation\n" + table_text(rows);
}

}  // namespace ganglion::runner
