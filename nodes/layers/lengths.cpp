#include "nodes/layers/lengths.hpp"

#include "nodes/data/dataset/row_counts.hpp"
#include "nodes/signals/signal_inputs.hpp"
#include "tasks/math/lengths.hpp"

namespace ganglion::nodes {

Port length_port_of_sequences() {
  return {"length", "for each sequence, how many of its time steps count; the others are padding", true};
}

BlockRef checked_lengths(NodeBuilder& builder, int port, int sequences_port) {
  BlockRef lengths = row_values(builder, port, builder.input(sequences_port).length(0));
  if (!lengths) return lengths;
  if (const std::string cause = unequal_row_counts(builder, sequences_port, port); !cause.empty())
    builder.refuse_input(port, cause + ", and each sequence needs its own length");
  const tasks::CheckLengths check{lengths, builder.add_block("sound_lengths", Role::scratch, {lengths.size()}),
                                  builder.add_counter("runs"), builder.add_counter("failed_run")};
  builder.add_task("forward", Stage::forward, check);
  builder.built().io.assertion = Assertion{
      check.failed_run, "a 'length' must be a whole number from 0 up, so it cannot be scaled or standardized"};
  return lengths;
}

}  // namespace ganglion::nodes
