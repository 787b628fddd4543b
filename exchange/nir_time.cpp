#include "exchange/nir_time.hpp"

#include <algorithm>
#include <cmath>

#include "base/error.hpp"

namespace ganglion::exchange {
namespace {

// A search from the inputs, depth first. An edge closes a cycle if it leads back to a node on the search's path.
class CycleSearch {
 public:
  CycleSearch(const nir::Graph& graph, double dt) : graph_(graph), dt_(dt), roots_(graph.nodes_of_type("Input")) {}

  std::set<nir::Edge> run() {
    // NOLINTNEXTLINE(modernize-loop-convert): the roots grow
    for (std::size_t index = 0; index < roots_.size(); ++index) visit(std::string(roots_[index]));
    return closing_;
  }

  // After `run`: the nodes at which it has closed a cycle that can also be entered elsewhere.
  std::set<std::string> arbitrary_entries() const {
    std::multimap<std::string_view, std::string_view> targets;
    for (const nir::Edge& edge : graph_.edges) targets.emplace(edge.from, edge.to);
    std::set<std::string> arbitrary;
    for (const auto& [entry, returning] : returning_) {
      std::set<std::string_view> reached{entry};
      for (std::vector<std::string_view> open(roots_.begin(), roots_.end()); !open.empty();) {
        const std::string_view name = open.back();
        open.pop_back();
        if (!reached.insert(name).second) continue;
        if (returning.contains(name)) arbitrary.insert(entry);
        for (auto [each, end] = targets.equal_range(name); each != end; ++each) open.push_back(each->second);
      }
    }
    return arbitrary;
  }

 private:
  void visit(const std::string& name) {
    if (!seen_.insert(name).second) return;
    path_.insert(name);
    for (const std::string& target : graph_.targets_of(name)) {
      if (holds_back(graph_.nodes.at(target), dt_)) {
        roots_.push_back(target);
      } else if (path_.contains(target)) {
        returning_[target].insert(name);
        closing_.insert(before_its_weights({name, target}));
      } else {
        visit(target);
      }
    }
    path_.erase(name);
  }

  // It is the spikes that come a step late, so a recurrent bias acts in the first step too, as in snnTorch.
  nir::Edge before_its_weights(nir::Edge edge) const {
    static const std::set<std::string> linear{"Linear", "Affine", "Scale", "Flatten"};
    while (linear.contains(graph_.nodes.at(edge.from).type) && graph_.sources_of(edge.from).size() == 1 &&
           graph_.targets_of(edge.from).size() == 1)
      edge = {graph_.sources_of(edge.from)[0], edge.from};
    return edge;
  }

  const nir::Graph& graph_;
  double dt_;
  std::vector<std::string> roots_;
  std::set<std::string> seen_;
  std::set<std::string> path_;
  std::set<nir::Edge> closing_;
  std::map<std::string, std::set<std::string, std::less<>>> returning_;  // for a node, those that lead back to it
};

}  // namespace

double usual_time_step(const nir::Graph& graph) {
  for (const auto& [name, node] : graph.nodes) {
    if (node.parameters.contains("tau") || node.parameters.contains("tau_mem") || node.type == "Delay") return 1e-4;
  }
  return 1;
}

void require_time_step(double dt) {
  if (dt <= 0 || !std::isnormal(static_cast<float>(dt)))
    refuse("the time step must be a positive number of seconds, such as 0.001, and not {}", dt);
}

bool holds_back(const nir::Node& node, double dt) {
  return node.type == "Delay" &&
         std::ranges::all_of(node.parameters.at("delay").numbers, [&](double delay) { return delay / dt >= 0.5; });
}

std::set<nir::Edge> closing_edges(const nir::Graph& graph, double dt) { return CycleSearch(graph, dt).run(); }

std::set<std::string> ambiguous_cycles(const nir::Graph& graph, double dt) {
  CycleSearch search(graph, dt);
  search.run();
  return search.arbitrary_entries();
}

}  // namespace ganglion::exchange
