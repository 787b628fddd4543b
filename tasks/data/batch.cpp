#include "tasks/data/batch.hpp"

#include "kernels/data/counter.hpp"
#include "kernels/data/gather.hpp"

namespace ganglion::tasks {

void NextBatch::execute(Commands& commands) const {
  for (const Part& part : parts) {
    const auto launch = [&](const auto& kernel) {
      commands.launch(kernel, share.rows, part.output.size() / share.rows);
    };
    const bool testing = commands.mode() == Mode::evaluation && part.test.values;
    const Rows& rows = testing ? part.test : part.training;
    const BlockRef key = testing ? BlockRef{} : shuffle_key;
    const int count = testing ? test_samples : samples;
    if (rows.places) {
      launch(kernels::GatherOneHot{rows.values, rows.places, rows.categories, position, key, part.output, count,
                                   rows.pitch, part.scale, share.first});
    } else if (rows.values.type() == ElementType::u8) {
      launch(kernels::GatherBytes{rows.values, rows.picks, position, key, part.output, count, rows.pitch, part.scale,
                                  share.first});
    } else {
      launch(kernels::GatherFloats{rows.values, rows.picks, position, key, part.output, count, rows.pitch, part.scale,
                                   share.first});
    }
    if (part.offset) {
      launch(kernels::StandardizeFromOffset{part.offset, part.mean, part.mean_remainder, part.deviation, part.output,
                                            part.run, part.mean.size()});
    } else if (part.mean) {
      launch(kernels::Standardize{part.mean, part.deviation, part.output, part.run, part.mean.size()});
    }
  }
  commands.launch(kernels::Advance{.counter = position, .amount = share.total}, position);
}

}  // namespace ganglion::tasks
