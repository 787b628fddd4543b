#include "formats/models/nir.hpp"

#include <algorithm>
#include <set>

#include "base/error.hpp"
#include "base/readers.hpp"
#include "base/text.hpp"

namespace ganglion::nir {
namespace {

// Far above any real graph, and low enough for searches that recurse or take quadratic time.
constexpr std::size_t most_nodes = 2'000;
constexpr std::size_t most_edges = 20'000;

// The release whose layout we write.
constexpr const char* written_version = "1.0.8";

class GraphReader {
 public:
  explicit GraphReader(hdf5::Datasets datasets) : datasets_(std::move(datasets)) {}

  Graph read() {
    if (!datasets_.contains("node/type"))
      refuse("it is an HDF5 file, but holds no NIR graph; export a Keras model as ONNX first");
    if (type_at("node/") != "NIRGraph") refuse("it holds a single {}, and no graph", quoted_start(type_at("node/")));
    add_graph("node/", "");
    for (const std::string& name : passages_) bridge(name);
    if (const auto dt = datasets_.find("node/metadata/dt"); dt != datasets_.end()) graph_.dt = dt->second.numbers.at(0);
    return std::move(graph_);
  }

 private:
  // Where the edges of the graph around it meet a node.
  struct Ends {
    std::vector<std::string> inputs;
    std::vector<std::string> outputs;
  };

  std::string type_at(const std::string& path) const {
    const auto found = datasets_.find(path + "type");
    if (found == datasets_.end() || found->second.texts.size() != 1) refuse("{} has no type", quoted_start(path));
    return found->second.texts[0];
  }

  std::set<std::string> names_in(const std::string& path) const {
    std::set<std::string> names;
    for (auto each = datasets_.lower_bound(path); each != datasets_.end() && each->first.starts_with(path); ++each)
      names.insert(each->first.substr(path.size(), each->first.find('/', path.size()) - path.size()));
    return names;
  }

  void add_node(const std::string& path, const std::string& name) {
    Node node{type_at(path), {}};
    for (const std::string& key : names_in(path)) {
      const auto found = datasets_.find(path + key);
      // A parameter that has a default would silently get it. The shapes of the ports follow from the graph.
      if (found == datasets_.end() && key != "metadata" && key != "input_type" && key != "output_type")
        refuse("{} is a group, and a parameter must be an array", quoted_start(path + key));
      if (found != datasets_.end() && key != "type") node.parameters[key] = std::move(found->second);
    }
    if (!graph_.nodes.try_emplace(name, std::move(node)).second) refuse("two nodes are named {}", quoted_start(name));
    if (graph_.nodes.size() > most_nodes) refuse("it has more than {} nodes", with_commas(most_nodes));
  }

  void add_edge(const Edge& edge) {
    graph_.edges.push_back(edge);
    if (graph_.edges.size() > most_edges) refuse("it has more than {} edges", with_commas(most_edges));
  }

  Ends add_graph(const std::string& path, const std::string& prefix) {
    Ends own;
    std::map<std::string, Ends> nested;
    for (const std::string& key : names_in(path + "nodes/")) {
      const std::string inner = fmt::format("{}nodes/{}/", path, key);
      const std::string name = prefix + key;
      const std::string type = type_at(inner);
      if (type == "NIRGraph") {
        nested[name] = add_graph(inner, name + ".");
        continue;
      }
      add_node(inner, name);
      if (type == "Input" || type == "Output") (type == "Input" ? own.inputs : own.outputs).push_back(name);
    }
    const auto end_at = [&](const std::string& name, bool is_source) {
      if (!nested.contains(name) && !graph_.nodes.contains(name))
        refuse("an edge leads to or from {}, and there is no such node", quoted_start(name));
      if (!nested.contains(name)) return name;
      const std::vector<std::string>& ends = is_source ? nested[name].outputs : nested[name].inputs;
      if (ends.size() != 1)
        refuse("the graph {} has {}, so an edge must name one", quoted_start(name),
               counted(std::ssize(ends), is_source ? "output" : "input"));
      return ends[0];
    };
    const auto edges = datasets_.find(path + "edges");
    if (edges == datasets_.end() || edges->second.shape != Shape{std::ssize(edges->second.texts) / 2, 2})
      refuse("{} holds no pairs of names", quoted_start(path + "edges"));
    std::set<Edge> known;
    for (std::size_t index = 0; index < edges->second.texts.size(); index += 2) {
      const std::string from = end_at(prefix + edges->second.texts[index], true);
      const Edge edge{from, end_at(prefix + edges->second.texts[index + 1], false)};
      if (!known.insert(edge).second)
        refuse("the edge from {} to {} is there twice", quoted_start(edge.from), quoted_start(edge.to));
      add_edge(edge);
    }
    // Some programs flatten their graphs, and leave the inner ends in place.
    for (const std::string& name : own.inputs) {
      if (!prefix.empty() || !graph_.sources_of(name).empty()) passages_.push_back(name);
    }
    for (const std::string& name : own.outputs) {
      if (!prefix.empty() || !graph_.targets_of(name).empty()) passages_.push_back(name);
    }
    return own;
  }

  // Replaces a node that only passes its input on by edges.
  void bridge(const std::string& name) {
    const std::vector<std::string> targets = graph_.targets_of(name);
    if (std::ranges::count(targets, name) > 0) refuse("{} is its own input", quoted_start(name));
    for (const Edge& edge : std::exchange(graph_.edges, {})) {
      if (edge.from != name && edge.to != name) add_edge(edge);
      if (edge.to != name) continue;
      for (const std::string& target : targets) add_edge({edge.from, target});
    }
    graph_.nodes.erase(name);
  }

  hdf5::Datasets datasets_;
  Graph graph_;
  std::vector<std::string> passages_;
};

hdf5::Dataset one_text(const std::string& text) { return {.texts = {text}}; }

}  // namespace

std::vector<std::string> Graph::nodes_of_type(const std::string& type) const {
  std::vector<std::string> names;
  for (const auto& [name, node] : nodes) {
    if (node.type == type) names.push_back(name);
  }
  std::ranges::sort(names, comes_before);
  return names;
}

std::vector<std::string> Graph::sources_of(const std::string& node) const {
  std::vector<std::string> names;
  for (const Edge& edge : edges) {
    if (edge.to == node) names.push_back(edge.from);
  }
  return names;
}

std::vector<std::string> Graph::targets_of(const std::string& node) const {
  std::vector<std::string> names;
  for (const Edge& edge : edges) {
    if (edge.from == node) names.push_back(edge.to);
  }
  return names;
}

Graph read(const std::filesystem::path& path) {
  FileReader file(path);
  if (!hdf5::has_signature(file.read_text(8))) refuse("it is no NIR model, since it is not an HDF5 file");
  if (file.plain_size() == 0) refuse("an HDF5 file cannot be read through gzip or a pipe; unpack it first");
  return GraphReader(hdf5::read(path)).read();
}

std::string to_bytes(const Graph& graph) {
  hdf5::Datasets datasets{{"version", one_text(written_version)}, {"node/type", one_text("NIRGraph")}};
  if (graph.dt) datasets["node/metadata/dt"].numbers = {*graph.dt};
  hdf5::Dataset& edges = datasets["node/edges"];
  edges.shape = {std::ssize(graph.edges), 2};
  for (const Edge& edge : graph.edges) edges.texts.insert(edges.texts.end(), {edge.from, edge.to});
  for (const auto& [name, node] : graph.nodes) {
    datasets[fmt::format("node/nodes/{}/type", name)] = one_text(node.type);
    for (const auto& [key, values] : node.parameters) datasets[fmt::format("node/nodes/{}/{}", name, key)] = values;
  }
  return hdf5::to_bytes(datasets);
}

}  // namespace ganglion::nir
