#include "engine/cpu/bound_job.hpp"

#include <algorithm>
#include <array>
#include <cstring>

#include "engine/compiler/slabs.hpp"
#include "engine/cpu/loop_arguments.hpp"
#include "engine/ir/patterns.hpp"

namespace ganglion::cpu {
namespace {

constexpr std::size_t most_moved_argument_bytes = 512;  // that are copied on the stack

float* floats_at(const Place& place, Region region = {}, int turn = 0) {
  return reinterpret_cast<float*>(place.at(region, turn));
}

void plan_prefetches(Product& product, const Job& job, OperandPlaces& places) {
  constexpr std::int64_t cached_floats = 1 << 17;
  if (std::int64_t{product.rows} * product.columns < cached_floats) return;
  std::set<BlockId> seen = job.unstored;
  for (const Command& command : job.commands) {
    for (const Operand& operand : command.operands) {
      if (command.is_product() && !operand.writes()) continue;
      if (operand.reach == Reach::own && operand.stride() == product.columns &&
          product.prefetch_count < std::ssize(product.prefetched) && seen.insert(operand.block).second)
        product.prefetched.at(product.prefetch_count++) = floats_at(places.of(operand));
    }
  }
}

bool writes_block(const Job& job, BlockId block) {
  return std::ranges::any_of(job.commands, [&](const Command& command) {
    return std::ranges::any_of(command.operands,
                               [&](const Operand& operand) { return operand.block == block && operand.writes(); });
  });
}

// A launch in form, whose views are the command's operands.
template <class Action>
Command as_launch_of_loops(Command command, const Action& action) {
  const LoopArguments<Action> arguments{
      {}, action, command.rows, command.columns, static_cast<int>(command.operands.size())};
  const auto* bytes = reinterpret_cast<const std::byte*>(&arguments);
  for (Operand& operand : command.operands) operand.position = (&operand - command.operands.data()) * sizeof(AnyView);
  command.action = Launch{nullptr, {bytes, bytes + sizeof arguments}};
  return command;
}

}  // namespace

bool subtracts_scaled_lines(const Job& job) {
  if (job.kind != JobKind::elements || job.commands.size() != 2) return false;
  const Operand* lines = scaled_lines_operand(job.commands[0]);
  const auto subtraction = as_scaled_subtraction(job.commands[1]);
  return lines != nullptr && subtraction && lines->replaces_block() && job.unstored.contains(lines->block) &&
         subtraction->source.block == lines->block && subtraction->target.block != lines->block;
}

BoundJob::BoundJob(const Job& job, const std::vector<Stage>& stages, Partition partition, Workspace& workspace,
                   const Turns& turns, LoopCache& cache)
    : partition_(std::move(partition)) {
  OperandPlaces places(job, partition_, workspace, turns);
  if (subtracts_scaled_lines(job)) {
    stages_.emplace_back(bind_scaled_lines(job, places));
    return;
  }
  for (const Stage& stage : stages) {
    if (stage.command == nullptr) {
      stages_.emplace_back(BoundNest(stage.nest, partition_, places, cache));
    } else if (stage.command->is_product()) {
      stages_.emplace_back(bind_product(*stage.command, job, places));
    } else if (const Convolve* convolve = stage.command->convolve()) {
      stages_.emplace_back(
          bind_launch(as_launch_of_loops(*stage.command, *convolve), convolution_loops(*convolve), places));
    } else if (const BandSum* sum = stage.command->band_sum()) {
      stages_.emplace_back(bind_launch(as_launch_of_loops(*stage.command, *sum), band_sum_loops(), places));
    } else if (job.kind == JobKind::solo) {
      stages_.emplace_back(
          bind_launch(*stage.command, attention_loops(as_attention(*stage.command)->is_backward), places));
    } else {
      stages_.emplace_back(bind_launch(*stage.command, stage.command->launch()->kernel->run_on_cpu, places));
    }
  }
}

SlabShape BoundJob::shape_of(const Command& command) const {
  return {all_rows_of(command) / partition_.slabs, command.columns};
}

BoundJob::BoundLaunch BoundJob::bind_launch(const Command& command, CpuLoops kernel, OperandPlaces& places,
                                            const Operand* left_out) const {
  BoundLaunch launch{kernel, shape_of(command), true, command.launch()->arguments};
  for (const Operand& operand : command.operands) {
    if (&operand == left_out) continue;
    const Place place = places.of(operand);
    if (operand.needs_gather()) {
      launch.gathered.emplace_back(operand, place);
      launch.is_fixed = false;
    } else {
      set_view(launch.arguments, operand, nullptr, places.row_stride(operand, operand.stride()));
      launch.place_view(operand.position, place);
    }
  }
  return launch;
}

BoundJob::BoundLaunch BoundJob::bind_scaled_lines(const Job& job, OperandPlaces& places) const {
  const Command& first = job.commands[0];
  BoundLaunch launch = bind_launch(first, first.launch()->kernel->subtract_on_cpu, places, scaled_lines_operand(first));
  const ScaledSubtraction subtraction = *as_scaled_subtraction(job.commands[1]);
  const ScaledTarget target{nullptr, nullptr, subtraction.target.stride()};
  const std::size_t position = launch.arguments.size();
  launch.arguments.resize(position + sizeof target);
  std::memcpy(&launch.arguments[position], &target, sizeof target);
  launch.place_view(position + offsetof(ScaledTarget, scale), places.of(subtraction.scale));
  launch.place_view(position + offsetof(ScaledTarget, rows), places.of(subtraction.target));
  return launch;
}

BoundJob::BoundProduct BoundJob::bind_product(const Command& command, const Job& job, OperandPlaces& places) const {
  const MatrixProduct product = command.product();
  const std::array starts{places.of(product.a), places.of(product.b), places.of(product.result)};
  BoundProduct bound{Product(product, floats_at(starts[0]), floats_at(starts[1]), floats_at(starts[2])),
                     shape_of(command), starts, !starts[1].moves() && !writes_block(job, product.b.block)};
  bound.is_fixed = !command.is_batched_product() && std::ranges::none_of(starts, &Place::moves);
  bound.product.c_row = places.row_stride(product.result, product.result.layout.axis(-2).stride);
  if (command.is_batched_product()) bound.batch = {product.a.layout, product.b.layout, product.result.layout};
  if (job.kind == JobKind::product) plan_prefetches(bound.product, job, places);
  return bound;
}

void BoundJob::use_packed(PackedOperands& packed, std::set<PackedOperands::Copy*>& copies) {
  for (auto& stage : stages_) {
    auto* bound = std::get_if<BoundProduct>(&stage);
    if (bound != nullptr && bound->has_fixed_b && !bound->batch && bound->product.columns > 1)
      copies.insert(&packed.serve(bound->product));
  }
}

void BoundJob::run(int region, int turn) const {
  const Region slabs = partition_.regions[region];
  for (const auto& stage : stages_) {
    if (const auto* launch = std::get_if<BoundLaunch>(&stage)) {
      launch->is_fixed ? launch->kernel(launch->arguments.data(), launch->shape.part_in(slabs))
                       : launch->run_moved(slabs, turn);
    } else if (const auto* nest = std::get_if<BoundNest>(&stage)) {
      nest->run(region, turn);
    } else if (const auto* bound = std::get_if<BoundProduct>(&stage)) {
      bound->is_fixed ? multiply(bound->product, bound->shape.part_in(slabs), vectors_)
                      : bound->run_moved(slabs, turn, vectors_);
    }
  }
}

void BoundJob::BoundLaunch::place_view(std::size_t position, Place place) {
  std::memcpy(&arguments[position], &place.start, sizeof place.start);
  if (place.moves()) moving.push_back({position, place});
  is_fixed = is_fixed && !place.moves();
}

void BoundJob::BoundLaunch::run_moved(Region region, int turn) const {
  if (!gathered.empty() || arguments.size() > most_moved_argument_bytes) return run_with_gathers(region, turn);
  alignas(16) std::array<std::byte, most_moved_argument_bytes> moved;  // NOLINT(cppcoreguidelines-pro-type-member-init)
  std::memcpy(moved.data(), arguments.data(), arguments.size());
  move_views(moved.data(), region, turn);
  kernel(moved.data(), shape.part_in(region));
}

void BoundJob::BoundLaunch::move_views(std::byte* copy, Region region, int turn) const {
  for (const MovingView& view : moving) {
    const std::byte* start = view.place.at(region, turn);
    std::memcpy(copy + view.position, &start, sizeof start);
  }
}

void BoundJob::BoundLaunch::run_with_gathers(Region region, int turn) const {
  const Region own = shape.part_in(region);
  thread_local std::vector<std::byte> moved;
  thread_local std::vector<std::vector<std::byte>> buffers;
  moved = arguments;
  buffers.resize(std::max(buffers.size(), gathered.size()));
  move_views(moved.data(), region, turn);
  for (std::size_t i = 0; const auto& [operand, place] : gathered)
    operand.gather(place.at(region, turn), own, buffers[i++], moved);
  kernel(moved.data(), own);
  for (std::size_t i = 0; const auto& [operand, place] : gathered)
    operand.scatter(place.at(region, turn), own, buffers[i++]);
}

void BoundJob::BoundProduct::run_moved(Region region, int turn, Vectors vectors) const {
  const Region own = shape.part_in(region);
  Product moved = product;
  moved.a = floats_at(places[0], region, turn);
  if (!product.is_packed) moved.b = floats_at(places[1], region, turn);
  moved.c = floats_at(places[2], region, turn);
  if (!batch) return multiply(moved, own, vectors);
  const int height = product.rows;
  for (int matrix = own.first_row / height; matrix * height < own.end_row; ++matrix) {
    Product one = moved;
    one.a += distance_of((*batch)[0].batch_axes(), matrix);
    one.b += distance_of((*batch)[1].batch_axes(), matrix);
    one.c += distance_of((*batch)[2].batch_axes(), matrix);
    multiply(one,
             {std::max(own.first_row - matrix * height, 0), std::min(own.end_row - matrix * height, height),
              own.first_column, own.end_column},
             vectors);
  }
}

}  // namespace ganglion::cpu
