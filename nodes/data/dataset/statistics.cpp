#include "nodes/data/dataset/statistics.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "formats/samples/row_hashes.hpp"

namespace ganglion::nodes {
namespace {

// Of an entry's spread, the share that rounding may take.
constexpr double harmless_share = 1e-3;

// Calls `visit` with the bounds of each stretch of values that count.
template <class Visit>
void for_each_stretch(const Samples& rows, Picks picks, Visit visit) {
  if (picks.empty()) return visit(0, rows.size());
  const std::size_t width = rows.size() / rows.rows();
  for (const std::size_t row : picks) visit(row * width, (row + 1) * width);
}

// Calls `visit` with the index and the entry of each value that is not one-hot.
template <class Visit>
void for_each_number(const Samples& rows, Picks picks, Grouping grouping, Visit visit) {
  if (rows.widths.empty()) {
    return for_each_stretch(rows, picks, [&](std::size_t index, std::size_t last) {
      for (std::size_t entry = 0; index < last; entry = entry + 1 == grouping.size ? 0 : entry + 1) {
        for (const std::size_t end = std::min(last, index + grouping.run); index < end; ++index) visit(index, entry);
      }
    });
  }
  const std::size_t values = rows.size();
  std::vector<std::pair<std::size_t, std::size_t>> numbers;  // a column and its entry
  for (std::size_t column = 0, place = 0; column < rows.widths.size(); place += rows.widths[column++]) {
    if (rows.widths[column] == 1) numbers.emplace_back(column, grouping.entry_of(place));
  }
  for (std::size_t first = 0; first < values; first += rows.widths.size()) {
    for (const auto& [column, entry] : numbers) visit(first + column, entry);
  }
}

class Moments {
 public:
  void add(double value, double times = 1) {
    if (count_ == 0) origin_ = value;
    const double step = value - origin_;
    count_ += times;
    sum_ += times * step;
    squares_ += times * step * step;
  }

  double mean() const { return origin_ + sum_ / std::max(1.0, count_); }
  double deviation() const {
    const double count = std::max(1.0, count_);
    return std::sqrt(std::max(0.0, squares_ / count - std::pow(sum_ / count, 2)));
  }

 private:
  double origin_ = 0;  // the first value, which keeps the sums small
  double count_ = 0;
  double sum_ = 0;
  double squares_ = 0;
};

// From how often each category occurs, so that the zeros cost nothing.
void add_one_hot_columns(const Samples& rows, Grouping grouping, std::vector<Moments>& moments) {
  for (std::size_t column = 0, place = 0; column < rows.widths.size(); place += rows.widths[column++]) {
    if (rows.widths[column] == 1) continue;
    std::vector<double> ones(rows.widths[column]);
    double known = 0;
    for (std::size_t index = column; index < rows.size(); index += rows.widths.size()) {
      const float category = rows.values.at(index);
      if (!std::isnan(category)) ++known;
      if (category >= 0) ++ones[static_cast<std::size_t>(category)];
    }
    for (std::size_t category = 0; category < ones.size() && known > 0; ++category) {
      Moments& entry = moments[grouping.entry_of(place + category)];
      entry.add(0, known - ones[category]);
      entry.add(1, ones[category]);
    }
  }
}

struct Extent {
  double least = std::numeric_limits<double>::infinity();
  double most = -std::numeric_limits<double>::infinity();
  double worst_rounding = 0;
  Moments moments;
};

std::vector<Extent> extents_of(const Samples& rows, Picks picks, Grouping grouping) {
  std::vector<Extent> extents(grouping.size);
  for_each_number(rows, picks, grouping, [&](std::size_t index, std::size_t entry) {
    if (!std::isfinite(rows.values.at(index))) return;
    const double value = rows.precise(index);
    Extent& extent = extents[entry];
    extent.least = std::min(extent.least, value);
    extent.most = std::max(extent.most, value);
    extent.worst_rounding = std::max(extent.worst_rounding, std::abs(value - rows.values.at(index)));
    extent.moments.add(value);
  });
  return extents;
}

// `change` gets a copy of the values, since other parts may share them.
template <class Change>
void rewrite(Samples& rows, Change change) {
  keep_hashes(rows);
  Array values =
      to_float32({rows.values.type, rows.values.shape, {rows.values.bytes.begin(), rows.values.bytes.end()}});
  change(values.values<float>());
  rows.values = SharedArray::of(std::move(values));
  rows.doubles.reset();
}

}  // namespace

Statistics statistics_of(const Samples& rows, Picks picks, Grouping grouping, const std::vector<double>& offsets) {
  std::vector<Moments> moments(grouping.size);
  for_each_number(rows, picks, grouping, [&](std::size_t index, std::size_t entry) {
    if (const float value = rows.values.at(index); std::isfinite(value)) moments[entry].add(value);
  });
  add_one_hot_columns(rows, grouping, moments);

  const auto size = static_cast<std::int64_t>(grouping.size);
  Statistics statistics{Array::zeros(ElementType::f32, {size}), Array::zeros(ElementType::f32, {size}),
                        static_cast<int>(grouping.run)};
  if (!offsets.empty()) {
    statistics.mean_remainder = Array::zeros(ElementType::f32, {size});
    statistics.offset = Array::zeros(ElementType::f32, {2, size});
  }
  for (std::int64_t entry = 0; entry < size; ++entry) {
    const auto deviation = static_cast<float>(moments[entry].deviation());
    statistics.deviation.values<float>()[entry] = std::isnormal(deviation) ? deviation : 1;
    statistics.mean.values<float>()[entry] = static_cast<float>(moments[entry].mean());
    if (offsets.empty() || offsets[entry] == 0) continue;
    const auto rounded = static_cast<float>(offsets[entry]);
    const double remainder = offsets[entry] - rounded;
    statistics.mean.values<float>()[entry] = statistics.offset.values<float>()[entry] = rounded;
    statistics.offset.values<float>()[size + entry] = static_cast<float>(remainder);
    statistics.mean_remainder.values<float>()[entry] = static_cast<float>(remainder + moments[entry].mean());
  }
  return statistics;
}

std::vector<double> offsets_for(const Samples& rows, Picks picks, Grouping grouping, const Statistics& rounded) {
  if (rows.values.type != ElementType::f32 || rows.values.is_mapped) return {};
  // Where floats skip whole numbers, as among Unix times, less is tolerated.
  const auto is_harmful = [&](double error, std::size_t entry, double deviation) {
    const bool is_large = std::abs(rounded.mean.values<float>()[entry]) > 0x1p24F;
    return error > (is_large ? harmless_share / 100 : harmless_share) * deviation;
  };
  // Of floats only the mean is rounded, which seldom makes another pass worth while.
  const std::span<const float> deviations = rounded.deviation.values<float>();
  bool needs_a_look = rows.doubles.has_value();
  for (std::size_t entry = 0; entry < grouping.size; ++entry)
    needs_a_look |= is_harmful(std::abs(rounded.mean.values<float>()[entry]) * 0x1p-24, entry, deviations[entry]);
  if (!needs_a_look) return {};

  std::vector<double> offsets(grouping.size);
  for (std::size_t entry = 0; const Extent& extent : extents_of(rows, picks, grouping)) {
    const double mean = extent.moments.mean();
    const double error = std::max(extent.worst_rounding, std::abs(mean - static_cast<float>(mean)));
    // Numbers that all round to one float have a deviation of 1 among the floats, as a constant has.
    const double deviation = extent.most > extent.least ? extent.moments.deviation() : deviations[entry];
    if (is_harmful(error, entry, deviation)) offsets[entry] = mean;
    ++entry;
  }
  return std::ranges::count(offsets, 0.0) == std::ssize(offsets) ? std::vector<double>{} : offsets;
}

void subtract_offsets(Samples& rows, Grouping grouping, const std::vector<double>& offsets) {
  if (offsets.empty()) return;
  rewrite(rows, [&](std::span<float> values) {
    for_each_number(rows, {}, grouping, [&](std::size_t index, std::size_t entry) {
      values[index] = static_cast<float>(rows.precise(index) - offsets[entry]);
    });
  });
}

std::vector<float> means_of(const Samples& rows, Picks picks, Grouping grouping) {
  std::vector<double> sums(grouping.size);
  std::vector<double> counts(grouping.size);
  const auto add = [&](float value, std::size_t entry) {
    const bool counts_in = std::isfinite(value);
    sums[entry] += counts_in ? value : 0.0F;
    counts[entry] += counts_in ? 1.0F : 0.0F;
  };
  // Every table passes here, so the usual one gets a loop that the compiler can vectorize.
  if (rows.widths.empty() && grouping.run == 1 && rows.values.type == ElementType::f32) {
    const auto* values = reinterpret_cast<const float*>(rows.values.bytes.data());
    for_each_stretch(rows, picks, [&](std::size_t first, std::size_t last) {
      for (; first < last; first += grouping.size) {
        for (std::size_t entry = 0; entry < grouping.size; ++entry) add(values[first + entry], entry);
      }
    });
  } else {
    for_each_number(rows, picks, grouping,
                    [&](std::size_t index, std::size_t entry) { add(rows.values.at(index), entry); });
  }
  std::vector<float> means(grouping.size);
  for (std::size_t entry = 0; entry < means.size(); ++entry)
    means[entry] = static_cast<float>(sums[entry] / std::max(1.0, counts[entry]));
  return means;
}

void fill_missing(Samples& rows, Grouping grouping, const std::vector<float>& means) {
  if (!rows.find_missing()) return;
  rewrite(rows, [&](std::span<float> values) {
    for_each_number(rows, {}, grouping, [&](std::size_t index, std::size_t entry) {
      if (std::isnan(values[index])) values[index] = means[entry];
    });
    std::ranges::replace_if(
        values, [](float value) { return std::isnan(value); }, Samples::no_category);
  });
}

std::vector<Rounding> find_rounded(const Samples& rows, Grouping grouping) {
  std::vector<Rounding> found;
  if (!rows.doubles) return found;
  for (std::size_t entry = 0; const Extent& extent : extents_of(rows, {}, grouping)) {
    const double span = extent.most - extent.least;
    if (span > 0 && extent.worst_rounding > harmless_share * span)
      found.push_back({entry, extent.least, span, extent.worst_rounding});
    ++entry;
  }
  return found;
}

}  // namespace ganglion::nodes
