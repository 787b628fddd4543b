#include "engine/model/node_builder.hpp"
#include "nodes/data/dataset/data.hpp"
#include "nodes/data/dataset/padded_statistics.hpp"
#include "nodes/data/dataset/pairing.hpp"
#include "tasks/data/batch.hpp"

namespace ganglion::nodes {
namespace {

void warn_of_idle_properties(const NodeBuilder& builder, const Data& data) {
  const Properties& properties = builder.properties();
  for (const auto& [property, cause] : data.warnings) builder.warn_property(property, cause);
  if (builder.query() != nullptr) return;
  if (!properties.has("random_rows"))
    builder.warn_unused({"random_classes", "random_targets"}, "without 'random_rows'");
  if (!properties.has("window")) builder.warn_unused({"horizon", "stride"}, "without 'window'");
  if (data.recipe.table_width == 0) builder.warn_unused({"columns", "skip_columns"}, "unless 'file' is a table");
  if (!data.training.targets)
    builder.warn_unused({"classes", "standardize_targets", "target_column"}, "here, since there are no targets");
  if (data.recipe.sample_rate == 0) builder.warn_unused({"duration", "fft_size"}, "unless 'file' holds sounds");
  if (!properties.has("fft_size")) builder.warn_unused({"hop", "mel_bands", "decibels"}, "without 'fft_size'");
  if (data.of_features) builder.warn_unused({"scale"}, "with 'standardize'");
}

class PartBuilder {
 public:
  PartBuilder(NodeBuilder& builder, const std::shared_ptr<const Data>& data) : builder_(builder), data_(data) {}

  using AddRows = tasks::NextBatch::Rows (PartBuilder::*)(const std::string&, const DataPart&, const BlockRef&);

  tasks::NextBatch::Part add(const std::string& name, Shape sample, AddRows rows_of) {
    sample.insert(sample.begin(), builder_.share_batch().rows);
    const BlockRef output = builder_.add_block(name, Role::output, sample);
    return {.training = (this->*rows_of)("", data_->training, output),
            .test = data_->test ? (this->*rows_of)("test_", *data_->test, output) : tasks::NextBatch::Rows{},
            .output = output};
  }

  tasks::NextBatch::Rows add_features(const std::string& purpose, const DataPart& part, const BlockRef& output) {
    if (part.picks.empty())
      return add_rows("all_" + purpose + "features", part.features, output, data_->feature_stride);
    if (!unsplit_.values) unsplit_ = add_rows("unsplit_features", part.features, output, 1);
    const SharedArray picks{ElementType::i32, {part.samples}, std::as_bytes(std::span(part.picks))};
    tasks::NextBatch::Rows rows = unsplit_;
    rows.picks = add_table(purpose + "picks", picks);
    return rows;
  }

  tasks::NextBatch::Rows add_targets(const std::string& purpose, const DataPart& part, const BlockRef& output) {
    return add_rows("all_" + purpose + "targets", *part.targets, output, data_->stride);
  }

  tasks::NextBatch::Rows add_lengths(const std::string& purpose, const DataPart& part, const BlockRef& output) {
    return add_rows("all_" + purpose + "lengths", *part.lengths, output, 1);
  }

  // As weights, so that whatever loads a model gets the scaling that it was trained with.
  void standardize(tasks::NextBatch::Part& part, const std::string& prefix, const Statistics& statistics) {
    const auto add = [&](const std::string& name, const Array& values) {
      BlockRef block = builder_.add_block(prefix + name, Role::weight, values.shape);
      builder_.edit(block).initial = [shared = std::shared_ptr<const Array>(data_, &values)] { return shared; };
      return block;
    };
    part.mean = add("mean", statistics.mean);
    part.deviation = add("deviation", statistics.deviation);
    part.run = statistics.run;
    if (statistics.offset.bytes.empty()) return;
    part.mean_remainder = add("mean_remainder", statistics.mean_remainder);
    builder_.edit(part.mean_remainder).from_format_1 = [shape = statistics.mean.shape](const SavedBlocks&) {
      return Array::zeros(ElementType::f32, shape);
    };
    part.offset = builder_.add_constant(prefix + "offset", statistics.offset);
  }

  // The same task, with the validation rows for its test rows.
  tasks::NextBatch on_validation_rows(tasks::NextBatch task) {
    const DataPart& rows = *data_->validation;
    task.test_samples = static_cast<int>(rows.samples);
    task.parts[0].test = add_features("validation_", rows, task.parts[0].output);
    if (rows.targets) task.parts[1].test = add_targets("validation_", rows, task.parts[1].output);
    if (rows.lengths) task.parts.back().test = add_lengths("validation_", rows, task.parts.back().output);
    return task;
  }

 private:
  BlockRef add_table(const std::string& name, SharedArray values) {
    BlockRef block = builder_.add_block(name, Role::constant, values.shape, values.type);
    values.owner = data_;
    builder_.edit(block).table = std::move(values);
    return block;
  }

  tasks::NextBatch::Rows add_rows(const std::string& name, const Samples& samples, const BlockRef& output, int stride) {
    const SharedArray& values = samples.values;
    const std::int64_t pitch = samples.rows() == 1 ? 0 : stride * (element_count(values.shape) / samples.rows());
    NodeBuilder::require_size("stride", {pitch});
    tasks::NextBatch::Rows rows{add_table(name, values), static_cast<int>(pitch)};
    if (!samples.widths.empty()) add_expansion(rows, name, samples.widths, output.size() / output.length(0));
    return rows;
  }

  void add_expansion(tasks::NextBatch::Rows& rows, const std::string& name, const std::vector<int>& widths, int size) {
    Array places = Array::zeros(ElementType::f32, {size});
    Array categories = places;
    for (int feature = 0, place = 0; feature < size; ++place) {
      if (place > largest_exact_index) refuse("a sample with categories holds at most 16,777,216 of a table's cells");
      const int width = widths[place % widths.size()];
      for (int category = 0; category < width; ++category, ++feature) {
        places.values<float>()[feature] = static_cast<float>(place);
        categories.values<float>()[feature] = width > 1 ? static_cast<float>(category) : -1;
      }
    }
    rows.places = builder_.add_constant(name + "_places", std::move(places));
    rows.categories = builder_.add_constant(name + "_categories", std::move(categories));
  }

  NodeBuilder& builder_;
  const std::shared_ptr<const Data>& data_;
  tasks::NextBatch::Rows unsplit_;
};

void build_dataset(NodeBuilder& builder) {
  const Properties& properties = builder.properties();
  const std::shared_ptr<const Data> data = load_data(builder);
  warn_of_idle_properties(builder, *data);
  const std::optional<DataPart>& test = data->test;
  const auto recipe = std::make_shared<DataRecipe>(data->recipe);
  if (builder.query() == nullptr) recipe->scale = properties.number("scale");
  builder.built().source = DataSource{.batch = properties.integer("batch"),
                                      .rows = data->training.samples,
                                      .test_rows = test ? test->samples : 0,
                                      .recipe = recipe,
                                      .row_names = {data, &data->row_names}};
  register_dataset(*builder.built().source, data);

  PartBuilder parts(builder, data);
  tasks::NextBatch task{.share = builder.share_batch(),
                        .samples = static_cast<int>(data->training.samples),
                        .test_samples = test ? static_cast<int>(test->samples) : 0};
  task.parts.push_back(parts.add("features", data->sample_shape, &PartBuilder::add_features));
  task.parts.back().scale = data->of_features ? 1 : recipe->scale;
  builder.edit(task.parts.back().output).may_hold_nan = data->features_may_lack_values;
  if (data->of_features) parts.standardize(task.parts.back(), "", *data->of_features);
  if (data->training.targets) {
    task.parts.push_back(parts.add("targets", data->recipe.target_shape, &PartBuilder::add_targets));
    if (data->of_targets) parts.standardize(task.parts.back(), "target_", *data->of_targets);
    Block& targets = builder.edit(task.parts.back().output);
    targets.range = data->target_range;
    targets.may_hold_nan = data->targets_may_lack_values;
    if (!data->recipe.classes.empty()) targets.classes = {data, &data->recipe.classes};
  }
  if (data->training.lengths) task.parts.push_back(parts.add("lengths", {1}, &PartBuilder::add_lengths));
  task.position = builder.add_counter("position");
  if (properties.boolean("shuffle")) task.shuffle_key = add_shuffle_key(builder);
  builder.add_task("next_batch", Stage::forward, task);
  if (!data->validation) return;
  DataSource& source = *builder.built().source;
  source.validation = {data->validation->samples,
                       std::bind_front(&tasks::NextBatch::execute, parts.on_validation_rows(task)),
                       validation_hashes_of(source)};
}

}  // namespace

NodeType dataset() {
  return {
      .name = "Dataset",
      .summary =
          "Gives a batch of samples at every step. At the end of the data it continues from the start, so a batch is "
          "always full.",
      .properties = dataset_properties(),
      .blocks = {{"features", "the batch of samples"},
                 {"targets",
                  "the batch's targets, if there is a target_column, target_file or target_values; the shape with one "
                  "target per row "
                  "is [batch, 1]"},
                 {"lengths", "[batch, 1], how many time steps of each sound are not padding; present only for sounds"},
                 {"position", "the number of rows taken so far"},
                 {"mean", "the mean of each feature or channel, if standardize is set"},
                 {"deviation", "the standard deviation of each feature or channel, if standardize is set"},
                 {"target_mean", "the mean of the targets, if standardize_targets is set"},
                 {"target_deviation", "the standard deviation of the targets, if standardize_targets is set"},
                 {"mean_remainder",
                  "the part of the mean that a float rounds off; present only for large numbers such as Unix times"},
                 {"target_mean_remainder", "the part of target_mean that a float rounds off"}},
      .tasks = {{"next_batch", "takes the next batch"}},
      .build = build_dataset,
      .finish = leave_padding_out,
      .traits = {.takes_queries = true,
                 .binds_weights = false,
                 .binding_properties = {"standardize", "standardize_targets", "channels_last", "shape", "window",
                                        "horizon", "fft_size", "hop", "mel_bands", "decibels"}}};
}

}  // namespace ganglion::nodes
