// A job with real addresses, ready to run on any of its regions.
#pragma once

#include <optional>
#include <variant>

#include "engine/cpu/gathered_operand.hpp"
#include "engine/cpu/gemm/packed_operands.hpp"
#include "engine/cpu/jit/bound_nest.hpp"

namespace ganglion::cpu {

// Whether the job makes scaled lines that nothing else wants, and subtracts them. That takes a single pass.
bool subtracts_scaled_lines(const Job& job);

class BoundJob {
 public:
  BoundJob(const Job& job, const std::vector<Stage>& stages, Partition partition, Workspace& workspace,
           const Turns& turns, LoopCache& cache);

  // For the products whose second factor stays the same in all turns. Adds those that it will read to `copies`.
  void use_packed(PackedOperands& packed, std::set<PackedOperands::Copy*>& copies);

  int regions() const { return static_cast<int>(partition_.regions.size()); }
  void run(int region, int turn) const;

 private:
  struct MovingView {
    std::size_t position;
    Place place;
  };

  // A kernel's own loops.
  struct BoundLaunch {
    CpuLoops kernel;
    SlabShape shape;
    bool is_fixed;  // no view moves, and none is gathered
    std::vector<std::byte> arguments;
    std::vector<MovingView> moving;
    std::vector<std::pair<GatheredOperand, Place>> gathered;

    void place_view(std::size_t position, Place place);
    [[gnu::noinline]] void run_moved(Region region, int turn) const;
    void move_views(std::byte* copy, Region region, int turn) const;
    void run_with_gathers(Region region, int turn) const;
  };

  struct BoundProduct {
    Product product;
    SlabShape shape;              // whose rows count through all of its results
    std::array<Place, 3> places;  // of A, B and C
    bool has_fixed_b;
    bool is_fixed = false;                              // it is one product, and no operand moves
    std::optional<std::array<StridedLayout, 3>> batch;  // the layouts, if there are several

    [[gnu::noinline]] void run_moved(Region region, int turn, Vectors vectors) const;
  };

  SlabShape shape_of(const Command& command) const;
  BoundLaunch bind_launch(const Command& command, CpuLoops kernel, OperandPlaces& places,
                          const Operand* left_out = nullptr) const;
  BoundLaunch bind_scaled_lines(const Job& job, OperandPlaces& places) const;
  BoundProduct bind_product(const Command& command, const Job& job, OperandPlaces& places) const;

  Partition partition_;
  std::vector<std::variant<BoundNest, BoundLaunch, BoundProduct>> stages_;
  Vectors vectors_ = widest_vectors();
};

}  // namespace ganglion::cpu
