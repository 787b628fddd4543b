// No property may be declared and then ignored. An error seldom counts, since a range check alone would give one.
#include <fmt/format.h>

#include <map>
#include <regex>
#include <set>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "nodes/registry.hpp"
#include "tests/harness/outcome.hpp"

namespace ganglion::test {
namespace {

using Texts = std::vector<std::string>;

// Every value that the run gives, its scores, and what it prints. Empty if it cannot run.
std::optional<std::string> behaviour_of(const Project& project) {
  Diagnostics diagnostics("p.yaml");
  Model model = build_model(project, standard_nodes(), diagnostics);
  if (diagnostics.has_errors()) return std::nullopt;
  std::string text;
  const auto add_blocks = [&](Simulation& simulation) {
    for (const auto& [address, values] : readable_blocks(simulation))
      text += address + shape_text(values.shape) + std::string(as_text(values.bytes));
  };
  try {
    Simulation simulation(std::move(model), {.backend = on_cpu, .print = [&](std::string_view more) { text += more; }});
    for (const int steps : {1, 5, 34, 60}) {
      simulation.run(steps);
      add_blocks(simulation);
    }
    for (const BuiltNode& node : simulation.model().nodes) text += node.io.written_file.string();
    for (const Score& score : simulation.evaluate()) text += fmt::format("{} {}", score.value, score.test_rows);
  } catch (const Halt& halt) {
    text += halt.what();
  } catch (const InputError&) {
    // It has no test data.
  }
  return text;
}

Texts candidates_for(const Property& property, const Node& node) {
  // These must fit the rest of their node, so no value for their type in general would do.
  static const std::map<std::string, Texts> fitting{{"Synapses.from", {"[1, 3]"}},
                                                    {"Synapses.to", {"[1, 3]"}},
                                                    {"Synapses.ranges", {"{some: [1, 3]}"}},
                                                    {"Synapses.projections", {"{all: {probability: 1}}"}},
                                                    {"Synapses.probability", {"0.9"}},
                                                    {"Synapses.distance", {"i + j"}},
                                                    {"Synapses.file", {"other_wires.csv"}},
                                                    {"Synapses.traces", {"{recent: 2}"}},
                                                    {"Synapses.on_pre", {"recent += 2"}},
                                                    {"Synapses.on_post", {"weight -= recent"}},
                                                    {"Synapses.on_reward", {"weight -= reward"}},
                                                    {"Loss.class_weights", {"{0: 2}"}},
                                                    {"Network.freeze", {"stem"}},
                                                    {"Network.train", {"stem"}},
                                                    {"Network.rate_factors", {"{stem: 2}"}},
                                                    {"Stack.outputs", {"{y: a}"}},
                                                    {"World.definitions", {"y = 2 * k"}}};
  if (const auto found = fitting.find(node.type->name + "." + property.name); found != fitting.end())
    return found->second;
  switch (property.type) {
    case PropertyType::boolean: return {"true", "false"};
    case PropertyType::choice: return property.choices;
    case PropertyType::integer: return {"1", "2", "3", "11", "0", "64"};
    case PropertyType::number: return {"0.3", "0.01", "2", "-0.3", "0", "1e-6", "0.9"};
    case PropertyType::sizes:
      return {"1", "2", "3", "[1, 1]", "[1, 2]", "[2, 1]", "[2, 2]", "[1, 2, 2]", "[3, 2]", "[2, 3]", "[2, 1, 0]"};
    case PropertyType::values:
      return {"0.3", "[0.3, 0.6]", "[[0.3, 0.6]]", "[0, 0.5, 1]", "[0.1, 0, 0, 0]", "[0.1, 0, 0, 0, 0, 0]"};
    case PropertyType::names: return {"1", "[b, a]", "x", "[v, y]"};
    case PropertyType::code: return {"y = v * W", "W = 2 * W", "reward = v; terminal = 0", "observation = 2 * v"};
    case PropertyType::map:
      return {"{v: 2}", "{k: 2}", "{v: {shape: 2, start: 3}}", "{W: {shape: 2, start: 3}}", "{size: [2, 2]}"};
    case PropertyType::path: return {"other.csv", "labels.csv", "other.yaml", "spikes.csv"};
    case PropertyType::node: return {"stem", "it", "other"};
    case PropertyType::text: break;
  }
  const std::string own = node.properties.has(property.name) ? node.properties.text(property.name) : "";
  return {own + " + 1", own + own, "other.csv", "S..G", "x_train", "x_reversed", "y_train", "y_reversed"};
}

// For what the cases leave out.
Texts more_projects() {
  const std::string learner =
      "net: {type: Network, nodes: {out: {type: Dense, units: 1, inputs: data}, loss: {type: Loss, inputs: [out, "
      "data.targets]}}}";
  const auto with_data = [&](const std::string& properties) {
    return fmt::format("nodes: {{data: {{type: Dataset, {}}}, {}}}", properties, learner);
  };
  const auto with_noise = [](const std::string& shape, const std::string& nodes) {
    return fmt::format(
        "nodes: {{x: {{type: Dataset, random_rows: 9, shape: {}, batch: 2}}, y: {{type: Expression, formula: x - 0.5, "
        "inputs: x}}, {}}}",
        shape, std::regex_replace(nodes, std::regex("LEAKY"), "activation: leaky_relu, inputs: y"));
  };
  const auto image_layers = [](const std::string& type) {
    return fmt::format(
        "{0}: {{type: Network, nodes: {{it: {{{1}}}, other: {{{1}}},"
        "loss: {{type: Loss, inputs: [it, y]}}}}}}, {0}Copy: {{{1}, follow: {0}/it}},",
        type, "type: " + type + ", filters: 1, size: 1, LEAKY");
  };
  const auto with_spikes = [](const std::string& nodes) {
    return fmt::format("nodes: {{fired: {{type: Random, distribution: bernoulli, shape: [1, 3]}}, {}}}", nodes);
  };
  // A picture is drawn only if something reads it.
  const auto pictured = [](const std::string& world) {
    return fmt::format(
        "nodes: {{play: {{type: RandomAgent, inputs: it}}, it: {{type: {}, copies: 2, inputs: play}},"
        "seen: {{type: Activation, inputs: it.picture}}}}",
        world);
  };
  return {
      with_spikes(
          "a: {type: Synapses, units: 3, probability: 0.5, constants: {k: 1}, weight: k + distance, inputs: fired},"
          "b: {type: Synapses, units: 3, in_degree: 1, inputs: fired},"
          "c: {type: Synapses, units: 3, count: 4, inputs: fired},"
          "d: {type: Synapses, units: 3, ranges: {some: [0, 2]}, "
          "projections: {few: {from: some, probability: 1}}, inputs: fired},"
          "e: {type: Synapses, units: 3, file: wires.csv, decimal: point, inputs: fired},"
          "f: {type: Synapses, units: 3, file: two_ways.csv, separator: comma, inputs: fired},"
          "rate: {type: FiringRate, sizes: [1, 2], inputs: fired},"
          "seen: {type: Activation, inputs: rate.populations}"),
      with_spikes("it: {type: Synapses, units: 3, probability: 1, traces: {recent: 20}, on_pre: recent += 1, "
                  "on_post: weight += recent, on_reward: weight += reward, inputs: [fired, fired, fired]}"),
      // Only in a cycle does the input follow the batch.
      ("nodes: {it: {type: Synapses, units: 3, probability: 1, inputs: echo}, "
       "echo: {type: Expression, formula: x + 1 > 0, inputs: it}}"),
      pictured("CartPole"), pictured("Pendulum"), pictured("Pong"), pictured("GridWorld, map: S.G"),
      with_data("file: table.csv, target_column: 3, test_file: table.csv, missing: mean"),
      with_data("file: table.csv, target_column: 2, held_out: 0.5, missing: mean"),
      with_data("file: first.csv, target_file: first.csv, test_file: first.csv, test_target_file: first.csv"),
      with_data("values: [1, 2], target_values: [3, 4], test_values: [5, 6], test_target_values: [7, 8]"),

      "nodes: {data: {type: Dataset, values: [1, 2, 3, 4, 5, 6], window: 2}}",
      "nodes: {data: {type: Dataset, file: series.csv, series_column: a, columns: c, window: 2}}",
      "nodes: {data: {type: Dataset, file: thousands.csv, decimal: point}}",
      "nodes: {data: {type: Dataset, file: first.csv, separator: comma, header: false}}",
      "nodes: {data: {type: Dataset, file: halves.csv}}",
      fmt::format("nodes: {{data: {{type: Dataset, file: '{}'}}}}",
                  source_path("tests/fuzz/corpus/array/good-images").string()),
      "nodes: {data: {type: Dataset, random_rows: 3, shape: [2], random_classes: 2}}",
      ("nodes: {feed: {type: Stream, file: halves.csv, shape: [1, 2]}, "
       "log: {type: Logger, file: log.csv, inputs: feed}}"),
      "nodes: {feed: {type: Stream, file: first.csv, shape: [1, 1]}}",
      "nodes: {feed: {type: Stream, file: thousands.csv, shape: [1, 2], decimal: point}}",
      "nodes: {feed: {type: Stream, file: late.csv, shape: [1, 1]}}",
      ("nodes: {words: {type: Text, file: table.csv}, "
       "start: {type: Prompt, text: a, inputs: [words.codes, words.alphabet]}}"),
      ("nodes: {noise: {type: Random, shape: [1, 2, 2]}, own: {type: Equations, inputs: noise, constants: {k: 1}, "
       "weights: {W: {shape: 2, start: 1}}, state: {v: {shape: 2}}, derivatives: {v: k - v}, code: y = v * W + sum(x), "
       "outputs: y}}"),
      "nodes: {part: {type: Group, file: group.yaml}}",
      with_noise("[2]",
                 "deep: {type: Stack, count: 2, inputs: x, nodes: {a: {type: Dense, units: 2, inputs: x},"
                 "b: {type: Dense, units: 2, inputs: a}}}"),
      "nodes: {cells: {type: SpikeFile, file: blocks.csv, units: 1, block: a, decimal: point}}",
      with_noise(
          "[2]",
          "other: {type: Group, nodes: {a: {type: Dense, units: 1, inputs: x}}}, part: {type: Group, outputs: {v: a}, "
          "nodes: {a: {type: Dense, units: 1, inputs: x}, 2: {type: Slider}}}, z: {type: Activation, inputs: part},"
          "it: {type: Equations, weights: {W: {shape: 2}}, outputs: W},"
          "twin: {type: Equations, weights: {W: {shape: 2}}, outputs: W}"),
      fmt::format("nodes: {{data: {{type: Dataset, file: '{}', fft_size: 8}}}}",
                  source_path("tests/fuzz/corpus/sound/good-mono").string()),
      with_data(
          "file: arrays.npz, array: x_train, target_array: y_train, test_array: x_train, test_target_array: y_train"),
      with_noise("[1, 4, 4]",
                 "a: {type: BatchNorm, LEAKY}, b: {type: LayerNorm, LEAKY}, rms: {type: RMSNorm, LEAKY},"
                 "groups: {type: GroupNorm, groups: 1, LEAKY}, c: {type: Dense, units: 4, LEAKY}," +
                     image_layers("Convolution") + image_layers("TransposedConvolution")),
      with_noise("[3, 2]", "a: {type: RNN, cells: 4, LEAKY}, b: {type: DarknetRNN, cells: 4, units: 2, LEAKY}"),
      with_noise(
          "[2]",
          "a: {type: MatMul, inputs: [x, x]}, b: {type: Reshape, shape: [2], inputs: x}, c: {type: Slice, inputs: x},"
          "d: {type: Sample, inputs: y}, e: {type: ChooseAction, exploration: 1, final_exploration: 0, inputs: x}, f: "
          "{type: Expression, formula: 1},"
          "g: {type: Wave}, h: {type: Slider, value: 0.5}, i: {type: Assert, after: 20, inputs: x}"),
      ("nodes: {play: {type: RandomAgent, inputs: own}, own: {type: World, inputs: play, copies: 2, actions: 1, low: "
       "-1, "
       "high: 1, constants: {k: 1}, state: {v: 1}, definitions: y = k, derivatives: {v: y - v * sum(action)}, dt: 0.1, "
       "code: 'reward = y; terminal = 0'}, seen: {type: Activation, inputs: own.picture}}"),
      ("nodes: {keys: {type: Keyboard, keys: [Up]}, pad: {type: Drawing, size: 4},"
       "a: {type: Activation, inputs: keys}, b: {type: Activation, inputs: pad}}"),
      R"(nodes: {act: {type: Constant, value: [[1]]}, grid: {type: GridWorld, map: "S.G", inputs: act}})",
      ("nodes: {act: {type: Constant, value: 0, shape: [32, 1]}, game: {type: Pong, inputs: act},"
       "before: {type: Delay, shape: [32, 1], inputs: sum},"
       "sum: {type: Join, operation: add, inputs: [before, game.reward]}}")};
}

class Properties : public testing::Test {
 protected:
  Properties() {
    folder_.write("table.csv", "a,b,c\n1,2,a\n3,4,b\n,6,a\n7,9,b\n");
    folder_.write("series.csv", "a,x,c\n1,1,1\n1,2,2\n1,1,3\n2,2,4\n2,1,5\n2,2,6\n");
    folder_.write("first.csv", "0.1\n0.2\n");
    folder_.write("labels.csv", "0.4\n0.3\n");
    folder_.write("other.csv", "0.5\n0.7\n");
    folder_.write("halves.csv", "1,5\n2,5\n");
    folder_.write("late.csv", "1\n2\n3,5\n");
    folder_.write("thousands.csv", "1.000;2\n");
    folder_.write("blocks.csv", "step;neuron;row;block\n1.000;0;0;a\n2;0;0;aa\n");
    folder_.write("spikes.csv", "step,neuron,row,block\n6,0,0,a\n");
    folder_.write("wires.csv", "pre;post;weight\n0;1;1.000\n");
    folder_.write("other_wires.csv", "pre;post;weight\n1;2;3\n");
    folder_.write("two_ways.csv", "pre,post,weight,delay,a;pre;post;weight;delay\n0,1,1,1,a;1;2;1;1\n");
    folder_.write("group.yaml", "format: 1\nnodes: {a: {type: Random, shape: [1]}}");
    folder_.write("other.yaml", "format: 1\nnodes: {b: {type: Random, shape: [1]}}");
    folder_.write("arrays.npz", read_file(source_path("tests/fuzz/corpus/npz/good-reversed")));
    std::filesystem::current_path(folder_ / "");
  }
  ~Properties() override { std::filesystem::current_path(before_); }

  void try_out(const Project& project) {
    const std::optional<std::string> usual = behaviour_of(project);
    ASSERT_TRUE(usual) << project.text();
    Diagnostics diagnostics("p.yaml");
    for (const Node& node : read_graph(project, standard_nodes(), diagnostics).nodes) {
      for (const Property& property : node.type != nullptr ? node.type->properties : std::vector<Property>{}) {
        const std::string name = node.type->name + "." + property.name;
        for (const std::string& value : candidates_for(property, node)) {
          if (!untried.contains(name)) break;
          Project changed = project;
          changed.set(node.address + "." + property.name, value);
          // A control's bounds do nothing but bound its value.
          const bool is_bound = node.type->control && property.name != node.type->control->value;
          if (behaviour_of(changed).value_or(is_bound ? "" : *usual) != *usual) untried.erase(name);
        }
      }
    }
  }

  std::set<std::string> untried;

 private:
  TemporaryFolder folder_;
  std::filesystem::path before_ = std::filesystem::current_path();
};

TEST_F(Properties, EachChangesSomeResultOrMessage) {
  for (const NodeType& type : standard_nodes()) {
    if (type.file) continue;  // a constant that nothing uses gets a warning, which the library's tests rule out
    for (const Property& property : type.properties) untried.insert(type.name + "." + property.name);
  }
  untried.erase("Synapses.one_to_one");  // see the next test
  for (const std::string& body : more_projects()) try_out(project_of(body));
  for (const Trial& trial : trials_at({{2, 3}})) try_out(project_of(trial.project()));
  EXPECT_TRUE(untried.empty()) << fmt::format("{}", fmt::join(untried, " "));
}

// A node needs exactly one rule, so changing this property alone always gives an error.
TEST_F(Properties, OneToOneConnectsEachNeuronToItsOwnUnit) {
  const std::unique_ptr<Simulation> simulation = simulate(
      "nodes: {fired: {type: Constant, value: [[1, 2, 3]]},"
      "it: {type: Synapses, units: 3, one_to_one: true, inputs: fired}}");
  simulation->run(2);
  EXPECT_EQ(floats(simulation->read("it.output")), (std::vector<float>{1, 2, 3}));
}

}  // namespace
}  // namespace ganglion::test
