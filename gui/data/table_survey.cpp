#include "gui/data/table_survey.hpp"

#include <cmath>

#include "base/files.hpp"
#include "base/readers.hpp"
#include "base/text.hpp"
#include "engine/project/data_paths.hpp"
#include "formats/arrays/array_file.hpp"
#include "formats/file_kind.hpp"
#include "formats/images/cifar.hpp"
#include "formats/images/image.hpp"
#include "formats/output_file.hpp"
#include "formats/sounds/sound_folder.hpp"
#include "formats/sounds/wav.hpp"
#include "formats/table/feature_choice.hpp"
#include "nodes/data/table_properties.hpp"

namespace ganglion::gui {
namespace {

using ColumnKind = SurveyedColumn::Kind;

constexpr std::size_t most_column_classes = 100;

ColumnKind kind_of_column(const TableProfile& profile, std::size_t column, std::size_t words) {
  if (profile.filled(column) == 0) return ColumnKind::empty;
  if (holds_dates(profile, column)) return ColumnKind::dates;
  const Identifier identifier = detect_identifier(profile, column);
  if (identifier == Identifier::yes || is_index_or_padding(profile, column)) return ColumnKind::identifiers;
  if (words > most_column_classes || (words >= 10 && words == profile.filled(column))) return ColumnKind::free_text;
  if (identifier == Identifier::ambiguous) return ColumnKind::maybe_identifiers;
  return words > 0 ? ColumnKind::words : ColumnKind::numbers;
}

std::vector<std::string> few_whole_numbers(const TableProfile& profile, std::size_t column) {
  std::set<double> seen;
  for (std::size_t row = 0; row < profile.table().rows(); ++row) {
    const std::optional<double> number = profile.peek_number(row, column);
    if (!number) continue;
    seen.insert(*number + 0.0);
    if (std::floor(*number) != *number || seen.size() > most_column_classes) return {};
  }
  std::vector<std::string> names;
  names.reserve(seen.size());
  for (const double number : seen) names.push_back(fmt::format("{:.0f}", number));
  return names;
}

// A name may be empty or come twice, and a number may be another column's name.
std::string key_of_column(const Table& table, const std::multiset<std::string>& names, std::size_t column) {
  std::string name = names.empty() ? "" : table.names()[column];
  if (!name.empty() && names.count(name) == 1) return name;
  const std::string number = std::to_string(column + 1);
  return names.contains(number) ? "-" + std::to_string(table.columns() - column) : number;
}

TableSurvey read_survey(const std::filesystem::path& path, const TableOptions& options) {
  const Table table(read_file(path), options);
  const TableProfile profile(table, options);
  const std::multiset<std::string> names(table.names().begin(), table.names().end());
  TableSurvey survey{static_cast<std::int64_t>(table.rows()), {}};
  for (std::size_t column = 0; column < table.columns(); ++column) {
    std::vector<std::string> words;
    if (holds_words(profile, column))
      words = Categories::sorted(profile.spellings(column, 10 * most_column_classes)).names();
    const ColumnKind kind = kind_of_column(profile, column, words.size());
    const bool has_name = !table.names().empty() && !table.names()[column].empty();
    survey.columns.push_back({has_name ? table.names()[column] : fmt::format("column {}", column + 1),
                              key_of_column(table, names, column), kind, !words.empty(),
                              static_cast<std::int64_t>(table.rows() - profile.filled(column)),
                              words.empty() ? few_whole_numbers(profile, column) : words});
  }
  return survey;
}

}  // namespace

FileContent content_of(const std::filesystem::path& path) {
  const std::string ending = folded(path.extension().string());
  if (is_cifar(path)) return FileContent::arrays;
  if (std::filesystem::is_directory(path)) return is_folder_of_sounds(path) ? FileContent::sounds : FileContent::images;
  if (!std::filesystem::is_regular_file(path)) refuse("there is no such file");
  if (is_in(ending, {".yaml", ".yml"})) return FileContent::project;
  if (ending == ".safetensors") return FileContent::checkpoint;
  // The importer says what to do with those that it cannot take.
  if (is_in(ending, {".onnx", ".nir", ".cfg", ".weights", ".pt", ".pth", ".keras"})) return FileContent::model;
  const std::string start = FileReader(path).read_text(signature_bytes);
  if (start.empty()) refuse("it is empty");
  if (is_png(start) || is_jpeg(start)) return FileContent::images;
  if (is_wav(start)) return FileContent::sounds;
  refuse_foreign_data(start);
  if (is_zip_file(start) || is_array_file(start)) return FileContent::arrays;
  require_text(start);
  const auto has_key = [&](const char* key) { return ("\n" + start).find(key) != std::string::npos; };
  return has_key("\nformat:") || has_key("\nnodes:") ? FileContent::project : FileContent::table;
}

std::string SurveyedColumn::description() const {
  static const std::array names{"numbers", "", "identifiers", "perhaps identifiers", "dates", "free text", "empty"};
  const std::string text =
      kind == Kind::words ? counted(std::ssize(classes), "word") : names.at(static_cast<int>(kind));
  return missing > 0 && kind != Kind::empty ? fmt::format("{}, {} missing", text, with_commas(missing)) : text;
}

const SurveyedColumn* TableSurvey::find(const std::string& name) const {
  auto found = std::ranges::find(columns, name, &SurveyedColumn::key);
  if (found == columns.end())
    found = std::ranges::find(columns, name_key(name), [](const SurveyedColumn& each) { return name_key(each.key); });
  if (found != columns.end()) return &*found;
  const std::int64_t number = parse_integer(name).value_or(0);
  if (number == 0 || number > std::ssize(columns) || number < -std::ssize(columns)) return nullptr;
  return &columns[number > 0 ? number - 1 : std::ssize(columns) + number];
}

std::set<const SurveyedColumn*> TableSurvey::named_in(const Node& node, const std::string& property) const {
  std::set<const SurveyedColumn*> named;
  if (!node.properties.has(property)) return named;
  for (const std::string& name : node.properties.names(property)) named.insert(find(name));
  return named;
}

std::vector<std::string> TableSurvey::keys() const {
  std::vector<std::string> all;
  std::ranges::transform(columns, std::back_inserter(all), &SurveyedColumn::key);
  return all;
}

std::shared_ptr<const TableSurvey> survey_table(const std::filesystem::path& path, const TableOptions& options) {
  const auto wanted =
      std::tuple(path, FileVersion::of(path), options.separator, options.header, options.decimal, options.names);
  static std::remove_const_t<decltype(wanted)> known;
  static std::shared_ptr<const TableSurvey> survey;
  if (!survey || known != wanted) survey = std::make_shared<const TableSurvey>(read_survey(path, options));
  known = wanted;
  return survey;
}

std::shared_ptr<const TableSurvey> survey_dataset(const editing::Revision& revision, const std::string& node) {
  const Node* dataset = revision.find_node(node);
  if (!is_dataset(dataset) || !dataset->properties.has("file")) return nullptr;
  try {
    const std::filesystem::path path = find_data_file(revision.graph(), dataset->properties, "file");
    if (content_of(path) != FileContent::table) return nullptr;
    TableOptions options = nodes::table_options_in(dataset->properties);
    std::shared_ptr<const TableSurvey> survey = survey_table(path, options);
    // As in the Dataset, a target's name tells a header that could pass for a row.
    if (!dataset->properties.has("target_column") || survey->columns[0].key != "1") return survey;
    options.names = dataset->properties.names("target_column");
    std::erase_if(options.names, [](const std::string& name) { return parse_integer(name).has_value(); });
    return survey_table(path, options);
  } catch (const std::exception&) {
    return nullptr;  // the Dataset says why, or it is read on another machine
  }
}

bool is_dataset(const Node* node) {
  return node != nullptr && node->type != nullptr && node->type->traits.takes_queries;
}

bool has_sounds(const Model& model, const std::string& dataset) {
  return model.find_block(dataset + ".lengths") != nullptr;
}

bool names_columns(const Property& property) {
  return property.type == PropertyType::names &&
         (property.name.ends_with("column") || property.name.ends_with("columns"));
}

}  // namespace ganglion::gui
