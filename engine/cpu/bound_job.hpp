// A job with real addresses, ready to run on any of its regions.
#pragma once

#include <optional>

#include "engine/cpu/gemm/packed_operands.hpp"
#include "engine/runtime/devices/workspace.hpp"

namespace ganglion::cpu {

// Whether the job is a gradient that nothing else wants, and the Descend that applies it.
bool can_descend_at_once(const Job& job);

class BoundJob {
 public:
  // `largest` is the largest region that it will be given.
  BoundJob(const Job& job, Region largest, Workspace& workspace, const Shifts& shifts);

  // Adds those that it will read to `copies`.
  void use_packed(PackedOperands& factors, std::set<PackedOperands::Copy*>& copies);
  void run(Region region) const;

 private:
  // An operand whose block nothing outside the job reads. Every region uses the same few cache lines for it.
  struct Passing {
    std::size_t position;  // of its view
    std::ptrdiff_t offset;
  };

  struct Step {
    void (*kernel)(const std::byte* arguments, Region region);
    int columns;
    std::vector<std::byte> arguments;
    std::optional<Product> product;
    std::vector<Passing> passing;
  };

  static Step bind_descent(const Job& job, Workspace& workspace, const Shifts& shifts);
  void run_with_passing_blocks(const Step& step, Region region) const;

  std::vector<Step> steps_;
  int pitch_ = 0;  // of the passing blocks
  Vectors vectors_ = widest_vectors();
};

}  // namespace ganglion::cpu
