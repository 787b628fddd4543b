#include "engine/cuda/precompiled_launches.hpp"

#include <array>

#include "kernels/core/strided.hpp"

namespace ganglion::cuda {

Action bind_precompiled(Gpu& gpu, Launch launch, int rows, int columns) {
  CUfunction function = gpu.precompiled(std::string(launch.kernel->name));
  const std::int64_t blocks =
      launch.kernel->by_row ? rows : ceil_div(std::int64_t{rows} * columns, kernels::block_threads);
  return [&gpu, function, blocks, arguments = std::move(launch.arguments), rows, columns]() mutable {
    std::array<void*, 3> parameters{arguments.data(), &rows, &columns};
    gpu.launch(function, blocks, parameters.data());
  };
}

// NOLINTNEXTLINE(bugprone-exception-escape): the driver was loaded when this was made
PrecompiledLaunches::~PrecompiledLaunches() {
  for (const auto& [key, start] : buffers_) gpu_.release(start);
}

std::byte* PrecompiledLaunches::buffer(std::size_t number, std::size_t bytes) {
  const auto fitting = buffers_.lower_bound({number, bytes});
  if (fitting != buffers_.end() && fitting->first.first == number) return fitting->second;
  std::byte* start = gpu_.allocate(bytes);
  if (start == nullptr) throw std::runtime_error(gpu_.name() + " has no memory left for a strided operand");
  return buffers_[{number, bytes}] = start;
}

Action PrecompiledLaunches::bind(const Command& command, Workspace& workspace, const Shifts& shifts) {
  Launch launch = *command.launch();
  std::vector<Action> gathers;
  std::vector<Action> scatters;
  std::size_t buffers_taken = 0;
  for (const Operand& operand : command.operands) {
    std::byte* start = workspace.address(operand, shifts);
    if (!operand.needs_gather()) {
      set_view(launch.arguments, operand, start, operand.stride());
      continue;
    }
    const std::size_t value_bytes = element_size(operand.type);
    std::byte* dense = buffer(buffers_taken++, operand.layout.size() * value_bytes);
    set_view(launch.arguments, operand, dense, command.columns);
    const auto copy = [&](bool is_scatter) {
      const kernels::CopyStrided kernel{.strided = {reinterpret_cast<kernels::Byte*>(start), 0, 1, 0},
                                        .dense = {reinterpret_cast<kernels::Byte*>(dense), 0, 1, 0},
                                        .index = indexer_of(operand.layout.axes),
                                        .columns = command.columns,
                                        .value_bytes = static_cast<int>(value_bytes),
                                        .scatters = is_scatter ? 1 : 0};
      return bind_precompiled(gpu_, Launch::of(kernel), command.rows, command.columns);
    };
    if (operand.reads()) gathers.push_back(copy(false));
    if (operand.writes()) scatters.push_back(copy(true));
  }
  Action kernel = bind_precompiled(gpu_, std::move(launch), command.rows, command.columns);
  if (buffers_taken == 0) return kernel;
  return [gathers, kernel, scatters] {
    for (const Action& gather : gathers) gather();
    kernel();
    for (const Action& scatter : scatters) scatter();
  };
}

}  // namespace ganglion::cuda
