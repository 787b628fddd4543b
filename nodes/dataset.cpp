#include <algorithm>
#include <cmath>

#include "nodes/registry.hpp"
#include "nodes/samples.hpp"
#include "tasks/batch.hpp"

namespace ganglion::nodes {
namespace {

struct Table {
  std::optional<Samples> features;
  std::optional<Samples> targets;

  std::int64_t rows() const { return features ? features->array->shape[0] : 0; }
};

Shape sample_shape(const Samples& samples) { return {samples.array->shape.begin() + 1, samples.array->shape.end()}; }

Shape with_rows(std::int64_t rows, Shape sample) {
  sample.insert(sample.begin(), rows);
  return sample;
}

void warn_unless_finite(const NodeBuilder& builder, const Samples& features) {
  if (features.array->type != ElementType::f32) return;
  const std::span<const float> values = features.array->values<float>();
  const auto bad = std::ranges::find_if_not(values, [](float value) { return std::isfinite(value); });
  if (bad == values.end()) return;
  builder.warn_property(
      features.property,
      fmt::format("row {} of '{}' holds {}, which will spread to the weights",
                  (bad - values.begin()) / element_count(sample_shape(features)) + 1, features.property, *bad));
}

Table read_table(const NodeBuilder& builder, const std::string& prefix) {
  Table table{read_samples(builder, prefix), read_samples(builder, prefix + "target_")};
  if (table.features) warn_unless_finite(builder, *table.features);
  if (!table.targets) return table;
  const std::string& property = table.targets->property;
  if (!table.features)
    builder.refuse_property(property, fmt::format("'{0}' needs '{1}file' or '{1}values' beside it", property, prefix));
  if (table.targets->array->shape[0] != table.rows()) {
    builder.refuse_property(property,
                            fmt::format("'{}' has {} rows and '{}' has {}", property, table.targets->array->shape[0],
                                        table.features->property, table.rows()));
  }
  return table;
}

Table random_table(const NodeBuilder& builder) {
  const Properties& properties = builder.properties();
  if (!properties.has("shape")) builder.refuse_property("random_rows", "'random_rows' needs the 'shape' of a sample");

  const auto draw = [&](const char* purpose, const Shape& sample, int classes) {
    const Shape shape = with_rows(properties.integer("random_rows"), sample);
    NodeBuilder::require_size(purpose, shape);
    return Samples{std::make_shared<const Array>(random_samples(builder.random_key(purpose), shape, classes)),
                   "random_rows"};
  };
  Table table{draw("samples", properties.sizes("shape"), 0), {}};
  const int classes = properties.has("random_classes") ? properties.integer("random_classes") : 0;
  if (classes > 0 || properties.has("random_targets")) {
    table.targets = draw("target_samples",
                         properties.has("random_targets") ? properties.sizes("random_targets") : Shape{1}, classes);
  }
  return table;
}

Table read_training_table(const NodeBuilder& builder) {
  Table table = read_table(builder, "");
  if (builder.properties().has("random_rows")) {
    if (table.features)
      builder.refuse_property("random_rows",
                              fmt::format("give '{}' or 'random_rows', not both", table.features->property));
    return random_table(builder);
  }
  if (!table.features) refuse("a Dataset needs a 'file', 'values' or 'random_rows'");
  builder.warn_unused({"random_classes", "random_targets"}, "without 'random_rows'");
  return table;
}

tasks::NextBatch::Part add_part(NodeBuilder& builder, const std::string& name, Samples training,
                                std::optional<Samples> test, const Shape& sample) {
  if (test && element_count(sample_shape(*test)) != element_count(sample)) {
    builder.refuse_property(test->property, fmt::format("a sample of '{}' has the shape {}, and one of '{}' has {}",
                                                        test->property, shape_text(sample_shape(*test)),
                                                        training.property, shape_text(sample_shape(training))));
  }
  const bool is_targets = name == "targets";
  const BlockRef output =
      builder.add_block(name, Role::output, with_rows(builder.properties().integer("batch"), sample));
  if (is_targets) {
    const ValueRange first = range_of(*training.array);
    const ValueRange second = test ? range_of(*test->array) : first;
    builder.edit(output).range = {std::min(first.least, second.least), std::max(first.most, second.most),
                                  first.whole && second.whole};
  }
  return {.samples = builder.add_constant("all_" + name, std::move(training.array)),
          .test_samples = test ? builder.add_constant("all_test_" + name, std::move(test->array)) : BlockRef{},
          .output = output,
          .scale = is_targets ? 1 : builder.properties().number("scale")};
}

void build(NodeBuilder& builder) {
  const Properties& properties = builder.properties();
  Table training = read_training_table(builder);
  Table test = read_table(builder, "test_");
  if (test.features && training.targets.has_value() != test.targets.has_value()) {
    builder.refuse_property(test.features->property,
                            "the training data and the test data must both have targets, or neither");
  }
  const Shape stored = sample_shape(*training.features);
  const Shape sample = properties.has("shape") ? properties.sizes("shape") : stored;
  if (element_count(sample) != element_count(stored)) {
    builder.refuse_property("shape", fmt::format("'shape' is {}, but a sample holds {} values, as {}",
                                                 shape_text(sample), element_count(stored), shape_text(stored)));
  }
  builder.built().source = DataSource{properties.integer("batch"), training.rows(), test.rows()};

  tasks::NextBatch task;
  task.parts.push_back(add_part(builder, "features", std::move(*training.features), std::move(test.features), sample));
  if (training.targets) {
    const Shape target = sample_shape(*training.targets);
    task.parts.push_back(add_part(builder, "targets", std::move(*training.targets), std::move(test.targets), target));
  }
  task.position = builder.add_counter("position");
  if (properties.boolean("shuffle")) task.shuffle_key = builder.add_random_key("key");
  builder.add_task("next_batch", Stage::forward, task);
}

}  // namespace

NodeType dataset() {
  using enum PropertyType;
  return {.name = "Dataset",
          .summary = "Gives a batch of samples at every step. Rows wrap around at the end, so a batch is always full.",
          .properties =
              {
                  {.name = "file", .type = path, .help = "the samples: IDX or NPY, plain or gzipped"},
                  {.name = "target_file", .type = path, .help = "a target for each sample"},
                  {.name = "values", .type = values, .help = "in place of file, a list with a row for each sample"},
                  {.name = "target_values", .type = values, .help = "in place of target_file"},
                  {.name = "batch", .type = integer, .help = "samples for each step", .fallback = "1", .least = 1},
                  {.name = "test_file", .type = path, .help = "the samples for evaluation"},
                  {.name = "test_target_file", .type = path, .help = "their targets"},
                  {.name = "test_values", .type = values, .help = "in place of test_file"},
                  {.name = "test_target_values", .type = values, .help = "in place of test_target_file"},
                  {.name = "random_rows",
                   .type = integer,
                   .help = "in place of file, this many samples of noise from 0 to 1, for trying a model out",
                   .least = 1},
                  {.name = "random_classes",
                   .type = integer,
                   .help = "gives each random row one of this many classes as its target",
                   .least = 1},
                  {.name = "random_targets",
                   .type = sizes,
                   .help = "gives each random row a target in this shape: noise, or with random_classes classes",
                   .least = 1},
                  {.name = "shuffle",
                   .type = boolean,
                   .help = "whether each epoch has its own random order",
                   .fallback = "true"},
                  {.name = "scale", .type = number, .help = "multiplies the features", .fallback = "1"},
                  {.name = "shape",
                   .type = sizes,
                   .help = "of one sample; by default as stored, with one channel for IDX images",
                   .least = 1},
              },
          .blocks = {{"features", "the batch of samples"},
                     {"targets",
                      "their targets, if it has target_file or target_values; one value for each row is [batch, 1]"},
                     {"position", "the number of rows taken so far"}},
          .tasks = {{"next_batch", "takes the next batch"}},
          .build = build};
}

}  // namespace ganglion::nodes
