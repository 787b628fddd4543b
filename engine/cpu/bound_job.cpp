#include "engine/cpu/bound_job.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <memory>

#include "engine/ir/patterns.hpp"

namespace ganglion::cpu {
namespace {

constexpr std::ptrdiff_t temporary_floats = 1 << 18;  // of a thread
constexpr std::ptrdiff_t least_temporary_floats = 1024;
constexpr std::size_t most_argument_bytes = 512;

float* room_for_temporaries() {
  struct alignas(64) Room {
    std::array<float, temporary_floats> values;
  };
  thread_local const std::unique_ptr<Room> room = std::make_unique<Room>();
  return room->values.data();
}

// Those that the job makes anew, and only ever touches element by element.
std::set<BlockId> find_temporaries(const Job& job, const std::vector<Block>& blocks) {
  std::set<BlockId> temporaries = job.unstored;
  std::set<BlockId> seen;
  for (const Command& command : job.commands) {
    const std::set<BlockId> earlier = seen;
    for (const Operand& operand : command.operands) {
      seen.insert(operand.block);
      const bool is_first = !earlier.contains(operand.block);
      const bool is_by_element =
          command.is_product() ? operand.writes()
                               : command.is_by_element() && command.launch()->arguments.size() <= most_argument_bytes;
      if (!is_by_element || operand.reach != Reach::own || !operand.covers_block || (is_first && operand.reads()) ||
          blocks[operand.block].type != ElementType::f32)
        temporaries.erase(operand.block);
    }
  }
  return temporaries;
}

void plan_prefetches(Product& product, const Job& job, Workspace& workspace, const Shifts& shifts) {
  constexpr std::int64_t cached_floats = 1 << 17;
  if (std::int64_t{product.rows} * product.columns < cached_floats) return;
  std::set<BlockId> seen = job.unstored;
  for (const Command& command : job.commands) {
    for (const Operand& operand : command.operands) {
      if (command.is_product() && !operand.writes()) continue;
      if (operand.reach == Reach::own && operand.stride() == product.columns &&
          product.prefetch_count < std::ssize(product.prefetched) && seen.insert(operand.block).second)
        product.prefetched.at(product.prefetch_count++) =
            reinterpret_cast<const float*>(workspace.address(operand, shifts));
    }
  }
}

}  // namespace

bool subtracts_scaled_lines(const Job& job) {
  if (job.kind != JobKind::elements || job.commands.size() != 2) return false;
  const Operand* lines = scaled_lines_operand(job.commands[0]);
  const auto subtraction = as_scaled_subtraction(job.commands[1]);
  return lines != nullptr && subtraction && lines->replaces_block() && job.unstored.contains(lines->block) &&
         subtraction->source.block == lines->block && subtraction->target.block != lines->block;
}

BoundJob::BoundJob(const Job& job, Region largest, Workspace& workspace, const Shifts& shifts)
    : pitch_(static_cast<int>(ceil_div(largest.end_column - largest.first_column, 16)) * 16) {
  if (subtracts_scaled_lines(job)) {
    steps_.push_back(bind_scaled_lines(job, workspace, shifts));
    return;
  }
  std::map<BlockId, std::ptrdiff_t> offsets;
  const std::ptrdiff_t size = std::ptrdiff_t{largest.end_row - largest.first_row} * pitch_;
  if (job.kind != JobKind::rows &&
      (size >= least_temporary_floats || size < std::int64_t{job.rows()} * job.columns())) {
    for (const BlockId block : find_temporaries(job, workspace.blocks())) {
      if (const std::ptrdiff_t offset = std::ssize(offsets) * size; offset + size <= temporary_floats)
        offsets[block] = offset;
    }
  }
  for (const Command& command : job.commands) {
    Step& step = steps_.emplace_back(Step{nullptr, command.columns});
    for (const Operand& operand : command.operands) {
      if (offsets.contains(operand.block)) step.temporaries.push_back({operand.position, offsets.at(operand.block)});
    }
    if (command.is_product()) {
      const MatrixProduct product = command.product();
      const auto floats = [&](const Operand& operand) {
        return reinterpret_cast<float*>(workspace.address(operand, shifts));
      };
      step.product.emplace(product, floats(product.a), floats(product.b),
                           step.temporaries.empty() ? floats(product.result) : nullptr);
      if (command.is_batched_product()) step.batch = {product.a.layout, product.b.layout, product.result.layout};
      if (job.kind == JobKind::product) plan_prefetches(*step.product, job, workspace, shifts);
      continue;
    }
    step.kernel = command.launch()->kernel->run_on_cpu;
    step.arguments = command.launch()->arguments;
    for (const Operand& operand : command.operands) {
      if (offsets.contains(operand.block)) {
        set_view(step.arguments, operand, nullptr, pitch_);
      } else if (operand.needs_gather()) {
        step.gathered.emplace_back(operand, workspace.address(operand, shifts));
      } else {
        set_view(step.arguments, operand, workspace.address(operand, shifts), operand.stride());
      }
    }
  }
}

BoundJob::Step BoundJob::bind_scaled_lines(const Job& job, Workspace& workspace, const Shifts& shifts) {
  const Command& first = job.commands[0];
  Step step{first.launch()->kernel->subtract_on_cpu, first.columns, first.launch()->arguments};
  for (const Operand& operand : first.operands) {
    if (&operand != scaled_lines_operand(first))  // which needs no memory
      set_view(step.arguments, operand, workspace.address(operand, shifts), operand.stride());
  }
  const ScaledSubtraction subtraction = *as_scaled_subtraction(job.commands[1]);
  const ScaledTarget target{reinterpret_cast<const float*>(workspace.address(subtraction.scale, shifts)),
                            reinterpret_cast<float*>(workspace.address(subtraction.target, shifts)),
                            subtraction.target.stride()};
  step.arguments.resize(step.arguments.size() + sizeof target);
  std::memcpy(&step.arguments[step.arguments.size() - sizeof target], &target, sizeof target);
  return step;
}

void BoundJob::use_packed(PackedOperands& packed, std::set<PackedOperands::Copy*>& copies) {
  for (Step& step : steps_) {
    if (step.product) copies.insert(&packed.serve(*step.product));
  }
}

void BoundJob::run(Region region) const {
  for (const Step& step : steps_) {
    const Region own{region.first_row, region.end_row, region.first_column, std::min(region.end_column, step.columns)};
    if (!step.gathered.empty()) {
      run_with_gathers(step, own);
    } else if (!step.temporaries.empty()) {
      run_with_temporaries(step, own);
    } else if (!step.product) {
      step.kernel(step.arguments.data(), own);
    } else if (step.batch) {
      multiply_batch(step, own);
    } else {
      multiply(*step.product, own, vectors_);
    }
  }
}

void BoundJob::multiply_batch(const Step& step, Region region) const {
  const int rows = step.product->rows;
  for (int matrix = region.first_row / rows; matrix * rows < region.end_row; ++matrix) {
    Product product = *step.product;
    product.a += distance_of(step.batch->a.batch_axes(), matrix);
    product.b += distance_of(step.batch->b.batch_axes(), matrix);
    product.c += distance_of(step.batch->result.batch_axes(), matrix);
    multiply(product,
             {std::max(region.first_row - matrix * rows, 0), std::min(region.end_row - matrix * rows, rows),
              region.first_column, region.end_column},
             vectors_);
  }
}

// Where a temporary would start, for the region's corner to fall on that of its room.
float* BoundJob::origin_of(const Temporary& temporary, Region region) const {
  return room_for_temporaries() + temporary.offset - (std::ptrdiff_t{region.first_row} * pitch_ + region.first_column);
}

void BoundJob::point_at_temporaries(const Step& step, Region region, std::byte* arguments) const {
  for (const Temporary& temporary : step.temporaries) {
    const float* start = origin_of(temporary, region);
    std::memcpy(arguments + temporary.position, &start, sizeof start);
  }
}

void BoundJob::run_with_temporaries(const Step& step, Region region) const {
  if (step.product) {
    Product product = *step.product;
    product.c = origin_of(step.temporaries[0], region);
    product.c_row = pitch_;
    return multiply(product, region, vectors_);
  }
  alignas(16) std::array<std::byte, most_argument_bytes> arguments;  // NOLINT(cppcoreguidelines-pro-type-member-init)
  std::memcpy(arguments.data(), step.arguments.data(), step.arguments.size());
  point_at_temporaries(step, region, arguments.data());
  step.kernel(arguments.data(), region);
}

void BoundJob::run_with_gathers(const Step& step, Region region) const {
  thread_local std::vector<std::byte> arguments;
  thread_local std::vector<std::vector<std::byte>> buffers;
  arguments = step.arguments;
  buffers.resize(std::max(buffers.size(), step.gathered.size()));
  point_at_temporaries(step, region, arguments.data());
  for (std::size_t i = 0; i < step.gathered.size(); ++i) step.gathered[i].gather(region, buffers[i], arguments);
  step.kernel(arguments.data(), region);
  for (std::size_t i = 0; i < step.gathered.size(); ++i) step.gathered[i].scatter(region, buffers[i]);
}

}  // namespace ganglion::cpu
