#include "live/connection_picture.hpp"
#include "tests/live/live_fixture.hpp"

namespace ganglion::test {
namespace {

using Events = std::vector<std::pair<std::int64_t, std::int32_t>>;

Events events_in(const live::SpikeHistory& history) {
  Events events;
  history.visit_from(history.first_step(),
                     [&](std::int64_t step, std::int32_t index) { events.emplace_back(step, index); });
  return events;
}

// Neuron i fires in the steps at which i + step is a multiple of the period.
Events regular_events(std::int64_t first_step, std::int64_t last_step, int neurons, int period) {
  Events events;
  for (std::int64_t step = first_step; step <= last_step; ++step) {
    for (auto neuron = static_cast<int>((period - step % period) % period); neuron < neurons; neuron += period)
      events.emplace_back(step, neuron);
  }
  return events;
}

Trace trace_of(std::int64_t first_step, std::int64_t steps, const Events& events) {
  Trace trace{first_step, steps, {}, {{}}, {0}};
  for (const auto& [step, index] : events) trace.spikes[0].push_back({static_cast<int>(step - first_step), index});
  return trace;
}

TEST(SpikeHistory, HoldsItsWindowWhateverTheLaunches) {
  constexpr int window = 700;
  live::SpikeHistory history;
  std::int64_t next = 5'000'000'000;
  for (const int steps : {1, 1, 300, 2000, 1, 699, 700, 40, 40}) {
    const live::SpikeHistory before = history;
    const Events shown = events_in(before);
    history.add(trace_of(next, steps, regular_events(next, next + steps - 1, 500, 3)), 0, {1, 500}, window);
    next += steps;
    EXPECT_EQ(history.first_step(), std::max<std::int64_t>(5'000'000'000, next - window));
    EXPECT_TRUE(events_in(history) == regular_events(history.first_step(), next - 1, 500, 3)) << steps;
    EXPECT_TRUE(events_in(before) == shown);
  }
}

TEST(SpikeHistory, OutlastsALongSilence) {
  live::SpikeHistory history;
  history.add(trace_of(1, 10, {{3, 1}}), 0, {4}, 100);
  history.add(trace_of(11, 1LL << 32U, {}), 0, {4}, 100);
  const std::int64_t next = history.last_step() + 1;
  history.add(trace_of(next, 10, {{next + 2, 3}}), 0, {4}, 100);
  EXPECT_EQ(events_in(history), (Events{{next + 2, 3}}));
}

TEST(SpikeHistory, DropsWholeStepsWhenItIsFull) {
  constexpr int neurons = 100'000;
  live::SpikeHistory history;
  Trace trace = trace_of(1, 1, regular_events(1, 1, neurons, 1));
  for (; trace.first_step <= 50; ++trace.first_step) history.add(trace, 0, {neurons}, 1000);
  std::int64_t count = 0;
  history.visit_from(1, [&](std::int64_t /*step*/, std::int32_t /*index*/) { ++count; });
  EXPECT_EQ(count, live::SpikeHistory::most_spikes);
  EXPECT_EQ(history.first_step(), 51 - count / neurons);
}

const std::string beating = R"(nodes:
  cells:
    type: Equations
    code: |
      v = (arange(300)[None, :] + step + 1) % 7
      fired = v == 0
    outputs: [fired, v]
  syn:
    type: Synapses
    units: 300
    inputs: {pre: cells}
    probability: 0.05
    weight: uniform()
    delay: 5
    on_pre: weight += 0.25
)";

TEST_P(Live, GathersSpikesAndChosenValues) {
  open(project_of(beating));
  run.watch({.single_values = {{"cells.v", 299}, {"cells.v", 300}}, .spikes = {{"cells.fired", 50}, {"cells.v", 50}}});
  advance(200);
  const auto snapshot = settled();
  EXPECT_TRUE(events_in(snapshot->spikes.at("cells.fired")) == regular_events(151, 200, 300, 7));
  EXPECT_FALSE(snapshot->spikes.at("cells.fired").is_spoiled());
  EXPECT_TRUE(snapshot->spikes.at("cells.v").is_spoiled());
  EXPECT_EQ(snapshot->histories.at("cells.v[299]").recent(1)[0], (299 + 200) % 7);
  EXPECT_EQ(snapshot->histories.size(), 1);
  expect_as_headless(200);
  run.reset();
  EXPECT_TRUE(settled()->spikes.empty());
}

TEST_P(Live, PicturesPlasticWeightsAsTheNodeWould) {
  open(project_of(beating));
  advance(30);
  Simulation headless(*revision->model, {.backend = {.device = GetParam()}, .observed = {"syn.matrix"}});
  headless.run(30);
  EXPECT_TRUE(values("syn.matrix") == floats(headless.read("syn.matrix")));
}

TEST_P(Live, DropsTheSpikesInFlightWhenTheirSynapsesChange) {
  open(project_of(beating.substr(0, beating.find("    on_pre"))));
  advance(30);
  set("syn.weight", "1000 * uniform()");
  advance(1);
  EXPECT_TRUE(contains(told(Message::Kind::note), "syn.in_flight"));
  EXPECT_EQ(std::ranges::max(values("syn.output")), 0);
  advance(5);
  EXPECT_GT(std::ranges::max(values("syn.output")), 100);
}

}  // namespace
}  // namespace ganglion::test
