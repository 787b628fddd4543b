#include "engine/ir/command.hpp"

#include <algorithm>
#include <utility>
#include "engine/ir/patterns.hpp"

namespace ganglion {
namespace {

bool replaces_time_step(const Command& command, const Operand& operand) {
  return operand.timed && operand.reach == Reach::own && operand.access == Access::write &&
         (!command.is_by_element() || command.columns == operand.width);
}

// What a body does to each block, as seen from outside.
std::vector<Operand> summarize(const Program& body, bool always_runs) {
  std::map<BlockId, Operand> uses;
  for (const Command& command : body) {
    for (const Operand& operand : command.operands) {
      if (operand.reads()) uses.try_emplace(operand.block, Operand{.block = operand.block, .type = operand.type});
    }
    for (const Operand& operand : command.operands) {
      if (!operand.writes()) continue;
      const bool replaces = always_runs && (operand.replaces_block() || replaces_time_step(command, operand));
      Operand& use = uses.try_emplace(operand.block,
                                      Operand{.block = operand.block, .type = operand.type, .covers_block = replaces})
                         .first->second;
      use.access = use.covers_block ? Access::write : Access::update;
    }
  }
  std::vector<Operand> operands;
  operands.reserve(uses.size());
  for (const auto& [block, use] : uses) operands.push_back(use);
  return operands;
}

std::int64_t work_of_an_element(const Command& launch) {
  const std::optional<AttentionPass> attention = as_attention(launch);
  return attention ? std::int64_t{attention->is_backward ? 3 : 2} * attention->shape.keys * attention->shape.size : 1;
}

}  // namespace

// The operands stand for the views.
bool Launch::operator==(const Launch& other) const {
  return kernel == other.kernel && std::ranges::all_of(kernel->fields, [&](const Field& field) {
           return field.is_view ||
                  std::memcmp(&arguments[field.position], &other.arguments[field.position], sizeof(kernels::Word)) == 0;
         });
}

Shifts Repeat::shifts_at(int index, Shifts outer) const {
  for (const auto& [block, shift] : shifts) outer[block] += shift * (reverse ? count - 1 - index : index);
  return outer;
}

const Program* Command::body() const {
  return repeat() != nullptr ? &repeat()->body : branch() != nullptr ? &branch()->body : nullptr;
}

Program* Command::body() { return const_cast<Program*>(std::as_const(*this).body()); }

bool Command::visits_host() const {
  return std::holds_alternative<Host>(action) || std::holds_alternative<AllReduce>(action);
}

MatrixProduct Command::product() const {
  if (!is_product()) throw std::logic_error("a command that is no product is taken for one");
  return {operands[0], operands[1], operands[2]};
}

const Operand* Command::operand(std::string_view name) const {
  const auto found = std::ranges::find(operands, name, &Operand::name);
  return found != operands.end() ? &*found : nullptr;
}

ElementType Command::type_for(const Operand& operand) const {
  if (launch() == nullptr) return body() != nullptr || visits_host() ? operand.type : ElementType::f32;
  return std::ranges::find(launch()->kernel->fields, operand.position, &Field::position)->type;
}

bool Command::converts() const {
  return std::ranges::any_of(operands, [&](const Operand& operand) {
    return operand.type == ElementType::bf16 && type_for(operand) != operand.type;
  });
}

std::vector<std::string> Command::host_tasks() const {
  if (visits_host()) return {task};
  std::vector<std::string> tasks;
  if (body() == nullptr) return tasks;
  for (const Command& command : *body()) {
    for (std::string& each : command.host_tasks()) tasks.push_back(std::move(each));
  }
  return tasks;
}

std::int64_t Command::work() const {
  return visit([&](const Launch&) { return std::int64_t{rows} * columns * work_of_an_element(*this); },
               [&](const BandSum&) { return std::int64_t{rows} * columns; },
               [&](const Reduce&) { return std::int64_t{rows} * columns; },
               [&](const Gemm&) { return product().result.layout.size() * product().depth; },
               [](const Convolve& convolve) { return convolve.shape.work(); },
               [](const Host&) { return std::int64_t{1}; }, [](const AllReduce&) { return std::int64_t{1}; },
               [](const Repeat& repeat) { return work_of(repeat.body) * repeat.count; },
               [](const Branch& branch) { return work_of(branch.body) / branch.period; });
}

std::int64_t work_of(const Program& program) {
  std::int64_t total = 0;
  for (const Command& command : program) total += command.work();
  return total;
}

Command make_product(const std::string& task, Operand a, Operand b, Operand result) {
  a.name = "a";
  b.name = "b";
  result.name = "result";
  const int rows = result.layout.axis(-2).length;
  const int columns = result.layout.axis(-1).length;
  return {task, rows, columns, {std::move(a), std::move(b), std::move(result)}, Gemm{}};
}

Command make_repeat(const std::string& task, Repeat repeat) {
  std::vector<Operand> operands = summarize(repeat.body, true);
  return {task, 1, 1, std::move(operands), std::move(repeat)};
}

Command make_branch(const std::string& task, Branch branch) {
  std::vector<Operand> operands = summarize(branch.body, false);
  operands.push_back({.name = "signal", .block = branch.signal});
  return {task, 1, 1, std::move(operands), std::move(branch)};
}

void substitute_blocks(Program& program, const std::map<BlockId, BlockId>& substitutes) {
  const auto substitute = [&](BlockId block) { return substitutes.contains(block) ? substitutes.at(block) : block; };
  for (Command& command : program) {
    for (Operand& operand : command.operands) operand.block = substitute(operand.block);
    if (Program* body = command.body()) substitute_blocks(*body, substitutes);
    if (auto* branch = std::get_if<Branch>(&command.action)) branch->signal = substitute(branch->signal);
    if (auto* repeat = std::get_if<Repeat>(&command.action)) {
      for (const auto& [block, shift] : std::exchange(repeat->shifts, {})) repeat->shifts[substitute(block)] = shift;
    }
  }
}

}  // namespace ganglion
