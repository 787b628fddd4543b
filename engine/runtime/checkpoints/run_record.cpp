#include "engine/runtime/checkpoints/run_record.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/error.hpp"
#include "base/text.hpp"

namespace ganglion {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(FileDigest, bytes, checksum)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TrainedRows, training_sum, test_sum, sampling, filter)

namespace {

using nlohmann::json;

const std::string prefix = "ganglion.";

[[noreturn]] void refuse_as_damaged(const std::string& key) {
  refuse("its metadata '{}{}' is missing or damaged", prefix, key);
}

const std::string& text_at(const Metadata& metadata, const std::string& key) {
  if (!metadata.contains(prefix + key)) refuse_as_damaged(key);
  return metadata.at(prefix + key);
}

std::int64_t number_at(const Metadata& metadata, const std::string& key) {
  const std::optional<std::int64_t> number = parse_integer(text_at(metadata, key));
  if (!number) refuse_as_damaged(key);
  return *number;
}

template <class T>
void read_json(const Metadata& metadata, const std::string& key, T& value) {
  try {
    json::parse(text_at(metadata, key)).get_to(value);
  } catch (const json::exception&) {
    refuse_as_damaged(key);
  }
}

std::string json_text(const json& value) { return value.dump(-1, ' ', false, json::error_handler_t::replace); }

}  // namespace

Metadata to_metadata(const RunRecord& record) {
  Metadata recipes;
  for (const auto& [dataset, recipe] : record.recipes) recipes[dataset] = to_json_text(recipe);
  Metadata metadata{{prefix + "format", std::to_string(record.format)},
                    {prefix + "steps", std::to_string(record.steps)},
                    {prefix + "seed", std::to_string(record.seed)},
                    {prefix + "lengthened", json_text(record.is_lengthened)},
                    {prefix + "weights", json_text(record.weights)},
                    {prefix + "outputs", json_text(record.outputs)},
                    // As the header will store it, which its checksum must match.
                    {prefix + "project", json::parse(json_text(record.project)).get<std::string>()},
                    {prefix + "data", json_text(recipes)},
                    {prefix + "files", json_text(record.files)},
                    {prefix + "trained_rows", json_text(record.trained_rows)},
                    {prefix + "untrained", json_text(record.untrained)},
                    {prefix + "doubts", json_text(record.doubts)}};
  if (!record.validation.empty()) metadata[prefix + "validation"] = record.validation;
  return metadata;
}

void require_known_format(const Metadata& metadata) {
  if (!metadata.contains(prefix + "format") || number_at(metadata, "format") <= checkpoint_format) return;
  refuse("the checkpoint has format {}, and this Ganglion reads up to {}; install a newer one",
         number_at(metadata, "format"), checkpoint_format);
}

std::optional<RunRecord> parse_run_record(const Metadata& metadata) {
  if (!metadata.contains(prefix + "format")) return std::nullopt;
  const std::int64_t format = number_at(metadata, "format");
  RunRecord record{.format = static_cast<int>(format),
                   .steps = number_at(metadata, "steps"),
                   .seed = number_at(metadata, "seed"),
                   .project = text_at(metadata, "project")};
  if (format < 1) refuse_as_damaged("format");
  if (record.steps < 0) refuse("its step count is negative");
  read_json(metadata, "weights", record.weights);
  read_json(metadata, "outputs", record.outputs);
  Metadata recipes;
  read_json(metadata, "data", recipes);
  for (const auto& [dataset, text] : recipes) record.recipes[dataset] = parse_recipe(text);
  if (format == 1) return record;
  read_json(metadata, "lengthened", record.is_lengthened);
  read_json(metadata, "files", record.files);
  read_json(metadata, "trained_rows", record.trained_rows);
  read_json(metadata, "untrained", record.untrained);
  read_json(metadata, "doubts", record.doubts);
  if (metadata.contains(prefix + "validation")) record.validation = text_at(metadata, "validation");
  if (std::ranges::count(record.trained_rows, 0, &TrainedRows::sampling) > 0) refuse_as_damaged("trained_rows");
  return record;
}

}  // namespace ganglion
