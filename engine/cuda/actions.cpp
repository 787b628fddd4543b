#include "engine/cuda/actions.hpp"

#include "engine/cuda/compiler.hpp"
#include "engine/cuda/job_source.hpp"
#include "engine/kernel_reflection.hpp"
#include "engine/passes/passes.hpp"
#include "kernels/core/basic.hpp"
#include "kernels/core/embedded.hpp"

namespace ganglion::cuda {

Actions::Actions(Gpu& gpu, const Plan& plan, Memory& memory) : gpu_(gpu), memory_(memory), precision_(plan.precision) {
  gpu_.make_current();
  if (!plan.fused) {
    for (const Phase& phase : plan.phases) {
      for_each_command(phase, [&](const Command& command) { closing_.push_back(bind(command)); });
    }
    inner_ = {closing_, closing_};
    return;
  }
  if (plan.phases.empty()) return;
  const FusedSource source = write_fused_source(plan, memory.blocks());
  CUmodule module = gpu_.load_module(compile(source.text, gpu_.architecture()).c_str());
  const std::set<BlockId> doubled = plan.overlap ? plan.overlap->doubled : std::set<BlockId>{};
  opening_ = {bind(source.opening, module, doubled, false), bind(source.opening, module, doubled, true)};
  inner_ = {bind(source.inner, module, doubled, false), bind(source.inner, module, doubled, true)};
  closing_ = bind(source.closing, module, doubled, false);
}

void Actions::enqueue(std::int64_t steps) const {
  for (const Action& action : opening_[(steps - 1) % 2]) action();
  for (std::int64_t to_come = steps - 1; to_come >= 0; --to_come) {
    for (const Action& action : to_come == 0 ? closing_ : inner_[to_come % 2]) action();
  }
}

Action Actions::bind(const Command& command) {
  if (const Launch* launch = command.launch()) {
    return bind_launch(*launch->kernel, memory_.bound_arguments(command), command.rows, command.columns);
  }
  if (command.rows == 1 && layout_of(command) != Layout::library) return bind_vector_product(command);
  const std::vector<Operand>& factors = command.operands;
  return bind_library(command, {memory_.address(factors[0]), memory_.address(factors[1]), memory_.address(factors[2])});
}

Action Actions::bind_launch(const KernelInfo& kernel, std::vector<std::byte> arguments, int rows, int columns) {
  if (precompiled_ == nullptr) precompiled_ = gpu_.load_module(kernels::embedded_images().front().content.data());
  CUfunction function = Gpu::function(precompiled_, "ganglion_" + std::string(kernel.name));
  const std::int64_t blocks = kernel.by_row ? rows : parts(std::int64_t{rows} * columns, kernels::block_threads);
  return [this, function, blocks, arguments = std::move(arguments), rows, columns]() mutable {
    std::array<void*, 3> parameters{arguments.data(), &rows, &columns};
    gpu_.launch(function, blocks, parameters.data());
  };
}

Action Actions::bind_vector_product(const Command& command) {
  const auto floats = [&](int operand) { return reinterpret_cast<float*>(memory_.address(command.operands[operand])); };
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

Action Actions::bind_library(const Command& command, std::array<std::byte*, 3> factors) {
  if (!blas_) blas_.emplace(gpu_, precision_);
  return [this, command, factors] { blas_->gemm(command, factors); };
}

Actions::List Actions::bind(const Calls& calls, CUmodule module, const std::set<BlockId>& doubled, bool odd) {
  const auto address = [&](Slot slot) {
    return doubled.contains(slot.block) && odd != slot.next_step ? memory_.twin(slot.block)
                                                                 : memory_.address(slot.block);
  };
  List actions;
  for (const auto& any_call : calls) {
    if (const auto* call = std::get_if<LibraryCall>(&any_call)) {
      const auto factor = [&](int index) {
        const Operand& operand = call->command.operands[index];
        return address({operand.block, call->next_step}) + operand.offset * sizeof(float);
      };
      actions.push_back(bind_library(call->command, {factor(0), factor(1), factor(2)}));
      continue;
    }
    const auto& call = std::get<KernelCall>(any_call);
    std::vector<std::byte*> pointers;
    for (const Slot slot : call.parameters) pointers.push_back(address(slot));
    actions.emplace_back(
        [this, function = Gpu::function(module, call.kernel), blocks = call.thread_blocks, pointers]() mutable {
          std::vector<void*> parameters;
          parameters.reserve(pointers.size());
          for (std::byte*& pointer : pointers) parameters.push_back(&pointer);
          gpu_.launch(function, blocks, parameters.data());
        });
  }
  return actions;
}

}  // namespace ganglion::cuda
