#include "runner/output/report.hpp"

#include <fmt/format.h>

#include <cmath>
#include <nlohmann/json.hpp>
#include <numeric>

#include "base/text.hpp"
#include "runner/output/table.hpp"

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
    case ElementType::bf16: return real_text(array.values<kernels::Bf16>()[index], for_json);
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

std::string node_of(const Score& score) { return score.address.substr(0, score.address.find('.')); }

std::string confusion_json(const std::vector<Score>& scores) {
  nlohmann::json all;
  for (const Score& score : scores) {
    if (score.confusion)
      all[node_of(score)] = {{"classes", score.confusion->classes}, {"counts", score.confusion->counts}};
  }
  return all.empty() ? "" : ", \"confusion\": " + all.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

std::string spikes_json(const Report& report) {
  std::vector<std::string> counts;
  for (const auto& [address, count] : report.spikes)
    counts.push_back(fmt::format("{}: {}", json_string(address), count));
  return counts.empty() ? "" : fmt::format(R"(, "spikes": {{{}}})", fmt::join(counts, ", "));
}

std::string scores_json(const std::vector<Score>& scores) {
  std::vector<std::string> parts;
  for (const Score& score : scores) parts.push_back(json_string(score.address) + ": " + real_text(score.value, true));
  return fmt::format("{{{}}}", fmt::join(parts, ", "));
}

std::string validation_json(const Report& report) {
  if (!report.validation) return "";
  return fmt::format(R"(, "validation": {}, "validation_step": {}, "stopped_early": {})",
                     scores_json(report.validation->scores), report.validation->step, report.has_stopped_early);
}

// `row` is what a score's rows are called.
std::string scores_text(const std::vector<Score>& scores, const std::string& row) {
  std::vector<TextRow> rows;
  for (const Score& score : scores) {
    rows.push_back({score.address, fmt::format("{:.5g}", score.value),
                    score.test_rows > 0  ? "over " + counted(score.test_rows, row)
                    : score.episodes > 0 ? "over " + counted(score.episodes, "episode")
                                         : ""});
  }
  return table_text(rows);
}

std::string confusion_text(const Score& score) {
  constexpr std::size_t most_columns = 20;
  constexpr std::size_t most_title_bytes = 70;
  const auto& [classes, counts] = *score.confusion;
  const std::size_t columns = classes.size() <= most_columns ? classes.size() : 0;
  const bool has_numbers = columns > 0 && list_text(classes).size() > most_title_bytes;
  std::vector<TextRow> rows{{""}};
  std::set<std::size_t> right_aligned{columns + 1};
  for (std::size_t guess = 0; guess < columns; ++guess) {
    rows[0].push_back(has_numbers ? std::to_string(guess) : classes[guess]);
    right_aligned.insert(guess + 1);
  }
  rows[0].emplace_back("right");
  for (std::size_t truth = 0; truth < classes.size(); ++truth) {
    TextRow& row =
        rows.emplace_back(TextRow{has_numbers ? fmt::format("{} {}", truth, classes[truth]) : classes[truth]});
    for (std::size_t guess = 0; guess < columns; ++guess) row.push_back(std::to_string(counts[truth][guess]));
    const auto total =
        static_cast<double>(std::accumulate(counts[truth].begin(), counts[truth].end(), std::int64_t{0}));
    row.push_back(total > 0 ? fmt::format("{:.1f}%", 100 * static_cast<double>(counts[truth][truth]) / total) : "");
  }
  return fmt::format("{} of {}{}\n{}", columns > 0 ? "Confusion" : "Classes", printable(node_of(score)),
                     columns > 0 ? ": a row for each true class, a column for each predicted one" : "",
                     table_text(rows, right_aligned));
}

}  // namespace

std::string json_string(const std::string& text) {
  return nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

std::string json_text(const Report& report) {
  std::vector<std::string> blocks;
  for (const auto& [address, array] : report.blocks) blocks.push_back(block_json(address, array));
  return fmt::format(R"({{"steps": {}, "device": "{}", "executor": "{}", "microseconds_per_step": {:.6g}, )"
                     R"("blocks": {{{}}}, "evaluation": {}{}}})",
                     report.steps, name_of(report.device), name_of(report.executor), report.microseconds_per_step,
                     fmt::join(blocks, ", "), scores_json(report.scores),
                     confusion_json(report.scores) + validation_json(report) + spikes_json(report));
}

std::string with_evaluation(std::string json, const std::vector<Score>& scores) {
  const std::string empty = R"("evaluation": {})";
  const std::size_t place = json.rfind(empty);
  if (place == std::string::npos) return json;
  return json.replace(place, empty.size(), R"("evaluation": )" + scores_json(scores) + confusion_json(scores));
}

std::string plain_text(const Report& report) {
  std::string text;
  for (const auto& [address, array] : report.blocks) text += block_text(address, array);
  for (const auto& [address, count] : report.spikes)
    text += fmt::format("Recorded {} of {}\n", counted(count, "spike"), printable(address));
  if (report.validation) {
    text += fmt::format("Validation of the weights of step {}\n{}", with_commas(report.validation->step),
                        scores_text(report.validation->scores, "validation row"));
  }
  if (!report.scores.empty()) text += "Evaluation\n" + scores_text(report.scores, "test row");
  for (const Score& score : report.scores) {
    if (score.confusion) text += confusion_text(score);
  }
  return text;
}

}  // namespace ganglion::runner
