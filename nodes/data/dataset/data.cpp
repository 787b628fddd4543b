#include "nodes/data/dataset/data.hpp"

#include <algorithm>
#include <cmath>
#include <mutex>

#include "base/text.hpp"
#include "formats/samples/frame.hpp"
#include "formats/samples/row_hashes.hpp"
#include "kernels/core/philox.hpp"
#include "nodes/data/arrays.hpp"
#include "nodes/data/dataset/files.hpp"
#include "nodes/data/dataset/missing.hpp"
#include "nodes/data/dataset/preprocessing.hpp"
#include "nodes/data/dataset/sources.hpp"
#include "nodes/data/dataset/windows.hpp"

namespace ganglion::nodes {
namespace {

namespace fs = std::filesystem;

std::vector<std::uint64_t> hash_samples(const DataPart& part, int length, int feature_stride, int stride) {
  std::vector<std::uint64_t> features =
      part.picks.empty() ? hash_windows(hash_rows(part.features), length) : std::vector<std::uint64_t>{};
  for (const int row : part.picks) features.push_back(hash_rows(part.features.slice(row, 1))[0]);
  const std::vector<std::uint64_t> targets = part.targets ? hash_rows(*part.targets) : std::vector<std::uint64_t>{};
  std::vector<std::uint64_t> hashes(part.samples);
  for (std::size_t sample = 0; sample < hashes.size(); ++sample) {
    const std::size_t start = part.starts.empty() ? sample * feature_stride : part.starts[sample];
    hashes[sample] = combine_hashes(features[start], part.targets ? targets[sample * stride] : 0);
  }
  return hashes;
}

class Preparer {
 public:
  explicit Preparer(const NodeBuilder& builder)
      : builder_(builder), properties_(builder.properties()), has_windows_(properties_.has("window")) {
    check_window_properties(builder);
    if (!has_windows_) return;
    length_ = properties_.integer("window");
    horizon_ = builder.query() != nullptr ? 0 : static_cast<int>(properties_.sizes("horizon")[0]);
    data_.stride = data_.feature_stride = properties_.integer("stride");
  }

  Data prepare() {
    SampleSets sets = read_sources(builder_, data_);
    settle_shape();
    data_.selection.file_rows = sets.training.features->rows() + std::ssize(sets.training.dropped_rows);
    data_.selection.dropped = sets.training.dropped_rows;
    data_.selection.dropped_from_test = sets.test.dropped_rows;
    if (properties_.has("series_column") || (horizon_ > 0 && properties_.sizes("horizon").size() > 1)) {
      cut_windows(builder_, sets, data_);
      sets = {};
    } else {
      split(std::move(sets));
    }
    if (builder_.query() != nullptr) answer_query();
    preprocess(builder_, data_);
    if (builder_.query() == nullptr && !properties_.has("random_rows")) defer_hashes();
    copy_windows_out(data_, length_);
    return std::move(data_);
  }

 private:
  // Where each sample has its target in one row, the parts need no copy of either.
  void split(SampleSets sets) {
    data_.training = part_of(sets.training, "training");
    if (sets.test.features) data_.test = part_of(sets.test, "test");
    data_.selection.samples = data_.training.samples;
    if (builder_.query() != nullptr) name_rows(std::move(sets.training.file_names));
    sets = {};  // or the whole file would stay beside its parts
    if (builder_.query() == nullptr && properties_.has("held_out"))
      data_.selection.held_out = data_.test.emplace(set_aside("held_out", 0)).samples;
    if (builder_.query() == nullptr && properties_.has("validation"))
      data_.selection.for_validation = data_.validation.emplace(set_aside("validation", 1)).samples;
  }

  void settle_shape() {
    Shape stored = data_.recipe.row_shape;
    if (has_windows_) stored.insert(stored.begin(), length_);
    data_.sample_shape = properties_.has("shape") && !(has_windows_ && properties_.has("random_rows"))
                             ? properties_.sizes("shape")
                             : stored;
    if (stored.size() == 3 && stored[2] > 1 && stored != data_.sample_shape &&
        data_.sample_shape == Shape{stored[2], stored[0], stored[1]})
      data_.warnings.emplace_back(
          "shape",
          fmt::format("'shape' takes the values of {} in their order; to move the channels first, set 'channels_last'",
                      shape_text(stored)));
    if (element_count(data_.sample_shape) == element_count(stored)) return;
    builder_.refuse_property(
        "shape", fmt::format("'shape' is {}, but a sample holds {} values, as {}", shape_text(data_.sample_shape),
                             element_count(stored), shape_text(stored)));
  }

  DataPart part_of(const SampleSet& set, const char* purpose) {
    const std::int64_t rows = set.features->rows();
    const std::int64_t span = std::int64_t{length_} + horizon_;
    if (rows < span) {
      builder_.refuse_property(
          "window", fmt::format("a sample needs {} rows, and the {} has {}", span,
                                builder_.query() != nullptr ? "input" : purpose + std::string(" data"), rows));
    }
    DataPart part{*set.features, {}, (rows - span) / data_.stride + 1, {}, set.lengths};
    if (set.lengths && range_of(set.lengths->values).least < static_cast<float>(set.features->row_shape()[0]))
      data_.is_padded = true;
    // Without other targets a series is to foretell itself.
    if (set.targets || horizon_ > 0)
      part.targets = (set.targets ? set.targets : set.features)->slice(span - 1, rows - span + 1);
    if (!set.targets && horizon_ > 0) take_features_as_targets(data_.recipe);
    return part;
  }

  void answer_query() {
    if (Shape shape = data_.recipe.target_shape; !shape.empty()) {
      NodeBuilder::require_size("targets", shape);
      shape.insert(shape.begin(), 1);
      data_.training.targets = Samples::of(repeated(Array::of_floats({1}, std::vector{NAN}), shape));
    }
    data_.test = data_.training;
  }

  void name_rows(std::vector<std::string> file_names) {
    data_.row_names = {"file", std::move(file_names)};
    if (!has_windows_) return;
    data_.row_names = {"last_row", {}};
    for (std::int64_t sample = 0; sample < data_.training.samples; ++sample)
      data_.row_names.names.push_back(std::to_string(sample * data_.stride + length_));
  }

  DataPart stretch(const DataPart& all, std::int64_t first, std::int64_t count) const {
    const std::int64_t starts = (count - 1) * data_.stride + 1;
    DataPart part{all.features.slice(first * data_.stride, starts + length_ - 1), {}, count};
    if (all.targets) part.targets = all.targets->slice(first * data_.stride, starts);
    if (all.lengths) part.lengths = all.lengths->slice(first, count);
    return part;
  }

  // A copy of a file's rows replaces them, but a program's array would stay beside it.
  bool lies_in_an_array(const Samples& rows) const {
    const std::shared_ptr<const Frame> frame = properties_.has("file") ? frame_at(properties_.text("file")) : nullptr;
    return frame && frame->values.bytes.data() == rows.values.bytes.data() && rows.widths.empty();
  }

  DataPart marked(const DataPart& all, const std::vector<bool>& marks, bool wanted) const {
    DataPart part{all.features, all.targets ? std::optional(all.targets->select(marks, wanted)) : std::nullopt,
                  std::count(marks.begin(), marks.end(), wanted)};
    if (all.lengths) part.lengths = all.lengths->select(marks, wanted);
    if (!lies_in_an_array(all.features)) {
      part.features = all.features.select(marks, wanted);
      return part;
    }
    for (int row = 0; row < all.samples; ++row) {
      if (marks[row] == wanted) part.picks.push_back(all.picks.empty() ? row : all.picks[row]);
    }
    return part;
  }

  // Takes this property's share of all samples out of the training rows. Each `draw` has its own lots.
  DataPart set_aside(const char* property, int draw) {
    const DataPart all = data_.training;
    const std::int64_t held = std::max<std::int64_t>(
        1, std::llround(properties_.precise_number(property) * static_cast<double>(data_.selection.samples)));
    if (held >= all.samples)
      builder_.refuse_property(property, fmt::format("holding out {} of {} leaves none to learn from", held,
                                                     counted(all.samples, "sample")));
    data_.selection.holds_out_the_last =
        has_windows_ || !properties_.boolean("shuffle") || all.features.values.is_mapped;
    if (data_.selection.holds_out_the_last) {
      data_.training = stretch(all, 0, all.samples - held);
      return stretch(all, all.samples - held, held);
    }
    // Each row draws its lot by its number alone. With another seed, or with rows added, weights would otherwise be
    // tested on rows that they were trained on.
    std::vector<std::pair<kernels::Word, int>> lots(all.samples);
    for (int row = 0; row < all.samples; ++row) lots[row] = {kernels::random_bits(0, draw, row).x, row};
    std::ranges::nth_element(lots, lots.begin() + held);
    std::vector<bool> is_held(all.samples);
    for (const auto& [lot, row] : std::span(lots).first(held)) is_held[row] = true;
    data_.training = marked(all, is_held, false);
    return marked(all, is_held, true);
  }

  void defer_hashes() {
    if (data_.validation)
      data_.validation_hashes = std::async(std::launch::deferred, hash_samples, *data_.validation, length_,
                                           data_.feature_stride, data_.stride);
    data_.row_hashes =
        std::async(std::launch::deferred, [training = data_.training, test = data_.test, length = length_,
                                           feature_stride = data_.feature_stride, stride = data_.stride] {
          return RowHashes{hash_samples(training, length, feature_stride, stride),
                           test ? hash_samples(*test, length, feature_stride, stride) : std::vector<std::uint64_t>{}};
        });
  }

  const NodeBuilder& builder_;
  const Properties& properties_;
  bool has_windows_;
  int length_ = 1;
  int horizon_ = 0;
  Data data_;
};

// A folder changes when a file comes or goes, and images are seldom rewritten in place.
std::string stamp_of(const fs::path& path, int depth) {
  std::error_code error;
  std::string stamp =
      fmt::format("{}@{}:{};", fs::absolute(path).string(), fs::last_write_time(path, error).time_since_epoch().count(),
                  fs::file_size(path, error));
  for (fs::directory_iterator entry(path, error); depth > 0 && entry != fs::directory_iterator();
       entry.increment(error)) {
    if (entry->is_directory(error) || entry->path().extension() == ".bin") stamp += stamp_of(entry->path(), depth - 1);
  }
  return stamp;
}

// Everything that the data follows from. Empty if that includes lists or the seed.
std::string key_of(const NodeBuilder& builder) {
  const Properties& properties = builder.properties();
  if (builder.query() != nullptr || properties.has("random_rows")) return "";
  std::string key;
  for (const Property& property : builder.node().type->properties) {
    if (!properties.has(property.name) || property.name == "batch" || property.name == "scale") continue;
    if (property.type == PropertyType::values) return "";
    key += property.name + "=" +
           (property.type == PropertyType::path ? stamp_of(data_path(builder, property.name), 2)
                                                : properties.exact_text(property.name)) +
           "\n";
  }
  return key + (serves_as_targets(builder) ? "targets" : "features");
}

}  // namespace

std::shared_ptr<const Data> load_data(const NodeBuilder& builder) {
  const std::string key = key_of(builder);
  if (key.empty()) return std::make_shared<const Data>(Preparer(builder).prepare());
  static std::mutex mutex;
  static std::map<std::string, std::weak_ptr<const Data>> held;
  const std::scoped_lock lock(mutex);
  std::erase_if(held, [](const auto& entry) { return entry.second.expired(); });
  std::shared_ptr<const Data> data = held[key].lock();
  if (!data) held[key] = data = std::make_shared<const Data>(Preparer(builder).prepare());
  return data;
}

}  // namespace ganglion::nodes
