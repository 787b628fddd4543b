#include "nodes/equations/system.hpp"

#include <algorithm>
#include <numbers>

#include "base/text.hpp"
#include "nodes/equations/constants.hpp"
#include "nodes/equations/integration.hpp"
#include "nodes/equations/starts.hpp"
#include "nodes/equations/vocabulary.hpp"

namespace ganglion::equations {
namespace {

bool is_sequence(const Description& description, const std::string& name) {
  return std::ranges::count(description.sequences, name) > 0;
}

int count_time_steps(const NodeBuilder& builder, const Description& description) {
  int steps = 0;
  for (int port = 0; port < builder.input_count(); ++port) {
    const std::string& name = builder.node().input_names[port];
    const BlockRef input = builder.input(port);
    if (!input || !is_sequence(description, name)) continue;
    if (input.rank() < 2) {
      builder.refuse_input(port, fmt::format("a sequence is [batch, time, ...], and '{}' has the shape {}", name,
                                             shape_text(input.shape())));
    }
    if (steps > 0 && input.length(1) != steps)
      builder.refuse_input(
          port, fmt::format("'{}' has {} time steps, and another sequence {}", name, input.length(1), steps));
    steps = input.length(1);
  }
  return steps;
}

std::map<std::string, Tensor> predefined_values(Terms& terms, double dt) {
  return {{"step", terms.variable({}, false, false)},
          {"learning", terms.variable({}, false)},
          {"pi", terms.number(std::numbers::pi)},
          {"nan", terms.number(NAN)},
          {"inf", terms.number(INFINITY)},
          {"dt", terms.number(dt)}};
}

class SystemReader {
 public:
  SystemReader(System& system, NodeBuilder& builder, const Description& description)
      : system_(system), builder_(builder), description_(description), interpreter_{system.terms, {}, &system.used} {}

  void read() {
    interpreter_.names = predefined_values(system_.terms, builder_.properties().precise_number("dt"));
    system_.step = interpreter_.names.at("step");
    system_.learning = interpreter_.names.at("learning");
    for (int port = 0; port < builder_.input_count(); ++port) add_input(port);
    system_.constants = define_constants(description_.constants, interpreter_);
    const Interpreter declarations = interpreter_;
    for (const Declaration& weight : description_.weights) add_weight(weight, declarations);
    for (const Declaration& state : description_.states) add_state(state, declarations);

    interpreter_.draws_each_time_step = system_.has_sequences();
    integrate_states(description_.derivatives, builder_.properties(), interpreter_);
    run(description_.code, system_.results);
    for (State& state : system_.states) system_.results[state.name] = state.next = interpreter_.names.at(state.name);
    for (const std::string& name : description_.outputs) add_output(name);
    run(description_.rule, system_.rule_results);
    check_unused_names();
  }

 private:
  void check_unused_names() const {
    check_unused_constants(builder_, description_.constants, system_.used);
    for (const Declaration& state : description_.states) {
      if (description_.code.assigns(state.name) || find_named(description_.derivatives, state.name) != nullptr)
        continue;
      builder_.warn_property("state",
                             fmt::format("nothing assigns to the state '{0}', so it keeps its start; to carry a "
                                         "value to the next time step, write {0} = ... in 'code'",
                                         state.name));
    }
    const auto is_learned = [&](const Declaration& weight) { return description_.rule.assigns(weight.name); };
    if (!description_.rule.assignments.empty() && std::ranges::none_of(description_.weights, is_learned)) {
      builder_.refuse_property(
          "rule", "the rule assigns to no weight, so it would change nothing." +
                      suggest(description_.rule.assignments.back().target, names_of(description_.weights)));
    }
    for (const Declaration& weight : description_.weights) {
      if (!system_.used.contains(weight.name) && !description_.rule.assigns(weight.name))
        throw LineError(weight.line, fmt::format("no equation uses the weight '{}'", weight.name));
    }
  }

  void add_input(int port) {
    const std::string& name = builder_.node().input_names[port];
    if (!builder_.input(port)) {
      interpreter_.names[name] = system_.terms.number(0);  // an optional port
      return;
    }
    const Flow blocks =
        name == "reset" ? Flow{builder_.gradientless_input(port), {}} : builder_.differentiable_input(port);
    Shape shape = blocks.value.shape();
    if (is_sequence(description_, name)) shape.erase(shape.begin() + 1);
    const Tensor variable = system_.terms.variable(shape, is_sequence(description_, name));
    system_.inputs.push_back({name, interpreter_.names[name] = variable, blocks});
  }

  static Shape shape_of(const Declaration& declaration, Interpreter declarations) {
    Shape shape;
    for (const SourceFormula& size : declaration.shape)
      shape.push_back(size.explain([&] { return declarations.size(size.formula); }));
    return shape;
  }

  template <class Action>
  static void at_line(int line, Action action) {
    try {
      action();
    } catch (const LineError&) {
      throw;
    } catch (const InputError& error) {
      throw LineError(line, error.what());
    }
  }

  void add_weight(const Declaration& weight, const Interpreter& declarations) {
    at_line(weight.line, [&] {
      const Shape shape = shape_of(weight, declarations);
      const Shape block_shape = shape.empty() ? Shape{1} : shape;
      const Tensor variable = system_.terms.variable(shape, false, false);
      const Flow blocks = weight.learns ? builder_.add_trained_weight(weight.name, block_shape)
                                        : Flow{builder_.add_weight(description_.owner, weight.name, block_shape), {}};
      if (description_.owner == builder_.id())
        builder_.edit(blocks.value).initial =
            initial_values(weight, shape, true, declarations, builder_.random_key(weight.name));
      system_.weights.push_back({weight.name, interpreter_.names[weight.name] = variable, blocks});
    });
  }

  std::int64_t batch() const {
    if (builder_.properties().has("batch") || system_.inputs.empty()) {
      const int whole = builder_.properties().has("batch") ? builder_.properties().integer("batch") : 1;
      const std::optional<BatchShare>& share = builder_.model().share;
      return share && share->total == whole ? share->rows : whole;
    }
    const auto first = std::ranges::find_if(system_.inputs, [](const Given& input) { return input.name != "reset"; });
    const bool has_rows = first != system_.inputs.end();
    return (has_rows ? *first : system_.inputs.front()).blocks.value.length(0);
  }

  // In a shape that broadcasts over a state's rows. It is empty without the input.
  Tensor reset_signal(int rank) const {
    const Given* reset = find_named(system_.inputs, "reset");
    if (reset == nullptr) return {};
    Shape shape(rank, 1);
    shape[0] = reset->variable.size();
    if (shape[0] != 1 && shape[0] != batch()) {
      const std::vector<std::string>& ports = builder_.node().input_names;
      builder_.refuse_input(static_cast<int>(std::ranges::find(ports, "reset") - ports.begin()),
                            fmt::format("'reset' takes one value, or one for each of the {} rows, not {}", batch(),
                                        shape_text(reset->variable.shape())));
    }
    return reshape(reset->variable, shape);
  }

  void add_state(const Declaration& declaration, const Interpreter& declarations) {
    at_line(declaration.line, [&] {
      Shape shape = shape_of(declaration, declarations);
      shape.insert(shape.begin(), batch());
      State state{.name = declaration.name, .start = start_of(declaration, shape, false, declarations)};
      state.first = state.start;
      if (!system_.has_sequences() || builder_.properties().boolean("stateful")) {
        state.stored = system_.terms.variable(shape, false);
        state.initial = initial_values(declaration, shape, false, declarations, builder_.random_key(state.name));
        // The backward pass and the rule need the old values after the block has its new ones.
        const Tensor reset = reset_signal(static_cast<int>(shape.size()));
        state.first = reset ? where(reset, state.first, state.stored) : copy(state.stored);
      }
      state.value = system_.has_sequences() ? system_.terms.variable(shape, true) : state.first;
      interpreter_.names[state.name] = state.value;
      system_.states.push_back(std::move(state));
    });
  }

  Tensor checked_value(const Assignment& assignment, bool is_rule) {
    const std::string& name = assignment.target;
    const Tensor value = interpreter_.evaluate(assignment.value);
    const bool is_weight = find_named(system_.weights, name) != nullptr;
    if (is_weight && !is_rule) refuse("'{}' is a weight, so only 'rule' can assign to it", name);
    if (find_named(description_.constants, name) != nullptr || name == "dt" || name == "None" || name == "True" ||
        name == "False")
      refuse("'{}' is a constant, so nothing can assign to it", name);
    if (is_rule && find_named(system_.states, name) != nullptr) {
      builder_.warn_property("rule",
                             fmt::format("of what a rule assigns to, only weights last, so this does not change "
                                         "the state '{}'; assign to it in 'code'",
                                         name));
    }
    if (!is_weight && (is_rule || find_named(system_.states, name) == nullptr)) return value;
    const Shape shape = interpreter_.names.at(name).shape();
    if (value.shape() != shape && value.rank() > 0) {
      refuse("the {} '{}' has the shape {}, and this would change it to {}", is_weight ? "weight" : "state", name,
             shape_text(shape), shape_text(value.shape()));
    }
    return broadcast(value, shape);
  }

  void run(const SourceCode& code, std::map<std::string, Tensor>& results) {
    for (const Assignment& assignment : code.assignments) {
      const Tensor value =
          code.explain([&] { return checked_value(assignment, &code == &description_.rule); }, assignment.position);
      results[assignment.target] = interpreter_.names[assignment.target] = value;
    }
  }

  void add_output(const std::string& name) {
    if (system_.results.contains(name)) return;
    if (find_named(system_.weights, name) != nullptr && !system_.has_sequences()) {
      system_.used.insert(name);
    } else if (const Given* input = find_named(system_.inputs, name)) {
      system_.results[name] = input->variable;
    } else {
      std::vector<std::string> known;
      for (const auto& [each, value] : system_.results) known.push_back(each);
      builder_.refuse_property("outputs", fmt::format("'outputs' names '{}', which is no state and which 'code' does "
                                                      "not assign to.{}",
                                                      name, suggest(name, known)));
    }
  }

  System& system_;
  NodeBuilder& builder_;
  const Description& description_;
  Interpreter interpreter_;
};

}  // namespace

std::vector<std::string> predefined_names() {
  Terms terms;
  std::vector<std::string> names;
  for (const auto& [name, value] : predefined_values(terms, 1)) names.push_back(name);
  return names;
}

System::System(NodeBuilder& builder, const Description& description) : terms(count_time_steps(builder, description)) {
  SystemReader(*this, builder, description).read();
}

}  // namespace ganglion::equations
