#include "exchange/to_onnx/terms.hpp"

#include <algorithm>
#include <numeric>

#include "nodes/math/functions.hpp"

namespace ganglion::exchange {

using equations::Op;
using equations::Term;
using equations::TermId;

void TermWriter::bind(equations::Tensor variable, const std::string& tensor, bool may_have_one_row) {
  Value& value = values_[variable.id] = {tensor, variable.shape()};
  if (may_have_one_row) value.shape[0] = 1;
}

void TermWriter::write(bool timed) {
  for (TermId id = 0; id < terms_.size(); ++id) {
    if (needed_.contains(id) && terms_[id].is_timed == timed && !values_.contains(id)) values_[id] = value_of(id);
  }
}

void TermWriter::write_up_to(equations::Tensor term) {
  std::set<TermId> missing;
  for (std::vector<TermId> open{term.id}; !open.empty();) {
    const TermId id = open.back();
    open.pop_back();
    if (values_.contains(id) || !missing.insert(id).second) continue;
    for (const TermId input : needed_.inputs_of(id)) open.push_back(input);
  }
  for (const TermId id : missing) values_[id] = value_of(id);
}

std::string TermWriter::tensor_of(TermId id) {
  const Value& value = values_.at(id);
  Shape shape = terms_[id].shape;
  if (value.shape == shape) return value.tensor;
  const int axis = batch_.axis_of(id);
  if (axis < 0) return writer_.add("Expand", {value.tensor, writer_.integers(shape)});
  Shape for_each_row(shape.size());
  for_each_row[axis] = std::exchange(shape[axis], 0) / batch_.rows;
  const std::string rows = writer_.add("Mul", {batch_.tensor, writer_.integers(for_each_row)});
  return writer_.add("Expand", {value.tensor, writer_.add("Add", {rows, writer_.integers(shape)})});
}

TermWriter::Value TermWriter::value_of(TermId id) {
  const Term& term = terms_[id];
  if (const std::optional<float> settled = needed_.settled(id)) return {writer_.number(*settled), {}};
  switch (term.op) {
    case Op::number: return {writer_.number(term.number), {}};
    case Op::uniform:
    case Op::normal:
      refuse(
          "it draws random numbers, which an ONNX runtime would not repeat; for noise that only training needs, write "
          "where(learning, noisy, plain)");
    case Op::stop_gradient:
    case Op::broadcast: return values_.at(term.inputs[0]);
    case Op::apply: return apply(id);
    default: return {operation(id), term.shape};
  }
}

TermWriter::Value TermWriter::apply(TermId id) {
  using kernels::Function;
  const Function function = terms_[id].function;
  Names arguments;
  Shape shape;
  for (const TermId input : needed_.inputs_of(id)) {
    arguments.push_back(values_.at(input).tensor);
    shape = ganglion::broadcast_shape(shape, values_.at(input).shape);
  }
  if (function == Function::identity || arguments.size() < terms_[id].inputs.size()) return {arguments[0], shape};
  if (function == Function::spike) return {add_formula(writer_, "a > 0", {{"a", arguments[0]}}), shape};
  if (function == Function::chain)
    return {add_formula(writer_, "where(a == 0, 0, a * b)", {{"a", arguments[0]}, {"b", arguments[1]}}), shape};
  const auto& functions = nodes::elementwise_functions();
  const auto named = std::ranges::find(functions, function, &nodes::ElementwiseFunction::primitive);
  if (named == functions.end()) throw std::logic_error("a function of equations has no name");
  return {add_function(writer_, named->name, arguments), shape};
}

std::string TermWriter::reshaped(const std::string& tensor, TermId like) {
  Shape shape = terms_[like].shape;
  if (const int axis = batch_.axis_of(like); axis >= 0) shape[axis] = -1;
  return writer_.add("Reshape", {tensor, writer_.integers(shape)});
}

std::string TermWriter::operation(TermId id) {
  const Term& term = terms_[id];
  const Shape parameters(term.parameters.begin(), term.parameters.end());
  const auto inputs = [&] {
    Names all;
    for (const TermId input : term.inputs) all.push_back(tensor_of(input));
    return all;
  };
  switch (term.op) {
    case Op::arange:
      return writer_.add("Range",
                         {writer_.number(0), writer_.number(static_cast<double>(term.shape[0])), writer_.number(1)});
    case Op::reshape: return reshaped(inputs()[0], id);
    case Op::permute: return writer_.add("Transpose", inputs(), {{"perm", parameters}});
    case Op::slice: {
      const std::int64_t axis = parameters[0];
      const std::int64_t end = parameters[1] + term.shape[axis] * parameters[2];
      const std::int64_t before_first = -1 - terms_[term.inputs[0]].shape[axis];  // since -1 means the last
      return writer_.add(
          "Slice", {inputs()[0], writer_.integers({parameters[1]}), writer_.integers({end < 0 ? before_first : end}),
                    writer_.integers({axis}), writer_.integers({parameters[2]})});
    }
    // Only a gradient has pieces that overlap or leave gaps.
    case Op::assemble: return writer_.add("Concat", inputs(), {{"axis", parameters[0]}});
    case Op::sum: return writer_.add("ReduceSum", {inputs()[0], writer_.integers(parameters)});
    case Op::amax:
    case Op::argmax: return extreme(id);
    case Op::product: return writer_.add("MatMul", inputs());
    case Op::cumsum: return writer_.add("CumSum", {inputs()[0], writer_.integer(parameters[0])});
    case Op::take: return take(term);
    default: throw std::logic_error("a term of equations has no counterpart in ONNX");
  }
}

// ONNX does not say what NaN does to an extreme, and its ArgMax takes only one axis.
std::string TermWriter::extreme(TermId id) {
  const Term& term = terms_[id];
  const Shape axes(term.parameters.begin(), term.parameters.end());
  const std::string input = tensor_of(term.inputs[0]);
  std::string found;
  if (term.op == Op::amax) {
    found = writer_.add("ReduceMax", {input}, {{"axes", axes}});
  } else {
    Shape order(term.shape.size());
    std::iota(order.begin(), order.end(), 0);
    std::stable_partition(order.begin(), order.end(),
                          [&](std::int64_t axis) { return std::ranges::count(axes, axis) == 0; });
    const std::string rows = writer_.add("Flatten", {writer_.add("Transpose", {input}, {{"perm", order}})},
                                         {{"axis", std::ssize(order) - std::ssize(axes)}});
    found = reshaped(writer_.cast(writer_.add("ArgMax", {rows}, {{"axis", std::int64_t{1}}}), onnx::Kind::real), id);
  }
  const std::string nans = writer_.add("ReduceSum", {add_function(writer_, "isnan", {input}), writer_.integers(axes)});
  return add_formula(writer_, "where(nans, nan, found)", {{"nans", nans}, {"found", found}});
}

std::string TermWriter::take(const Term& term) {
  const std::string count = writer_.number(static_cast<double>(terms_[term.inputs[0]].shape[0]));
  const std::string given = tensor_of(term.inputs[1]);
  const std::string is_row = add_formula(writer_, "i == floor(i) and i >= -n and i < n", {{"i", given}, {"n", count}});
  const std::string rows = add_function(writer_, "where", {is_row, given, writer_.number(0)});
  const std::string taken = writer_.add("Gather", {tensor_of(term.inputs[0]), writer_.cast(rows, onnx::Kind::whole)});
  return add_formula(writer_, "where(is_row, taken, nan)",
                     {{"is_row", writer_.reshaped(is_row, {1})}, {"taken", taken}});
}

}  // namespace ganglion::exchange
