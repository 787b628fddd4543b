// The World node. Its formulas describe one copy, and become two passes. The first takes the action or starts an
// episode, and stores the state. The second reads that state, and finds what the agent and the picture show of it.
#include "kernels/worlds/world.hpp"

#include <algorithm>
#include <numbers>

#include "base/text.hpp"
#include "nodes/equations/constants.hpp"
#include "nodes/equations/integration.hpp"
#include "nodes/worlds/picture.hpp"
#include "nodes/worlds/world_description.hpp"
#include "nodes/worlds/world_interface.hpp"
#include "tasks/launch.hpp"

namespace ganglion::equations {
namespace {

using Stores = std::vector<std::pair<Tensor, BlockRef>>;

std::vector<float> bounds_of(const NodeBuilder& builder, const char* key, std::int64_t width) {
  const std::span<const float> given = builder.properties().values(key).values<float>();
  if (given.size() > 1 && std::ssize(given) != width) {
    builder.refuse_property(key, fmt::format("'{}' has {} values, and an action has {}; give one, or one for each", key,
                                             given.size(), width));
  }
  std::vector<float> bounds(given.begin(), given.end());
  bounds.resize(width, given.front());
  return bounds;
}

nodes::ActionSpace read_action_space(const NodeBuilder& builder, Interpreter& constants) {
  const Properties& properties = builder.properties();
  yaml::Value written = yaml::Value::scalar(properties.text("actions"));
  written.line = properties.line("actions");
  const SourceFormula formula = read_formula("'actions'", written, false);
  const std::int64_t count = formula.explain([&] { return constants.size(formula.formula); });
  if (count > largest_exact_index)
    builder.refuse_property("actions", fmt::format("a world has at most {} actions", with_commas(largest_exact_index)));
  if (properties.has("low") != properties.has("high"))
    builder.refuse_property(properties.has("low") ? "low" : "high", "a continuous action needs both 'low' and 'high'");
  if (!properties.has("low")) {
    if (count > 1) return nodes::ActionSpace::discrete(static_cast<int>(count));
    builder.refuse_property("actions", "one action leaves no choice; for a real number, give 'low' and 'high'");
  }
  nodes::ActionSpace space{0, bounds_of(builder, "low", count), bounds_of(builder, "high", count)};
  for (int i = 0; i < count; ++i) {
    if (!(space.low[i] < space.high[i]) || std::isinf(space.high[i] - space.low[i]))
      builder.refuse_property("high", "'low' and 'high' must be finite, and 'high' the greater");
  }
  return space;
}

Tensor listed_numbers(Terms& terms, const std::vector<float>& numbers, const Shape& shape) {
  std::vector<Tensor> all(numbers.size());
  std::ranges::transform(numbers, all.begin(), [&](float each) { return terms.number(each); });
  return std::ranges::count(numbers, numbers[0]) == std::ssize(numbers) ? all[0] : reshape(flattened(all), shape);
}

class WorldBuilder {
 public:
  explicit WorldBuilder(NodeBuilder& builder)
      : builder_(builder),
        world_(read_world(builder)),
        scope_{.terms = terms_,
               .names = {{"pi", terms_.number(std::numbers::pi)},
                         {"nan", terms_.number(NAN)},
                         {"inf", terms_.number(INFINITY)},
                         {"dt", terms_.number(builder.properties().precise_number("dt"))}},
               .used = &used_,
               .shape_of_start = Shape{}},
        constants_(define_constants(world_.constants, scope_)),
        space_(read_action_space(builder, scope_)),
        actions_(nodes::add_actions(builder, space_)),
        count_(actions_.length(0)),
        runs_(builder.add_counter("runs")),
        copies_(builder, terms_, count_, runs_) {}

  // Every formula is read before any is lowered, since a later one may fix a constant that seemed live.
  void build() {
    const Stores moved = move();
    const Stores observed = observe();
    const Picture picture = read_picture(
        builder_.properties().has("picture") ? builder_.properties().written("picture") : yaml::Value::map(), terms_,
        [&](const SourceFormula& each) { return each.explain([&] { return of_new_state(each.formula); }); });
    check_unused_names();

    std::vector<Tensor> results;
    for (const Stores* stores : {&moved, &observed}) {
      for (const auto& [value, block] : *stores) results.push_back(value);
    }
    for (const Picture::Layer& layer : picture.layers) results.push_back(layer.numbers);
    if (space_.choices > 0) check_actions();
    copies_.add_task("move", moved);
    copies_.add_task("move", observed);
    add_drawing(builder_, picture, copies_, count_);
    builder_.add_task("move", Stage::forward, tasks::count_run(runs_));
    builder_.built().live_constants = live_constants(constants_, results);
    const bool expects_nan = used_.contains("nan") || used_.contains("inf");
    for (const Declaration& state : world_.states)
      builder_.edit(builder_.own_block(state.name)).stops_at_nan = !expects_nan;
  }

 private:
  BlockRef add_block(const std::string& name, Role role, const Shape& own) {
    return builder_.add_block(name, role, copies_.block_shape(own));
  }

  std::pair<Tensor, BlockRef> stored(const std::string& name, Role role, Tensor value) {
    return {value, add_block(name, role, value.shape())};
  }

  // A start may use the starts before it.
  std::vector<Tensor> read_starts() const {
    Interpreter scope = scope_;
    std::vector<Tensor> starts;
    for (const Declaration& state : world_.states) {
      Shape shape;
      for (const SourceFormula& size : state.shape)
        shape.push_back(size.explain([&] { return scope.size(size.formula); }));
      scope.shape_of_start = shape;
      const auto start = [&] {
        const Tensor value = scope.evaluate(state.start->formula);
        return state.shape.empty() ? value : broadcast(value, shape);
      };
      starts.push_back(scope.names[state.name] =
                           state.start ? state.start->explain(start) : broadcast(scope.terms.number(0), shape));
    }
    return starts;
  }

  Tensor read_action() {
    const Shape shape = space_.width() > 1 ? Shape{space_.width()} : Shape{};
    const Tensor given = copies_.read(actions_, shape);
    if (space_.choices > 0) return given;
    const Tensor low = listed_numbers(terms_, space_.low, shape);
    const Tensor high = listed_numbers(terms_, space_.high, shape);
    return where(apply(Function::less, {given, low}), low, where(apply(Function::less, {high, given}), high, given));
  }

  // They are evaluated again whenever the state changes. Equal terms are made once, so that costs nothing.
  void define() {
    for (const Assignment& each : world_.definitions.assignments) scope_.names.erase(each.target);
    for (const Assignment& each : world_.definitions.assignments) {
      const auto evaluate = [&] {
        const TermId first = terms_.size();
        const Tensor value = scope_.evaluate(each.value);
        for (TermId id = first; id < terms_.size(); ++id) {
          if (terms_[id].op == Op::uniform || terms_[id].op == Op::normal)
            refuse("a definition follows from the state, so it cannot draw random numbers; draw them in 'code'");
        }
        return value;
      };
      scope_.names[each.target] = world_.definitions.explain(evaluate, each.position);
    }
  }

  Tensor assigned_in_code(const Assignment& assignment) {
    const std::string& name = assignment.target;
    const Tensor value = scope_.evaluate(assignment.value);
    if (is_world_name(name)) {
      if (value.size() != 1)
        refuse("'{}' is a single value, and this has the shape {}", name, shape_text(value.shape()));
      return reshape(value, {});
    }
    if (find_named(world_.states, name) == nullptr) return value;
    const Shape shape = scope_.names.at(name).shape();
    if (value.shape() != shape && value.rank() > 0) {
      refuse("the state '{}' has the shape {}, and this would change it to {}", name, shape_text(shape),
             shape_text(value.shape()));
    }
    return broadcast(value, shape);
  }

  // The step after an episode's last starts the next, and so does the very first. It ignores what the formulas find.
  Stores move() {
    const std::vector<Tensor> starts = read_starts();
    for (std::size_t i = 0; const Declaration& state : world_.states) {
      const Shape shape = starts[i++].shape();
      scope_.names[state.name] = copies_.read(add_block(state.name, Role::state, shape), shape);
    }
    scope_.names["action"] = read_action();
    integrate_states(world_.derivatives, builder_.properties(), scope_, [&] { define(); });
    define();
    for (const Assignment& each : world_.code.assignments) {
      scope_.names[each.target] = world_.code.explain([&] { return assigned_in_code(each); }, each.position);
      if (find_named(world_.states, each.target) != nullptr) define();
    }

    const Tensor zero = terms_.number(0);
    const BlockRef ages = add_block("age", Role::state, {});
    const Tensor age = copies_.read(ages, {});  // runs of this episode so far, or 0 once it is over
    const Tensor begins = apply(Function::equal, {age, zero});
    const auto signal = [&](const char* name) {
      return apply(Function::both, {apply(Function::inverse, {begins}), scope_.names.at(name)});
    };
    const Tensor limit = terms_.number(builder_.properties().integer("limit"));
    const Tensor done = apply(Function::either, {signal("terminal"), apply(Function::at_most, {limit, age})});
    Stores stores{{where(done, zero, 1 + age), ages},
                  stored("reward", Role::output, where(begins, zero, scope_.names.at("reward"))),
                  stored("done", Role::output, done),
                  stored("terminal", Role::output, signal("terminal")),
                  stored("start", Role::output, begins)};
    if (world_.code.assigns("opponent")) {
      stores.push_back(stored("opponent", Role::output, signal("opponent")));
    } else {
      nodes::add_fixed_block(builder_, "opponent", {count_, 1}, 0);
    }
    for (std::size_t i = 0; const Declaration& state : world_.states)
      stores.emplace_back(where(begins, starts[i++], scope_.names.at(state.name)), builder_.own_block(state.name));
    show(world_.code, stores, [](Tensor /*value*/) { return true; });
    return stores;
  }

  // Names become blocks that can be watched.
  template <class Holds>
  void show(const SourceCode& code, Stores& stores, Holds is_shown) {
    for (const Assignment& each : code.assignments) {
      const Tensor value = scope_.names.at(each.target);
      if (is_world_name(each.target) || find_named(world_.states, each.target) != nullptr) continue;
      if (is_shown(value) && shown_.insert(each.target).second)
        stores.push_back(stored(each.target, Role::scratch, value));
    }
  }

  bool needs_the_move(Tensor value) const {
    const std::vector<bool> is_needed = needed_for(terms_, {value});
    for (TermId id = 0; id < first_of_new_state_; ++id) {
      if (is_needed[id] && terms_[id].from_data) return true;
    }
    return false;
  }

  Tensor of_new_state(const Formula& formula) {
    const Tensor value = scope_.evaluate(formula);
    if (!needs_the_move(value)) return value;
    throw FormulaError(formula.position,
                       "this needs the action or a name from 'code', which the first step of an episode does not have; "
                       "keep the value in a state, or compute it from the state under 'definitions'");
  }

  Tensor assigned_in_observe(const Assignment& assignment) {
    const Formula& formula = assignment.value;
    if (!is_world_name(assignment.target) || !formula.is_call(",")) return of_new_state(formula);
    if (formula.arguments.empty()) refuse("the list is empty");
    std::vector<Tensor> parts;
    for (const Formula& part : formula.arguments) parts.push_back(of_new_state(part));
    return flattened(parts);
  }

  Stores observe() {
    first_of_new_state_ = terms_.size();
    std::vector<Tensor> states;
    for (const Declaration& state : world_.states) {
      Tensor& value = scope_.names.at(state.name);
      states.push_back(value = copies_.read(builder_.own_block(state.name), value.shape()));
    }
    define();
    for (const Assignment& each : world_.observe.assignments) {
      const auto evaluate = [&] {
        const Tensor value = assigned_in_observe(each);
        if (each.target == "legal") check_mask(value);
        return value;
      };
      scope_.names[each.target] = world_.observe.explain(evaluate, each.position);
    }
    const bool is_given = world_.observe.assigns("observation");
    Stores stores{stored("observation", Role::output, is_given ? scope_.names.at("observation") : flattened(states))};
    if (world_.observe.assigns("legal")) {
      stores.push_back(stored("legal", Role::output, usable_mask(scope_.names.at("legal"))));
    } else {
      nodes::add_fixed_block(builder_, "legal", {count_, space_.policy_width()}, 1);
    }
    for (const SourceCode* code : {&world_.definitions, &world_.observe})
      show(*code, stores, [&](Tensor value) { return !needs_the_move(value); });
    return stores;
  }

  void check_mask(Tensor mask) const {
    if (space_.choices == 0) refuse("'legal' is for a choice among actions, and this world's action is continuous");
    if (mask.size() != space_.choices) {
      refuse("'legal' needs a value for each of the {} actions, and this has the shape {}", space_.choices,
             shape_text(mask.shape()));
    }
  }

  // An agent needs something to choose, even where the choice is ignored.
  Tensor usable_mask(Tensor given) {
    const Tensor mask = apply(Function::either, {reshape(given, {space_.choices}), given.number(0)});
    const Tensor is_empty = apply(Function::inverse, {reduce(Op::sum, mask, {0})});
    const Tensor done = copies_.read(builder_.own_block("done"), {});
    return apply(Function::either, {mask, apply(Function::either, {is_empty, done})});
  }

  void check_actions() {
    const BlockRef failed_run = builder_.add_block("failed_run", Role::state, {count_, 1}, ElementType::i64);
    const kernels::CheckAction check{actions_, builder_.own_block("age"), runs_, failed_run, space_.choices};
    builder_.add_task("move", Stage::forward, tasks::launch(check, count_, 1));
    builder_.built().io.assertion =
        Assertion{failed_run, fmt::format("an action must be a whole number from 0 to {}", space_.choices - 1)};
  }

  void check_unused_names() const {
    check_unused_constants(builder_, world_.constants, used_);
    if (world_.derivatives.empty()) builder_.warn_unused({"method"}, "without 'derivatives'");
    // A slip in one of these names would leave the world without what it was meant to give.
    std::vector<std::string> unassigned{"observation", "legal", "opponent"};
    std::erase_if(unassigned, [&](const std::string& name) { return scope_.names.contains(name); });
    for (const SourceCode* code : {&world_.definitions, &world_.code, &world_.observe}) {
      for (const Assignment& each : code->assignments) {
        if (used_.contains(each.target) || is_world_name(each.target) ||
            find_named(world_.states, each.target) != nullptr)
          continue;
        if (each.target == "truncated")
          code->refuse_at(each.position, "nothing uses 'truncated'; only 'limit' cuts an episode off");
        for (const std::string& name : unassigned) {
          const std::string hint = suggest(each.target, {name});
          if (hint.ends_with('?') && std::abs(std::ssize(name) - std::ssize(each.target)) <= 1)
            code->refuse_at(each.position, fmt::format("nothing uses '{}'.{}", each.target, hint));
        }
      }
    }
    if (!world_.observe.assignments.empty() && !world_.observe.assigns("observation") &&
        !world_.observe.assigns("legal"))
      builder_.refuse_property("observe", "'observe' must assign to 'observation' or to 'legal'");
  }

  NodeBuilder& builder_;
  WorldDescription world_;
  Terms terms_;
  std::set<std::string> used_;
  Interpreter scope_;
  std::map<std::string, Tensor> constants_;
  nodes::ActionSpace space_;
  BlockRef actions_;
  int count_;
  BlockRef runs_;
  Copies copies_;
  std::set<std::string> shown_;
  TermId first_of_new_state_ = 0;
};

}  // namespace
}  // namespace ganglion::equations

namespace ganglion::nodes {

NodeType world_node() {
  using enum PropertyType;
  std::vector<Property> properties{
      {.name = "actions",
       .type = text,
       .help = "the number of actions to choose from, or with low and high the number of values in an action",
       .required = true},
      {.name = "low", .type = values, .help = "the least value of a continuous action, or a list with one for each"},
      {.name = "high", .type = values, .help = "the greatest value of a continuous action, or such a list"},
      {.name = "constants", .type = map, .help = "named numbers, as in {gravity: 9.8}"},
      {.name = "state", .type = map, .help = "for each name the formula of its start, or a shape and a start"},
      {.name = "definitions", .type = code, .help = "assignments to names that follow from the state and the action"}};
  std::ranges::move(equations::integration_properties(), std::back_inserter(properties));
  properties.insert(
      properties.end(),
      {{.name = "code",
        .type = code,
        .help = "assignments that change the state by the action, and set reward, terminal and optionally opponent",
        .required = true},
       {.name = "observe",
        .type = code,
        .help = "assignments that set observation, which by default is the whole state, and optionally legal"},
       {.name = "picture", .type = map, .help = "its size, the ranges x and y, a background and a list of shapes"}});
  NodeType type = as_world(
      {.name = "World",
       .summary = "A world that you write as formulas, for one copy. It gets episodes, a limit and copies as the "
                  "built-in worlds do.",
       .properties = std::move(properties),
       .build = [](NodeBuilder& builder) { equations::WorldBuilder(builder).build(); },
       .traits = {.binding_properties = {"actions", "observe"}}},
      {"the index of an action, or its values", "what the agent sees", "1000"});
  // The age of an episode is a float.
  std::ranges::find(type.properties, "limit", &Property::name)->most = largest_exact_index;
  return type;
}

}  // namespace ganglion::nodes
