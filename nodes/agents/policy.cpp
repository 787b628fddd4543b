#include "kernels/agents/policy.hpp"

#include "nodes/agents/world_inputs.hpp"
#include "nodes/layers/initializers.hpp"
#include "nodes/layers/layer.hpp"
#include "tasks/launch.hpp"

namespace ganglion::nodes {
namespace {

class PolicyBuilder {
 public:
  explicit PolicyBuilder(NodeBuilder& builder)
      : builder_(builder),
        input_(builder.differentiable_input(0)),
        low_(builder.gradientless_input(2)),
        high_(builder.gradientless_input(3)),
        given_(builder.gradientless_input(4)),
        explores_(builder.properties().boolean("explore")) {}

  void build() {
    const BlockRef& scores = input_.value;
    if (scores.holds_images()) builder_.refuse_input(0, "it needs a vector for each row, and the input holds images");
    if (low_.shape() != high_.shape()) refuse("'low' and 'high' must both be wired, and have the same shape");
    const int choice = builder_.properties().integer("distribution");
    const bool is_gaussian = choice == 2 || (choice == 0 && low_ && low_.size() == scores.columns());
    action_ = builder_.add_block("action", Role::output, rows_of(is_gaussian ? scores.columns() : 1));
    sample_ = builder_.add_block("sample", Role::output, action_.shape());
    if (given_ && given_.size() != sample_.size()) {
      builder_.refuse_input(4, fmt::format("'sample' has the shape {}, and needs {}", shape_text(given_.shape()),
                                           shape_text(sample_.shape())));
    }
    const bool with_delta = input_.delta || (is_gaussian && builder_.is_in_network());
    log_probability_ = builder_.add_flow("log_probability", Role::output, rows_of(1), with_delta);
    entropy_ = builder_.add_flow("entropy", Role::output, rows_of(1), with_delta);
    if (explores_ && !given_) add_noise(is_gaussian);
    is_gaussian ? add_gaussian() : add_categorical();
  }

 private:
  Shape rows_of(int width) const {
    Shape shape = input_.value.shape();
    shape.back() = width;
    return shape;
  }

  void add_noise(bool is_normal) {
    noise_ = builder_.add_block("noise", Role::scratch, input_.value.shape());
    const BlockRef runs = builder_.add_counter("runs");
    const kernels::PolicyNoise draw{builder_.add_random_key("key"), runs, noise_, noise_.columns(), is_normal ? 1 : 0};
    builder_.add_task("forward", Stage::forward, tasks::unless_evaluating(tasks::launch(draw, noise_)));
    builder_.add_task("forward", Stage::forward, tasks::unless_evaluating(tasks::count_run(runs)));
  }

  template <class Kernel>
  void add_choice(const Kernel& kernel) {
    builder_.add_task("forward", Stage::forward, [kernel, scores = input_.value](Commands& commands) {
      Kernel now = kernel;
      if (commands.mode() == Mode::evaluation) now.noise = BlockRef{};
      commands.launch(now, scores);
    });
  }

  void add_categorical() {
    const BlockRef& logits = input_.value;
    if (logits.columns() < 2 || logits.columns() > largest_exact_index)
      builder_.refuse_input(0,
                            "it needs a logit for each of 2 to 16,777,216 actions; for a real number, wire 'low' "
                            "and 'high', or say 'distribution: gaussian'");
    if (low_ && low_.size() != 1) {
      builder_.refuse_input(
          0, fmt::format("the action has {} values, and the input {} means", low_.size(), logits.columns()));
    }
    builder_.edit(action_).range = ValueRange{0, static_cast<float>(logits.columns() - 1), true};
    const BlockRef legal = legal_input(builder_, 1, logits);
    const BlockRef total = builder_.add_block("log_total", Role::scratch, rows_of(1));
    add_choice(kernels::Categorical{logits, legal, noise_, given_, action_, sample_, log_probability_.value, total});
    builder_.add_task("forward", Stage::forward,
                      tasks::launch(kernels::CategoricalEntropy{logits, legal, total, entropy_.value}, logits));
    if (!input_.delta) return;
    builder_.add_task("backward", Stage::backward,
                      tasks::launch(kernels::CategoricalBackward{logits, legal, sample_, total, entropy_.value,
                                                                 log_probability_.delta, entropy_.delta, input_.delta},
                                    logits));
  }

  // Under other bounds the same weights would give other actions.
  void keep_bounds() {
    for (const auto& [name, bound] : {std::pair("low", low_), {"high", high_}}) {
      if (!bound || builder_.block(bound).role != Role::constant || !builder_.block(bound).initial ||
          !builder_.model().graph.nodes[builder_.model().owner_of(bound.id())].type->traits.is_world)
        continue;
      builder_.edit(builder_.add_constant(name, Array(*builder_.block(bound).initial()))).gives_meaning = true;
    }
  }

  void add_gaussian() {
    const BlockRef& mean = input_.value;
    const int width = mean.columns();
    if (low_ && low_.size() != width)
      builder_.refuse_input(2, fmt::format("'low' has {} values, and the input {} means", low_.size(), width));
    builder_.gradientless_input(1);
    keep_bounds();
    const Initializer start = Initializer::constant(std::log(builder_.properties().precise_number("deviation")));
    // One that has stopped exploring must still take the checkpoint of its network.
    const bool has_deviation = explores_ || builder_.is_in_network();
    const Flow deviation = has_deviation ? builder_.add_trained_weight("log_deviation", {width}, start) : Flow{};
    add_choice(kernels::DiagonalGaussian{mean, deviation.value, low_, high_, noise_, given_, action_, sample_,
                                         log_probability_.value, entropy_.value});
    if (!entropy_.delta) return;
    const BlockRef shares = builder_.add_block("deviation_deltas", Role::scratch, mean.shape());
    const BlockRef ones = add_ones(builder_, "ones", mean.rows());
    const kernels::DiagonalGaussianBackward backward{mean,           deviation.value, sample_, log_probability_.delta,
                                                     entropy_.delta, input_.delta,    shares};
    builder_.add_task("backward", Stage::backward, [=](Commands& commands) {
      commands.launch(backward, shares);
      if (deviation.delta) commands.gemm({ones}, {shares}, {deviation.delta}, 1, width, Access::add);
    });
  }

  NodeBuilder& builder_;
  Flow input_;
  BlockRef low_;
  BlockRef high_;
  BlockRef given_;
  bool explores_;
  BlockRef noise_;
  BlockRef action_;
  BlockRef sample_;
  Flow log_probability_;
  Flow entropy_;
};

void build_policy(NodeBuilder& builder) {
  const Node& owner = builder.graph().nodes[weights_owner(builder.graph(), builder.id())];
  if (owner.type != builder.node().type || owner.references.contains("share"))
    builder.refuse_property("share", fmt::format("it can share only with a Policy that has its own weights, and '{}' "
                                                 "is none",
                                                 owner.address));
  PolicyBuilder(builder).build();
}

}  // namespace

NodeType policy() {
  using enum PropertyType;
  return {
      .name = "Policy",
      .summary =
          "Draws an action from a categorical or a Gaussian distribution, and gives its log-probability and the "
          "entropy. In evaluation it takes the likeliest action.",
      .ports = {{"input", "a logit for each action, or the mean of each value of a continuous action"},
                legal_port(),
                {"low", "the world's lower bounds of the action", true, PortKind::matrix},
                {"high", "its upper bounds", true, PortKind::matrix},
                {"sample", "an earlier sample, which it scores instead of drawing one", true}},
      .properties =
          {{.name = "distribution",
            .type = choice,
            .help = "auto is gaussian if low has a value for each of the input's, and otherwise categorical",
            .fallback = "auto",
            .choices = {"auto", "categorical", "gaussian"}},
           {.name = "deviation",
            .type = number,
            .help = "the standard deviation with which a Gaussian starts",
            .fallback = "1",
            .least = 0,
            .excludes_least = true},
           {.name = "explore", .type = boolean, .help = "if false, it always takes the likeliest", .fallback = "true"},
           {.name = "share", .type = node, .help = "another Policy, whose log_deviation this one uses"}},
      .blocks = {{"action",
                  "for the world: an index, or a sample that is scaled so that -1 and 1 are the bounds, and "
                  "clipped to them"},
                 {"sample", "the same before scaling and clipping"},
                 {"log_probability", "of the sample, [batch, 1]"},
                 {"entropy", "of each row's distribution, [batch, 1]"},
                 {"log_deviation", "of a Gaussian, which its network learns"}},
      .tasks = learning_tasks(),
      .build = build_policy,
      .traits = {.has_trained_weights = true, .binds_weights = false, .binding_properties = {"distribution"}}};
}

}  // namespace ganglion::nodes
