#include "engine/cuda/libraries/dnn.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <map>
#include <optional>
#include <utility>

#include <tuple>
#include "base/error.hpp"
#include "base/text.hpp"
#include "engine/cuda/libraries/dnn/descriptor.hpp"

namespace ganglion::cuda {
namespace {

using Sizes = std::vector<std::int64_t>;

// With its channels last.
Descriptor tensor(std::int64_t id, ElementType type, const Sizes& sizes) {
  return Descriptor(CUDNN_BACKEND_TENSOR_DESCRIPTOR)
      .set(CUDNN_ATTR_TENSOR_DATA_TYPE, CUDNN_TYPE_DATA_TYPE,
           type == ElementType::bf16 ? CUDNN_DATA_BFLOAT16 : CUDNN_DATA_FLOAT)
      .set(CUDNN_ATTR_TENSOR_DIMENSIONS, sizes)
      .set(CUDNN_ATTR_TENSOR_STRIDES, {sizes[1] * sizes[2] * sizes[3], 1, sizes[1] * sizes[3], sizes[1]})
      .set(CUDNN_ATTR_TENSOR_UNIQUE_ID, {id})
      .set(CUDNN_ATTR_TENSOR_BYTE_ALIGNMENT, {16})
      .finish();
}

Descriptor sliding(const kernels::Window& window) {
  return Descriptor(CUDNN_BACKEND_CONVOLUTION_DESCRIPTOR)
      .set(CUDNN_ATTR_CONVOLUTION_COMP_TYPE, CUDNN_TYPE_DATA_TYPE, CUDNN_DATA_FLOAT)
      .set(CUDNN_ATTR_CONVOLUTION_CONV_MODE, CUDNN_TYPE_CONVOLUTION_MODE, CUDNN_CROSS_CORRELATION)
      .set(CUDNN_ATTR_CONVOLUTION_SPATIAL_DIMS, {2})
      .set(CUDNN_ATTR_CONVOLUTION_DILATIONS, {window.y.dilation, window.x.dilation})
      .set(CUDNN_ATTR_CONVOLUTION_FILTER_STRIDES, {window.y.stride, window.x.stride})
      .set(CUDNN_ATTR_CONVOLUTION_PRE_PADDINGS, {window.y.padding, window.x.padding})
      .set(CUDNN_ATTR_CONVOLUTION_POST_PADDINGS, {window.y.padding, window.x.padding})
      .finish();
}

// cuDNN's names for an operation and its attributes.
struct Direction {
  cudnnBackendDescriptorType_t operation;
  Descriptor::Name alpha, beta, sliding, images, weights, maps;
};

// By the ConvolutionPart that is the result.
constexpr std::array<Direction, 3> directions{{
    {CUDNN_BACKEND_OPERATION_CONVOLUTION_BACKWARD_DATA_DESCRIPTOR, CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_ALPHA,
     CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_BETA, CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_CONV_DESC,
     CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_DX, CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_W,
     CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_DY},
    {CUDNN_BACKEND_OPERATION_CONVOLUTION_BACKWARD_FILTER_DESCRIPTOR, CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_ALPHA,
     CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_BETA, CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_CONV_DESC,
     CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_X, CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_DW,
     CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_DY},
    {CUDNN_BACKEND_OPERATION_CONVOLUTION_FORWARD_DESCRIPTOR, CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_ALPHA,
     CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_BETA, CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_CONV_DESC,
     CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_X, CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_W,
     CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_Y},
}};

Descriptor operation(const Command& command) {
  const Convolution& shape = command.convolve()->shape;
  const kernels::Window& window = shape.window;
  const auto result = std::ranges::find_if(command.operands, &Operand::writes);
  const Direction& names = directions.at(result - command.operands.begin());
  return Descriptor(names.operation)
      .link(names.images, tensor(1, result->type, {shape.batch, shape.channels, window.y.length, window.x.length}))
      .link(names.weights,
            tensor(2, result->type, {shape.filters, shape.channels / shape.groups, window.y.size, window.x.size}))
      .link(names.maps, tensor(3, result->type, {shape.batch, shape.filters, window.y.places, window.x.places}))
      .link(names.sliding, sliding(window))
      .set(names.alpha, CUDNN_TYPE_FLOAT, 1.0F)
      .set(names.beta, CUDNN_TYPE_FLOAT, result->reads() ? 1.0F : 0.0F)
      .finish();
}

bool is_acceptable(const Descriptor& configuration, Precision precision) {
  const Descriptor engine(CUDNN_BACKEND_ENGINE_DESCRIPTOR);
  configuration.get(CUDNN_ATTR_ENGINECFG_ENGINE, CUDNN_TYPE_BACKEND_DESCRIPTOR, std::vector{engine.handle()});
  const auto notes = engine.get(CUDNN_ATTR_ENGINE_NUMERICAL_NOTE, CUDNN_TYPE_NUMERICAL_NOTE,
                                std::vector<cudnnBackendNumericalNote_t>(CUDNN_NUMERICAL_NOTE_TYPE_COUNT));
  return std::ranges::none_of(notes, [&](cudnnBackendNumericalNote_t note) {
    return note == CUDNN_NUMERICAL_NOTE_NONDETERMINISTIC || note == CUDNN_NUMERICAL_NOTE_DOWN_CONVERT_INPUTS ||
           (note == CUDNN_NUMERICAL_NOTE_TENSOR_CORE && precision == Precision::fp32);
  });
}

std::int64_t workspace_of(const Descriptor& plan) {
  return plan.get(CUDNN_ATTR_EXECUTION_PLAN_WORKSPACE_SIZE, CUDNN_TYPE_INT64, Sizes(1)).at(0);
}

// Half of what is free, which leaves room for an evaluation. As a power of two it seldom changes with what other
// programs take, and from 8 GB on it never does.
std::int64_t room_for_workspace(const Gpu& gpu) {
  constexpr std::size_t most = std::size_t{4} << 30U;
  return static_cast<std::int64_t>(std::min(most, std::bit_floor(gpu.free_bytes() / 2)));
}

// The first repeatable engine in cuDNN's own ranking that fits. Timing them would make the choice, and so the results,
// vary.
Descriptor choose_plan(cudnnHandle_t handle, const Command& command, Precision precision, std::int64_t room) {
  const Descriptor graph = Descriptor(CUDNN_BACKEND_OPERATIONGRAPH_DESCRIPTOR)
                               .link(CUDNN_ATTR_OPERATIONGRAPH_OPS, operation(command))
                               .set(CUDNN_ATTR_OPERATIONGRAPH_HANDLE, CUDNN_TYPE_HANDLE, handle)
                               .finish();
  for (const cudnnBackendHeurMode_t mode : {CUDNN_HEUR_MODE_A, CUDNN_HEUR_MODE_FALLBACK}) {
    Descriptor ranking(CUDNN_BACKEND_ENGINEHEUR_DESCRIPTOR);
    ranking.link(CUDNN_ATTR_ENGINEHEUR_OPERATION_GRAPH, graph)
        .set(CUDNN_ATTR_ENGINEHEUR_MODE, CUDNN_TYPE_HEUR_MODE, mode)
        .finish();
    std::vector<Descriptor> configurations;
    std::vector<void*> handles(64);
    for (void*& each : handles) each = configurations.emplace_back(CUDNN_BACKEND_ENGINECFG_DESCRIPTOR).handle();
    const std::size_t count = ranking.get(CUDNN_ATTR_ENGINEHEUR_RESULTS, CUDNN_TYPE_BACKEND_DESCRIPTOR, handles).size();
    for (const Descriptor& configuration : std::span(configurations).first(count)) {
      if (!is_acceptable(configuration, precision)) continue;
      Descriptor plan(CUDNN_BACKEND_EXECUTION_PLAN_DESCRIPTOR);
      plan.set(CUDNN_ATTR_EXECUTION_PLAN_HANDLE, CUDNN_TYPE_HANDLE, handle)
          .link(CUDNN_ATTR_EXECUTION_PLAN_ENGINE_CONFIG, configuration);
      if (plan.try_finish() && workspace_of(plan) <= room) return plan;
    }
  }
  throw std::runtime_error(
      fmt::format("cuDNN has no repeatable way to run {} in a workspace of {}; --skip-pass use_cudnn runs without it",
                  command.task, bytes_text(room)));
}

}  // namespace

struct BoundConvolution {
  Command command;
  std::vector<void*> operands;
  const Descriptor* plan = nullptr;
  std::optional<Descriptor> pointers;
};

struct Dnn::State {
  Gpu& gpu;
  Precision precision;
  cudnnHandle_t handle = nullptr;
  std::map<std::tuple<std::string, BlockId, bool>, Descriptor>
      plans;                                    // by task and result, and whether it adds to that
  std::vector<std::byte*> workspaces{nullptr};  // in rising size; earlier actions still use the smaller ones
  std::int64_t workspace_bytes = 0;
  std::vector<std::shared_ptr<BoundConvolution>> unplanned;
};

bool has_dnn() {
  try {
    cudnn();
    return true;
  } catch (const InputError&) {
    return false;
  }
}

Dnn::Dnn(Gpu& gpu, Precision precision) : state_(new State{gpu, precision}) {
  check(cudnn().cudnnCreate(&state_->handle));
  check(cudnn().cudnnSetStream(state_->handle, gpu.stream()));
}

Dnn::~Dnn() {
  state_->plans.clear();
  cudnn().cudnnDestroy(state_->handle);
  for (std::byte* workspace : state_->workspaces) state_->gpu.release(workspace);
}

Action Dnn::bind(const Command& command, ConvolutionAddresses at) {
  const auto bound = std::make_shared<BoundConvolution>(BoundConvolution{command, {at.images, at.weights, at.maps}});
  state_->unplanned.push_back(bound);
  return [handle = state_->handle, bound] {
    check(cudnn().cudnnBackendExecute(handle, bound->plan->handle(), bound->pointers->handle()));
  };
}

void Dnn::choose_engines() {
  State& state = *state_;
  const auto convolutions = std::exchange(state.unplanned, {});
  const std::int64_t room = room_for_workspace(state.gpu);
  std::int64_t needed = 0;
  for (const auto& bound : convolutions) {
    const Command& command = bound->command;
    const Operand& result = command.operand(command.convolve()->result);
    const std::tuple key{command.task, result.block, result.reads()};
    if (!state.plans.contains(key)) state.plans.emplace(key, choose_plan(state.handle, command, state.precision, room));
    bound->plan = &state.plans.at(key);
    needed = std::max(needed, workspace_of(*bound->plan));
  }
  if (needed > state.workspace_bytes) {
    std::byte* workspace = state.gpu.allocate(needed);
    if (workspace == nullptr) throw std::runtime_error(state.gpu.name() + " has no memory left for cuDNN");
    state.workspaces.push_back(workspace);
    state.workspace_bytes = needed;
  }
  for (const auto& bound : convolutions) {
    bound->pointers = Descriptor(CUDNN_BACKEND_VARIANT_PACK_DESCRIPTOR)
                          .set(CUDNN_ATTR_VARIANT_PACK_UNIQUE_IDS, {1, 2, 3})
                          .set_all(CUDNN_ATTR_VARIANT_PACK_DATA_POINTERS, CUDNN_TYPE_VOID_PTR, bound->operands)
                          .set<void*>(CUDNN_ATTR_VARIANT_PACK_WORKSPACE, CUDNN_TYPE_VOID_PTR, state.workspaces.back())
                          .finish();
  }
}

}  // namespace ganglion::cuda
