#include "tasks/layers/attention.hpp"

#include <cmath>

#include "nodes/layers/initializers.hpp"
#include "nodes/layers/layer.hpp"
#include "nodes/layers/lengths.hpp"
#include "nodes/layers/time_steps.hpp"
#include "tasks/layers/linear.hpp"

namespace ganglion::nodes {
namespace {

constexpr int usual_memory = 256;

class AttentionBuilder {
 public:
  explicit AttentionBuilder(NodeBuilder& builder)
      : builder_(builder),
        properties_(builder.properties()),
        input_(vectors_or_sequences(builder)),
        context_(builder.input(context_port) ? builder.differentiable_input(context_port) : input_),
        batch_(input_.value.length(0)),
        width_(input_.value.columns()),
        heads_(properties_.integer("heads")) {}

  void build() {
    check();
    const Flow output = builder_.add_flow("output", Role::output, input_.value.shape(), builder_.is_in_network());
    weights_ = add_weights("input_weights", 3 * width_);
    bias_ = builder_.add_trained_weight("input_bias", {3L * width_});
    const Flow output_weights = add_weights("output_weights", width_);
    const Flow output_bias = builder_.add_trained_weight("output_bias", {width_});
    const Flow mixed = builder_.add_flow("mixed", Role::scratch, input_.value.shape(), builder_.is_in_network());
    context_.value.rank() == 2 ? add_cache(mixed) : add_sequences(mixed);
    builder_.add_passes(
        tasks::Linear{mixed, output_weights, output_bias, output, add_ones(builder_, "ones", input_.value.rows())});
  }

 private:
  static constexpr int context_port = 1;
  static constexpr int length_port = 2;
  static constexpr int reset_port = 3;

  int head_size() const { return width_ / heads_; }
  bool is_rotary() const { return properties_.boolean("rotary"); }

  void check() const {
    if (width_ % heads_ != 0)
      builder_.refuse_property("heads", fmt::format("{} heads must divide the input's {} features", heads_, width_));
    if (is_rotary() && head_size() % 2 != 0) {
      builder_.refuse_property("rotary",
                               fmt::format("rotary positions turn pairs of values, and each head has {}", head_size()));
    }
    if (!is_rotary()) builder_.warn_unused({"rotary_base"}, "without 'rotary'");
    const BlockRef& context = context_.value;
    if (context.rank() < input_.value.rank() || context.rank() > 3 || context.length(0) != batch_ ||
        context.columns() != width_) {
      builder_.refuse_input(
          context_port,
          fmt::format("for an input of {} the context must be [{}, time, {}], not {}; a Dense can change its width",
                      shape_text(input_.value.shape()), batch_, width_, shape_text(context.shape())));
    }
    for (const char* name : {"causal", "rotary"}) {
      if (context.rank() > input_.value.rank() && properties_.boolean(name))
        builder_.refuse_property(name,
                                 fmt::format("a vector has no place in the context's time, so it cannot be {}", name));
    }
    if (context.rank() == 2 && builder_.input(length_port))
      builder_.refuse_input(length_port, "'length' is for sequences; with vectors, 'reset' starts a row anew");
    if (context.rank() == 3 && builder_.input(reset_port))
      builder_.refuse_input(reset_port, "'reset' is for vectors; each sequence starts anew by itself");
  }

  Flow add_weights(const std::string& name, int units) {
    Flow weights = builder_.add_trained_weight(name, {units, width_});
    initialize(builder_, weights.value, {static_cast<double>(width_), static_cast<double>(units)}, tasks::Activation{});
    return weights;
  }

  // Through `count` of the three parts of the input weights.
  Flow project(const std::string& name, const Flow& source, int first, int count) {
    Shape shape = source.value.shape();
    shape.back() = std::int64_t{count} * width_;
    Flow result = builder_.add_scratch_flow(name, shape);
    builder_.add_passes(tasks::Linear{source, weights_, bias_, result,
                                      add_ones(builder_, name + "_ones", source.value.rows()), first * width_});
    return result;
  }

  BlockRef add_turns(int count) {
    if (!is_rotary()) return {};
    const int half = head_size() / 2;
    NodeBuilder::require_size("turns", {count, head_size()});
    std::vector<float> turns;
    for (int multiple = 0; multiple < count; ++multiple) {
      for (int i = 0; i < 2 * half; ++i) {
        const double angle =
            multiple * std::pow(properties_.number("rotary_base"), -static_cast<double>(i % half) / half);
        turns.push_back(static_cast<float>(i < half ? std::cos(angle) : std::sin(angle)));
      }
    }
    return builder_.add_constant("turns", Array::of_floats({count, head_size()}, turns));
  }

  Flow rotate(const std::string& name, const Flow& projected, const BlockRef& turns, int count) {
    if (!turns) return projected;
    Flow turned = builder_.add_scratch_flow(name, projected.value.shape());
    builder_.add_passes(tasks::Rotation{projected, turned, turns, count * width_, head_size()});
    return turned;
  }

  void add_sequences(const Flow& mixed) {
    const bool is_packed = context_.value.id() == input_.value.id();
    const int queries = input_.value.rows() / batch_;
    const int keys = context_.value.length(1);
    const BlockRef turns = add_turns(std::max(queries, keys));
    tasks::Attention task{
        .shape = {heads_, head_size(), queries, keys, properties_.boolean("causal") ? 1 : 0, is_packed ? 1 : 0},
        .queries = rotate("turned_queries", project("queries", input_, 0, is_packed ? 3 : 1), turns, is_packed ? 2 : 1),
        .lengths = checked_lengths(builder_, length_port, builder_.input(context_port) ? context_port : 0),
        .mixed = mixed,
        .log_totals = builder_.add_block("log_totals", Role::scratch, {std::int64_t{batch_} * heads_, queries})};
    if (!is_packed) task.pairs = rotate("turned_pairs", project("pairs", context_, 1, 2), turns, 1);
    builder_.add_passes(task);
  }

  void add_cache(const Flow& mixed) {
    if (builder_.training().learns && !builder_.learns_through_time()) {
      builder_.warn_property(
          "heads",
          "it takes one time step a step and its network's 'window' is 1, so no gradient goes back through time");
    }
    const int memory = properties_.integer("memory");
    const int slots = memory > 0 ? memory : usual_memory;
    const std::string complaint = fmt::format(
        "its cache holds {} time steps; give 'memory', the number of the latest ones that it should see", slots);
    const Shape of_scores{std::int64_t{batch_} * heads_, slots};
    const Shape of_cache{batch_, slots, 2L * width_};
    tasks::CachedAttention task{.shape = {heads_, head_size(), slots},
                                .time = add_time_steps(builder_, reset_port, slots, memory > 0 ? "" : complaint),
                                .queries = project("queries", input_, 0, 1),
                                .pairs = project("pairs", context_, 1, 2),
                                .turns = add_turns(slots),
                                .cache = {builder_.add_block("cache", Role::state, of_cache), {}},
                                .scores = builder_.add_scratch_flow("scores", of_scores),
                                .shares = builder_.add_scratch_flow("shares", of_scores),
                                .mixed = mixed};
    if (builder_.is_in_network()) {
      task.cache.delta = builder_.add_block("cache_delta", Role::delta, of_cache);
      builder_.training().summed.push_back(task.cache.delta.id());
    }
    builder_.add_passes(task);
  }

  NodeBuilder& builder_;
  const Properties& properties_;
  Flow input_;
  Flow context_;
  int batch_;
  int width_;
  int heads_;
  Flow weights_;
  Flow bias_;
};

}  // namespace

NodeType attention() {
  using enum PropertyType;
  Property initializer = initializer_property();
  initializer.help = "how the weights start; auto is glorot_uniform";
  return {
      .name = "Attention",
      .summary =
          "Multi-head attention: each time step takes a mix of the context's time steps, by how well their keys "
          "match its query. Given vectors, it keeps the earlier ones in a cache, and advances one time step a step.",
      .ports = {{"input", "a sequence, which is processed whole in one step, or a vector, which is one time step"},
                {"context", "what gives the keys and values, as wide as the input; by default the input itself", true},
                {"length", "for each row, how many of the context's time steps count", true},
                {"reset", "with vectors, empties the cache before the step; one value, or one for each row", true,
                 PortKind::signal}},
      .properties = {{.name = "heads",
                      .type = integer,
                      .help = "the number of heads, which must divide the input's features",
                      .required = true,
                      .least = 1},
                     {.name = "causal",
                      .type = boolean,
                      .help = "whether a time step of a sequence sees only itself and those before it",
                      .fallback = "false"},
                     {.name = "rotary",
                      .type = boolean,
                      .help =
                          "whether queries and keys are turned by their positions, so that scores depend on distance",
                      .fallback = "false"},
                     {.name = "rotary_base",
                      .type = number,
                      .help = "pair i of a head's n pairs turns by rotary_base^(-i / n) radians a time step",
                      .fallback = "10000",
                      .least = 1},
                     {.name = "memory",
                      .type = integer,
                      .help = "with vectors, the number of the latest time steps that it sees; with 0 it sees all, and "
                              "stops the run if there are more than 256",
                      .fallback = "0",
                      .least = 0,
                      .most = largest_exact_index,
                      .binds_weights = false},
                     initializer},
      .blocks = {{"output", "the result, in the input's shape"},
                 {"input_weights", "[3 × features, features], for the queries, the keys and the values"},
                 {"input_bias", "[3 × features]"},
                 {"output_weights", "[features, features]"},
                 {"output_bias", "[features]"}},
      .tasks = learning_tasks(),
      .build = [](NodeBuilder& builder) { AttentionBuilder(builder).build(); },
      .traits = {.has_trained_weights = true, .independent_rows = true}};
}

}  // namespace ganglion::nodes
