#include "nodes/data/dataset/windows.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>

#include "base/limits.hpp"
#include "base/text.hpp"
#include "formats/samples/row_hashes.hpp"

namespace ganglion::nodes {
namespace {

// The `length` rows from each of these on.
SharedArray copy_runs(const SharedArray& all, const std::vector<std::int64_t>& starts, std::int64_t length) {
  const std::size_t row_bytes = all.row_bytes();
  Array copy{all.type, all.shape, {}};
  copy.shape[0] = std::ssize(starts) * length;
  limits::require_memory(element_count(copy.shape) * element_size(copy.type), "the windows");
  copy.bytes.reserve(copy.shape[0] * row_bytes);
  for (const std::int64_t start : starts) {
    const std::span<const std::byte> run = all.bytes.subspan(start * row_bytes, length * row_bytes);
    copy.bytes.insert(copy.bytes.end(), run.begin(), run.end());
  }
  return SharedArray::of(std::move(copy));
}

Samples rows_at(Samples samples, const std::vector<std::int64_t>& rows) {
  samples.values = copy_runs(samples.values, rows, 1);
  if (samples.doubles) samples.doubles = copy_runs(*samples.doubles, rows, 1);
  if (samples.hashes) samples.hashes = copy_runs(*samples.hashes, rows, 1);
  return samples;
}

// Makes one row of each `count` rows, joined along their first axis.
Samples side_by_side(Samples samples, std::int64_t count) {
  Shape& shape = samples.values.shape;
  if (samples.hashes) {
    const std::vector<std::uint64_t> single = hash_rows(samples);
    Array joint = Array::zeros(ElementType::u64, {shape[0] / count});
    for (std::int64_t row = 0; row < shape[0]; ++row) {
      std::uint64_t& hash = joint.values<std::uint64_t>()[row / count];
      hash = row % count == 0 ? single[row] : combine_hashes(hash, single[row]);
    }
    samples.hashes = SharedArray::of(std::move(joint));
  }
  shape[0] /= count;
  shape[1] *= count;
  if (samples.doubles) samples.doubles->shape = shape;
  const std::vector<int> widths = samples.widths;
  for (std::int64_t copy = 1; copy < count; ++copy)
    samples.widths.insert(samples.widths.end(), widths.begin(), widths.end());
  return samples;
}

// Windows of one series that follow each other.
struct WindowRun {
  std::size_t series;
  std::int64_t start;  // of the first, among the rows of the series
  std::int64_t count;
  std::int64_t count_before_split;
};

using WindowRuns = std::vector<WindowRun>;

class WindowCutter {
 public:
  WindowCutter(const NodeBuilder& builder, const SampleSet& set, const Series& series, Data& data)
      : builder_(builder),
        properties_(builder.properties()),
        set_(set),
        series_(series),
        data_(data),
        is_query_(builder.query() != nullptr),
        length_(properties_.integer("window")),
        stride_(properties_.integer("stride")),
        horizons_(is_query_ ? Shape{0} : properties_.sizes("horizon")) {}

  WindowRuns all_windows(const char* source) {
    const std::int64_t span = length_ + std::ranges::max(horizons_);
    WindowRuns runs;
    std::vector<std::string> too_short;
    for (std::size_t series = 0; series < std::max<std::size_t>(series_.rows.size(), 1); ++series) {
      const std::int64_t rows = has_series() ? std::ssize(series_.rows[series]) : set_.features->rows();
      if (rows >= span) {
        // A forecast starts from the newest row, whatever the stride.
        const std::int64_t count = (rows - span) / stride_ + 1;
        runs.push_back({series, is_query_ ? (rows - span) % stride_ : 0, count, count});
      } else if (has_series()) {
        too_short.push_back(fmt::format("{} ({})", quoted_start(series_.names[series]), counted(rows, "row")));
      } else {
        builder_.refuse_property("window",
                                 fmt::format("a sample needs {} rows, and the {} has {}", span, source, rows));
      }
    }
    if (too_short.empty()) return runs;
    const std::string cause =
        fmt::format("a sample needs {} rows, and the {} has fewer of the series {}", span, source, first_of(too_short));
    // An array of predictions could not show which series it lacks.
    if (runs.empty() || is_query_) builder_.refuse_property("series_column", cause);
    data_.warnings.emplace_back("series_column", cause + "; those rows are left out");
    return runs;
  }

  // Moves this property's share of each series from the end of `training` to the result.
  WindowRuns set_aside(const char* property, WindowRuns& training) {
    // So many windows before the first that is held have a target in the range of its targets.
    const std::int64_t gap = (std::ranges::max(horizons_) - std::ranges::min(horizons_)) / stride_;
    WindowRuns held;
    std::vector<std::string> too_short;
    for (WindowRun& run : training) {
      const std::int64_t count = std::max<std::int64_t>(
          1, std::llround(properties_.precise_number(property) * static_cast<double>(run.count_before_split)));
      if (count + gap < run.count) {
        held.push_back({run.series, run.start + (run.count - count) * stride_, count, count});
        run.count -= count + gap;
        data_.selection.between_parts += gap;
      } else if (has_series()) {
        too_short.push_back(quoted_start(series_.names[run.series]));
      } else {
        builder_.refuse_property(
            property, fmt::format("holding out {} of {}, and leaving out {} whose targets overlap theirs, leaves none "
                                  "to learn from",
                                  count, counted(run.count, "sample"), gap));
      }
    }
    data_.selection.holds_out_the_last = true;
    if (too_short.empty()) return held;
    const std::string cause =
        fmt::format("'{}' would leave no sample to learn from in the series {}", property, first_of(too_short));
    if (held.empty()) builder_.refuse_property(property, cause);
    data_.warnings.emplace_back(property, cause + ", so it takes none there");
    return held;
  }

  DataPart part_of(const WindowRuns& runs) const {
    DataPart part;
    std::vector<std::int64_t> feature_rows;
    std::vector<std::int64_t> target_rows;
    for (const WindowRun& run : runs) part.samples += run.count;
    limits::require_memory(part.samples * horizons_.size() * sizeof(std::int64_t), "the windows");
    for (const WindowRun& run : runs) {
      for (std::int64_t window = 0; window < run.count; ++window) {
        if (has_series()) part.starts.push_back(std::ssize(feature_rows) + window * stride_);
        for (const std::int64_t horizon : horizons_) target_rows.push_back(row_after(run, window, horizon));
      }
      for (std::int64_t place = 0; has_series() && place < rows_in(run); ++place)
        feature_rows.push_back(series_.rows[run.series][run.start + place]);
    }
    part.features =
        has_series() ? rows_at(*set_.features, feature_rows) : set_.features->slice(runs[0].start, rows_in(runs[0]));
    if (set_.targets || horizons_[0] > 0)
      part.targets = side_by_side(rows_at(set_.targets.value_or(*set_.features), target_rows), std::ssize(horizons_));
    return part;
  }

  RowNames last_rows(const WindowRuns& runs) const {
    RowNames rows{"last_row", {}};
    for (const WindowRun& run : runs) {
      for (std::int64_t window = 0; window < run.count; ++window)
        rows.names.push_back(std::to_string(row_after(run, window, 0) + 1));
    }
    return rows;
  }

 private:
  static std::string first_of(const std::vector<std::string>& names) {
    constexpr std::size_t most = 20;
    return fmt::format("{}{}", fmt::join(std::span(names).first(std::min(names.size(), most)), ", "),
                       names.size() > most ? fmt::format(" and {} more", names.size() - most) : "");
  }

  bool has_series() const { return !series_.rows.empty(); }
  std::int64_t rows_in(const WindowRun& run) const { return (run.count - 1) * stride_ + length_; }

  // The file's row that lies `horizon` rows of its series after the window's end.
  std::int64_t row_after(const WindowRun& run, std::int64_t window, std::int64_t horizon) const {
    const std::int64_t place = run.start + window * stride_ + length_ - 1 + horizon;
    return has_series() ? series_.rows[run.series][place] : place;
  }

  const NodeBuilder& builder_;
  const Properties& properties_;
  const SampleSet& set_;
  const Series& series_;
  Data& data_;
  bool is_query_;
  std::int64_t length_;
  std::int64_t stride_;
  Shape horizons_;
};

void repeat_targets(DataRecipe& recipe, const Shape& horizons) {
  if (horizons.size() == 1) return;
  recipe.target_shape[0] *= std::ssize(horizons);
  std::vector<std::string> names;
  for (const std::int64_t horizon : horizons) {
    for (const std::string& name : recipe.target_names)
      names.push_back(name.empty() ? name : fmt::format("{}+{}", name, horizon));
  }
  recipe.target_names = std::move(names);
}

}  // namespace

void check_window_properties(const NodeBuilder& builder) {
  const Properties& properties = builder.properties();
  const Shape& horizons = properties.sizes("horizon");
  if (std::ranges::adjacent_find(horizons, std::greater_equal{}) != horizons.end())
    builder.refuse_property("horizon", "'horizon' must list each number once, from the nearest to the farthest");
  if (horizons.size() > 1 && horizons[0] == 0)
    builder.refuse_property("horizon", "a list of horizons cannot hold 0, since that target is in the window itself");
  if (!properties.has("series_column")) return;
  if (!properties.has("window")) builder.refuse_property("series_column", "'series_column' needs a 'window'");
  if (properties.names("series_column").size() > 1)
    builder.refuse_property("series_column", "'series_column' takes one column; join these into one");
  for (const char* source : {"values", "test_values", "random_rows"}) {
    if (properties.has(source))
      builder.refuse_property(source, fmt::format("'series_column' needs a table in a file, and not '{}'", source));
  }
}

void cut_windows(const NodeBuilder& builder, const SampleSets& sets, Data& data) {
  const Properties& properties = builder.properties();
  RowSelection& selection = data.selection;
  const bool is_query = builder.query() != nullptr;
  WindowCutter cutter(builder, sets.training, selection.series, data);
  WindowRuns training = cutter.all_windows(is_query ? "input" : "training data");
  for (const WindowRun& run : training) selection.samples += run.count;
  if (!is_query && properties.has("held_out"))
    selection.held_out = data.test.emplace(cutter.part_of(cutter.set_aside("held_out", training))).samples;
  if (!is_query && properties.has("validation")) {
    data.validation = cutter.part_of(cutter.set_aside("validation", training));
    selection.for_validation = data.validation->samples;
  }
  data.training = cutter.part_of(training);
  data.stride = 1;
  if (is_query) {
    data.row_names = cutter.last_rows(training);
    return;
  }
  if (sets.test.features) {
    WindowCutter of_test(builder, sets.test, selection.test_series, data);
    data.test = of_test.part_of(of_test.all_windows("test data"));
  }
  if (!data.training.targets) return;
  if (!sets.training.targets) take_features_as_targets(data.recipe);
  repeat_targets(data.recipe, properties.sizes("horizon"));
}

void copy_windows_out(Data& data, int length) {
  if (data.training.starts.empty()) return;
  for (DataPart* part :
       {&data.training, data.test ? &*data.test : nullptr, data.validation ? &*data.validation : nullptr}) {
    if (part == nullptr) continue;
    part->features = {.values = copy_runs(part->features.values, part->starts, length),
                      .widths = part->features.widths};
    part->starts = {};
  }
  data.feature_stride = length;
}

void take_features_as_targets(DataRecipe& recipe) {
  recipe.target_shape = recipe.row_shape;
  recipe.target_names.clear();
  for (const FeatureColumn& column : recipe.columns) recipe.target_names.push_back(column.name);
}

}  // namespace ganglion::nodes
