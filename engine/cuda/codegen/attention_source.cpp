// The job of an Attend or its backward pass. See kernels/core/attention_tiles.cuh.
#include <fmt/format.h>

#include "engine/cuda/codegen/job_source.hpp"
#include "engine/ir/patterns.hpp"

namespace ganglion::cuda {

JobSource attention_source(const Job& job, const JobContext& context) {
  constexpr int own = 64;
  constexpr int widest_head = 256;
  const Command& command = job.commands.front();
  const auto [shape, is_backward] = *as_attention(command);
  const bool is_in_bf16 = command.converts();
  const std::int64_t width = 16 * ceil_div(shape.size, 16);
  const auto shared_floats = [&, goes_back = is_backward](int other) {
    return 2L * own + ((goes_back ? 2 : 1) * own + 2 * other) * (is_in_bf16 ? width / 2 + 4 : width + 4);
  };
  const auto fits = [&](int other) {
    return shared_floats(other) * std::int64_t{sizeof(float)} <= job.most_shared_bytes;
  };
  const int other = fits(64) && width <= 128 ? 64 : 32;
  if (!fits(other) || width > widest_head) return tile_job_source(job, context);

  JobSource source;
  std::vector<std::string> arguments{"block"};
  const auto pass = [&](std::string_view name, std::string_view stand_in = "") {
    const Operand& operand = *command.operand(command.operand(name) != nullptr ? name : stand_in);
    arguments.push_back(context.pointer(operand.block));
    if (operand.writes()) source.stored.insert(operand.block);
  };
  pass("queries");
  pass("pairs", "queries");
  pass("mixed");
  pass("log_totals");
  if (is_backward) {
    pass("mixed_delta");
    pass("queries_delta");
    pass("pairs_delta", "queries_delta");
  }
  const Operand* lengths = command.operand("lengths");
  source.code.call(
      fmt::format("AttentionTiles<{}, {}, {}, {}, {}>{{{{{}, {}, {}, {}, {}, {}}}, {}, shared}}.{}",
                  is_in_bf16 ? "Bf16" : "float", shape.size, other, context.precision != Precision::fp32, job.threads,
                  shape.heads, shape.size, shape.queries, shape.keys, shape.is_causal, shape.is_packed,
                  lengths != nullptr ? context.start(*lengths) : "nullptr", is_backward ? "backward" : "forward"),
      arguments);
  source.shape.thread_blocks =
      command.rows * (ceil_div(shape.queries, own) + (is_backward ? ceil_div(shape.keys, own) : 0));
  source.shape.threads = job.threads;
  if (job.threads < kernels::block_threads && width <= 64) source.shape.blocks_per_multiprocessor = is_backward ? 3 : 4;
  source.allocate_shared(shared_floats(other));
  return source;
}

}  // namespace ganglion::cuda
