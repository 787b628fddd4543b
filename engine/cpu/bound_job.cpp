#include "engine/cpu/bound_job.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <memory>

namespace ganglion::cpu {
namespace {

constexpr std::ptrdiff_t passing_floats = 1 << 18;  // of a thread
constexpr std::ptrdiff_t least_passing_floats = 1024;
constexpr std::size_t most_argument_bytes = 512;

float* room_for_passing_blocks() {
  struct alignas(64) Room {
    std::array<float, passing_floats> values;
  };
  thread_local const std::unique_ptr<Room> room = std::make_unique<Room>();
  return room->values.data();
}

// Those that the job makes anew, and only ever touches element by element.
std::set<BlockId> find_passing_blocks(const Job& job, const std::vector<Block>& blocks) {
  std::set<BlockId> passing = job.unstored;
  std::set<BlockId> seen;
  for (const Command& command : job.commands) {
    const std::set<BlockId> earlier = seen;
    for (const Operand& operand : command.operands) {
      seen.insert(operand.block);
      const bool is_first = !earlier.contains(operand.block);
      const bool is_by_element =
          command.gemm() != nullptr
              ? operand.writes()
              : command.is_by_element() && command.launch()->arguments.size() <= most_argument_bytes;
      if (!is_by_element || operand.reach != Reach::own || !operand.covers_block || (is_first && operand.reads()) ||
          blocks[operand.block].type != ElementType::f32)
        passing.erase(operand.block);
    }
  }
  return passing;
}

void announce_coming(Product& product, const Job& job, Workspace& workspace, const Shifts& shifts) {
  constexpr std::int64_t cached_floats = 1 << 17;
  if (std::int64_t{product.rows} * product.columns < cached_floats) return;
  std::set<BlockId> seen = job.unstored;
  for (const Command& command : job.commands) {
    for (const Operand& operand : std::span(command.operands).subspan(command.gemm() != nullptr ? 2 : 0)) {
      if (operand.reach == Reach::own && operand.stride == product.columns &&
          product.coming_count < std::ssize(product.coming) && seen.insert(operand.block).second)
        product.coming.at(product.coming_count++) = reinterpret_cast<const float*>(workspace.address(operand, shifts));
    }
  }
}

}  // namespace

bool can_descend_at_once(const Job& job) {
  if (job.layout != Layout::elements || job.commands.size() != 2) return false;
  const Launch& gradient = *job.commands[0].launch();
  const Launch& update = *job.commands[1].launch();
  if (gradient.kernel->descend_on_cpu == nullptr ||
      update.kernel->epilogue(update.arguments.data()) != Epilogue::descent)
    return false;
  const Operand& result = job.commands[0].operands.back();
  return result.replaces_block() && job.unstored.contains(result.block) &&
         job.commands[1].operands[1].block == result.block;
}

BoundJob::BoundJob(const Job& job, Region largest, Workspace& workspace, const Shifts& shifts)
    : pitch_(static_cast<int>(ceil_div(largest.end_column - largest.first_column, 16)) * 16) {
  if (can_descend_at_once(job)) {
    steps_.push_back(bind_descent(job, workspace, shifts));
    return;
  }
  std::map<BlockId, std::ptrdiff_t> offsets;
  const std::ptrdiff_t size = std::ptrdiff_t{largest.end_row - largest.first_row} * pitch_;
  if (job.layout != Layout::rows && (size >= least_passing_floats || size < std::int64_t{job.rows()} * job.columns())) {
    for (const BlockId block : find_passing_blocks(job, workspace.blocks())) {
      if (const std::ptrdiff_t offset = std::ssize(offsets) * size; offset + size <= passing_floats)
        offsets[block] = offset;
    }
  }
  for (const Command& command : job.commands) {
    Step& step = steps_.emplace_back(Step{nullptr, command.columns});
    Command stored = command;
    std::erase_if(stored.operands, [&](const Operand& operand) { return offsets.contains(operand.block); });
    for (const Operand& operand : command.operands) {
      if (offsets.contains(operand.block)) step.passing.push_back({operand.position, offsets.at(operand.block)});
    }
    if (command.gemm() != nullptr) {
      const auto floats = [&](int index) {
        return reinterpret_cast<float*>(workspace.address(command.operands[index], shifts));
      };
      step.product.emplace(command, floats(0), floats(1), step.passing.empty() ? floats(2) : nullptr);
      if (job.layout == Layout::product) announce_coming(*step.product, job, workspace, shifts);
      continue;
    }
    step.kernel = command.launch()->kernel->run_on_cpu;
    step.arguments = workspace.bound_arguments(stored, shifts);
    for (const Operand& operand : command.operands) {
      const AnyView view{nullptr, pitch_, 1, static_cast<short>(operand.access == Access::write)};
      if (offsets.contains(operand.block)) std::memcpy(&step.arguments[operand.position], &view, sizeof view);
    }
  }
}

BoundJob::Step BoundJob::bind_descent(const Job& job, Workspace& workspace, const Shifts& shifts) {
  Command gradient = job.commands[0];
  gradient.operands.pop_back();  // its result then needs no memory
  const std::vector<Operand>& update = job.commands[1].operands;
  const Descent descent{reinterpret_cast<const float*>(workspace.address(update[0], shifts)),
                        reinterpret_cast<float*>(workspace.address(update[2], shifts)), update[2].stride};
  Step step{gradient.launch()->kernel->descend_on_cpu, gradient.columns, workspace.bound_arguments(gradient, shifts)};
  step.arguments.resize(step.arguments.size() + sizeof descent);
  std::memcpy(&step.arguments[step.arguments.size() - sizeof descent], &descent, sizeof descent);
  return step;
}

void BoundJob::use_packed(PackedOperands& factors, std::set<PackedOperands::Copy*>& copies) {
  for (Step& step : steps_) {
    if (step.product) copies.insert(&factors.serve(*step.product));
  }
}

void BoundJob::run(Region region) const {
  for (const Step& step : steps_) {
    const Region own{region.first_row, region.end_row, region.first_column, std::min(region.end_column, step.columns)};
    if (!step.passing.empty()) {
      run_with_passing_blocks(step, own);
    } else if (step.product) {
      multiply(*step.product, own, vectors_);
    } else {
      step.kernel(step.arguments.data(), own);
    }
  }
}

void BoundJob::run_with_passing_blocks(const Step& step, Region region) const {
  // Where the block would start, for the region's corner to fall on the room's.
  float* origin = room_for_passing_blocks() - (std::ptrdiff_t{region.first_row} * pitch_ + region.first_column);
  if (step.product) {
    Product product = *step.product;
    product.c = origin + step.passing[0].offset;
    product.c_row = pitch_;
    return multiply(product, region, vectors_);
  }
  alignas(16) std::array<std::byte, most_argument_bytes> arguments;  // NOLINT(cppcoreguidelines-pro-type-member-init)
  std::memcpy(arguments.data(), step.arguments.data(), step.arguments.size());
  for (const auto& [position, offset] : step.passing) {
    const float* start = origin + offset;
    std::memcpy(&arguments[position], &start, sizeof start);
  }
  step.kernel(arguments.data(), region);
}

}  // namespace ganglion::cpu
