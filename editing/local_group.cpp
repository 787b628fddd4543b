#include "editing/local_group.hpp"

#include <algorithm>
#include <set>

#include "editing/editor_section.hpp"
#include "editing/node_text.hpp"
#include "editing/relocate.hpp"
#include "engine/project/group_constants.hpp"
#include "engine/project/includes.hpp"
#include "engine/project/type_file.hpp"
#include "engine/project/wires.hpp"
#include "formats/formula.hpp"

namespace ganglion::editing {
namespace {

// Unlike a project's expansion it opens one file only, and leaves Stacks as they are written.
class GroupCopier {
 public:
  GroupCopier(Draft& draft, const std::string& group)
      : draft_(draft),
        group_(group),
        node_(draft.node(group)),
        folder_(std::filesystem::absolute(draft.project().path()).parent_path()),
        file_(node_.type->file ? std::filesystem::absolute(node_.type->file->path)
                               : folder_ / node_.properties.text("file")) {}

  yaml::Value plain_group() {
    yaml::Value definition = node_.type->file ? node_.type->file->tree : Project::open(file_).tree();
    // So a value's line tells whether it comes from the file.
    shift_lines(definition, lines_of_a_file);
    if (definition.find("nodes") == nullptr) refuse("{} has no 'nodes'", file_.string());
    yaml::Value members = yaml::Value::map();
    members.set("nodes", *definition.find("nodes"));
    yaml::Value plain = draft_.written(group_);
    const yaml::Value changes = plain.find("nodes") != nullptr ? *plain.find("nodes") : yaml::Value{};
    if (node_.type->file) {
      const yaml::Value& given = draft_.description(group_);
      apply_constants(*node_.type, definition, given, members, [&](const yaml::Value& node) { return type_of(node); });
      plain = plain_node(*node_.type, definition, given);
    }
    lay_over(*members.find("nodes"), changes);
    drop_wires(members, open_ports());
    relocate_paths(members);
    plain.erase("file");
    plain.erase("nodes");
    plain.set("nodes", *members.find("nodes"));
    return plain;
  }

 private:
  // Null if it is not known.
  const NodeType* type_of(const yaml::Value& node) {
    const yaml::Value* name = node.find("type");
    if (name == nullptr) return nullptr;
    if (!is_type_path(name->text)) return find_type(draft_.registry(), name->text);
    const std::filesystem::path folder = file_of_line(name->line) > 0 ? file_.parent_path() : folder_;
    return opened_.emplace_back(open_type_file((folder / name->text).string(), draft_.registry(), name->text)).get();
  }

  std::set<std::string> open_ports() const {
    std::set<std::string> names;
    for (std::size_t port = 0; node_.type->file && port < node_.type->ports.size(); ++port) {
      if (node_.type->ports[port].optional && !node_.inputs[port]) names.insert(node_.type->ports[port].name);
    }
    return names;
  }

  // A plain Group has no optional ports, so the wires from those that are open go.
  void drop_wires(yaml::Value& group, std::set<std::string> open) {
    yaml::Value* nodes = group.find("nodes");
    if (nodes == nullptr) return;
    for (const yaml::Entry& member : nodes->entries) open.erase(member.key);
    for (yaml::Entry& member : nodes->entries) {
      const NodeType* type = type_of(member.value);
      if (type == nullptr || type->any_number_of_inputs) continue;
      std::vector<std::string> names;
      const yaml::Value old = member.value;
      const std::vector<const yaml::Value*> sources = written_sources(*type, old.find("inputs"), names);
      if (!type->names_its_inputs) names = names_of(type->ports);
      std::set<std::string> inside = open;
      yaml::Value kept = yaml::Value::map(true);
      bool has_dropped = false;
      for (std::size_t port = 0; port < sources.size(); ++port) {
        if (sources[port] == nullptr) continue;
        const bool is_open = open.contains(node_of(sources[port]->text));
        has_dropped = has_dropped || is_open;
        if (!is_open) kept.set(names[port], *sources[port]);
        if (type->names_its_inputs && !is_open) inside.erase(names[port]);
        if (!type->names_its_inputs || !is_open) continue;
        inside.insert(names[port]);
        // To equations, an open input is 0.
        if (type->nesting == Nesting::leaf && old.find("code") != nullptr &&
            mentions_name(old.find("code")->text, names[port]))
          member.value.map_at("constants", true).set(names[port], yaml::Value::scalar("0"));
      }
      if (has_dropped) member.value.set("inputs", kept);
      if (has_dropped && kept.entries.empty()) member.value.erase("inputs");
      drop_wires(member.value, inside);
    }
  }

  // Those that the file gives count from its folder.
  void relocate_paths(yaml::Value& node) {
    const NodeType* type = type_of(node);
    for (yaml::Entry& entry : node.entries) {
      yaml::Value& value = entry.value;
      if (entry.key == "nodes") {
        for (yaml::Entry& member : value.entries) relocate_paths(member.value);
        continue;
      }
      const Property* property = type != nullptr ? find_named(type->properties, entry.key) : nullptr;
      // A constant may be a node.
      if (property != nullptr && type->file && value.is_map()) relocate_paths(value);
      const bool is_path = property != nullptr   ? property->type == PropertyType::path
                           : entry.key == "type" ? is_type_path(value.text)
                                                 : entry.key == "file" || entry.key.ends_with("_file");
      if (!is_path || file_of_line(value.line) == 0 || std::filesystem::path(value.text).is_absolute()) continue;
      std::error_code is_missing;
      const std::filesystem::path file = std::filesystem::canonical(file_.parent_path() / value.text, is_missing);
      if (!is_missing) value = yaml::Value::scalar(path_from(folder_, file).string());
    }
  }

  Draft& draft_;
  const std::string& group_;
  const Node& node_;
  std::filesystem::path folder_;
  std::filesystem::path file_;
  std::vector<std::shared_ptr<const NodeType>> opened_;
};

}  // namespace

std::string group_from_a_file(const Revision& revision, const std::string& address) {
  std::string outermost;
  for (std::string group = address; !group.empty(); group = split_address(group).first) {
    const Node* node = revision.find_node(group);
    if (node != nullptr && node->is(Nesting::group) && (node->type->file || node->properties.has("file")))
      outermost = group;
  }
  return outermost;
}

void make_group_local(Draft& draft, const std::string& group) {
  draft.require_own(group);
  const Node& node = draft.node(group);
  if (!node.is(Nesting::group) || (!node.type->file && !node.properties.has("file")))
    refuse("the nodes of '{}' come from no file", group);
  const auto before = make_revision(draft.project(), draft.registry());
  replace_node_text(draft, group, yaml::to_block_text(GroupCopier(draft, group).plain_group()));
  // As when one copy of a Stack sets a constant of the type.
  const auto after = make_revision(draft.project(), draft.registry());
  for (const Diagnostic& problem : after->problems) {
    if (problem.severity == Severity::error && !before->has_errors())
      refuse("'{}' would not work without its file: {}: {}", group, problem.node, problem.cause);
  }
  const EditorSection section = read_editor_section(draft.project().tree());
  for (const std::string& pinned : section.pinned) {
    if (node_of(pinned) == group && find_named(draft.node(group).type->properties, member_of(pinned)) == nullptr)
      set_listed(draft, "pinned", pinned, false);
  }
  draft.settle();
}

}  // namespace ganglion::editing
