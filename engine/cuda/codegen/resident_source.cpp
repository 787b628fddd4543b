#include "engine/cuda/codegen/resident_source.hpp"

#include <fmt/format.h>

#include "engine/cuda/codegen/resident_bundles.hpp"

namespace ganglion::cuda {
namespace {

using namespace resident;

class ResidentWriter {
 public:
  ResidentWriter(const Plan& plan, const std::vector<Block>& blocks)
      : residence_(*plan.residence), bundles_(plan, blocks), blocks_(blocks) {
    for (const auto& [block, home] : residence_.homes) settle(block, home);
  }

  ResidentSource write(bool is_crowded) {
    const int threads = residence_.threads + (residence_.has_fetchers() ? fetchers : 0);
    const std::string meet = fmt::format("meet<0, {}>();\n", threads);
    const auto in_step = [&](const char* step, const std::vector<Level>& levels, int team) {
      return fmt::format("{{\nconst Word step = {};\nconst bool is_last = step + 1 == steps;\n{}{}}}\n", step, doubled_,
                         bundles_.levels(levels, team));
    };
    const std::string work = in_step("round", residence_.levels, residence_.threads);
    const std::string meet_all = residence_.ranks > 1 ? "Mailbox::wait_for_cluster();\n" : meet;

    std::string body = fmt::format("table += blockIdx.x / {} * {};\n", residence_.ranks, table_.size());
    body += "extern __shared__ __align__(16) Byte shared[];\n" + declarations_ + bundles_.exchanges();
    body += fmt::format("if (threadIdx.x < {}) {{\n{}}}\n", residence_.threads, loads_) + meet_all;
    if (residence_.has_fetchers()) {
      body += fmt::format(
          "if (threadIdx.x >= {}) {{\n#pragma unroll 1\nfor (Word round = 0; round <= steps; ++round) {{\n"
          "if (round < steps) {}{}if (round > 0) {}}}\n{}return;\n}}\n",
          workers, in_step("round", residence_.ahead, fetchers), meet,
          in_step("round - 1", residence_.behind, fetchers), meet_all);
    }
    body +=
        "#pragma unroll 1\nfor (Word round = 0; round < steps; ++round) {\n" + meet + work + "}\n" + meet + meet_all;
    body += "const Word step = steps - 1;\n" + doubled_ + shard_stores_;
    body += fmt::format("if (blockIdx.x % {} != 0) return;\n{}", residence_.ranks, stores_);

    constexpr int most_slots_in_a_crowd = 48;
    const int neighbours = is_crowded && residence_.slots <= most_slots_in_a_crowd ? 2 : 1;
    const std::string cluster =
        residence_.ranks > 1 ? fmt::format("__cluster_dims__({}, 1, 1) ", residence_.ranks) : "";
    return {"#define GANGLION_RESIDENT\n" +
                with_kernel_headers(fmt::format("extern \"C\" __global__ void __launch_bounds__({}, {}) {}"
                                                "resident(void* const* __restrict__ table, Word steps) {{\n{}}}\n",
                                                threads, neighbours, cluster, body)),
            table_, threads};
  }

 private:
  void settle(BlockId block, const Home& home) {
    const char* type = type_of(blocks_[block]);
    const std::string name = bundles_.name(block);
    const std::string global = fmt::format("in_global<{}>(table[{}])", type, table_.size());
    if (home.is_lasting || home.place == Place::global) table_.push_back(block);
    const std::int64_t size = blocks_[block].size();
    const auto copy = [&](const std::string& from, int from_pitch, const std::string& to, int to_pitch) {
      if (home.place == Place::thread) return fmt::format("copy_alone<{}>({}, {});\n", size, from, to);
      return fmt::format("copy_rows({}, {}, {}, {}, {}, {});\n", from, from_pitch, to, to_pitch, size, home.row);
    };
    std::string load = copy(global, home.row, name, home.pitch);
    std::string store = copy(name, home.pitch, global, home.row);
    switch (home.place) {
      case Place::fleeting:
      case Place::global:
        if (home.is_lasting || home.place == Place::global)
          declarations_ += fmt::format("{}* const {} = {};\n", type, name, global);
        return;
      case Place::thread: declarations_ += fmt::format("{} {}[{}] = {{}};\n", type, name, size); break;
      case Place::shared:
        (home.is_doubled ? doubled_ : declarations_) +=
            fmt::format("{0}* const {1} = reinterpret_cast<{0}*>(shared + {2} + {3});\n", type, name, home.offset,
                        home.is_doubled ? fmt::format("step % 2 * {}", shared_bytes_of(blocks_[block], home)) : "0");
        break;
      case Place::slots: {
        const std::string spread = bundles_.spread_type(home.spread, home.is_sharded);
        declarations_ += fmt::format("{} {}[{}::slots] = {{}};\n", type, name, spread);
        load = fmt::format("{}::load({}, {});\n", spread, name, global);
        store = fmt::format("{}::store({}, {});\n", spread, name, global);
      }
    }
    if (home.is_lasting && !home.is_doubled) loads_ += load;
    if (home.is_lasting && home.is_written) (home.is_sharded ? shard_stores_ : stores_) += store;
  }

  const Residence& residence_;
  BundleWriter bundles_;
  const std::vector<Block>& blocks_;
  std::vector<BlockId> table_;
  std::string declarations_;
  std::string doubled_;  // their addresses in a step
  std::string loads_;
  std::string stores_;
  std::string shard_stores_;
};

}  // namespace

ResidentSource write_resident_source(const Plan& plan, const std::vector<Block>& blocks, bool is_crowded) {
  return ResidentWriter(plan, blocks).write(is_crowded);
}

}  // namespace ganglion::cuda
