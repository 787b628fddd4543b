#include "nodes/data/dataset/sources.hpp"

#include <algorithm>
#include <cmath>

#include "base/limits.hpp"
#include "base/text.hpp"
#include "engine/project/precise_values.hpp"
#include "formats/samples/find_float.hpp"
#include "formats/samples/frame.hpp"
#include "formats/samples/row_hashes.hpp"
#include "nodes/data/arrays.hpp"
#include "nodes/data/dataset/classes.hpp"
#include "nodes/data/dataset/files.hpp"
#include "nodes/data/dataset/missing.hpp"

namespace ganglion::nodes {
namespace {

// Flat rows fit any shape, but channels last must not pass for channels first.
bool can_stand_for(Shape given, Shape wanted) {
  std::erase(given, 1);
  std::erase(wanted, 1);
  return element_count(given) == element_count(wanted) && (given.size() != wanted.size() || given == wanted);
}

// The hashes keep the labels as the file has them, since an index shifts when a class is added.
Samples with_class_indices(Samples targets, const std::vector<std::string>& classes, bool may_name_in_order) {
  if (!classes.empty() && !targets.values.is_mapped) keep_hashes(targets);
  Samples indices = as_indices(targets, classes, may_name_in_order);
  indices.hashes = targets.hashes;
  return indices;
}

// Checkpoints hold it, and so fix what it covers: a table counts with all of its rows' means filled in.
std::uint32_t checksum_of(const SampleSet& set, bool is_table) {
  Samples features = *set.features;
  if (const Grouping grouping(features.row_shape()); is_table && features.find_missing())
    fill_missing(features, grouping, means_of(features, {}, grouping));
  return features.checksum(set.targets && !set.targets->values.is_mapped ? set.targets->checksum() : 0);
}

class SourceReader {
 public:
  SourceReader(const NodeBuilder& builder, Data& data)
      : builder_(builder), properties_(builder.properties()), data_(data) {}

  SampleSets read() {
    SampleSets sets = read_training();
    data_.recipe.row_shape = sets.training.features->row_shape();
    if (sets.training.targets) data_.recipe.target_shape = sets.training.targets->row_shape();
    const bool is_table = data_.recipe.table_width > 0;
    name_listed_columns();
    settle_classes(sets.training);
    if (!properties_.has("random_rows")) {
      if (!sets.training.features->values.is_mapped) data_.recipe.checksum = checksum_of(sets.training, is_table);
      settle_missing(sets.training, property_for(""));
    }
    if (properties_.has("held_out")) {
      if (!property_for("test_").empty())
        builder_.refuse_property("held_out", fmt::format("give 'held_out' or '{}', not both", property_for("test_")));
      sets.test = {};
    }
    if (!property_for("test_").empty())
      sets.test = read_with_targets("test_", DataUse::test, sets.training.targets.has_value()).training;
    if (!sets.test.features && !property_for("test_target_").empty())
      builder_.refuse_property(
          property_for("test_target_"),
          fmt::format("'{}' needs 'test_file' or 'test_values' beside it", property_for("test_target_")));
    if (!sets.test.features) return sets;
    const std::string own = property_for("test_").empty() ? "file" : property_for("test_");
    fit_test(sets, own);
    settle_missing(sets.test, own);
    return sets;
  }

  SampleSets read_query(const Query& query) {
    data_.recipe = *query.recipe;
    std::vector<std::string> warnings;
    const FileRequest request{properties_, DataUse::test, false, true, if_wanted(data_.selection.series)};
    SampleSet set = read_data_file(query.input, request, data_.recipe, warnings).training;
    tell("file", warnings);
    Shape& shape = set.features->values.shape;
    if (set.features->widths.empty() && !can_stand_for(set.features->row_shape(), data_.recipe.row_shape) &&
        can_stand_for(shape, data_.recipe.row_shape)) {
      shape.insert(shape.begin(), 1);
      if (set.features->doubles) set.features->doubles->shape = shape;
      set.features->hashes.reset();
    }
    if (!set.features->labels.empty() || !can_stand_for(set.features->row_shape(), data_.recipe.row_shape)) {
      refuse("{}: its rows hold {} of the shape {}, and the model takes numbers of the shape {}",
             data_name(query.input), set.features->labels.empty() ? "numbers" : "texts",
             shape_text(set.features->row_shape()), shape_text(data_.recipe.row_shape));
    }
    set.targets.reset();
    try {
      refuse_or_drop_missing(builder_, set, data_.recipe);
    } catch (const InputError& error) {
      refuse("{}: {}", data_name(query.input), error.what());
    }
    return {set, {}};
  }

 private:
  Series* if_wanted(Series& series) const { return properties_.has("series_column") ? &series : nullptr; }

  // Empty if there is neither.
  std::string property_for(const std::string& prefix) const {
    const std::string file = prefix + "file";
    const std::string values = prefix + "values";
    if (properties_.has(file) && properties_.has(values))
      builder_.refuse_property(values, fmt::format("give '{}' or '{}', not both", file, values));
    return properties_.has(file) ? file : properties_.has(values) ? values : "";
  }

  // A program gives its arrays as values, though they stand in the place of files.
  std::string as_given(const std::string& property) const {
    const bool is_array = property.ends_with("file") && is_frame_path(properties_.text(property));
    return is_array ? property.substr(0, property.rfind("file")) + "values" : property;
  }

  template <class Action>
  auto blaming(const std::string& property, Action action) const {
    try {
      return action();
    } catch (const InputError& error) {
      builder_.refuse_property(property, error.what());
    }
  }

  void tell(const std::string& property, const std::vector<std::string>& warnings) {
    for (const std::string& warning : warnings) data_.warnings.emplace_back(property, warning);
  }

  SampleSets read_property(const std::string& property, const FileRequest& request) {
    std::vector<std::string> warnings;
    SampleSets sets = blaming(property, [&] {
      return property.ends_with("file") ? read_data_file(data_path(builder_, property), request, data_.recipe, warnings)
                                        : SampleSets{{Samples::of(precise_values(properties_, property))}, {}};
    });
    tell(property, warnings);
    return sets;
  }

  SampleSets read_with_targets(const std::string& prefix, DataUse use, bool wants_targets) {
    const std::string own = property_for(prefix);
    const std::string other = property_for(prefix + "target_");
    const bool keeps_rows = !other.empty() || properties_.has("window");
    Series* series = if_wanted(use == DataUse::test ? data_.selection.test_series : data_.selection.series);
    SampleSets sets = read_property(own, {properties_, use, wants_targets && other.empty(), keeps_rows, series});
    SampleSet& set = sets.training;
    if (!set.features->labels.empty())
      builder_.refuse_property(own, fmt::format("'{}' holds text, and only targets may", own));
    warn_of_infinity(own, set.features->values);
    if (!wants_targets) set.targets.reset();
    if (!other.empty())
      set.targets = read_property(other, {properties_, use == DataUse::test ? DataUse::test_targets : DataUse::targets,
                                          false, true})
                        .training.features;
    require_a_target_for_each_row(set, own, other.empty() ? own : other);
    return sets;
  }

  void require_a_target_for_each_row(const SampleSet& set, const std::string& own, const std::string& other) const {
    if (!set.targets || set.targets->rows() == set.features->rows()) return;
    builder_.refuse_property(
        other,
        own == other
            ? fmt::format("'{}' has {} targets and {} rows of features", own, set.targets->rows(), set.features->rows())
            : fmt::format("'{}' has {} rows and '{}' has {}{}", as_given(other), set.targets->rows(), as_given(own),
                          set.features->rows(),
                          std::abs(set.targets->rows() - set.features->rows()) == 1 && as_given(own) == own
                              ? "; in a table, a first line may have been taken as a header or as a row"
                              : ""));
  }

  void warn_of_infinity(const std::string& property, const SharedArray& features) {
    if (features.is_mapped) return;
    const std::optional<std::size_t> index = find_float(features, [](float value) { return std::isinf(value); });
    if (!index) return;
    const std::size_t width = features.row_bytes() / sizeof(float);
    tell(property, {fmt::format("row {} of '{}' holds {} in column {}, which will spread to the weights",
                                *index / width + 1, as_given(property), features.at(*index), *index % width + 1)});
  }

  SampleSets read_training() {
    const std::string own = property_for("");
    if (properties_.has("random_rows")) {
      if (!own.empty())
        builder_.refuse_property("random_rows", fmt::format("give '{}' or 'random_rows', not both", own));
      if (const std::string other = property_for("target_"); !other.empty())
        builder_.refuse_property(other, fmt::format("'{}' needs 'file' or 'values' beside it", other));
      return {draw(), {}};
    }
    if (own.empty()) refuse("a Dataset needs a 'file', 'values' or 'random_rows'");
    return read_with_targets("", DataUse::training, true);
  }

  SampleSet draw() const {
    if (!properties_.has("shape"))
      builder_.refuse_property("random_rows", "'random_rows' needs the 'shape' of a sample");
    const auto noise = [&](const char* purpose, Shape shape, int classes) {
      shape.insert(shape.begin(), properties_.integer("random_rows"));
      NodeBuilder::require_size(purpose, shape);
      limits::require_memory(element_count(shape) * sizeof(float), "the random rows");
      return Samples::of(random_samples(builder_.random_key(purpose), shape, classes));
    };
    SampleSet set{noise("samples", properties_.sizes("shape"), 0)};
    const int classes = properties_.has("random_classes") ? properties_.integer("random_classes") : 0;
    if (classes > 0 || properties_.has("random_targets"))
      set.targets = noise("target_samples",
                          properties_.has("random_targets") ? properties_.sizes("random_targets") : Shape{1}, classes);
    return set;
  }

  // Names in the project count as a table's header does, so that a prediction finds the columns by them.
  void name_listed_columns() {
    const auto names_of = [&](const std::string& property) {
      return properties_.has(property) ? column_names(properties_, property) : std::vector<std::string>{};
    };
    DataRecipe& recipe = data_.recipe;
    for (const std::string& name : names_of("values")) recipe.columns.push_back({name, recipe.table_width++, {}});
    if (properties_.has("target_values")) recipe.target_names = names_of("target_values");
    std::vector<std::string> features;
    features.reserve(recipe.columns.size());
    for (const FeatureColumn& column : recipe.columns) features.push_back(column.name);
    for (const auto& [property, wanted] :
         {std::pair{"test_values", features}, {"test_target_values", recipe.target_names}}) {
      const std::vector<std::string> given = names_of(property);
      if (given.empty() || wanted.empty() || wanted[0].empty() || given == wanted) continue;
      builder_.refuse_property(
          property, fmt::format("'{}' has the columns {}, and training has {}; give the same in that order", property,
                                list_text(given), list_text(wanted)));
    }
  }

  void settle_classes(SampleSet& set) {
    if (!set.targets) return;
    const std::string source = property_for("target_").empty() ? property_for("") : property_for("target_");
    std::vector<std::string> warnings;
    data_.recipe.classes =
        properties_.has("classes") ? properties_.names("classes") : classes_in(*set.targets, warnings);
    tell(source, warnings);
    set.targets = blaming(properties_.has("classes") ? "classes" : source,
                          [&] { return with_class_indices(*set.targets, data_.recipe.classes, true); });
  }

  void settle_missing(SampleSet& set, const std::string& property) {
    const std::string place =
        property.ends_with("file") ? data_name(data_path(builder_, property)) : "'" + property + "'";
    try {
      if (const std::string warning = refuse_or_drop_missing(builder_, set, data_.recipe); !warning.empty())
        tell(property, {place + ": " + warning});
    } catch (const InputError& error) {
      builder_.refuse_property(property, place + ": " + error.what());
    }
  }

  void fit_test(SampleSets& sets, const std::string& own) const {
    require_a_target_for_each_row(sets.test, own, own);
    if (sets.training.targets.has_value() != sets.test.targets.has_value())
      builder_.refuse_property(own, "the training data and the test data must both have targets, or neither");
    if (sets.training.lengths && !sets.test.lengths)
      builder_.refuse_property(own, "the training data is sounds, so the test data must be sounds too");
    const auto require_fit = [&](const Samples& test, const Samples& training, const std::string& property) {
      if (can_stand_for(test.row_shape(), training.row_shape())) return;
      builder_.refuse_property(
          property, fmt::format("a test sample of '{}' has the shape {}, and a training sample has {}", property,
                                shape_text(test.row_shape()), shape_text(training.row_shape())));
    };
    require_fit(*sets.test.features, *sets.training.features, own);
    if (!sets.test.targets) return;
    const std::string other = property_for("test_target_").empty() ? own : property_for("test_target_");
    require_fit(*sets.test.targets, *sets.training.targets, other);
    sets.test.targets = blaming(other, [&] {
      return with_class_indices(*sets.test.targets, data_.recipe.classes, properties_.has("classes"));
    });
  }

  const NodeBuilder& builder_;
  const Properties& properties_;
  Data& data_;
};

}  // namespace

SampleSets read_sources(const NodeBuilder& builder, Data& data) {
  SourceReader reader(builder, data);
  return builder.query() != nullptr ? reader.read_query(*builder.query()) : reader.read();
}

}  // namespace ganglion::nodes
