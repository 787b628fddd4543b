#include "engine/project/type_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <mutex>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "engine/project/graph.hpp"
#include "engine/project/wires.hpp"
#include "formats/formula.hpp"

namespace ganglion {
namespace {

// A port, a constant or an output.
struct Declared {
  std::string name;
  int line;
  std::map<std::string, const yaml::Value*> keys;

  const yaml::Value* find(const std::string& key) const { return keys.contains(key) ? keys.at(key) : nullptr; }

  std::string help(const char* otherwise) const {
    const yaml::Value* text = find("help");
    return text != nullptr && text->is_scalar() ? std::string(trimmed(text->text)) : otherwise;
  }

  bool is(const std::string& key) const {
    if (find(key) == nullptr) return false;
    if (const std::optional<bool> truth = parse_boolean(find(key)->text)) return *truth;
    throw LineError(find(key)->line, fmt::format("'{}' of '{}' must be true or false", key, name));
  }

  double number(const std::string& key, double otherwise) const {
    if (find(key) == nullptr) return otherwise;
    if (const std::optional<double> value = parse_number(find(key)->text)) return *value;
    throw LineError(find(key)->line, fmt::format("'{}' of '{}' must be a number", key, name));
  }
};

// A section is a list of names, or a map from each to its `keys`. A bare value stands for the first of those.
std::vector<Declared> read_section(const yaml::Value& tree, const char* section, const std::vector<std::string>& keys) {
  std::vector<Declared> all;
  const yaml::Value* written = tree.find(section);
  if (written == nullptr) return all;
  if (written->is_scalar()) all.push_back({written->text, written->line});
  for (const yaml::Value& item : written->items) all.push_back({item.text, item.line});
  for (const yaml::Entry& entry : written->entries) {
    Declared& declared = all.emplace_back(Declared{entry.key, entry.line});
    if (!entry.value.is_map() && !entry.value.is_null()) declared.keys[keys.front()] = &entry.value;
    for (const yaml::Entry& part : entry.value.entries) {
      declared.keys[folded(part.key)] = &part.value;
      if (std::ranges::count(keys, folded(part.key)) > 0) continue;
      const bool is_cut_off = entry.value.flow && part.value.is_null();
      throw LineError(part.line, fmt::format("'{}' has no key '{}'.{}", entry.key, part.key,
                                             is_cut_off ? " In braces, put quotes around a text with a comma."
                                                        : suggest(part.key, keys)));
    }
  }
  std::set<std::string> seen;
  for (const Declared& each : all) {
    if (!is_formula_name(each.name))
      throw LineError(each.line,
                      fmt::format("'{}' cannot be a name in '{}'; use letters, digits and _", each.name, section));
    if (!seen.insert(each.name).second)
      throw LineError(each.line, fmt::format("'{}' has '{}' twice", section, each.name));
  }
  return all;
}

bool is_group_definition(const yaml::Value& tree) { return tree.find("nodes") != nullptr; }

bool is_synapses_definition(const yaml::Value& tree) {
  return !is_group_definition(tree) && tree.find("type") != nullptr && folded(tree.find("type")->text) == "synapses";
}

// Any one of its keys tells, so that a world which lacks another gets the error of a world.
bool is_world_definition(const yaml::Value& tree) {
  if (is_group_definition(tree)) return false;
  if (const yaml::Value* type = tree.find("type")) return folded(type->text) == "world";
  return tree.find("actions") != nullptr || tree.find("observe") != nullptr || tree.find("picture") != nullptr;
}

// Such a type has the ports and the blocks of its plain node.
bool keeps_ports(const yaml::Value& tree) { return is_synapses_definition(tree) || is_world_definition(tree); }

const char* base_name(const yaml::Value& tree) {
  if (is_world_definition(tree)) return "World";
  return is_group_definition(tree) ? "Group" : is_synapses_definition(tree) ? "Synapses" : "Equations";
}

std::vector<Declared> declared_ports(const yaml::Value& tree) {
  if (is_group_definition(tree)) return read_section(tree, "ports", {"help", "optional"});
  return read_section(tree, "ports", {"help", "optional", "default"});
}

std::vector<Declared> declared_constants(const yaml::Value& tree) {
  return read_section(tree, "constants", {"default", "help", "min", "max", "whole"});
}

std::vector<Declared> declared_outputs(const yaml::Value& tree) {
  if (is_group_definition(tree)) return read_section(tree, "outputs", {"source", "help"});
  return read_section(tree, "outputs", {"help"});
}

std::string written_text(const yaml::Value& value) {
  return value.is_scalar() ? value.text : yaml::to_flow_text(value);
}

// Its default tells its kind.
Property property_of(const Declared& constant, bool is_of_a_group) {
  using enum PropertyType;
  const yaml::Value* fallback = constant.find("default");
  Property property{.name = folded(constant.name), .help = constant.help("a constant")};
  property.required = fallback == nullptr || fallback->is_null();
  property.least = constant.number("min", property.least);
  property.most = constant.number("max", property.most);
  if (is_of_a_group && (property.name == "file" || property.name.ends_with("_file"))) {
    property.type = path;
  } else if (is_of_a_group && fallback != nullptr && fallback->is_map()) {
    property.type = map;
  } else if (property.required || parse_number(fallback->text)) {
    property.type = constant.is("whole") ? integer : number;
  } else {
    property.type = fallback->is_list() && is_of_a_group ? values : parse_boolean(fallback->text) ? boolean : text;
  }
  if (property.required) return property;
  try {
    property.parse(*fallback);
  } catch (const InputError& error) {
    throw LineError(fallback->line, fmt::format("the default of {}", error.what()));
  }
  property.fallback = written_text(*fallback);
  return property;
}

// The keys of the plain node that each node of the type may still set.
bool is_open_to_nodes(const std::string& key, const yaml::Value& tree) {
  // The file says how synapses behave, and each node which neurons they connect.
  if (is_synapses_definition(tree)) return key != "constants" && key != "traces" && !key.starts_with("on_");
  const auto has = [&](const char* name) { return tree.find(name) != nullptr; };
  if (is_world_definition(tree) && (key == "copies" || key == "limit" || key == "drawn")) return true;
  return (key == "share" && (has("weights") || has("nodes"))) || (key.starts_with("follow") && has("nodes")) ||
         (key == "batch" && has("state")) || (key == "stateful" && has("sequences")) ||
         (key == "method" && has("derivatives")) || (key == "dt" && (has("dt") || has("derivatives")));
}

void check_keys(const yaml::Value& tree, const NodeType& base) {
  std::vector<std::string> keys{"format", "name", "help", "type", "constants", "editor"};
  if (!keeps_ports(tree)) keys.insert(keys.end(), {"ports", "outputs"});
  if (base.nesting != Nesting::leaf) keys.emplace_back("nodes");
  for (const Property& property : base.properties) {
    if (base.nesting == Nesting::leaf && property.name != "share" && std::ranges::count(keys, property.name) == 0)
      keys.push_back(property.name);
  }
  for (const yaml::Entry& entry : tree.entries) {
    if (std::ranges::count(keys, entry.key) > 0) continue;
    if (keeps_ports(tree) && (entry.key == "ports" || entry.key == "inputs" || entry.key == "outputs"))
      throw LineError(entry.line, fmt::format("a type of {} has the ports and blocks of {}, so no '{}'",
                                              is_world_definition(tree) ? "world" : "synapses", base.name, entry.key));
    throw LineError(entry.line,
                    fmt::format("a type's file has no key '{}'.{}", entry.key,
                                entry.key == "inputs" ? " List its inputs under 'ports'." : suggest(entry.key, keys)));
  }
  const yaml::Value* format = tree.find("format");
  if (format != nullptr && parse_integer(format->text) > project_format)
    throw LineError(format->line,
                    fmt::format("the file has format {}, and this Ganglion reads up to {}; install a newer one",
                                format->text, project_format));
  if (format == nullptr || parse_integer(format->text) != project_format)
    throw LineError(tree.line, fmt::format("a type's file needs 'format: {}'", project_format));
  if (const yaml::Value* type = tree.find("type"); type != nullptr && folded(type->text) != folded(base.name))
    throw LineError(type->line,
                    "a type's file holds equations or a group's 'nodes', which need no 'type', or else has 'type: "
                    "Synapses' or 'type: World'");
  for (const Property& property : base.properties) {
    if (property.required && tree.find(property.name) == nullptr && !is_open_to_nodes(property.name, tree))
      throw LineError(tree.line, fmt::format("the file needs '{}', {}", property.name, property.help));
  }
  if (const yaml::Value* nodes = tree.find("nodes"); nodes != nullptr && !nodes->is_map())
    throw LineError(nodes->line, "'nodes' must be a map from each node's name to the node");
}

void add_properties(NodeType& type, TypeFile& file) {
  std::vector<std::string> taken = names_of(file.base.properties);
  taken.insert(taken.end(), {"type", "inputs", "tasks", "nodes", "constants"});
  std::erase(taken, "file");
  for (const Declared& constant : declared_constants(file.tree)) {
    const std::string key = folded(constant.name);
    if (std::ranges::count(taken, key) > 0)
      throw LineError(constant.line, fmt::format("'{}' is a key of the node, so no constant can have that name", key));
    if (find_named(type.properties, key) != nullptr)
      throw LineError(constant.line,
                      fmt::format("a project writes keys in any case, so it could not tell '{}' from the "
                                  "constant that differs only in case",
                                  constant.name));
    file.constants.push_back(constant.name);
    type.properties.push_back(property_of(constant, type.nesting != Nesting::leaf));
  }
  for (Property property : file.base.properties) {
    if (!is_open_to_nodes(property.name, file.tree)) continue;
    if (const yaml::Value* own = file.tree.find(property.name)) {
      try {
        property.parse(*own);
      } catch (const InputError& error) {
        throw LineError(own->line, error.what());
      }
      property.fallback = written_text(*own);
      property.required = false;
    }
    type.properties.push_back(std::move(property));
  }
}

NodeType declared_type(TypeFile& file) {
  const yaml::Value& tree = file.tree;
  check_keys(tree, file.base);
  NodeType type = file.base;
  const yaml::Value* help = tree.find("help");
  type.summary = help != nullptr && help->is_scalar() ? trimmed(help->text) : "A type from a file.";
  std::ranges::replace(type.summary, '\n', ' ');
  type.names_its_inputs = false;
  type.outputs_property.clear();
  type.properties.clear();
  if (!keeps_ports(tree)) type.ports.clear();
  for (Port& port : type.ports) port.optional = port.optional && tree.find("on_" + port.name) == nullptr;
  for (const Declared& port : declared_ports(tree)) {
    type.ports.push_back({port.name, port.help("an input"), port.is("optional") || port.find("default") != nullptr,
                          file.base.port_kind(0)});
  }
  for (const Declared& output : declared_outputs(tree)) type.blocks.push_back({output.name, output.help("an output")});
  add_properties(type, file);
  const std::string rule = "rule";
  if (tree.find(rule) == nullptr) std::erase_if(type.tasks, [&](const Described& task) { return task.name == rule; });
  return type;
}

yaml::Value scalar_at(const std::string& text, int line) {
  yaml::Value value = yaml::Value::scalar(text);
  value.line = line;
  return value;
}

// By the ports' names. Wires that do not fit the ports are left to `connect`, which reports them.
yaml::Value wires_by_name(const NodeType& type, const yaml::Value& node) {
  yaml::Value wires = yaml::Value::map(true);
  try {
    std::vector<std::string> unused;
    const std::vector<const yaml::Value*> sources = written_sources(type, node.find("inputs"), unused);
    for (std::size_t port = 0; port < sources.size(); ++port) {
      if (sources[port] != nullptr) wires.set(type.ports[port].name, *sources[port]);
    }
  } catch (const LineError&) {
    wires.entries.clear();
  }
  return wires;
}

// A port without a wire is a constant too. A wire takes the place of the constant that has its port's name.
yaml::Value plain_constants(const yaml::Value& definition, const yaml::Value& node, const yaml::Value& wires) {
  yaml::Value constants = yaml::Value::map();
  constants.line = definition.find("constants") != nullptr ? definition.find("constants")->line : definition.line;
  for (const Declared& port : declared_ports(definition)) {
    if (const yaml::Value* value = port.find("default"); value != nullptr && wires.find(port.name) == nullptr)
      constants.entries.push_back({port.name, *value, port.line});
  }
  for (const Declared& constant : declared_constants(definition)) {
    const yaml::Value* value = constant_value(constant.name, definition, node);
    if (value == nullptr) continue;
    // Where the node gives both, the equations refuse the name.
    if (wires.find(constant.name) != nullptr && node.find(folded(constant.name)) == nullptr) continue;
    const std::optional<bool> truth = parse_number(value->text) ? std::nullopt : parse_boolean(value->text);
    constants.entries.push_back(
        {constant.name, truth ? scalar_at(*truth ? "1" : "0", value->line) : *value, constant.line});
  }
  return constants;
}

yaml::Value plain_outputs(const yaml::Value& definition) {
  yaml::Value outputs = is_group_definition(definition) ? yaml::Value::map(true) : yaml::Value::list({});
  outputs.line = definition.find("outputs")->line;
  for (const Declared& output : declared_outputs(definition)) {
    const yaml::Value* source = output.find("source");
    const yaml::Value own = scalar_at(output.name, output.line);
    if (outputs.is_list()) outputs.items.push_back(own);
    if (outputs.is_map()) outputs.entries.push_back({output.name, source != nullptr ? *source : own, output.line});
  }
  return outputs;
}

}  // namespace

bool is_type_path(const std::string& type) {
  const std::string lower = folded(type);
  return lower.ends_with(".yaml") || lower.ends_with(".yml") || type.find('/') != std::string::npos;
}

NodeType parse_type_file(const std::string& text, const std::string& path, const Registry& registry,
                         const std::string& name) {
  const auto file = std::make_shared<TypeFile>();
  file->path = path;
  file->text = text;
  file->is_shipped = name.empty();
  file->tree = Project::from_text(text, path).tree();
  const NodeType* base = find_named(registry, base_name(file->tree));
  if (base == nullptr) refuse("{}: this program has no types from files", path);
  file->base = *base;
  try {
    NodeType type = declared_type(*file);
    type.name = file->is_shipped && file->tree.find("name") != nullptr ? file->tree.find("name")->text : name;
    type.category = "Own types";
    type.file = file;
    return type;
  } catch (const LineError& error) {
    refuse("{}:{}: {}", path, error.line(), error.what());
  }
}

std::shared_ptr<const NodeType> open_type_file(const std::string& path, const Registry& registry,
                                               const std::string& name) {
  std::string text;
  try {
    text = decode_text(read_file(path, limits::project_bytes));
  } catch (const InputError& error) {
    refuse("{}: {}", path, error.what());
  }
  static std::mutex mutex;
  static std::map<std::pair<std::string, std::string>, std::weak_ptr<const NodeType>> known;
  const std::scoped_lock lock(mutex);
  std::weak_ptr<const NodeType>& held = known[{path, name}];
  std::shared_ptr<const NodeType> type = held.lock();
  if (!type || type->file->text != text)
    held = type = std::make_shared<const NodeType>(parse_type_file(text, path, registry, name));
  return type;
}

const yaml::Value* constant_value(const std::string& constant, const yaml::Value& definition, const yaml::Value& node) {
  if (const yaml::Value* given = node.find(folded(constant))) return given;
  const yaml::Value* fallback = find_named(declared_constants(definition), constant)->find("default");
  return fallback != nullptr && !fallback->is_null() ? fallback : nullptr;
}

yaml::Value plain_node(const NodeType& type, const yaml::Value& definition, const yaml::Value& node) {
  const NodeType& base = type.file->base;
  yaml::Value plain = yaml::Value::map();
  plain.line = node.line;
  plain.set("type", yaml::Value::scalar(base.name));
  const yaml::Value wires = wires_by_name(type, node);
  if (!wires.entries.empty()) plain.set("inputs", wires);
  for (const Property& property : base.properties) {
    const std::string& key = property.name;
    const yaml::Value* own = is_open_to_nodes(key, definition) ? node.find(key) : nullptr;
    if (key == "constants") {
      plain.set(key, plain_constants(definition, node, wires));
    } else if (key == "outputs") {
      if (!type.blocks.empty()) plain.set(key, plain_outputs(definition));
    } else if (own != nullptr || definition.find(key) != nullptr) {
      plain.set(key, own != nullptr ? *own : *definition.find(key));
    }
  }
  for (const char* key : {"tasks", "nodes"}) {
    if (node.find(key) != nullptr) plain.set(key, *node.find(key));
  }
  return plain;
}

}  // namespace ganglion
