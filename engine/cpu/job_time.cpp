#include "engine/cpu/job_time.hpp"

#include "engine/compiler/cost_model.hpp"
#include "engine/cpu/bound_job.hpp"

namespace ganglion::cpu {
namespace {

// For a vector of eight values that are in the second cache (Zen 3).
double nanoseconds_of(const tracing::Instruction& instruction, const tracing::Trace& nest) {
  using tracing::Opcode;
  if (instruction.has_stream()) return std::abs(nest.streams[instruction.immediate].step) > 1 ? 2.5 : 0.5;
  if (instruction.calls()) return 10;
  if (instruction.opcode == Opcode::divide || instruction.opcode == Opcode::sqrt) return 1;
  return instruction.opcode == Opcode::constant ? 0 : 0.15;
}

double microseconds_of(const tracing::Trace& nest) {
  double of_a_vector = 0;
  for (const tracing::Instruction& instruction : nest.instructions) of_a_vector += nanoseconds_of(instruction, nest);
  return 1e-3 * of_a_vector * (1 + static_cast<double>(nest.rows) * nest.columns / 8);
}

}  // namespace

double microseconds_of(const Job& job, const std::vector<Stage>& stages) {
  double total = 0;
  for (const Stage& stage : stages)
    total += stage.command != nullptr ? estimate_on_cpu({*stage.command}) : microseconds_of(stage.nest);
  return total / (subtracts_scaled_lines(job) ? 2 : 1);  // one pass in place of two
}

}  // namespace ganglion::cpu
