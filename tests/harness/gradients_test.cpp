// Each weight's gradient against central differences of the loss.
#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

#include "nodes/registry.hpp"
#include "tests/harness/outcome.hpp"

namespace ganglion::test {
namespace {

double dot(const std::vector<float>& a, const std::vector<float>& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0, std::plus(), [](double x, double y) { return x * y; });
}

// The same model and its same loss, at a third of the cost.
Model without_learning(Model model) {
  for (BuiltNode& node : model.nodes)
    std::erase_if(node.tasks, [](const Task& task) { return task.stage > Stage::latch; });
  return model;
}

// One update, and its forward pass again and again from the same state.
class Probe {
 public:
  explicit Probe(const std::string& project) {
    const Model model = model_of(project);
    SimulationOptions options{.backend = on_cpu, .observe_outputs = false};
    for (const Block& block : model.blocks) {
      if (block.role != Role::weight || !model.block_ids.contains(block.address + "_delta")) continue;
      weights_.push_back(block.address);
      options.observed.push_back(block.address + "_delta");
    }
    for (const BuiltNode& node : model.nodes) {
      if (!node.measures.objective) continue;
      options.tracked.emplace_back(model.blocks[node.measures.objective.id()].address);
      shares_.push_back(node.measures.objective_weight);
    }
    simulation_ = simulate(project, options);
    options.observed.clear();
    forward_ = std::make_unique<Simulation>(without_learning(model_of(project)), options);
    steps_ = model.graph.nodes[model.graph.by_address.at("net")].properties.integer("window");
    simulation_->run(steps_);  // so that biases and states are no longer zero
    for (const Block& block : model.blocks) {
      if (block.is_carried()) start_[block.address] = simulation_->read(block.address);
    }
  }

  const std::vector<std::string>& weights() const { return weights_; }
  std::vector<float> gradient(const std::string& weight) { return floats(*simulation_, weight + "_delta"); }

  // The first leaves the gradients behind.
  double learn() { return loss(*simulation_); }
  double forward() { return loss(*forward_); }

  // Two steps cancel the error that the loss's curvature gives each.
  double slope(const std::string& weight, const std::vector<float>& direction, float step) {
    const auto across = [&](float reach) {
      return (loss(*forward_, weight, direction, reach) - loss(*forward_, weight, direction, -reach)) / (2 * reach);
    };
    return (4 * across(step) - across(2 * step)) / 3;
  }

 private:
  double loss(Simulation& simulation, const std::string& weight = "", const std::vector<float>& direction = {},
              float distance = 0) const {
    for (const auto& [address, values] : start_) simulation.write(address, values);
    if (!weight.empty()) {
      Array moved = start_.at(weight);
      const std::span<float> values = moved.values<float>();
      for (std::size_t i = 0; i < direction.size(); ++i) values[i] += distance * direction[i];
      simulation.write(weight, moved);
    }
    double total = 0;
    simulation.run(steps_, [&](const Trace& trace) {
      for (std::size_t i = 0; i < shares_.size(); ++i) {
        for (const float value : trace.blocks[i].values<float>()) total += shares_[i] * value;
      }
    });
    return total / steps_;
  }

  std::unique_ptr<Simulation> simulation_;
  std::unique_ptr<Simulation> forward_;
  std::vector<std::string> weights_;
  std::vector<double> shares_;  // of each objective in the loss
  Blocks start_;
  int steps_ = 1;
};

// The gradient's own, which shows a wrong scale, and random ones, which show what it lacks. All have length 1.
std::vector<std::vector<float>> directions(const std::vector<float>& gradient) {
  std::mt19937 random(gradient.size());
  std::vector<std::vector<float>> all(gradient.size() > 2000 ? 2 : 4, gradient);
  for (std::size_t i = 0; i < all.size(); ++i) {
    if (i > 0 || dot(gradient, gradient) == 0)
      std::ranges::generate(all[i], [&] { return random() % 2 == 0 ? 1.0F : -1.0F; });
    const double length = std::sqrt(dot(all[i], all[i]));
    for (float& value : all[i]) value = static_cast<float>(value / length);
  }
  return all;
}

class Gradients : public testing::TestWithParam<Trial> {};

TEST_P(Gradients, MatchFiniteDifferences) {
  Probe probe(GetParam().project());
  const double loss = probe.learn();
  ASSERT_EQ(probe.forward(), loss);
  std::map<std::string, std::vector<float>> gradients;
  for (const std::string& weight : probe.weights()) gradients[weight] = probe.gradient(weight);
  ASSERT_FALSE(gradients.empty());

  // A short step crosses fewer kinks, and a long one suffers less from the rounding of the loss.
  const bool has_kinks = GetParam().subject.has_kinks;
  const float step = has_kinks ? 0.001F : 0.01F;
  const double rounding = 4 * std::numeric_limits<float>::epsilon() * std::max(1.0, std::abs(loss)) / step;
  for (const auto& [weight, gradient] : gradients) {
    const double allowed = (has_kinks ? 2e-2 : 2e-3) * std::sqrt(dot(gradient, gradient)) + rounding;
    for (const std::vector<float>& direction : directions(gradient)) {
      EXPECT_NEAR(dot(gradient, direction), probe.slope(weight, direction, step), allowed) << weight;
    }
  }
}

std::vector<Trial> differentiable_trials() {
  std::vector<Trial> trials = trials_at_every_size();
  std::erase_if(trials, [](const Trial& trial) { return !trial.subject.has_true_gradient; });
  return trials;
}

INSTANTIATE_TEST_SUITE_P(Nodes, Gradients, testing::ValuesIn(differentiable_trials()), TrialName());

TEST(Harness, HoldsEveryNodeType) {
  std::string projects;
  for (const Trial& trial : trials_at({{1, 1}})) projects += trial.project();
  for (const NodeType& type : standard_nodes()) {
    // These need files, so tests/cli runs them on every executor.
    if (type.name == "Stream" || type.name == "Logger" || type.name == "SpikeFile") continue;
    if (type.file) continue;  // it is made of the others, and tests/ecosystem/test_library.py runs it
    const std::string mention = "type: " + type.name;
    EXPECT_TRUE(contains(projects, mention + ",") || contains(projects, mention + "}")) << type.name;
  }
}

}  // namespace
}  // namespace ganglion::test
