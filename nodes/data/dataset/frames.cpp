#include "nodes/data/dataset/frames.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "base/error.hpp"
#include "base/limits.hpp"
#include "base/text.hpp"
#include "formats/table/categories.hpp"

namespace ganglion::nodes {
namespace {

Samples samples_sharing(const SharedArray& values) {
  if (values.type != ElementType::f64) return Samples::of(values);
  return Samples::of(Array{values.type, values.shape, {values.bytes.begin(), values.bytes.end()}});
}

class FrameEncoder {
 public:
  using Columns = std::vector<FeatureColumn>;  // with their places in the frame
  using Texts = std::vector<std::string>;

  FrameEncoder(const Frame& frame, const FileRequest& request, DataRecipe& recipe)
      : frame_(frame), request_(request), recipe_(recipe), names_(names_of(frame.columns)) {
    for (const FeatureColumn& column : frame.columns) places_.emplace(column.name, column.place);
    if (frame.values.shape[0] == 0) refuse("it has no rows");
  }

  SampleSet encode() {
    const bool is_test = request_.use == DataUse::test || request_.use == DataUse::test_targets;
    const bool is_for_targets = request_.use == DataUse::targets || request_.use == DataUse::test_targets;
    Columns targets = request_.wants_targets || is_for_targets ? find(listed("target_column")) : Columns{};
    if (is_for_targets && targets.empty()) targets = frame_.columns;
    if (is_test && !targets.empty() && can_match(recipe_.target_names)) targets = find(recipe_.target_names);
    if (!is_test && !targets.empty() && has_names()) recipe_.target_names = names_of(targets);
    if (is_for_targets) return {encode_targets(targets)};

    if (request_.series != nullptr) *request_.series = series_in_frame(frame_, find_series(is_test, targets).place);
    SampleSet set{encode_features(is_test ? features_of_recipe(targets) : choose_features(targets))};
    if (!targets.empty()) set.targets = encode_targets(targets);
    return set;
  }

 private:
  static Texts names_of(const Columns& columns) {
    Texts names;
    for (const FeatureColumn& column : columns) names.push_back(column.name);
    return names;
  }

  static bool holds(const Columns& columns, const FeatureColumn& column) {
    return std::ranges::count(columns, column.place, &FeatureColumn::place) > 0;
  }

  static std::string title_of(const FeatureColumn& column) {
    return column.name.empty() ? fmt::format("column {}", column.place + 1) : "column " + quoted_start(column.name);
  }

  bool has_names() const { return !places_.contains(""); }
  bool can_match(const Texts& names) const { return has_names() && !names.empty() && !names[0].empty(); }

  Texts listed(const char* property) const {
    return request_.properties.has(property) ? request_.properties.names(property) : Texts{};
  }

  Columns find(const Texts& names) const {
    Columns found;
    for (const std::string& name : names) {
      const auto named = places_.find(name);
      const std::int64_t place =
          named != places_.end() ? static_cast<std::int64_t>(named->second) : parse_integer(name).value_or(0) - 1;
      if (place < 0 || place >= std::ssize(frame_.columns))
        refuse("it has no column {}.{}", quoted_start(name), suggest(name, names_));
      found.push_back(frame_.columns[place]);
    }
    return found;
  }

  FeatureColumn find_series(bool is_test, const Columns& targets) const {
    const Texts name = listed("series_column");
    FeatureColumn column = find(name)[0];
    if (has_names() && !places_.contains(name[0])) refuse_numbered_series(title_of(column));
    if (!is_test && (holds(targets, column) || holds(find(listed("columns")), column) ||
                     holds(find(listed("category_columns")), column)))
      refuse_other_use_of_series(title_of(column));
    return column;
  }

  Columns other_columns(const Columns& targets) const {
    const Properties& properties = request_.properties;
    const bool keeps_targets = properties.has("window") && properties.sizes("horizon")[0] > 0;
    const Columns skipped = find(listed("skip_columns"));
    const Columns series = find(listed("series_column"));
    Columns features = properties.has("columns") ? find(listed("columns")) : frame_.columns;
    for (const FeatureColumn& column : targets) {
      if (!keeps_targets && properties.has("columns") && holds(features, column))
        refuse("{} is both a feature and a target; take it out of 'columns'", title_of(column));
    }
    std::erase_if(features, [&](const FeatureColumn& column) {
      return holds(skipped, column) || holds(series, column) || (!keeps_targets && holds(targets, column));
    });
    if (features.empty()) refuse("it has no column of features");
    return features;
  }

  Columns choose_features(const Columns& targets) {
    constexpr std::int64_t few_categories = 20;
    const Columns forced = find(listed("category_columns"));
    for (const FeatureColumn& column : forced) {
      if (column.categories.empty())
        refuse("{} holds numbers; in place of 'category_columns', give it the type 'category'", title_of(column));
    }
    recipe_.table_width = frame_.columns.size();
    recipe_.columns = other_columns(targets);
    for (const FeatureColumn& column : recipe_.columns) {
      const std::int64_t count = std::ssize(column.categories);
      if (count <= few_categories || 2 * count <= frame_.values.shape[0] || holds(forced, column)) continue;
      refuse("{} has {} different texts, as an identifier has; name it in 'skip_columns' or in 'category_columns'",
             title_of(column), count);
    }
    return recipe_.columns;
  }

  // With the categories of the training rows.
  Columns features_of_recipe(const Columns& targets) const {
    const Columns& trained = recipe_.columns;
    const bool has_same_layout = !trained.empty() && frame_.columns.size() == recipe_.table_width;
    Columns features;
    if (can_match(names_of(trained))) {
      features = find(names_of(trained));
    } else if (has_same_layout) {
      for (const FeatureColumn& column : trained) features.push_back(frame_.columns.at(column.place));
    } else {
      features = frame_.columns;
      std::erase_if(features, [&](const FeatureColumn& column) { return holds(targets, column); });
    }
    if (!trained.empty() && features.size() != trained.size())
      refuse("it has {} of features, and training had {}", counted(std::ssize(features), "column"), trained.size());
    for (std::size_t index = 0; FeatureColumn & column : features) {
      const Texts categories = trained.empty() ? Texts{} : trained[index++].categories;
      if (categories.empty() && !column.categories.empty())
        refuse("{} holds texts, and in training it held numbers", title_of(column));
      column.categories = categories;
    }
    return features;
  }

  double recoded(double value, const FeatureColumn& wanted, const Categories& known) const {
    const Texts& own = frame_.columns[wanted.place].categories;
    const std::string text = own.empty() ? fmt::format("{}", value) : own[static_cast<std::size_t>(value)];
    if (const std::optional<int> index = known.find(text)) return *index;
    refuse("{}: {} was not in the training data.{}", title_of(wanted), quoted_start(text),
           suggest(text, wanted.categories));
  }

  template <class Number>
  Samples gather_as(ElementType type, const Columns& columns) const {
    const Shape shape{frame_.values.shape[0], std::ssize(columns)};
    limits::require_memory(element_count(shape) * sizeof(Number), "its columns");
    std::vector<std::optional<Categories>> recodings(columns.size());
    for (std::size_t index = 0; index < columns.size(); ++index) {
      if (columns[index].categories != frame_.columns[columns[index].place].categories)
        recodings[index].emplace(columns[index].categories);
    }
    Array values = Array::zeros(type, shape);
    Number* next = values.values<Number>().data();
    for (std::int64_t row = 0; row < shape[0]; ++row) {
      for (std::size_t index = 0; index < columns.size(); ++index) {
        const double value = frame_cell(frame_, row, columns[index].place);
        const std::optional<Categories>& known = recodings[index];
        *next++ = static_cast<Number>(known && !std::isnan(value) ? recoded(value, columns[index], *known) : value);
      }
    }
    return Samples::of(std::move(values));
  }

  Samples gather(const Columns& columns) const {
    const auto is_same = [](const FeatureColumn& wanted, const FeatureColumn& own) {
      return wanted.place == own.place && wanted.categories == own.categories;
    };
    if (frame_.values.type == ElementType::f64) return gather_as<double>(ElementType::f64, columns);
    if (frame_.values.type == ElementType::f32 && std::ranges::equal(columns, frame_.columns, is_same))
      return Samples::of(frame_.values);
    return gather_as<float>(ElementType::f32, columns);
  }

  Samples encode_features(const Columns& columns) const {
    Samples features = gather(columns);
    if (std::ranges::any_of(columns, [](const FeatureColumn& column) { return column.width() > 1; })) {
      for (const FeatureColumn& column : columns) features.widths.push_back(static_cast<int>(column.width()));
    }
    return features;
  }

  Samples encode_targets(const Columns& columns) const {
    Samples targets = gather(columns);
    for (const FeatureColumn& column : columns) {
      if (!column.categories.empty() && columns.size() > 1)
        refuse("{} holds labels, so it must be the only target column", title_of(column));
      for (const std::string& name : column.categories) targets.labels.push_back({name, title_of(column)});
    }
    return targets;
  }

  const Frame& frame_;
  const FileRequest& request_;
  DataRecipe& recipe_;
  Texts names_;
  std::map<std::string, std::size_t> places_;
};

}  // namespace

double frame_cell(const Frame& frame, std::int64_t row, std::size_t column) {
  const SharedArray& values = frame.values;
  const std::size_t index = row * frame.columns.size() + column;
  return values.type == ElementType::f64 ? reinterpret_cast<const double*>(values.bytes.data())[index]
                                         : values.at(index);
}

SampleSet encode_frame(const Frame& frame, const FileRequest& request, DataRecipe& recipe) {
  if (!frame.columns.empty()) return FrameEncoder(frame, request, recipe).encode();
  return {samples_sharing(frame.values)};
}

}  // namespace ganglion::nodes
