// The Equations node: it gives a system's names their blocks, and lowers its forward pass, its gradients and its rule.
#include <algorithm>

#include "kernels/math/elementwise_double.hpp"
#include "nodes/equations/constants.hpp"
#include "nodes/equations/integration.hpp"
#include "nodes/equations/system.hpp"
#include "nodes/math/learning_flag.hpp"
#include "tasks/equations/derivatives.hpp"
#include "tasks/equations/lowering.hpp"
#include "tasks/launch.hpp"

namespace ganglion::equations {
namespace {

class EquationsBuilder {
 public:
  explicit EquationsBuilder(NodeBuilder& builder)
      : builder_(builder),
        description_(read_description(builder)),
        shared_system_(std::make_shared<System>(builder, description_)),
        system_(*shared_system_),
        storage_(builder, system_.terms.time_steps()),
        lowering_(system_.terms, storage_) {}

  void build() {
    builder_.built().equations = shared_system_;
    const bool has_images = std::ranges::any_of(system_.inputs, [](const Given& input) {
      return input.blocks.value.holds_images() && !input.variable.term().is_timed;
    });
    if (system_.has_sequences() && !has_images) builder_.set_row_kind(RowKind::vector);
    warn_of_unused_keys();
    find_gradient_paths();
    bind_variables();
    add_forward();
    if (!seeds_.empty()) add_backward();
    // A rule works on the values of this step's forward pass.
    if (!description_.rule.assignments.empty() && !builder_.node().tasks_off.contains("forward") && !shares_weights())
      add_rule();
    list_live_constants();
  }

 private:
  bool is_output(const std::string& name) const { return std::ranges::count(description_.outputs, name) > 0; }
  bool shares_weights() const { return description_.owner != builder_.id(); }
  bool has_window() const { return builder_.learns_through_time(); }

  bool expects_nan() const {
    return system_.used.contains("nan") || system_.used.contains("inf") ||
           std::ranges::any_of(system_.inputs,
                               [&](const Given& input) { return builder_.block(input.blocks.value).may_hold_nan; });
  }

  void warn_of_unused_keys() const {
    if (!system_.has_sequences())
      builder_.warn_unused({"stateful"}, "without 'sequences', where the state always lasts");
    if (description_.derivatives.empty()) builder_.warn_unused({"method"}, "without 'derivatives'");
    if (description_.states.empty()) builder_.warn_unused({"batch"}, "without 'state'");
  }

  Located locate(const BlockRef& block, Tensor term) const {
    return storage_.locate(block, term.shape(), term.term().is_timed);
  }

  std::vector<Link> links(bool through_steps) const {
    std::vector<Link> all;
    for (const State& state : system_.states) {
      if (system_.has_sequences()) all.insert(all.end(), {{state.first, state.value}, {state.next, state.value}});
      if (state.stored && through_steps) all.emplace_back(state.next, state.stored);
    }
    return all;
  }

  void find_gradient_paths() {
    std::vector<Tensor> sources;
    std::vector<Tensor> outputs;
    for (const std::vector<Given>* all : {&system_.inputs, &system_.weights}) {
      for (const Given& given : *all) {
        if (given.blocks.delta) sources.push_back(given.variable);
        if (all == &system_.weights && is_output(given.name)) outputs.push_back(given.variable);
      }
    }
    for (const auto& [name, value] : system_.results) {
      if (is_output(name)) outputs.push_back(value);
    }
    has_gradient_ = on_gradient_path(system_.terms, sources, outputs, links(has_window()));
    if (!builder_.training().learns || builder_.node().tasks_off.contains("backward")) return;
    const std::vector<bool> with_window = on_gradient_path(system_.terms, sources, outputs, links(true));
    for (const Given& weight : system_.weights) {
      if (!weight.blocks.delta || has_gradient_[weight.variable.id] || shares_weights()) continue;
      throw LineError(
          find_named(description_.weights, weight.name)->line,
          fmt::format("no gradient reaches the weight '{}' from the outputs; {}", weight.name,
                      with_window[weight.variable.id] ? "it acts only on later steps, so give the network a 'window'"
                                                      : "give it 'learn: false' if it is to stay as it starts"));
    }
    for (const State& state : system_.states) {
      if (system_.has_sequences() || has_window() || !with_window[state.stored.id]) continue;
      return builder_.warn_property(
          "state", fmt::format("it takes one time step a step and its network's 'window' is 1, so no gradient goes "
                               "back through time along '{}'; stop_gradient({}) says that this is meant",
                               state.name, state.name));
    }
  }

  void bind_variables() {
    std::set<BlockId> sequences;
    for (const Given& input : system_.inputs) {
      if (input.variable.term().is_timed) sequences.insert(input.blocks.value.id());
    }
    for (const std::vector<Given>* all : {&system_.inputs, &system_.weights}) {
      for (const Given& given : *all) {
        BlockRef block = given.blocks.value;
        if (!given.variable.term().is_timed && sequences.contains(block.id())) block = copy_of(block);
        lowering_.bind(given.variable, locate(block, given.variable));
      }
    }
    if (system_.used.contains("learning"))
      lowering_.bind(system_.learning, locate(nodes::add_learning_flag(builder_), system_.learning));
    if (!system_.used.contains("step")) return;
    const BlockRef doubles = storage_.add_scratch({1}, ElementType::i64);
    const BlockRef floats = storage_.add_scratch({1});
    builder_.add_task("forward", Stage::forward,
                      tasks::launch(kernels::CountRuns{builder_.add_counter("step-count"), floats, doubles}, 1, 1));
    lowering_.bind(system_.step, {floats.reshaped({}), false, doubles.id()});
  }

  // A time loop moves along a sequence's block, so it cannot also read that as a whole.
  BlockRef copy_of(const BlockRef& block) {
    BlockRef copied = storage_.add_scratch(block.shape());
    builder_.add_task("forward", Stage::forward, [=](Commands& commands) { commands.copy(block, copied); });
    return copied;
  }

  void add_result(const std::string& name, Tensor value, Pass& pass) {
    const State* state = system_.has_sequences() ? nullptr : find_named(system_.states, name);
    const bool has_time = value.term().is_timed || (system_.has_sequences() && is_output(name));
    const Role role = state != nullptr ? Role::state : is_output(name) ? Role::output : Role::scratch;
    const Flow blocks = builder_.add_flow(name, role, storage_.block_shape(value.shape(), has_time),
                                          is_output(name) && has_gradient_[value.id]);
    const Located place = storage_.locate(blocks.value, value.shape(), has_time);
    pass.assignments.push_back({value, place});
    if (state == nullptr) lowering_.prefer(value, place);
    if (!blocks.delta) return;
    const Tensor delta = system_.terms.variable(value.shape(), has_time);
    lowering_.bind(delta, locate(blocks.delta, delta));
    seeds_.emplace_back(value, delta);
  }

  void add_forward() {
    Pass pass;
    for (const std::string& name : description_.outputs) {
      if (system_.results.contains(name)) add_result(name, system_.results.at(name), pass);
    }
    for (const auto& [name, value] : system_.results) {
      if (!is_output(name)) add_result(name, value, pass);
    }
    for (const State& state : system_.states) {
      if (system_.has_sequences())
        pass.carries.push_back(
            {state.value, system_.terms.variable(state.value.shape(), false), state.first, state.next});
      if (!state.stored) continue;
      const BlockRef block = system_.has_sequences()
                                 ? builder_.add_block(state.name + "-last", Role::state, state.stored.shape())
                                 : builder_.own_block(state.name);
      builder_.edit(block).initial = state.initial;
      builder_.edit(block).stops_at_nan = !expects_nan();
      lowering_.bind(state.stored, {block});
      if (system_.has_sequences()) pass.assignments.push_back({pass.carries.back().last, {block}});
    }
    add_task("forward", Stage::forward, lowering_.lower(pass));
  }

  // A constant that only sets first values would change nothing in a running simulation, so it is not among them.
  void list_live_constants() {
    std::vector<Tensor> results;
    for (const auto& [name, value] : system_.rule_results) {
      if (!shares_weights()) results.push_back(value);
    }
    for (const auto& [name, value] : system_.results) results.push_back(value);
    for (const State& state : system_.states) results.push_back(state.first);
    builder_.built().live_constants = live_constants(system_.constants, results);
  }

  void add_task(const std::string& name, Stage stage, const std::shared_ptr<const PassSteps>& steps) {
    builder_.add_task(name, stage, [steps](Commands& commands) {
      steps->compute(commands);
      steps->assign(commands);
    });
  }

  void add_backward() {
    Terms& terms = system_.terms;
    Gradients gradients(has_gradient_);
    Pass pass{.reverse = true};
    for (const auto& [output, delta] : seeds_) gradients.add(output, delta);
    std::vector<std::pair<const State*, BlockRef>> lasting;  // whose deltas go back from step to step of a window
    std::vector<const State*> looping;
    for (const State& state : system_.states) {
      const Shape shape = state.value.shape();
      Tensor from_later = terms.number(0, shape);
      if (state.stored && has_gradient_[state.stored.id]) {
        const BlockRef block = builder_.add_block(state.name + "-later_delta", Role::delta, shape);
        builder_.training().summed.push_back(block.id());
        lowering_.bind(from_later = terms.variable(shape, false), {block});
        lasting.emplace_back(&state, block);
        if (!system_.has_sequences()) gradients.add(state.next, from_later);
      }
      if (!system_.has_sequences() || !has_gradient_[state.value.id]) continue;
      pass.carries.push_back({terms.variable(shape, true), terms.variable(shape, false), from_later, {}});
      gradients.add(state.next, pass.carries.back().value);
      looping.push_back(&state);
    }
    gradients.propagate(terms, true);
    for (std::size_t i = 0; i < looping.size(); ++i) {
      pass.carries[i].next = gradients.total(looping[i]->value);
      gradients.add(looping[i]->first, pass.carries[i].last);
    }
    gradients.propagate(terms, false);
    for (const auto& [state, block] : lasting) pass.assignments.push_back({gradients.total(state->stored), {block}});
    for (const std::vector<Given>* all : {&system_.inputs, &system_.weights}) {
      for (const Given& given : *all) {
        for (const Tensor& part : gradients.parts(given.variable))
          pass.additions.push_back({part, locate(given.blocks.delta, given.variable)});
      }
    }
    add_task("backward", Stage::backward, lowering_.lower(pass));
  }

  // The new weights are found with the forward pass, since the optimiser may change what the rule reads.
  void add_rule() {
    Pass pass;
    for (const auto& [name, value] : system_.rule_results) {
      const Tensor computed = value.term().is_computed() ? value : copy(value);
      if (const Given* weight = find_named(system_.weights, name)) {
        pass.assignments.push_back({computed, locate(weight->blocks.value, value)});
      } else if (!system_.results.contains(name)) {
        const BlockRef block = builder_.add_block(name, Role::scratch, storage_.block_shape(value.shape(), false));
        lowering_.prefer(computed, locate(block, value));
        pass.assignments.push_back({computed, locate(block, value)});
      }
    }
    const std::shared_ptr<const PassSteps> steps = lowering_.lower(pass);
    builder_.add_task("rule", Stage::forward, [steps](Commands& commands) {
      if (commands.adapts()) steps->compute(commands);
    });
    builder_.add_task("rule", Stage::rule, [steps](Commands& commands) { steps->assign(commands); });
  }

  NodeBuilder& builder_;
  Description description_;
  std::shared_ptr<System> shared_system_;
  System& system_;
  Storage storage_;
  Lowering lowering_;
  std::vector<bool> has_gradient_;
  std::vector<std::pair<Tensor, Tensor>> seeds_;  // outputs and their deltas
};

}  // namespace
}  // namespace ganglion::equations

namespace ganglion::nodes {

NodeType equations_node() {
  using enum PropertyType;
  const std::vector<Property> integration = equations::integration_properties();
  return {
      .name = "Equations",
      .summary = "A cell, a learning rule or a model that you write as formulas. Its gradients follow from the text.",
      .ports = {{"inputs", "a map from names to sources; one named reset puts the state back to its start", true,
                 PortKind::matrix}},
      .names_its_inputs = true,
      .allows_open_inputs = true,
      .properties =
          {{.name = "code", .type = code, .help = "assignments, one on each line, in a subset of Python"},
           {.name = "outputs",
            .type = names,
            .help = "the names that can be wired; a wire that names only the node carries the first",
            .binds_weights = false},
           {.name = "constants", .type = map, .help = "named numbers, as in {n: 64}"},
           {.name = "weights", .type = map, .help = "for each name a shape, and optionally a start and learn: false"},
           {.name = "state", .type = map, .help = "for each name the shape of one row, and optionally a start"},
           integration[0],
           integration[1],
           integration[2],
           {.name = "rule",
            .type = code,
            .help = "assignments that change weights after each step, except in evaluation",
            .binds_weights = false},
           {.name = "sequences",
            .type = names,
            .help = "the inputs that are [batch, time, ...], of which the code sees one time step at a time; auto "
                    "takes those of three axes",
            .binds_weights = false},
           {.name = "stateful",
            .type = boolean,
            .help = "whether a sequence starts from the last one's state",
            .fallback = "false",
            .binds_weights = false},
           {.name = "batch",
            .type = integer,
            .help = "the rows of the state; by default those of the first input",
            .least = 1,
            .binds_weights = false},
           {.name = "share",
            .type = node,
            .help = "another node of equations, whose weights this one uses; only that node's network or rule changes "
                    "them"}},
      .outputs_property = "outputs",
      .tasks = {{"forward", "integrates the derivatives, and runs the code"},
                {"backward", "adds to the deltas of the inputs and the weights"},
                {"update", "lets the network's optimiser change the trained weights"},
                {"rule", "changes the weights that the rule assigns to"}},
      .build = [](NodeBuilder& builder) { equations::EquationsBuilder(builder).build(); },
      .traits = {.has_trained_weights = true}};
}

}  // namespace ganglion::nodes
