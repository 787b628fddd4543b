#include "engine/project/graph.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/limits.hpp"
#include "base/text.hpp"
#include "engine/project/expansion.hpp"
#include "engine/project/shared_groups.hpp"
#include "engine/project/stacks.hpp"
#include "engine/project/type_file.hpp"
#include "engine/project/wires.hpp"

namespace ganglion {
namespace {

constexpr double largest_count = 0x1p63;

class GraphReader {
 public:
  GraphReader(const Registry& registry, Diagnostics& diagnostics) : registry_(registry), diagnostics_(diagnostics) {}

  Graph read(const Project& project) {
    expansion_ = expand_project(project, registry_, diagnostics_);
    const yaml::Value& tree = expansion_.tree;
    graph_.files = diagnostics_.files();
    graph_.folder = project.path().parent_path();
    graph_.nodes.emplace_back().line = tree.line;
    descriptions_.push_back(&tree);
    if (is_from_a_later_release(tree)) return std::move(graph_);
    if (const yaml::Value* ports = tree.find("ports")) {
      fail(root_node, ports->line, "a file with 'ports' is a type and no project; give its path as a node's 'type'");
      return std::move(graph_);
    }

    read_properties(root_node, project_properties(), {"nodes", "editor"}, "the project");
    const Properties& settings = graph_.nodes[root_node].properties;
    graph_.name = settings.has("name") ? settings.text("name") : project.path().stem().string();
    if (settings.has("seed")) graph_.seed = settings.long_integer("seed");
    if (settings.has("steps")) graph_.steps = settings.long_integer("steps");
    if (settings.has("precision")) graph_.precision = settings.choice<Precision>("precision");
    if (tree.find("nodes") == nullptr) diagnostics_.error(tree.line, "", "the project needs 'nodes'");
    read_children(root_node);

    for (NodeId id = 1; id < std::ssize(graph_.nodes); ++id) {
      if (graph_.nodes[id].type != nullptr) connect(graph_, id, descriptions_[id]->find("inputs"), diagnostics_);
    }
    link_shared_groups(graph_, diagnostics_);
    return std::move(graph_);
  }

 private:
  bool is_from_a_later_release(const yaml::Value& tree) {
    const yaml::Value* format = tree.find("format");
    if (format == nullptr || parse_integer(format->text).value_or(0) <= project_format) return false;
    fail(root_node, format->line,
         fmt::format("the project has format {}, and this Ganglion reads up to {}; install a newer one", format->text,
                     project_format));
    return true;
  }

  void fail(NodeId id, int line, const std::string& cause) {
    Node& node = graph_.nodes[id];
    node.valid = false;
    diagnostics_.error(line, node.address, cause);
  }

  void read_children(NodeId parent) {
    const yaml::Value* nodes = descriptions_[parent]->find("nodes");
    if (nodes == nullptr || nodes->is_null()) return;
    if (!nodes->is_map()) return fail(parent, nodes->line, "'nodes' must be a map from each node's name to the node");
    if (graph_.nodes.size() - 1 + nodes->entries.size() > limits::nodes)
      return fail(parent, nodes->line, fmt::format("a project has at most {} nodes", with_commas(limits::nodes)));
    for (const yaml::Entry& entry : nodes->entries) read_node(parent, entry);
  }

  void read_node(NodeId parent, const yaml::Entry& entry) {
    const auto id = static_cast<NodeId>(graph_.nodes.size());
    Node node;
    node.address = parent == root_node ? entry.key : graph_.nodes[parent].address + "/" + entry.key;
    node.line = entry.line;
    node.parent = parent;
    node.unit = graph_.nodes[parent].is(Nesting::unit) ? parent : graph_.nodes[parent].unit;
    node.valid = parent == root_node || graph_.nodes[parent].type != nullptr;
    graph_.by_address.emplace(node.address, id);
    graph_.nodes.push_back(std::move(node));
    descriptions_.push_back(&entry.value);

    if (!is_node_name(entry.key)) {
      fail(id, entry.line, "a node's name must be UTF-8 text without '.' and '/', which addresses use");
    }
    const NodeType* type = graph_.nodes[id].type = read_type(id, entry.value);
    if (type != nullptr) {
      std::vector<std::string> keys{"type", "inputs", "tasks"};
      if (type->nesting != Nesting::leaf) keys.emplace_back("nodes");
      read_properties(id, type->properties, keys, type->name);
      if (type->file) read_definition(id, *type);
      if (is_stack(graph_.nodes[id])) read_stack_outputs(id, *type);
      read_task_switches(id, *type);
    }
    if (type == nullptr || type->nesting != Nesting::leaf) read_children(id);
  }

  const NodeType* read_type(NodeId id, const yaml::Value& description) {
    const yaml::Value* name = description.find("type");
    if (name == nullptr || !name->is_scalar()) {
      fail(id, graph_.nodes[id].line, "a node must be a map with a 'type', such as {type: Dense, units: 10}");
      return nullptr;
    }
    if (const auto use = expansion_.uses.find(graph_.nodes[id].address); use != expansion_.uses.end()) {
      if (std::ranges::count(graph_.file_types, use->second.type) == 0) graph_.file_types.push_back(use->second.type);
      return use->second.type.get();
    }
    const NodeType* type = find_type(registry_, name->text);
    if (type != nullptr ? type->file != nullptr : is_type_path(name->text)) {
      graph_.nodes[id].valid = false;  // the expansion has said why
      return nullptr;
    }
    if (type == nullptr) {
      const std::string nearest = suggest(name->text, names_of(registry_));
      fail(id, name->line,
           fmt::format("unknown type '{}'.{}", name->text,
                       nearest.empty() ? " If it comes from a plug-in, load that with --plugin." : nearest));
    }
    return type;
  }

  // A node of a type from a file also has the properties of the plain node that it stands for.
  void read_definition(NodeId id, const NodeType& type) {
    const yaml::Value plain =
        plain_node(type, *expansion_.uses.at(graph_.nodes[id].address).definition, *descriptions_[id]);
    for (const Property& property : type.file->base.properties) {
      if (find_named(type.properties, property.name) != nullptr) continue;
      if (const yaml::Value* value = plain.find(property.name)) {
        read_property(id, property, *value, true);
      } else if (!property.fallback.empty()) {
        read_property(id, property, yaml::Value::scalar(property.fallback), false);
      }
    }
  }

  void read_stack_outputs(NodeId id, const NodeType& type) {
    const yaml::Value group = stack_as_group(*descriptions_[id]);
    if (const yaml::Value* outputs = group.find("outputs"))
      read_property(id, *find_named(type.properties, "outputs"), *outputs, true);
  }

  void read_properties(NodeId id, const std::vector<Property>& declared, std::vector<std::string> keys,
                       const std::string& owner) {
    const yaml::Value& description = *descriptions_[id];
    for (const Property& property : declared) {
      keys.push_back(property.name);
      const yaml::Value* value = description.find(property.name);
      // So that --set can take a file away.
      const bool is_unset =
          value != nullptr && property.type == PropertyType::path && value->is_scalar() && value->text.empty();
      if (value != nullptr && !is_unset) {
        read_property(id, property, *value, true);
      } else if (!property.fallback.empty()) {
        const bool is_nested = property.type == PropertyType::values || property.type == PropertyType::map;
        read_property(id, property,
                      is_nested ? parse_setting(property.fallback) : yaml::Value::scalar(property.fallback), false);
      } else if (property.required) {
        fail(id, graph_.nodes[id].line, fmt::format("{} needs '{}': {}", owner, property.name, property.help));
      }
    }
    for (const yaml::Entry& entry : description.entries) {
      if (std::ranges::find(keys, entry.key) != keys.end()) continue;
      const bool is_cut_off = description.flow && entry.value.is_null() && entry.key.find(')') != std::string::npos;
      fail(
          id, entry.line,
          fmt::format("{} has no key '{}'.{}", owner, entry.key,
                      is_cut_off ? " In braces, put quotes around a formula with a comma." : suggest(entry.key, keys)));
    }
  }

  void read_property(NodeId id, const Property& property, const yaml::Value& value, bool given) {
    try {
      graph_.nodes[id].properties.set(property.name, property.parse(value), given, value.line);
      if (property.type == PropertyType::code || property.type == PropertyType::map)
        graph_.nodes[id].properties.set_written(property.name, value);
    } catch (const LineError& error) {
      fail(id, error.line(), error.what());
    } catch (const InputError& error) {
      fail(id, value.line, error.what());
    }
  }

  void read_task_switches(NodeId id, const NodeType& type) {
    const yaml::Value* tasks = descriptions_[id]->find("tasks");
    if (tasks == nullptr) return;
    if (!tasks->is_map()) return fail(id, tasks->line, "'tasks' must be a map, such as {update: false}");
    for (const yaml::Entry& entry : tasks->entries) {
      const std::optional<bool> on = parse_boolean(entry.value.text);
      if (find_named(type.tasks, entry.key) == nullptr) {
        fail(id, entry.line,
             fmt::format("{} has no task '{}'.{}", type.name, entry.key, suggest(entry.key, names_of(type.tasks))));
      } else if (!on) {
        fail(id, entry.line, fmt::format("the task '{}' must be true or false", entry.key));
      } else if (!*on) {
        graph_.nodes[id].tasks_off.insert(entry.key);
      }
    }
  }

  const Registry& registry_;
  Diagnostics& diagnostics_;
  Expansion expansion_;
  Graph graph_;
  std::vector<const yaml::Value*> descriptions_;
};

}  // namespace

std::vector<Described> Node::declared_blocks() const {
  if (type == nullptr) return {};
  std::vector<Described> blocks;
  if (!properties.has(type->outputs_property)) {
    blocks = type->blocks;
    for (std::size_t i = 0; type->outputs_its_inputs && i < input_names.size(); ++i)
      blocks.push_back({input_names[i], "the rows of that input"});
    return blocks;
  }
  for (const std::string& name : properties.names(type->outputs_property)) blocks.push_back({name, ""});
  return blocks;
}

const NodeType* Node::base_type() const { return type != nullptr && type->file ? &type->file->base : type; }

std::string Node::first_block() const {
  const std::vector<Described> blocks = declared_blocks();
  return blocks.empty() ? "" : blocks.front().name;
}

const NodeType* find_type(const Registry& registry, const std::string& name) {
  if (const NodeType* exact = find_named(registry, name)) return exact;
  const auto found = std::ranges::find(registry, folded(name), [](const NodeType& type) { return folded(type.name); });
  return found == registry.end() ? nullptr : &*found;
}

NodeId weights_owner(const Graph& graph, NodeId id) {
  for (std::set<NodeId> seen; seen.insert(id).second && graph.nodes[id].references.contains("share");)
    id = graph.nodes[id].references.at("share");
  return id;
}

bool is_node_name(const std::string& name) {
  return !name.empty() && name.find_first_of("./") == std::string::npos && printable(name) == name;
}

const std::vector<Property>& project_properties() {
  using enum PropertyType;
  static const std::vector<Property> properties{
      {.name = "format",
       .type = integer,
       .help = "the version of the file format, which is 1",
       .required = true,
       .least = 1},
      {.name = "name", .type = text, .help = "a title"},
      {.name = "seed", .type = integer, .help = "decides every random number", .fallback = "0", .most = largest_count},
      {.name = "steps", .type = integer, .help = "the length of a headless run", .least = 0, .most = largest_count},
      {.name = "precision",
       .type = choice,
       .help = "what matrix units may round to",
       .fallback = "tf32",
       .choices = {"fp32", "tf32", "bf16"}},
      {.name = "weights", .type = path, .help = "a safetensors file to load at the start"},
      {.name = "load",
       .type = choice,
       .help = "which of a file's weights are loaded: all, or only those whose name and shape fit the project",
       .fallback = "all",
       .choices = {"all", "fitting"}},
  };
  return properties;
}

Graph read_graph(const Project& project, const Registry& registry, Diagnostics& diagnostics) {
  return GraphReader(registry, diagnostics).read(project);
}

}  // namespace ganglion
