#include "tasks/losses/loss.hpp"

#include <array>

#include "base/text.hpp"
#include "engine/model/node_builder.hpp"
#include "nodes/data/dataset/pairing.hpp"
#include "nodes/data/dataset/row_counts.hpp"
#include "nodes/layers/layer.hpp"
#include "nodes/layers/lengths.hpp"
#include "nodes/losses/class_weights.hpp"
#include "nodes/losses/loss_warnings.hpp"
#include "nodes/losses/metrics.hpp"
#include "nodes/losses/targets.hpp"
#include "tasks/losses/weighted_loss.hpp"
#include "tasks/math/one_hot.hpp"

namespace ganglion::nodes {
namespace {

enum class Kind { squared, cross_entropy, softmax_cross_entropy, sigmoid_cross_entropy, huber, gradient };

kernels::LossTerm term_of(Kind kind) {
  using enum kernels::LossTerm;
  return std::array{squared, cross_entropy, log_likelihood, sigmoid_cross_entropy, huber, linear}.at(
      static_cast<int>(kind));
}

bool takes_classes(Kind kind) { return kind == Kind::cross_entropy || kind == Kind::softmax_cross_entropy; }

void check_classes(const NodeBuilder& builder, int classes) {
  const std::optional<ValueRange> range = target_range(builder);
  if (!range || range->holds_indices(classes)) return;
  builder.refuse_input(
      1, fmt::format("the input has {} classes, so a class index is a whole number from 0 to {}, but the targets {}{}",
                     classes, classes - 1, range->text(),
                     range->whole ? "; a Dataset's 'classes' can list other labels" : ""));
}

// Beyond 0 and 1, a cross entropy falls without end.
void check_probabilities(const NodeBuilder& builder) {
  if (const char* property = standardizing_property(builder))
    builder.refuse_input(1,
                         fmt::format("a cross entropy takes targets from 0 to 1, so they cannot have '{}'", property));
  constexpr float rounding = 1e-3F;  // of a scale such as 0.003922
  const std::optional<ValueRange> range = target_range(builder);
  if (!range || (range->least >= -rounding && range->most <= 1 + rounding)) return;
  const bool has_two_labels = range->whole && range->most - range->least <= 2 && range->least < range->most;
  builder.refuse_input(
      1, fmt::format("a cross entropy takes targets from 0 to 1, but these {}; scale them, or if they are labels, list "
                     "them in the 'classes' of the Dataset whose targets they are{}",
                     range->text(),
                     has_two_labels ? fmt::format(", as in classes: [{}, {}]", range->least, range->most) : ""));
}

// With lengths, a copy that is unknown in the padding. Every sum and score then leaves the padding out.
Flow counted_target(NodeBuilder& builder, const Flow& target, const BlockRef& lengths) {
  if (!lengths) return target;
  Flow counted = add_counted(builder, "counted_target", target, lengths, Filler::unknown);
  builder.edit(counted.value).classes = builder.block(target.value).classes;
  builder.edit(counted.value).may_hold_nan = true;
  return counted;
}

// The target with a value for each of the input's.
Flow full_target(NodeBuilder& builder, Kind kind, const BlockRef& lengths) {
  const BlockRef input = builder.input(0);
  const BlockRef target = builder.input(1);
  if (target.size() == input.size()) {
    if (takes_classes(kind) || kind == Kind::sigmoid_cross_entropy) check_probabilities(builder);
    return counted_target(builder, kind == Kind::gradient ? Flow{target, {}} : builder.differentiable_input(1),
                          lengths);
  }
  const bool one_for_each_row = target.size() == input.rows();
  if (!one_for_each_row || !takes_classes(kind)) {
    builder.refuse_input(
        1, fmt::format("the target has the shape {} and the input {}, but a target needs as many values as the input{}",
                       shape_text(target.shape()), shape_text(input.shape()),
                       takes_classes(kind) ? ", or a class index for each row"
                       : one_for_each_row  ? "; for class indices use the kind softmax_cross_entropy"
                                           : ""));
  }
  if (const char* property = standardizing_property(builder))
    builder.refuse_input(1, fmt::format("the targets are class indices, so they cannot have '{}'", property));
  check_classes(builder, input.columns());
  const BlockRef one_hot = builder.add_block("one_hot", Role::scratch, input.shape());
  builder.add_task("forward", Stage::forward,
                   tasks::OneHot{counted_target(builder, {target, {}}, lengths).value, one_hot});
  return {one_hot, {}};
}

BlockRef add_prediction(NodeBuilder& builder, Kind kind, const BlockRef& input) {
  tasks::Activation activation;
  if (kind == Kind::softmax_cross_entropy) activation.form = tasks::Activation::Form::softmax;
  if (kind == Kind::sigmoid_cross_entropy) activation.kind = kernels::ActivationKind::sigmoid;
  const Shape shape = input.holds_images() && kind == Kind::softmax_cross_entropy ? Shape{input.rows(), input.columns()}
                                                                                  : input.shape();
  BlockRef prediction = builder.add_block("prediction", Role::output, shape);
  builder.add_task("forward", Stage::forward, tasks::ActivationForward{activation, input, prediction});
  return prediction;
}

// Evaluation and prediction look for the names at the target itself.
void inherit_class_names(NodeBuilder& builder) {
  const Wire& origin = *origin_of_target(builder).wire;
  const Block* source = builder.model().find_block(builder.graph().nodes[origin.source].address + "." + origin.block);
  if (source != nullptr && source->classes) builder.edit(builder.input(1)).classes = source->classes;
}

bool picks_a_class(const NodeBuilder& builder, Kind kind) {
  const BlockRef input = builder.input(0);
  const auto& classes = builder.block(builder.input(1)).classes;
  const int count = classes ? static_cast<int>(classes->size()) : 0;
  if (count > 2 && input.columns() == 1) {
    builder.warn_property("kind",
                          fmt::format("the target is one of {0} classes and the input is one value, so their order is "
                                      "learned as a number; give it {0} units and softmax_cross_entropy",
                                      count));
    return false;
  }
  if (count > input.columns() && input.columns() > 1)
    builder.refuse_input(1, fmt::format("the input has {} values, and the targets have {} classes: {}", input.columns(),
                                        count, list_text(*classes)));
  return count > 0 || (takes_classes(kind) && input.columns() > 1) ||
         (kind == Kind::sigmoid_cross_entropy && input.columns() == 1);
}

// A regression has none. A query's targets are unknown, and a wire to the accuracy must not stop its prediction.
bool has_accuracy(const NodeBuilder& builder, Kind kind, bool is_classifier) {
  return is_classifier || kind == Kind::sigmoid_cross_entropy || !builder.model().queries.empty() ||
         (kind != Kind::gradient && has_binary_targets(builder));
}

// Counting the known rows costs commands, so it is left out where it can be.
bool may_lack_rows(NodeBuilder& builder) {
  const BlockRef target = builder.input(1);
  const KnownTargets known = known_targets(builder);
  if (known != KnownTargets::all) builder.edit(target).may_hold_nan = true;
  // An index that is no class is unknown too.
  return known == KnownTargets::unsure || (target.size() != builder.input(0).size() && !target_range(builder));
}

void add_backward(NodeBuilder& builder, const tasks::LossBackward& task, bool is_masked) {
  if (!is_masked || (!task.input.delta && !task.target.delta))
    return builder.add_task("backward", Stage::backward, task);
  builder.add_task(
      "backward", Stage::backward,
      tasks::MaskedLossBackward{
          .loss = task,
          .known_rows = builder.add_block("learned_rows", Role::scratch, {task.input.value.rows()}),
          .row_weight = builder.add_block("row_weight", Role::scratch, {1}),
          .ranks = builder.ranks(),
          .count = builder.ranks() != nullptr ? builder.add_block("learned_count", Role::scratch, {1}) : BlockRef{}});
}

bool is_weighted(const NodeBuilder& builder, Kind kind) {
  const Properties& properties = builder.properties();
  const bool has_weights = properties.has("class_weights") && !properties.written("class_weights").is_null();
  const bool smooths = properties.number("label_smoothing") > 0;
  if ((has_weights || smooths) && !takes_classes(kind) && kind != Kind::sigmoid_cross_entropy) {
    const char* name = has_weights ? "class_weights" : "label_smoothing";
    builder.refuse_property(name, fmt::format("'{}' needs a cross entropy as the 'kind'", name));
  }
  return has_weights || smooths || builder.input(2);
}

void add_weighted_loss(NodeBuilder& builder, Kind kind, const tasks::LossBackward& plain, const BlockRef& value) {
  const int rows = plain.input.value.rows();
  const BlockRef weights = builder.input(2);
  if (weights) check_row_weights(builder, 2);
  if (const std::string cause = weights ? unequal_row_counts(builder, 0, 2) : ""; !cause.empty())
    builder.refuse_input(2, cause + ", and each row needs its own weight");
  const bool has_indices = builder.input(1).size() != builder.input(0).size();
  const bool has_class_weights = builder.properties().has("class_weights");
  if (rows == 1 && (weights || (has_indices && has_class_weights)) && builder.ranks() == nullptr &&
      builder.model().queries.empty())
    builder.warn_property("class_weights", "the loss is a weighted mean, so in a batch of one row the weights cancel");
  const ClassWeights classes = read_class_weights(builder, kind == Kind::sigmoid_cross_entropy);
  const auto scratch = [&](const char* name, int size) { return builder.add_block(name, Role::scratch, {size}); };
  const tasks::WeightedLoss task{
      .term = plain.term,
      .threshold = plain.threshold,
      .input = plain.input,
      .target = plain.target,
      .smoothing = builder.properties().number("label_smoothing"),
      .counts_class = has_indices,
      .class_weights =
          builder.add_constant("class_weights", Array::of_floats({std::ssize(classes.columns)}, classes.columns)),
      .weight_of_no = classes.of_no,
      .weights = weights,
      .spread_weights = weights && weights.size() != rows ? scratch("spread_weights", rows) : BlockRef{},
      .factors = scratch("row_factors", rows),
      .counts = scratch("row_counts", rows),
      .row_losses = scratch("weighted_losses", rows),
      .value = value,
      .scale = scratch("inverse_count", 1),
      .ranks = builder.ranks(),
      .count = builder.ranks() != nullptr ? scratch("learned_count", 1) : BlockRef{}};
  builder.add_passes(task);
  add_metric(builder, "value", {value, task.row_losses, task.counts});
}

void add_accuracy(NodeBuilder& builder, Kind kind, const BlockRef& input, const BlockRef& target) {
  const bool of_logits = kind == Kind::sigmoid_cross_entropy;
  const tasks::MeasureAccuracy task{.by_class = !of_logits && input.columns() > 1,
                                    .boundary = of_logits ? 0 : 0.5F,
                                    .input = input,
                                    .target = target,
                                    .hits = builder.add_block("hits", Role::scratch, {input.rows()}),
                                    .questions = builder.add_block("questions", Role::scratch, {input.rows()}),
                                    .accuracy = builder.add_block("accuracy", Role::output, {1})};
  builder.add_task("forward", Stage::forward, task);
  add_metric(builder, "accuracy", {task.accuracy, task.hits, task.questions});
}

void build_loss(NodeBuilder& builder) {
  const auto kind = builder.properties().choice<Kind>("kind");
  const float threshold = builder.properties().number("threshold");
  if (kind != Kind::huber) builder.warn_unused({"threshold"}, "without huber");
  const Flow input = builder.differentiable_input(0);
  const BlockRef value = builder.add_block("value", Role::output, {1});
  inherit_class_names(builder);
  const bool is_classifier = picks_a_class(builder, kind);
  const BlockRef lengths = lengths_of_sequences(builder, loss_length_port);
  const Flow target = full_target(builder, kind, lengths);

  if (kind == Kind::cross_entropy && input.value.columns() == 1)
    builder.warn_property("kind", "a cross_entropy of one value only ever raises it; use sigmoid_cross_entropy");

  const Flow counted = lengths ? add_counted(builder, "counted_input", input, lengths, Filler::zeros) : input;
  Flow judged = counted;
  const tasks::Activation log_softmax{.form = tasks::Activation::Form::log_softmax};
  if (kind == Kind::softmax_cross_entropy) {
    if (input.value.columns() == 1)
      builder.warn_property("kind", "a softmax of one value is always 1; use sigmoid_cross_entropy");
    judged = builder.add_flow("log_probabilities", Role::scratch, {input.value.rows(), input.value.columns()},
                              static_cast<bool>(input.delta));
    builder.add_task("forward", Stage::forward, tasks::ActivationForward{log_softmax, counted.value, judged.value});
    builder.add_task("backward", Stage::backward, tasks::ActivationBackward{log_softmax, counted, judged});
  }
  const BlockRef row_losses = builder.add_block("row_losses", Role::scratch, {input.value.rows()});
  const bool is_masked = may_lack_rows(builder) || lengths;
  const BlockRef known_rows =
      is_masked ? builder.add_block("known_rows", Role::scratch, {input.value.rows()}) : BlockRef{};
  const bool has_weights = is_weighted(builder, kind);
  const BlockRef plain = has_weights ? builder.add_block("plain_value", Role::output, {1}) : value;
  builder.add_task(
      "forward", Stage::forward,
      tasks::LossForward{term_of(kind), threshold, judged.value, target.value, row_losses, plain, known_rows});
  if (has_weights) {
    add_weighted_loss(builder, kind, {term_of(kind), threshold, judged, target}, value);
  } else {
    add_backward(builder, {term_of(kind), threshold, judged, target}, is_masked);
  }

  builder.built().measures.objective = value;
  add_metric(builder, has_weights ? "plain_value" : "value", {plain, row_losses, known_rows});
  builder.built().measures.predicts = {add_prediction(builder, kind, input.value),
                                       lengths ? builder.own_block("counted_target") : builder.input(1), is_classifier};
  if (has_accuracy(builder, kind, is_classifier)) add_accuracy(builder, kind, input.value, target.value);
}

// Weights and unknown targets are the other ways to leave the padding out.
void refuse_to_count_padding(const NodeBuilder& builder) {
  if (builder.input(loss_length_port) || builder.input(0).rank() != 3 || !builder.model().queries.empty() ||
      (builder.input(2) && builder.input(2).size() == builder.input(0).rows()))
    return;
  const std::vector<KnownLengths> signs = signs_of_padding(builder);
  if (signs.empty() || known_targets(builder) == KnownTargets::unsure) return;
  // Attention gives the padding's own time steps a proper output, so a loss over them may be meant.
  const auto is_sure = [](const KnownLengths& sign) { return sign.node->base_type()->name != "Attention"; };
  const auto sure = std::ranges::find_if(signs, is_sure);
  const KnownLengths& sign = sure != signs.end() ? *sure : signs[0];
  const std::string cause = fmt::format(
      "the sequences are padded, as '{}' shows, and the loss would count the padding; wire '{}' to its 'length'",
      sign.node->address, sign.block);
  if (sure != signs.end()) builder.refuse_input(0, cause);
  builder.warn_property("kind", cause);
}

void finish_loss(NodeBuilder& builder) {
  refuse_to_count_padding(builder);
  pair_datasets(builder);
  warn_of_slips_before_loss(builder);
}

}  // namespace

NodeType loss() {
  return {
      .name = "Loss",
      .summary = "Measures how far the input is from the target. A network minimises the sum of its losses.",
      .ports = {{"input", "what the network computed"},
                {"target",
                 "as many values as the input, or for cross_entropy and softmax_cross_entropy a class index "
                 "for each row; a NaN is unknown, and a row with no known target does not count",
                 false, PortKind::target},
                {"weight", "how much each row or each sample counts in the mean, from 0 up", true},
                length_port_of_sequences()},
      .properties = {{.name = "kind",
                      .type = PropertyType::choice,
                      .help = "cross_entropy takes probabilities, while softmax_cross_entropy and "
                              "sigmoid_cross_entropy take logits; with gradient, the "
                              "target is each row's gradient and the loss is input times target",
                      .fallback = "squared",
                      .choices = {"squared", "cross_entropy", "softmax_cross_entropy", "sigmoid_cross_entropy", "huber",
                                  "gradient"}},
                     {.name = "threshold",
                      .type = PropertyType::number,
                      .help = "the error at which huber changes from quadratic to linear",
                      .fallback = "1",
                      .least = 0,
                      .excludes_least = true},
                     {.name = "class_weights",
                      .type = PropertyType::map,
                      .help = "for a cross entropy: a weight for each class, a map from some classes to their weights, "
                              "or balanced, which gives each class the same total over the training rows",
                      .choices = {"balanced"}},
                     {.name = "label_smoothing",
                      .type = PropertyType::number,
                      .help = "for a cross entropy: the share of each target that is spread evenly over the classes",
                      .fallback = "0",
                      .least = 0,
                      .most = 1}},
      .blocks =
          {{"value",
            "the sum over features, averaged over the rows with a target; a row is a vector, a time step or a whole "
            "image"},
           {"plain_value", "the value without weights and smoothing; present only if there are any"},
           {"prediction", "the input, as probabilities if it holds logits"},
           {"accuracy",
            "the share of rows whose largest input is at the largest target; with one feature or "
            "sigmoid_cross_entropy, the share of predictions on their target's side of 0.5. A regression has none"}},
      .tasks = {{"forward", "computes the value, prediction and accuracy"},
                {"backward", "starts the gradient; switch it off to watch a loss without learning from it"}},
      .build = build_loss,
      .finish = finish_loss,
      .traits = {.independent_rows = true,
                 .has_objective = true,
                 .binds_weights = false,
                 .binding_properties = {"kind"},
                 .score = RunScore{.block = "value"}}};
}

}  // namespace ganglion::nodes
