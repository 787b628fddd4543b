#include "nodes/data/dataset/files.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/readers.hpp"
#include "base/text.hpp"
#include "engine/model/node_builder.hpp"
#include "formats/file_kind.hpp"
#include "formats/images/cifar.hpp"
#include "formats/images/image.hpp"
#include "formats/images/image_folder.hpp"
#include "formats/sounds/sound_folder.hpp"
#include "formats/sounds/wav.hpp"
#include "formats/table/encoding.hpp"
#include "formats/table/feature_choice.hpp"
#include "nodes/data/dataset/frames.hpp"
#include "nodes/data/dataset/sounds.hpp"
#include "nodes/data/dataset/time_order.hpp"
#include "nodes/data/table_properties.hpp"

namespace ganglion::nodes {
namespace {

namespace fs = std::filesystem;
using Names = std::vector<std::string>;

Samples with_channels_first(const SharedArray& images) {
  if (images.shape.size() != 4)
    refuse("'channels_last' needs [rows, height, width, channels], not {}", shape_text(images.shape));
  limits::require_memory(2 * images.bytes.size(), "moving its channels");
  const std::size_t channels = images.shape[3];
  const std::size_t pixels = images.shape[1] * images.shape[2];
  const std::size_t size = element_size(images.type);
  Array moved = Array::zeros(images.type, {images.shape[0], images.shape[3], images.shape[1], images.shape[2]});
  const std::byte* from = images.bytes.data();
  for (std::size_t first = 0; first < images.bytes.size(); first += images.row_bytes()) {
    for (std::size_t pixel = 0; pixel < pixels; ++pixel) {
      for (std::size_t channel = 0; channel < channels; ++channel, from += size)
        std::copy_n(from, size, &moved.bytes[first + (channel * pixels + pixel) * size]);
    }
  }
  return Samples::of(std::move(moved));
}

class DataFile {
 public:
  DataFile(const FileRequest& request, DataRecipe& recipe)
      : request_(request), properties_(request.properties), recipe_(recipe) {}

  SampleSets read(const fs::path& path) {
    if (is_frame_path(path)) {
      const std::shared_ptr<const Frame> frame = frame_at(path);
      if (!frame) refuse("it was only in a program's memory; Project.save writes it beside the project");
      return {read_columns(*frame), {}};
    }
    if (is_cifar(path)) return one_use_of(read_cifar(path, wants_coarse_labels()));
    if (!fs::is_directory(path) && !fs::is_regular_file(path))
      refuse("it is no regular file; save it to one first{}",
             request_.use == DataUse::training ? ", or read a pipe with a Stream" : "");
    const std::string start = fs::is_directory(path) ? "" : FileReader(path).read_text(signature_bytes);
    if (fs::is_directory(path) ? is_folder_of_sounds(path) : is_wav(start))
      return one_use_of(read_sound_files(path, request_, recipe_, request_.wants_targets || is_for_targets()));
    if (fs::is_directory(path) || is_png(start) || is_jpeg(start))
      return one_use_of(read_images(path, image_shape(), request_.wants_targets || is_for_targets()));
    if (start.empty()) refuse("it is empty");
    refuse_foreign_data(start);
    if (const std::optional<Frame> frame = is_zip_file(start) ? read_frame(path) : std::nullopt)
      return {read_columns(*frame), {}};
    if (is_zip_file(start))
      return read_npz(path, {text("array"), text("target_array"), text("test_array"), text("test_target_array")},
                      request_.use);
    if (is_array_file(start)) return {{read_array_file(path, limits::memory_bytes() / 4)}, {}};
    return {read_table(path), {}};
  }

  Names warnings;

 private:
  bool is_for_targets() const { return request_.use == DataUse::targets || request_.use == DataUse::test_targets; }
  std::string text(const char* name) const { return properties_.has(name) ? properties_.text(name) : ""; }
  Names names(const char* name) const { return properties_.has(name) ? properties_.names(name) : Names{}; }

  bool wants_coarse_labels() const {
    const Names columns = names("target_column");
    if (columns.empty() || columns == Names{"fine"} || columns == Names{"coarse"} || request_.keeps_rows)
      return columns == Names{"coarse"};
    refuse("for CIFAR, 'target_column' is fine or coarse");
  }

  Shape image_shape() const {
    if (request_.use == DataUse::test && recipe_.row_shape.size() == 3) return recipe_.row_shape;
    return properties_.has("shape") ? properties_.sizes("shape") : Shape{};
  }

  SampleSets one_use_of(SampleSets sets) const {
    if (request_.use == DataUse::training) return sets;
    SampleSet set = request_.use != DataUse::targets && sets.test.features ? sets.test : sets.training;
    if (is_for_targets() && !set.targets) refuse("it has no subfolders to take classes from");
    return {is_for_targets() ? SampleSet{set.targets} : set, {}};
  }

  ColumnChoice column_choice() const {
    ColumnChoice choice{names("columns"), names("skip_columns"), names("category_columns"), {}, recipe_.classes};
    if (choice.classes.empty()) choice.classes = names("classes");
    if (request_.wants_targets || is_for_targets()) choice.targets = names("target_column");
    choice.is_a_series = properties_.has("window");
    choice.targets_are_features = choice.is_a_series && properties_.sizes("horizon")[0] > 0;
    if (request_.series != nullptr) choice.skipped.push_back(names("series_column")[0]);
    choice.missing = properties_.choice<Missing>("missing");
    if (choice.missing == Missing::drop && request_.keeps_rows) choice.missing = Missing::none_may_drop;
    return choice;
  }

  TableOptions table_options(const ColumnChoice& choice) const {
    TableOptions options = table_options_in(properties_);
    options.follows_training = request_.use == DataUse::test && !recipe_.columns.empty();
    options.had_decimal_commas = request_.use != DataUse::training && recipe_.has_decimal_commas;
    options.had_numbered_names = options.follows_training && parse_integer(recipe_.columns[0].name).has_value();
    options.use = request_.use == DataUse::training  ? TableUse::training
                  : request_.use == DataUse::targets ? TableUse::targets
                                                     : TableUse::test;
    options.keeps_rows = request_.keeps_rows;
    options.names = choice.targets;
    if (request_.use == DataUse::training) {
      options.names.insert(options.names.end(), choice.features.begin(), choice.features.end());
      if (request_.series != nullptr) options.names.push_back(names("series_column")[0]);
    }
    for (const FeatureColumn& column : recipe_.columns) {
      if (request_.use == DataUse::test && !column.name.empty()) options.names.push_back(column.name);
    }
    std::erase_if(options.names, [](const std::string& name) { return parse_integer(name).has_value(); });
    return options;
  }

  bool depends_on_order() const {
    return !is_for_targets() && properties_.has("window") &&
           (properties_.integer("window") > 1 || properties_.sizes("horizon")[0] > 0);
  }

  SampleSet read_columns(const Frame& frame) {
    SampleSet set = encode_frame(frame, request_, recipe_);
    if (depends_on_order()) check_time_order(frame, request_.series, warnings);
    return set;
  }

  SampleSet read_table(const fs::path& path) {
    const ColumnChoice choice = column_choice();
    const TableOptions options = table_options(choice);
    const Table table(read_file(path), options);
    warnings = table.warnings();
    TableProfile profile(table, options);
    if (request_.series != nullptr) *request_.series = series_in_table(profile, find_series(profile, choice), warnings);
    if (depends_on_order()) check_time_order(table, request_.series, warnings);
    return encode_table(profile, choice);
  }

  std::size_t find_series(const TableProfile& profile, const ColumnChoice& choice) const {
    const Table& table = profile.table();
    const std::string name = names("series_column")[0];
    const std::size_t column = profile.find(name);
    if (!table.names().empty() && !profile.find_named(name)) refuse_numbered_series(table.place(column));
    if (request_.use == DataUse::test) {
      if (table.names().empty() && table.columns() != recipe_.table_width)
        refuse("without a header it needs all {} columns of the training table to tell its series apart, and it has {}",
               recipe_.table_width, table.columns());
      return column;
    }
    for (const Names* others : {&choice.features, &choice.categorical, &choice.targets}) {
      if (std::ranges::count(find_all(profile, *others), column) > 0) refuse_other_use_of_series(table.place(column));
    }
    return column;
  }

  SampleSet encode_table(TableProfile& profile, const ColumnChoice& choice) {
    Names unused;
    if (is_for_targets())
      return {encode_target_table(profile, choice, request_.use == DataUse::targets ? recipe_.target_names : unused)};
    return request_.use == DataUse::test ? encode_table_by_recipe(profile, choice, recipe_)
                                         : encode_training_table(profile, choice, recipe_, warnings);
  }

  const FileRequest& request_;
  const Properties& properties_;
  DataRecipe& recipe_;
};

}  // namespace

fs::path data_path(const NodeBuilder& builder, const std::string& property) {
  const fs::path written = builder.properties().text(property);
  return is_frame_path(written) ? written : builder.data_file(property);
}

std::string data_name(const fs::path& path) { return is_frame_path(path) ? "the array" : path.string(); }

SampleSets read_data_file(const fs::path& path, const FileRequest& request, DataRecipe& recipe, Names& warnings) {
  DataFile file(request, recipe);
  try {
    SampleSets sets = file.read(path);
    if (request.series != nullptr && request.series->rows.empty())
      refuse("it is no table with columns, so it has no 'series_column'");
    if (request.use == DataUse::test && recipe.sample_rate > 0 && !sets.training.lengths)
      refuse("it holds no WAV sounds, and the training data does");
    const bool holds_targets = request.use == DataUse::targets || request.use == DataUse::test_targets;
    for (SampleSet* set : {&sets.training, &sets.test}) {
      if (set->features && set->file_names.empty() && !holds_targets && request.properties.boolean("channels_last"))
        set->features = with_channels_first(set->features->values);
      // Labels are matched with the classes later, and an error must name their file then too.
      if (std::optional<Samples>& targets = holds_targets ? set->features : set->targets) {
        for (Label& label : targets->labels) label.place = data_name(path) + ": " + label.place;
      }
    }
    for (const std::string& warning : file.warnings) warnings.push_back(data_name(path) + ": " + warning);
    return sets;
  } catch (const InputError& error) {
    refuse("{}: {}", data_name(path), error.what());
  } catch (const fs::filesystem_error& error) {
    refuse("{}: {}", error.path1().string(), error.code().message());
  }
}

}  // namespace ganglion::nodes
