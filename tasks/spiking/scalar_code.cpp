#include "tasks/spiking/scalar_code.hpp"

#include <algorithm>
#include <array>

#include "base/error.hpp"

namespace ganglion::spiking {
namespace {

using equations::Op;
using equations::Tensor;
using equations::TermId;
using Instruction = kernels::ScalarInstruction;

// Each term is computed just before its first use, and gives its register back after its last.
class ScalarCompiler {
 public:
  explicit ScalarCompiler(const std::vector<Tensor>& variables) : variables_(variables) {}

  ScalarCode compile(const std::vector<Tensor>& results) {
    for (const Tensor& result : results) {
      if (result) count_uses(result);
    }
    // A variable is stored only once nothing will load it.
    std::vector<Instruction> stores;
    for (int index = 0; index < std::ssize(results); ++index) {
      if (results[index]) stores.push_back(Instruction::of(Instruction::store, compute(results[index]), index));
    }
    for (const Instruction store : stores) add(store);
    return code_;
  }

 private:
  static Tensor without_views(Tensor value) {
    while (value.size() == 1 && value.term().is_view()) value = value.input(0);
    if (value.size() != 1 || value.term().op > Op::apply || value.term().op == Op::arange)
      refuse("a synapse has single values, so there can be no arrays, sums or products of matrices");
    return value;
  }

  void count_uses(Tensor value) {
    value = without_views(value);
    if (uses_[value.id]++ > 0) return;
    if (uses_.size() > kernels::ScalarProgram::longest) refuse_length();
    for (const TermId input : value.term().inputs) count_uses({value.terms, input});
  }

  int compute(Tensor value) {
    value = without_views(value);
    if (places_.contains(value.id)) return places_.at(value.id);
    const equations::Term term = value.term();
    std::array<int, 3> arguments{};
    for (std::size_t i = 0; i < term.inputs.size(); ++i) arguments.at(i) = compute({value.terms, term.inputs[i]});
    for (std::size_t i = 0; i < term.inputs.size(); ++i) {
      if (--uses_.at(without_views({value.terms, term.inputs[i]}).id) == 0) is_taken_.at(arguments.at(i)) = false;
    }
    const auto target = static_cast<int>(std::ranges::find(is_taken_, false) - is_taken_.begin());
    if (target == Instruction::registers) refuse("a synapse can keep at most {} values in hand at once", target);
    is_taken_.at(target) = true;
    if (term.op == Op::number) {
      add(Instruction::of(Instruction::number, target, static_cast<int>(code_.numbers.size())));
      code_.numbers.push_back(term.number);
    } else if (term.op == Op::variable) {
      const auto index = std::ranges::find(variables_, value.id, &Tensor::id) - variables_.begin();
      add(Instruction::of(Instruction::load, target, static_cast<int>(index)));
    } else if (term.op == Op::apply) {
      add(Instruction::of(term.function, target, arguments[0], arguments[1], arguments[2]));
    } else {
      add(Instruction::of(term.op == Op::normal ? Instruction::normal : Instruction::uniform, target,
                          term.parameters[0]));
    }
    return places_[value.id] = target;
  }

  [[noreturn]] static void refuse_length() {
    refuse("the formulas of a synapse can have at most {} numbers and operations", kernels::ScalarProgram::longest);
  }

  void add(Instruction instruction) {
    if (code_.program.length == kernels::ScalarProgram::longest) refuse_length();
    code_.program.words[code_.program.length++] = instruction.word;
  }

  const std::vector<Tensor>& variables_;
  std::map<TermId, int> uses_;
  std::map<TermId, int> places_;
  std::array<bool, Instruction::registers> is_taken_{};
  ScalarCode code_;
};

}  // namespace

ScalarCode compile_scalars(const std::vector<Tensor>& variables, const std::vector<Tensor>& results) {
  return ScalarCompiler(variables).compile(results);
}

}  // namespace ganglion::spiking
