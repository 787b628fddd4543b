#include "engine/cuda/actions.hpp"

#include "base/error.hpp"
#include "engine/cuda/compiler.hpp"
#include "kernels/core/basic.hpp"

namespace ganglion::cuda {

// Loops are unrolled, and a graph beyond this takes minutes to build.
constexpr std::size_t most_launches = 250'000;

RunnableGraph make_runnable(const RecordedGraph& recorded, const Gpu& gpu) {
  CUgraphExec executable = nullptr;
  check(driver().cuGraphInstantiateWithFlags(&executable, recorded.get(), 0), "building a graph");
  RunnableGraph graph(executable, driver().cuGraphExecDestroy);
  check(driver().cuGraphUpload(executable, gpu.stream()), "uploading a graph");
  return graph;
}

Actions::Actions(Gpu& gpu, const Plan& plan, Memory& memory)
    : gpu_(gpu),
      lifetimes_(plan.lifetimes),
      workspace_(memory, lifetimes_),
      precision_(plan.precision),
      branches_(gpu) {
  gpu_.make_current();
  const FusedSource source = write_fused_source(plan, memory.blocks());
  if (!source.text.empty()) fused_ = gpu_.load_module(compile(source.text, gpu_.architecture()).c_str());
  if (plan.overlap) doubled_ = plan.overlap->doubled;
  bind(source.closing, {false, {}}, closing_);
  launches_per_step_ = launches_;
  for (const int parity : {0, 1}) {
    if (!plan.overlap) break;
    launches_ = 0;
    bind(source.opening, {parity == 1, {}}, opening_[parity]);
    bind(source.inner, {parity == 1, {}}, inner_[parity]);
  }
  if (dnn_) dnn_->choose_engines();
}

void Actions::enqueue(std::int64_t steps) {
  for (const Action& action : opening_[(steps - 1) % 2]) action();
  for (std::int64_t to_come = steps - 1; to_come >= 0; --to_come) {
    for (const Action& action : to_come == 0 || inner_[0].empty() ? closing_ : inner_[to_come % 2]) action();
  }
}

Action Actions::bind_unfused(const Plan& plan, const Shifts& shifts) {
  launches_ = 0;
  Action action = bind_all(write_fused_source(plan, workspace_.blocks()).closing, {false, shifts});
  if (dnn_) dnn_->choose_engines();
  return action;
}

Action Actions::bind_all(const Calls& calls, const Frame& frame) {
  List actions;
  bind(calls, frame, actions);
  return [actions = std::move(actions)] {
    for (const Action& action : actions) action();
  };
}

std::byte* Actions::address(Slot slot, const Frame& frame) {
  const bool in_twin = doubled_.contains(slot.block) && frame.odd != slot.next_step;
  return (in_twin ? workspace_.memory().twin(slot.block) : workspace_.address(slot.block)) +
         workspace_.shift_in_bytes(slot.block, frame.shifts);
}

void Actions::bind(const Calls& calls, const Frame& frame, List& actions) {
  for (const Call& call : calls) {
    if (const auto* repeat = std::get_if<Repeat>(&call.what)) {
      for (int turn = 0; turn < repeat->count; ++turn)
        bind(call.body, {frame.odd, repeat->shifts_at(turn, frame.shifts)}, actions);
      continue;
    }
    if (std::holds_alternative<SideBySide>(call.what)) {
      actions.push_back(bind_side_by_side(call.body, frame));
      continue;
    }
    if (++launches_ > most_launches) {
      refuse("a step takes more than {} launches on the GPU; shorten its windows, loops or sequences, or use the CPU",
             most_launches);
    }
    if (const auto* branch = std::get_if<Branch>(&call.what)) {
      const Action body = bind_all(call.body, frame);
      actions.emplace_back(
          [this, signal = address({branch->signal, false}, frame), body] { branches_.enqueue(signal, body); });
    } else if (const auto* kernel = std::get_if<KernelCall>(&call.what)) {
      actions.push_back(bind(*kernel, frame));
    } else {
      actions.push_back(bind(std::get<CommandCall>(call.what), frame));
    }
  }
}

Action Actions::bind_side_by_side(const Calls& calls, const Frame& frame) {
  List strands;
  std::array<Calls, std::tuple_size_v<decltype(blas_)>> products;
  std::size_t next = 0;
  for (const Call& call : calls) {
    if (std::holds_alternative<CommandCall>(call.what)) {
      products.at(next++ % products.size()).push_back(call);
    } else {
      strands.push_back(bind_all({call}, frame));
    }
  }
  for (std::size_t index = std::min(next, products.size()); index-- > 0;)
    strands.insert(strands.begin(), bind_all(products.at(index), {frame.odd, frame.shifts, index}));
  return [this, strands = std::move(strands)] { branches_.enqueue_side_by_side(strands); };
}

Blas& Actions::blas(const Frame& frame) {
  std::optional<Blas>& own = blas_.at(frame.blas_index);
  return own ? *own : own.emplace(gpu_, precision_);
}

Action Actions::bind(const KernelCall& call, const Frame& frame) {
  std::vector<std::byte*> pointers;
  for (const Slot slot : call.parameters) pointers.push_back(address(slot, frame));
  return [this, function = Gpu::function(fused_, call.kernel), blocks = call.thread_blocks, pointers]() mutable {
    std::vector<void*> parameters;
    parameters.reserve(pointers.size());
    for (std::byte*& pointer : pointers) parameters.push_back(&pointer);
    gpu_.launch(function, blocks, parameters.data());
  };
}

Action Actions::bind(const CommandCall& call, const Frame& frame) {
  const Command& command = call.job->commands.front();
  if (const Launch* launch = command.launch()) {
    return bind_launch(*launch->kernel, workspace_.bound_arguments(command, frame.shifts), command.rows,
                       command.columns);
  }
  if (command.host() != nullptr) return [this, &command] { workspace_.memory().visit_host(command); };
  std::array<std::byte*, 3> operands{};
  for (std::size_t index = 0; index < operands.size(); ++index) {
    const Operand& operand = command.operands[index];
    if (call.job->commands.size() == 3 && index == 2 && call.job->unstored.contains(operand.block)) break;
    operands[index] = address({operand.block, call.next_step}, frame) + operand.offset * sizeof(float);
  }
  if (command.convolve() != nullptr) {
    if (!dnn_) dnn_.emplace(gpu_, precision_);
    return dnn_->bind(command, operands);
  }
  if (is_vector_product(command)) return bind_vector_product(command, operands);
  return call.job->commands.size() > 1 ? bind_with_epilogues(call, frame, operands)
                                       : blas(frame).bind(command, operands);
}

Action Actions::bind_with_epilogues(const CommandCall& call, const Frame& frame, std::array<std::byte*, 3> factors) {
  const std::vector<Command>& commands = call.job->commands;
  const auto start = [&](int command, int operand) {
    return address({commands[command].operands[operand].block, call.next_step}, frame);
  };
  const auto finish = [&](std::byte* result, bool rectifies) {
    return blas(frame).lt().bind(commands[0], {factors[0], factors[1]}, start(1, 0), result, rectifies);
  };
  if (commands.size() == 2) return finish(factors[2], false);
  Action rectified = finish(start(2, 1), true);
  if (call.job->unstored.contains(commands[0].operands[2].block)) return rectified;
  // Sums that are observed cost a second product, so that observing changes no result.
  return [sums = finish(factors[2], false), rectified] {
    sums();
    rectified();
  };
}

Action Actions::bind_launch(const KernelInfo& kernel, std::vector<std::byte> arguments, int rows, int columns) {
  CUfunction function = gpu_.precompiled(std::string(kernel.name));
  const std::int64_t blocks = kernel.by_row ? rows : ceil_div(std::int64_t{rows} * columns, kernels::block_threads);
  return [this, function, blocks, arguments = std::move(arguments), rows, columns]() mutable {
    std::array<void*, 3> parameters{arguments.data(), &rows, &columns};
    gpu_.launch(function, blocks, parameters.data());
  };
}

Action Actions::bind_vector_product(const Command& command, std::array<std::byte*, 3> factors) {
  const auto floats = [&](int operand) { return reinterpret_cast<float*>(factors[operand]); };
  const Gemm& gemm = *command.gemm();
  const int stride = command.operands[1].stride;
  const kernels::VectorProduct kernel{.vector = {floats(0), 0, 1, 0},
                                      .matrix = {floats(1), 0, 1, 0},
                                      .result = {floats(2), 1, 1, static_cast<short>(!command.operands[2].reads())},
                                      .result_stride = gemm.transpose_b ? stride : 1,
                                      .depth_stride = gemm.transpose_b ? 1 : stride};
  const auto bytes = std::as_bytes(std::span(&kernel, 1));
  return bind_launch(kernel_info<kernels::VectorProduct>(), {bytes.begin(), bytes.end()}, command.columns, gemm.depth);
}

}  // namespace ganglion::cuda
