#include "nodes/data/dataset/preprocessing.hpp"

#include <algorithm>
#include <cmath>

#include "base/text.hpp"
#include "formats/samples/row_hashes.hpp"
#include "nodes/data/arrays.hpp"
#include "nodes/data/dataset/missing.hpp"
#include "nodes/data/dataset/padding.hpp"

namespace ganglion::nodes {
namespace {

// The training rows, and then any test and validation rows.
using Parts = std::vector<Samples*>;

ValueRange range_over(const std::vector<Samples>& parts) {
  ValueRange all{INFINITY, -INFINITY, true};
  const auto add = [&](ValueRange range) {
    all = {std::min(all.least, range.least), std::max(all.most, range.most), all.whole && range.whole};
  };
  for (const Samples& rows : parts) {
    add(rows.widths.empty() ? range_of(rows.values) : ValueRange{0, 1, true});
    for (std::size_t index = 0; index < rows.size() && !rows.widths.empty(); ++index) {
      if (const float value = rows.values.at(index); rows.widths[index % rows.widths.size()] == 1 && !std::isnan(value))
        add({value, value, std::floor(value) == value});
    }
  }
  return all;
}

std::vector<Samples> copies_of(const Parts& parts) {
  std::vector<Samples> copies;
  for (const Samples* rows : parts) copies.push_back(*rows);
  return copies;
}

bool is_mapped(const Parts& parts) {
  return std::ranges::any_of(parts, [](const Samples* rows) { return rows->values.is_mapped; });
}

bool may_lack_values(const Parts& parts) {
  return std::ranges::any_of(parts, [](const Samples* rows) {
    return rows->values.type == ElementType::f32 && (rows->values.is_mapped || rows->find_missing());
  });
}

// Of values that are all 0, 1 or NaN.
bool is_one_hot(const Samples& rows) {
  if (!rows.widths.empty()) return rows.widths.size() == 1;
  const std::size_t width = rows.values.shape.back();
  for (std::size_t first = 0; first < rows.size(); first += width) {
    float ones = 0;
    for (std::size_t index = first; index < first + width; ++index) ones += rows.values.at(index);
    if (ones != 1 && !std::isnan(ones)) return false;
  }
  return true;
}

class Preprocessor {
 public:
  Preprocessor(const NodeBuilder& builder, Data& data)
      : builder_(builder), properties_(builder.properties()), data_(data), is_query_(builder.query() != nullptr) {
    for (DataPart* part :
         {&data.training, data.test ? &*data.test : nullptr, data.validation ? &*data.validation : nullptr}) {
      if (part != nullptr) (part->picks.empty() || features_.empty() ? features_ : sharers_).push_back(&part->features);
      if (part != nullptr && part->targets) targets_.push_back(&*part->targets);
    }
  }

  void prepare_features() {
    DataRecipe& recipe = data_.recipe;
    const Grouping grouping(properties_.has("window") ? recipe.row_shape : data_.sample_shape);
    if (properties_.boolean("standardize")) {
      data_.of_features = center(features_, data_.training.picks, grouping, recipe.offsets);
    } else {
      warn_of_rounding(*features_[0], "standardize", [&](std::size_t entry) { return feature_name(entry); });
    }
    const std::byte* unfilled = features_[0]->values.bytes.data();
    fill();
    if (data_.of_features && features_[0]->values.bytes.data() != unfilled)
      data_.of_features = statistics_of(*features_[0], data_.training.picks, grouping, recipe.offsets);
    if (data_.of_features && data_.is_padded && !is_query_) {
      const Samples counted = with_unknown_padding(*features_[0], *data_.training.lengths, recipe.row_shape[0]);
      data_.of_features = statistics_of(counted, {}, grouping, recipe.offsets);
    }
    forget_doubles(features_);
    for (Samples* rows : sharers_) *rows = *features_[0];
    data_.features_may_lack_values = missing_policy(builder_) == Missing::keep && may_lack_values(features_);
    if (is_query_ || is_mapped(features_) || properties_.has("random_rows")) return;
    data_.feature_range = std::async(std::launch::deferred, range_over, copies_of(features_));
  }

  void prepare_targets() {
    if (targets_.empty()) return;
    const std::vector<std::string>& names = data_.recipe.target_names;
    const bool standardizes = properties_.boolean("standardize_targets");
    if (standardizes && !data_.recipe.classes.empty())
      builder_.refuse_property("standardize_targets", "the targets are classes, which cannot be standardized");
    if (standardizes) {
      data_.of_targets = center(targets_, {}, Grouping(data_.recipe.target_shape), data_.recipe.target_offsets);
    } else {
      warn_of_rounding(*targets_[0], "standardize_targets", [&](std::size_t entry) {
        const bool is_named = std::ssize(names) == element_count(data_.recipe.target_shape);
        return "the target " + (is_named ? quoted_start(names[entry]) : fmt::format("in column {}", entry + 1));
      });
    }
    forget_doubles(targets_);
    data_.targets_may_lack_values = may_lack_values(targets_);
    if (standardizes || is_query_ || is_mapped(targets_)) return;
    const ValueRange range = data_.target_range.emplace(range_over(copies_of(targets_)));
    data_.has_one_hot_targets = range.holds_indices(2) && is_one_hot(*targets_[0]);
  }

 private:
  // Subtracts the offsets that standardizing needs, and measures what is left.
  Statistics center(const Parts& parts, Picks picks, Grouping grouping, std::vector<double>& offsets) const {
    Statistics rounded = statistics_of(*parts[0], picks, grouping, {});
    if (!is_query_) offsets = offsets_for(*parts[0], picks, grouping, rounded);
    if (offsets.empty()) return rounded;
    if (offsets.size() != grouping.size)
      builder_.refuse_property("shape", "the weights were trained on samples of another 'shape'");
    for (Samples* rows : parts) subtract_offsets(*rows, grouping, offsets);
    return statistics_of(*parts[0], picks, grouping, offsets);
  }

  void fill() {
    DataRecipe& recipe = data_.recipe;
    const bool fills = missing_policy(builder_) == Missing::mean;
    const Grouping grouping(recipe.row_shape);
    // A table's means are few, and let a prediction fill values where training had no need to.
    if (!is_query_ && (fills || !recipe.columns.empty()))
      recipe.set_fill_values(means_of(*features_[0], data_.training.picks, grouping));
    if (!fills) return;
    const std::vector<float> means = recipe.fill_values();
    for (Samples* rows : features_) {
      if (means.size() != grouping.size && rows->find_missing()) {
        builder_.refuse_property("missing",
                                 "the input lacks values, and the weights hold no means to fill in, since they were "
                                 "not trained with 'missing: mean'; fill the values in");
      }
      fill_missing(*rows, grouping, means);
    }
  }

  static void forget_doubles(const Parts& parts) {
    for (Samples* rows : parts) {
      if (rows->doubles) keep_hashes(*rows);
      rows->doubles.reset();
    }
  }

  std::string feature_name(std::size_t entry) const {
    for (std::size_t place = 0; const FeatureColumn& column : data_.recipe.columns) {
      place += column.width();
      if (place <= entry) continue;
      return fmt::format("column {}{}", column.place + 1,
                         column.name.empty() ? "" : " (" + quoted_start(column.name) + ")");
    }
    return fmt::format("column {}", entry + 1);
  }

  template <class Name>
  void warn_of_rounding(const Samples& rows, const char* remedy, Name name_of) {
    constexpr std::size_t most_warnings = 10;
    if (is_query_) return;
    const std::vector<Rounding> found = find_rounded(rows, Grouping(rows.row_shape()));
    for (const auto& [entry, least, span, error] : std::span(found).first(std::min(found.size(), most_warnings))) {
      data_.warnings.emplace_back(properties_.has("file") ? "file" : "values",
                                  fmt::format("{} spans only {:.3g}, and fp32 rounds its numbers by up to {:.3g}; set "
                                              "'{}', or subtract {} from them, to keep them apart",
                                              name_of(entry), span, error, remedy, least));
    }
  }

  const NodeBuilder& builder_;
  const Properties& properties_;
  Data& data_;
  bool is_query_;
  Parts features_;
  Parts sharers_;  // that pick from the same rows as training, which are prepared once
  Parts targets_;
};

}  // namespace

void preprocess(const NodeBuilder& builder, Data& data) {
  Preprocessor preprocessor(builder, data);
  preprocessor.prepare_features();
  preprocessor.prepare_targets();
}

}  // namespace ganglion::nodes
