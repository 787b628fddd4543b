#include "engine/ir/tracer.hpp"

#include <algorithm>
#include <bit>
#include <cstdlib>

#include "engine/ir/trace.hpp"
#include "kernels/core/control.hpp"

namespace ganglion::tracing {
namespace {

constexpr int longest_step = 1 << 23;  // between columns, so that a few vectors lie within a 32-bit distance
constexpr std::uint32_t sign_bit = 0x8000'0000;

Traced append(Tracer& tracer, Instruction instruction) {
  tracer.trace().instructions.push_back(instruction);
  return {&tracer, static_cast<int>(tracer.trace().instructions.size()) - 1};
}

Traced bits(Tracer& tracer, std::uint32_t value) {
  return append(tracer, {.opcode = Opcode::constant, .immediate = value});
}

int instruction_of(Tracer& tracer, Traced value) {
  return (value.tracer != nullptr ? value : bits(tracer, std::bit_cast<std::uint32_t>(value.number))).instruction;
}

// At least one of the inputs is no mere number.
Traced operation(Opcode opcode, std::initializer_list<Traced> inputs) {
  Tracer& tracer = *std::ranges::find_if(inputs, [](Traced input) { return input.tracer != nullptr; })->tracer;
  Instruction instruction{opcode};
  for (std::size_t index = 0; const Traced input : inputs)
    instruction.inputs.at(index++) = instruction_of(tracer, input);
  return append(tracer, instruction);
}

const Operand* operand_at(const Command& command, std::size_t position) {
  const auto found = std::ranges::find(command.operands, position, &Operand::position);
  return found == command.operands.end() ? nullptr : &*found;
}

Stream own_elements(const Command& command, const Operand& operand) {
  if (operand.reach == Reach::single) return {&operand, merge_axes(StridedAxes{{command.rows, 0}}), 0};
  const StridedAxes axes =
      operand.is_strided ? operand.layout.axes : StridedAxes{{command.rows, operand.stride()}, {command.columns, 1}};
  return {&operand, merge_axes(std::span(axes).first(axes.size() - 1)), command.columns == 1 ? 0 : axes.back().stride};
}

Stream one_for_each_row(const Command& command, const Operand& operand) {
  return {&operand, merge_axes(StridedAxes{{command.rows, operand.reach == Reach::own ? operand.stride() : 1}}), 0};
}

Traced access(Tracer& tracer, Opcode opcode, Stream stream, const Traced* value = nullptr) {
  std::vector<Stream>& streams = tracer.trace().streams;
  streams.push_back(std::move(stream));
  return append(tracer, {opcode,
                         {value != nullptr ? instruction_of(tracer, *value) : -1, -1, -1},
                         static_cast<std::uint32_t>(streams.size() - 1)});
}

void reduce_row(Tracer& tracer, Opcode opcode, Stream stream, Traced term) {
  const int columns = tracer.trace().columns;
  stream.is_total = columns > 1;
  if (columns <= longest_reduced_row) access(tracer, columns > 1 ? opcode : Opcode::store, std::move(stream), &term);
}

// e^x / 2, since e^x reaches the largest floats only with a power of two that is itself too large.
kernels::Exponential<Traced> half_exponential(Traced x) {
  return kernels::Exponential<Traced>(at_most(at_least(x, -87.5F), 89), -1);
}

std::vector<Trace> traces_of_launch(const Command& command) {
  Trace trace{command.rows, command.columns};
  Tracer tracer(command, trace);
  command.launch()->kernel->trace(command.launch()->arguments.data(), tracer);
  if (std::ranges::none_of(trace.instructions, &Instruction::writes)) return {};
  if (trace.rows == command.rows) return {std::move(trace)};
  // A sum of rows starts from zero.
  Trace clearing{command.rows, command.columns};
  Tracer clearer(command, clearing);
  const Traced zero = 0;
  access(clearer, Opcode::store, own_elements(command, *trace.streams.back().operand), &zero);
  return {std::move(clearing), std::move(trace)};
}

}  // namespace

std::vector<Trace> traces_of(const Command& command) {
  if (!may_be_traced(command)) return {};
  std::vector<Trace> traces =
      command.is_product() ? traces_of_light_batch(command.product()) : traces_of_launch(command);
  const auto leaps = [](const Stream& stream) { return std::abs(stream.step) > longest_step; };
  if (!traces.empty() && std::ranges::any_of(traces.back().streams, leaps)) return {};
  return traces;
}

void Tracer::follow(const void* kernel) { kernel_ = kernel; }

std::size_t Tracer::position_of(View view) const {
  return static_cast<const std::byte*>(view.field) - static_cast<const std::byte*>(kernel_);
}

Traced Tracer::load(View view) {
  return access(*this, Opcode::load, own_elements(command_, *operand_at(command_, position_of(view))));
}

Traced Tracer::load_or(View view, float if_empty) {
  return operand_at(command_, position_of(view)) != nullptr ? load(view)
                                                            : bits(*this, std::bit_cast<std::uint32_t>(if_empty));
}

Traced Tracer::load_for_row(View view) {
  return access(*this, Opcode::load, one_for_each_row(command_, *operand_at(command_, position_of(view))));
}

void Tracer::store(View view, Traced value) {
  access(*this, Opcode::store, own_elements(command_, *operand_at(command_, position_of(view))), &value);
}

void Tracer::add(View view, Traced value) {
  store(view, operand_at(command_, position_of(view))->reads() ? load(view) + value : value);
}

void Tracer::store_sum_of_row(View view, Traced term) {
  reduce_row(*this, Opcode::store_sum, one_for_each_row(command_, *operand_at(command_, position_of(view))), term);
}

void Tracer::store_max_of_row(View view, Traced term) {
  reduce_row(*this, Opcode::store_max, one_for_each_row(command_, *operand_at(command_, position_of(view))), term);
}

// The elements are those of the table, and each adds itself to its total.
void Tracer::store_sum_of_rows(View view, View table, int count) {
  if (command_.columns == 1 || count == 1) return;
  trace_.rows *= count;
  const Traced term =
      access(*this, Opcode::load, {operand_at(command_, position_of(table)), {{trace_.rows, command_.columns}}, 1});
  Stream total = own_elements(command_, *operand_at(command_, position_of(view)));
  total.rows.push_back({count, 0});
  total.is_total = true;
  const Traced sum = access(*this, Opcode::load, total) + term;
  access(*this, Opcode::store, total, &sum);
}

// As the compiler would, it contracts a product and a sum within one kernel. Those of two kernels always round apart.
Traced operator+(Traced a, Traced b) {
  for (const auto& [product, term] : {std::pair(b, a), std::pair(a, b)}) {
    if (product.tracer == nullptr) continue;
    const Instruction made = product.tracer->trace().instructions[product.instruction];
    if (made.opcode == Opcode::multiply)
      return operation(Opcode::multiply_add,
                       {{product.tracer, made.inputs[0]}, {product.tracer, made.inputs[1]}, term});
  }
  return operation(Opcode::add, {a, b});
}

Traced operator-(Traced a) { return operation(Opcode::bit_xor, {a, bits(*a.tracer, sign_bit)}); }
Traced operator-(Traced a, Traced b) { return operation(Opcode::subtract, {a, b}); }
Traced operator*(Traced a, Traced b) { return operation(Opcode::multiply, {a, b}); }
Traced operator/(Traced a, Traced b) { return operation(Opcode::divide, {a, b}); }

Condition operator<(Traced a, Traced b) { return {operation(Opcode::less, {a, b})}; }
Condition operator>(Traced a, Traced b) { return b < a; }
Condition operator<=(Traced a, Traced b) { return {operation(Opcode::at_most, {a, b})}; }
Condition operator==(Traced a, Traced b) { return {operation(Opcode::equal, {a, b})}; }
Condition operator!=(Traced a, Traced b) { return {operation(Opcode::unequal, {a, b})}; }
Condition operator!=(Condition a, Condition b) { return {operation(Opcode::bit_xor, {a.mask, b.mask})}; }
Condition operator&&(Condition a, Condition b) { return {operation(Opcode::bit_and, {a.mask, b.mask})}; }
Condition operator||(Condition a, Condition b) { return {operation(Opcode::bit_or, {a.mask, b.mask})}; }
Condition operator!(Condition a) { return a != Condition{bits(*a.mask.tracer, ~0U)}; }
Condition is_nan(Traced x) { return {operation(Opcode::unequal, {x, x})}; }
Condition is_raised(Traced x) { return x > kernels::raised_above; }

Traced choose(Condition holds, Traced chosen, Traced otherwise) {
  if (otherwise.tracer == nullptr && std::bit_cast<std::uint32_t>(otherwise.number) == 0)
    return operation(Opcode::bit_and, {holds.mask, chosen});
  return operation(Opcode::select, {holds.mask, chosen, otherwise});
}

Traced truth(Condition holds) { return choose(holds, 1, 0); }

Traced at_least(Traced x, Traced floor) { return operation(Opcode::larger, {floor, x}); }
Traced at_most(Traced x, Traced ceiling) { return operation(Opcode::smaller, {ceiling, x}); }
Traced sign(Traced x) { return truth(x > 0) - truth(x < 0); }
Traced as_exponent(Traced x) { return operation(Opcode::as_exponent, {x}); }
Traced fabsf(Traced x) { return operation(Opcode::bit_and, {x, bits(*x.tracer, ~sign_bit)}); }
Traced sqrtf(Traced x) { return operation(Opcode::sqrt, {x}); }
Traced floorf(Traced x) { return operation(Opcode::floor, {x}); }
Traced ceilf(Traced x) { return operation(Opcode::ceil, {x}); }
Traced rintf(Traced x) { return operation(Opcode::round, {x}); }

Traced copysignf(Traced size, Traced sign) {
  return operation(Opcode::bit_or, {fabsf(size), operation(Opcode::bit_and, {sign, bits(*sign.tracer, sign_bit)})});
}

Traced expf(Traced x) {
  const kernels::Exponential<Traced> half = half_exponential(x);
  return half.power * (2 + 2 * half.rest);
}

Traced expm1f(Traced x) {
  const kernels::Exponential<Traced> half = half_exponential(x);
  return 2 * ((half.power - 0.5F) + half.power * half.rest);
}

Traced sigmoid(Traced x) { return kernels::inline_sigmoid(x); }
Traced hyperbolic_tangent(Traced x) { return kernels::inline_tanh(x); }

Traced logf(Traced x) { return operation(Opcode::log, {x}); }
Traced log1pf(Traced x) { return operation(Opcode::log1p, {x}); }
Traced sinf(Traced x) { return operation(Opcode::sin, {x}); }
Traced cosf(Traced x) { return operation(Opcode::cos, {x}); }
Traced erff(Traced x) { return operation(Opcode::erf, {x}); }
Traced powf(Traced a, Traced b) { return operation(Opcode::pow, {a, b}); }
Traced atan2f(Traced a, Traced b) { return operation(Opcode::atan2, {a, b}); }
Traced fmodf(Traced a, Traced b) { return operation(Opcode::fmod, {a, b}); }

}  // namespace ganglion::tracing
