// Names that are nearly right: of a type, a key, a choice, a wire's node and its block.
#include "base/nearest_name.hpp"
#include "base/text.hpp"
#include "editing/fixes.hpp"
#include "editing/inputs.hpp"
#include "editing/node_edits.hpp"
#include "engine/project/type_file.hpp"
#include "engine/project/wires.hpp"

namespace ganglion::editing {
namespace {

class Speller {
 public:
  Speller(const Revision& revision, const Node& node, const yaml::Value& written)
      : revision_(revision), graph_(revision.graph()), node_(node), written_(written) {}

  std::vector<Fix> find() {
    if (node_.type == nullptr && !node_.address.empty()) {
      check_type();
    } else {
      const std::vector<Property>& properties = node_.type != nullptr ? node_.type->properties : project_properties();
      check_keys(properties);
      check_choices(properties);
      if (node_.type != nullptr) check_wires();
    }
    return std::move(fixes_);
  }

 private:
  static std::optional<std::string> meant(const std::string& typed, const std::vector<std::string>& names) {
    const std::string* nearest = std::ranges::count(names, typed) > 0 ? nullptr : nearest_name(typed, names);
    return nearest != nullptr && !typed.empty() ? std::optional(*nearest) : std::nullopt;
  }

  void check_value(const std::string& key, const std::vector<std::string>& names) {
    const yaml::Value* typed = written_.find(key);
    if (const auto right = typed != nullptr ? meant(typed->text, names) : std::nullopt)
      fixes_.push_back(setting_fix(replacement_title(typed->text, *right), node_.address + "." + key, *right));
  }

  void check_type() {
    const yaml::Value* type = written_.find("type");
    if (type != nullptr && !is_type_path(type->text)) check_value("type", names_of(*revision_.registry));
  }

  void check_choices(const std::vector<Property>& properties) {
    for (const Property& property : properties) {
      if (property.type == PropertyType::choice && !node_.properties.has(property.name))
        check_value(property.name, property.choices);
    }
  }

  void check_keys(const std::vector<Property>& properties) {
    std::vector<std::string> keys = names_of(properties);
    keys.insert(keys.end(), {"type", "inputs", "tasks", "nodes", "editor"});
    for (const yaml::Entry& entry : written_.entries) {
      const std::optional<std::string> right = meant(entry.key, keys);
      if (!right || written_.find(*right) != nullptr) continue;
      fixes_.push_back(
          {replacement_title(entry.key, *right), [node = node_.address, wrong = entry.key, key = *right](Draft& draft) {
             std::vector<yaml::Entry>& entries = draft.written(node).entries;
             const auto own = std::ranges::find(entries, wrong, &yaml::Entry::key);
             if (own == entries.end()) refuse("'{}' stands in another file", wrong);
             const std::string source = yaml::with_key_renamed(draft.project().source(), *own, key);
             own->key = key;
             draft.settle(source);
           }});
    }
  }

  // Each as briefly as this node can name it.
  std::vector<std::string> source_names() const {
    const NodeId own = graph_.by_address.at(node_.address);
    std::vector<std::string> names;
    for (NodeId id = 1; id < std::ssize(graph_.nodes); ++id) {
      const Node& other = graph_.nodes[id];
      const std::string name = split_address(other.address).second;
      if (!is_within(node_.address, other.address)) {
        names.push_back(find_node(graph_, own, name) == id ? name : other.address);
      } else if (id != own) {
        names.insert(names.end(), other.input_names.begin(), other.input_names.end());
      }
    }
    return names;
  }

  std::optional<std::string> source_meant(const std::string& typed, const std::optional<Wire>& wire) const {
    const std::string name = node_of(typed);
    if (!wire) {
      if (find_node(graph_, graph_.by_address.at(node_.address), name)) return std::nullopt;
      const std::optional<std::string> right = meant(name, source_names());
      return right ? std::optional(*right + typed.substr(name.size())) : std::nullopt;
    }
    const Node& source = graph_.nodes[wire->source];
    if (name == typed || !revision_.model->nodes[wire->source].built ||
        revision_.model->find_block(source.address + "." + wire->block) != nullptr)
      return std::nullopt;
    const std::optional<std::string> right = meant(wire->block, names_of(source.declared_blocks()));
    return right ? std::optional(name + "." + *right) : std::nullopt;
  }

  void check_wires() {
    std::vector<std::string> ports;
    std::vector<const yaml::Value*> sources;
    try {
      sources = written_sources(*node_.type, written_.find("inputs"), ports);
    } catch (const InputError&) {
      return;  // no source can be told from another
    }
    for (int port = 0; port < std::min(std::ssize(sources), std::ssize(node_.inputs)); ++port) {
      const auto right =
          sources[port] != nullptr ? source_meant(sources[port]->text, node_.inputs[port]) : std::nullopt;
      if (!right) continue;
      fixes_.push_back(
          {replacement_title(sources[port]->text, *right), [node = node_.address, port, source = *right](Draft& draft) {
             Inputs inputs(draft, node);
             inputs.set(port, source);
             inputs.write();
           }});
    }
  }

  const Revision& revision_;
  const Graph& graph_;
  const Node& node_;
  const yaml::Value& written_;
  std::vector<Fix> fixes_;
};

}  // namespace

Fix setting_fix(std::string title, const std::string& address, const std::string& text) {
  return {std::move(title), [address, text](Draft& draft) { set_property(draft, address, text); }};
}

std::string replacement_title(const std::string& wrong, const std::string& right) {
  return fmt::format("Change {} to {}", quoted_start(wrong), quoted_start(right));
}

std::vector<Fix> spelling_fixes(const Revision& revision, const std::string& address) {
  const Node* node = address.empty() ? &revision.graph().nodes[root_node] : revision.find_node(address);
  const yaml::Value* written = find_description(revision.project.tree(), address);
  return node != nullptr && written != nullptr ? Speller(revision, *node, *written).find() : std::vector<Fix>{};
}

}  // namespace ganglion::editing
