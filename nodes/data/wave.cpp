#include "tasks/data/wave.hpp"
#include "engine/model/node_builder.hpp"

namespace ganglion::nodes {
namespace {

void build_wave(NodeBuilder& builder) {
  const Properties& properties = builder.properties();
  const int batch = properties.integer("batch");
  const BatchShare share = builder.share_batch();
  const Shape shape =
      properties.has("window") ? Shape{share.rows, properties.integer("window"), 1} : Shape{share.rows, 1};
  builder.add_task("next_batch", Stage::forward,
                   tasks::NextWave{.settings = {.form = properties.choice<kernels::WaveForm>("form"),
                                                .period = kernels::Precise::of(properties.precise_number("period")),
                                                .amplitude = properties.number("amplitude"),
                                                .offset = properties.number("offset"),
                                                .phase = kernels::Precise::of(properties.precise_number("phase")),
                                                .ahead = properties.integer("ahead"),
                                                .batch = batch,
                                                .first_row = share.first},
                                   .time = builder.add_counter("time"),
                                   .features = builder.add_block("features", Role::output, shape),
                                   .targets = builder.add_block("targets", Role::output, shape)});
  builder.built().source = DataSource{batch, 0, std::int64_t{batch} * properties.integer("test_steps")};
}

}  // namespace

NodeType wave() {
  using enum PropertyType;
  return {
      .name = "Wave",
      .summary =
          "Generates a periodic signal, whose target is the same signal some time steps later. The rows of a batch are "
          "spread evenly over a period.",
      .properties =
          {{.name = "form",
            .type = choice,
            .help = "the waveform; every form rises at the start of its period",
            .fallback = "sine",
            .choices = {"sine", "square", "triangle", "sawtooth"}},
           {.name = "period",
            .type = number,
            .help = "the length of one period in time steps",
            .fallback = "20",
            .least = 1},
           {.name = "amplitude",
            .type = number,
            .help = "the distance from the middle value to a peak",
            .fallback = "1"},
           {.name = "offset", .type = number, .help = "the value around which the signal swings", .fallback = "0"},
           {.name = "phase", .type = number, .help = "the starting point, as a fraction of a period", .fallback = "0"},
           {.name = "ahead",
            .type = integer,
            .help = "how many time steps the targets are ahead of the features",
            .fallback = "1"},
           {.name = "window",
            .type = integer,
            .help = "the length of a sequence; if it is not set, each step gives one time step",
            .least = 1},
           {.name = "batch", .type = integer, .help = "rows for each step", .fallback = "1", .least = 1},
           {.name = "test_steps",
            .type = integer,
            .help = "the length of an evaluation, which starts at time 0",
            .fallback = "1000",
            .least = 0}},
      .blocks = {{"features", "the signal, [batch, window, 1] or [batch, 1]"},
                 {"targets", "the signal as it will be after the number of time steps in ahead"},
                 {"time", "the number of time steps so far"}},
      .tasks = {{"next_batch", "advances the time and gives the next batch"}},
      .build = build_wave,
      .traits = {.makes_nan = MakesNan::never, .binds_weights = false}};
}

}  // namespace ganglion::nodes
