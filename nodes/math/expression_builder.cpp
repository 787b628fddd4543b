#include "nodes/math/expression_builder.hpp"

#include <algorithm>
#include <numbers>
#include <set>
#include <span>
#include <utility>

#include "base/text.hpp"
#include "kernels/math/elementwise_double.hpp"
#include "nodes/math/functions.hpp"
#include "nodes/math/learning_flag.hpp"
#include "tasks/launch.hpp"
#include "tasks/math/broadcast.hpp"

namespace ganglion::nodes {
namespace {

using F = kernels::Function;

// Their result is as precise as their arguments, however large those are.
const std::set<std::string> keeps_precision{"negate", "*",    "/",    "min",  "max",     "clamp", "where",
                                            "abs",    "relu", "sqrt", "tanh", "sigmoid", "sign"};

// So that a node through which no gradient passes need not declare a backward task.
template <class Task>
void add_steps(NodeBuilder& builder, const Task& task) {
  if (task.output.delta) return builder.add_passes(task);
  builder.add_task("forward", Stage::forward, [task](Commands& commands) { task.forward(commands); });
}

}  // namespace

BlockRef along_rows(const BlockRef& signal, const BlockRef& rows) {
  Shape shape(rows.rank(), 1);
  shape[0] = signal.size();
  return signal.reshaped(shape);
}

Flow ExpressionBuilder::let(const std::string& name, const std::string& formula) {
  return (names_[name] = evaluate(parse_formula(formula))).flow;
}

Flow ExpressionBuilder::output(const std::string& name, const std::string& formula, const Shape& shape) {
  const Value value = evaluate(parse_formula(formula));
  if (!shape.empty() && value.flow.value && broadcast_shape(shape, value.flow.value.shape()) != shape) {
    refuse("the formula has the shape {}, which does not fit into {}", shape_text(value.flow.value.shape()),
           shape_text(shape));
  }
  return (names_[name] = apply(F::identity, {value}, shape.empty() && !value.flow.value ? Shape{1, 1} : shape, name))
      .flow;
}

void ExpressionBuilder::keep(const std::string& state, const std::string& formula) {
  const BlockRef block = names_.at(state).flow.value;
  const Flow value = apply(F::identity, {evaluate(parse_formula(formula))}, block.shape()).flow;
  builder_.add_task("forward", Stage::forward, [from = value.value, block](Commands& commands) {
    commands.copy(from, block, block.rows(), block.columns());
  });
}

void ExpressionBuilder::reduce(const std::string& name, kernels::Reduction reduction, const std::string& formula) {
  const Flow input = let(name, formula);
  Shape shape = input.value.holds_images() ? Shape{input.value.rows(), 1} : input.value.shape();
  shape.back() = 1;
  define(name, add_term(shape, static_cast<bool>(input.delta)));
  builder_.add_passes(tasks::Reduce{reduction, input, names_[name].flow});
}

ExpressionBuilder::Value ExpressionBuilder::evaluate(const Formula& formula) {
  if (formula.kind == Formula::Kind::number) return constant_of(formula.number);
  if (formula.kind == Formula::Kind::name) return look_up(formula.name);
  const bool outer = std::exchange(needs_doubles_, needs_doubles_ || !keeps_precision.contains(formula.name));
  std::vector<Value> arguments;
  if (formula.is_call("[]")) call(formula.name, {});  // it is refused before its indices are
  for (const Formula& argument : formula.arguments) {
    if (!argument.keyword.empty()) refuse("'{}' takes its arguments in order, without names", formula.name);
    arguments.push_back(evaluate(argument));
  }
  Value result = call(formula.name, std::move(arguments));
  needs_doubles_ = outer;
  return result;
}

ExpressionBuilder::Value ExpressionBuilder::look_up(const std::string& name) {
  if (names_.contains(name)) return names_.at(name);
  if (name == "pi") return constant_of(std::numbers::pi);
  if (name == "nan") return constant_of(NAN);
  if (name == "learning") return names_[name] = {{add_learning_flag(builder_), {}}};
  if (name == "step") {
    Value& step = names_[name] = {add_term({1}, false)};
    if (step_ == Step::as_double) step.doubles = add_companion(step.flow.value, "doubles", ElementType::i64);
    builder_.add_task(
        "forward", Stage::forward,
        tasks::launch(kernels::CountRuns{builder_.add_counter("runs"), step.flow.value, step.doubles}, 1, 1));
    return step;
  }
  std::vector<std::string> known{"step", "learning", "pi", "nan"};
  for (const auto& [each, value] : names_) known.push_back(each);
  refuse("the formula uses '{}', which is none of its inputs.{}", name, suggest(name, known));
}

ExpressionBuilder::Value ExpressionBuilder::call(const std::string& name, std::vector<Value> arguments) {
  const ElementwiseFunction* function = find_named(elementwise_functions(), name);
  if (function == nullptr) {
    if (!is_formula_name(name)) refuse("a formula goes value by value; for @, .T and indices use an Equations node");
    std::vector<std::string> known = names_of(elementwise_functions());
    std::erase_if(known, [](const std::string& each) { return !is_formula_name(each); });
    refuse("there is no function '{}'.{}", name, suggest(name, known));
  }
  const std::size_t wanted = function->arguments;
  if (arguments.size() != wanted)
    refuse("'{}' takes {} argument{}, not {}", name, wanted, wanted == 1 ? "" : "s", arguments.size());
  if (name == "pow" && !arguments[1].flow.value && arguments[1].constant == 2)
    return apply(F::multiply, {arguments[0], arguments[0]});
  if (function->formula == nullptr) return apply(function->primitive, arguments);
  ExpressionBuilder inner(builder_);
  inner.needs_doubles_ = needs_doubles_;
  for (std::size_t i = 0; i < wanted; ++i) inner.names_[std::string(1, "abc"[i])] = arguments[i];
  return inner.evaluate(parse_formula(function->formula));
}

ExpressionBuilder::Value ExpressionBuilder::apply(F function, const std::vector<Value>& arguments, Shape shape,
                                                  const std::string& output) {
  std::array<float, 3> constants{};
  std::array<double, 3> doubles{};
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    constants.at(i) = arguments[i].constant;
    doubles.at(i) = arguments[i].double_constant;
    if (arguments[i].flow.value) shape = broadcast_shape(shape, arguments[i].flow.value.shape());
  }
  if (shape.empty()) {
    Value folded = constant_of(kernels::function_value(function, constants[0], constants[1], constants[2]));
    if (kernels::has_double_form(function))
      folded.double_constant = kernels::double_value(function, doubles[0], doubles[1], doubles[2]);
    return folded;
  }
  tasks::Apply task{function, {}, {constants[0], constants[1], constants[2]}, {}};
  bool with_delta = false;
  for (int i = 0; i < std::ssize(arguments); ++i) {
    if (arguments[i].flow.value) task.arguments.at(i) = broadcast(arguments[i].flow, shape);
    with_delta = with_delta || task.passes_gradient(i);
  }
  task.output =
      output.empty() ? add_term(shape, with_delta) : builder_.add_flow(output, Role::output, shape, with_delta);
  const auto terms = std::span(arguments).subspan(function == F::where ? 1 : 0);  // a condition only picks
  // Many values that are only scaled by a function of `step` stay floats.
  if (kernels::has_double_form(function) && (needs_doubles_ || element_count(shape) == 1) &&
      std::ranges::any_of(terms, [](const Value& term) { return static_cast<bool>(term.doubles); }))
    return {.flow = task.output, .doubles = apply_in_double(task, arguments)};
  add_steps(builder_, task);
  return {task.output};
}

// Returns the result as doubles, unless floats hold it as well. The backward pass is that of the floats.
BlockRef ExpressionBuilder::apply_in_double(const tasks::Apply& task, const std::vector<Value>& arguments) {
  const BlockRef& result = task.output.value;
  std::array<BlockRef, 3> doubles;
  std::array<BlockRef, 3> floats;
  std::array<kernels::DoubleArgument, 3> constants{};
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    constants.at(i) = kernels::DoubleArgument::of(arguments[i].double_constant);
    doubles.at(i) = arguments[i].doubles;
    if (!doubles.at(i)) {
      floats.at(i) = task.arguments.at(i).value;
    } else if (doubles.at(i).size() != result.size()) {
      doubles.at(i) = add_companion(task.arguments.at(i).value, "doubles", ElementType::i64);
      add_steps(builder_, tasks::Broadcast{Flow{arguments[i].doubles, {}}, Flow{doubles.at(i), {}}});
    }
  }
  const bool is_periodic = task.function == F::sin || task.function == F::cos;
  const bool is_comparison = task.function >= F::less;
  BlockRef output = is_periodic || is_comparison ? BlockRef{} : add_companion(result, "doubles", ElementType::i64);
  builder_.add_task(
      "forward", Stage::forward,
      tasks::launch(kernels::ApplyDouble{doubles[0], doubles[1], doubles[2], floats[0], floats[1], floats[2], result,
                                         output, task.function, constants[0], constants[1], constants[2]},
                    result));
  if (!task.output.delta) return output;
  tasks::Apply in_floats = task;
  if (is_periodic) in_floats.arguments[0].value = add_angle(arguments[0], result);
  builder_.add_task("backward", Stage::backward, [in_floats](Commands& commands) { in_floats.backward(commands); });
  return output;
}

// The argument of a sine or cosine within one turn, where a float resolves it.
BlockRef ExpressionBuilder::add_angle(const Value& argument, const BlockRef& result) {
  BlockRef angle = add_companion(result, "angle", ElementType::f32);
  builder_.add_task("forward", Stage::forward,
                    tasks::launch(kernels::ApplyDouble{.double_a = argument.doubles,
                                                       .output = angle,
                                                       .function = F::remainder,
                                                       .constant_b = kernels::DoubleArgument::of(2 * std::numbers::pi)},
                                  angle));
  if (builder_.training().window > 1) {
    builder_.edit(angle).from_format_1 =
        [whole = builder_.block(argument.flow.value).address](const SavedBlocks& saved) { return saved(whole); };
  }
  return angle;
}

Flow ExpressionBuilder::broadcast(const Flow& flow, const Shape& shape) {
  if (flow.value.size() == element_count(shape)) return flow;
  if (shape.size() > 4) refuse("shapes of more than four axes, such as {}, must be equal", shape_text(shape));
  Flow result = add_term(shape, static_cast<bool>(flow.delta));
  add_steps(builder_, tasks::Broadcast{flow, result});
  return result;
}

// A window's checkpoint holds terms by their numbers, in which companions do not count.
Flow ExpressionBuilder::add_term(const Shape& shape, bool with_delta) {
  const auto number = std::ranges::count_if(builder_.built().blocks, [&](BlockId id) {
    const std::string& address = builder_.model().blocks[id].address;
    return !address.ends_with("_doubles") && !address.ends_with("_angle");
  });
  return builder_.add_flow(fmt::format("term_{}", number), Role::scratch, shape, with_delta);
}

BlockRef ExpressionBuilder::add_companion(const BlockRef& term, const std::string& name, ElementType type) {
  const std::string term_name = builder_.block(term).address.substr(builder_.node().address.size() + 1);
  return builder_.add_block(term_name + "_" + name, Role::scratch, term.shape(), type);
}

}  // namespace ganglion::nodes
