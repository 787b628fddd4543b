#include "nodes/formula.hpp"

#include <algorithm>
#include <numbers>

#include "formats/text.hpp"
#include "tasks/launch.hpp"

namespace ganglion::nodes {
namespace {

using F = kernels::Function;

struct Primitive {
  std::string name;
  F function;
  std::size_t arguments;
};

const std::vector<Primitive> primitives{
    {"negate", F::negate, 1},   {"+", F::add, 2},       {"-", F::subtract, 2}, {"*", F::multiply, 2},
    {"/", F::divide, 2},        {"%", F::remainder, 2}, {"<", F::less, 2},     {"<=", F::at_most, 2},
    {"==", F::equal, 2},        {"!=", F::unequal, 2},  {"and", F::both, 2},   {"or", F::either, 2},
    {"not", F::inverse, 1},     {"pow", F::pow, 2},     {"min", F::min, 2},    {"max", F::max, 2},
    {"where", F::where, 3},     {"abs", F::abs, 1},     {"sqrt", F::sqrt, 1},  {"exp", F::exp, 1},
    {"log", F::log, 1},         {"sin", F::sin, 1},     {"cos", F::cos, 1},    {"tanh", F::tanh, 1},
    {"sigmoid", F::sigmoid, 1}, {"atan2", F::atan2, 2}, {"sign", F::sign, 1},  {"floor", F::floor, 1},
    {"ceil", F::ceil, 1},       {"round", F::round, 1}};

// In terms of the primitives and of their arguments a, b and c.
struct Derived {
  std::string name;
  const char* formula;
  std::size_t arguments;
};

const std::vector<Derived> derived{{">", "b < a", 2},
                                   {">=", "b <= a", 2},
                                   {"clamp", "min(max(a, b), c)", 3},
                                   {"tan", "sin(a) / cos(a)", 1},
                                   {"relu", "where(a <= 0, 0, a)", 1},
                                   {"isnan", "a != a", 1}};

// So that a node through which no gradient passes need not declare a backward task.
template <class Task>
void add_steps(NodeBuilder& builder, const Task& task) {
  if (task.output.delta) return builder.add_passes(task);
  builder.add_task("forward", Stage::forward, [task](Commands& commands) { task.forward(commands); });
}

Shape joint_shape(Shape first, Shape second) {
  const std::string both = shape_text(first) + " and " + shape_text(second);
  if (first.size() < second.size()) std::swap(first, second);
  second.insert(second.begin(), first.size() - second.size(), 1);
  for (std::size_t axis = 0; axis < first.size(); ++axis) {
    if (first[axis] != second[axis] && first[axis] != 1 && second[axis] != 1) {
      refuse("the shapes {} do not fit together: counted from the right, sizes must be equal or 1", both);
    }
    first[axis] = std::max(first[axis], second[axis]);
  }
  return first;
}

}  // namespace

BlockRef along_rows(const BlockRef& signal, const BlockRef& rows) {
  Shape shape(rows.rank(), 1);
  shape[0] = signal.size();
  return signal.reshaped(shape);
}

Flow Calculator::let(const std::string& name, const std::string& formula) {
  return (names_[name] = evaluate(parse_formula(formula))).flow;
}

Flow Calculator::output(const std::string& name, const std::string& formula, const Shape& shape) {
  const Value value = evaluate(parse_formula(formula));
  if (!shape.empty() && value.flow.value && joint_shape(shape, value.flow.value.shape()) != shape) {
    refuse("the formula has the shape {}, which does not fit into {}", shape_text(value.flow.value.shape()),
           shape_text(shape));
  }
  return (names_[name] = apply(F::identity, {value}, shape.empty() && !value.flow.value ? Shape{1, 1} : shape, name))
      .flow;
}

void Calculator::keep(const std::string& state, const std::string& formula) {
  const BlockRef block = names_.at(state).flow.value;
  const Flow value = apply(F::identity, {evaluate(parse_formula(formula))}, block.shape()).flow;
  builder_.add_task("forward", Stage::forward, [from = value.value, block](Commands& commands) {
    commands.copy(from, block, block.rows(), block.columns());
  });
}

void Calculator::summarize(const std::string& name, kernels::Summary summary, const std::string& formula) {
  const Flow input = let(name, formula);
  Shape shape = input.value.rank() >= 4 ? Shape{input.value.rows(), 1} : input.value.shape();
  shape.back() = 1;
  define(name, add_term(shape, static_cast<bool>(input.delta)));
  builder_.add_passes(tasks::Summarize{summary, input, names_[name].flow});
}

Calculator::Value Calculator::evaluate(const Formula& formula) {
  if (formula.kind == Formula::Kind::number) return {{}, static_cast<float>(formula.number)};
  if (formula.kind == Formula::Kind::name) return look_up(formula.name);
  std::vector<Value> arguments;
  for (const Formula& argument : formula.arguments) arguments.push_back(evaluate(argument));
  return call(formula.name, std::move(arguments));
}

Calculator::Value Calculator::look_up(const std::string& name) {
  if (names_.contains(name)) return names_.at(name);
  if (name == "pi") return {{}, std::numbers::pi_v<float>};
  if (name == "nan") return {{}, NAN};
  if (name == "step") {
    define(name, add_term({1}, false));
    builder_.add_task("forward", Stage::forward,
                      tasks::launch(kernels::CountRuns{builder_.add_counter("runs"), names_[name].flow.value}, 1, 1));
    return names_[name];
  }
  std::vector<std::string> known{"step", "pi", "nan"};
  for (const auto& [each, value] : names_) known.push_back(each);
  refuse("the formula uses '{}', which is none of its inputs.{}", name, suggest(name, known));
}

Calculator::Value Calculator::call(const std::string& name, std::vector<Value> arguments) {
  const Primitive* primitive = find_named(primitives, name);
  const Derived* other = find_named(derived, name);
  if (primitive == nullptr && other == nullptr) {
    std::vector<std::string> known = names_of(primitives);
    for (const Derived& each : derived) known.push_back(each.name);
    std::erase_if(known, [](const std::string& each) { return !is_formula_name(each); });
    refuse("there is no function '{}'.{}", name, suggest(name, known));
  }
  const std::size_t wanted = primitive != nullptr ? primitive->arguments : other->arguments;
  if (arguments.size() != wanted)
    refuse("'{}' takes {} argument{}, not {}", name, wanted, wanted == 1 ? "" : "s", arguments.size());
  if (name == "pow" && !arguments[1].flow.value && arguments[1].constant == 2)
    return apply(F::multiply, {arguments[0], arguments[0]});
  if (primitive != nullptr) return apply(primitive->function, arguments);
  Calculator inner(builder_);
  for (std::size_t i = 0; i < wanted; ++i) inner.names_[std::string(1, "abc"[i])] = arguments[i];
  return inner.evaluate(parse_formula(other->formula));
}

Calculator::Value Calculator::apply(F function, const std::vector<Value>& arguments, Shape shape,
                                    const std::string& output) {
  std::array<float, 3> constants{};
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    constants.at(i) = arguments[i].constant;
    if (arguments[i].flow.value) shape = joint_shape(shape, arguments[i].flow.value.shape());
  }
  if (shape.empty()) return {{}, kernels::function_value(function, constants[0], constants[1], constants[2])};
  tasks::Apply task{function, {}, {constants[0], constants[1], constants[2]}, {}};
  bool with_delta = false;
  for (int i = 0; i < std::ssize(arguments); ++i) {
    if (arguments[i].flow.value) task.arguments.at(i) = broadcast(arguments[i].flow, shape);
    with_delta = with_delta || task.passes_gradient(i);
  }
  task.output =
      output.empty() ? add_term(shape, with_delta) : builder_.add_flow(output, Role::output, shape, with_delta);
  add_steps(builder_, task);
  return {task.output, 0};
}

Flow Calculator::broadcast(const Flow& flow, const Shape& shape) {
  if (flow.value.size() == element_count(shape)) return flow;
  if (shape.size() > 4) refuse("shapes of more than four axes, such as {}, must be equal", shape_text(shape));
  Flow result = add_term(shape, static_cast<bool>(flow.delta));
  add_steps(builder_, tasks::Broadcast{flow, result});
  return result;
}

Flow Calculator::add_term(const Shape& shape, bool with_delta) {
  return builder_.add_flow(fmt::format("term_{}", builder_.built().blocks.size()), Role::scratch, shape, with_delta);
}

}  // namespace ganglion::nodes
