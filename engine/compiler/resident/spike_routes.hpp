// The synapses of a resident plan. Their three commands stay in the program, but only with the operands that say which
// values they take and give and in which order they run. The rest is the business of a kernels::SpikeRoute.
#pragma once

#include "engine/ir/command.hpp"
#include "kernels/core/spikes.hpp"

namespace ganglion::resident {

struct SpikeRoute {
  kernels::Ring ring;
  kernels::SpikeHistory history;
  double events = 0;  // the connections that a usual step goes through
  int window = 1;

  BlockId bits = -1;  // which stands for the letters
  BlockId coarse = -1;
  BlockId fine = -1;
  BlockId starts = -1;
  BlockId targets = -1;
  BlockId weights = -1;
  BlockId runs = -1;
  BlockId failed_run = -1;

  // See kernels/core/spike_route.cuh. The offsets are in bytes.
  int row_share = 0;
  int column_share = 0;
  int source_share = 0;
  int most_letters = 0;
  int near_letters = 0;
  int near_offset = 0;               // in shared memory, of their count and then the letters
  std::optional<int> ring_offset;    // in shared memory, if it fits
  std::int64_t far_offset = 0;       // in the launch's scratch memory
  std::int64_t segments_offset = 0;  // behind that, in what stays from launch to launch

  // The two blocks that the commands keep as operands, so that the hazards between them show.
  bool is_token(BlockId block) const { return block == bits || block == coarse; }
};

enum class SpikeCommand { none, take, post, deliver };

SpikeCommand spike_command_of(const Command& command);

}  // namespace ganglion::resident
