#include "engine/project/expansion.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"
#include "engine/project/graph.hpp"
#include "engine/project/group_constants.hpp"
#include "engine/project/includes.hpp"
#include "engine/project/stacks.hpp"
#include "engine/project/type_file.hpp"

namespace ganglion {
namespace {

namespace fs = std::filesystem;

std::string nearest_type_file(const fs::path& folder, const fs::path& wanted) {
  constexpr std::size_t most_names = 1000;
  std::vector<std::string> names;
  std::error_code error;
  for (fs::directory_iterator entry(folder / wanted.parent_path() / ".", error);
       !error && entry != fs::directory_iterator() && names.size() < most_names; entry.increment(error)) {
    const fs::path name = entry->path().filename();
    if (is_type_path(name.string())) names.push_back((wanted.parent_path() / name).string());
  }
  std::ranges::sort(names);
  return suggest(wanted.string(), names);
}

// `constants: {leak: 0.8}` means `leak: 0.8`. Where both stand, the file that uses the other decides.
void lift_constants(yaml::Value& node, const NodeType& type) {
  if (node.find("constants") == nullptr) return;
  const yaml::Value constants = *node.find("constants");
  if (!constants.is_map() && !constants.is_null())
    throw LineError(constants.line, "'constants' must be a map from names to values");
  node.erase("constants");
  const std::vector<std::string>& names = type.file->constants;
  for (const yaml::Entry& entry : constants.entries) {
    const std::string key = folded(entry.key);
    if (std::ranges::find(names, key, folded) == names.end())
      throw LineError(entry.line,
                      fmt::format("{} has no constant '{}'.{}", type.name, entry.key, suggest(entry.key, names)));
    const yaml::Value* other = node.find(key);
    if (other != nullptr && file_of_line(other->line) == file_of_line(entry.line))
      throw LineError(entry.line, fmt::format("'{}' is given twice, by itself and under 'constants'", entry.key));
    if (other == nullptr || other->line > entry.line) node.set(key, entry.value);
  }
}

class TypeExpander {
 public:
  TypeExpander(const Project& project, const Registry& registry, Diagnostics& diagnostics)
      : folder_(project.path().parent_path()), registry_(registry), diagnostics_(diagnostics), includer_(diagnostics) {
    result_.tree = project.tree();
  }

  Expansion run() {
    includer_.expand(result_.tree, "", folder_);
    expand_members(result_.tree, "");
    return std::move(result_);
  }

 private:
  // From the outside in, so that what is laid over a node has reached it before its constants are used.
  void expand_members(yaml::Value& group, const std::string& prefix) {
    yaml::Value* nodes = group.find("nodes");
    if (nodes == nullptr) return;
    for (yaml::Entry& node : nodes->entries) {
      const std::string address = prefix + node.key;
      const std::size_t depth = open_.size();
      const int line = node.value.find("type") != nullptr ? node.value.find("type")->line : node.line;
      const auto fail = [&](int at, const char* cause) {
        diagnostics_.error(at, address, cause);
        node.value.erase("nodes");
      };
      try {
        expand_node(node.value, address, line);
      } catch (const LineError& error) {
        fail(error.line(), error.what());
      } catch (const InputError& error) {
        fail(line, error.what());
      }
      expand_members(node.value, address + "/");
      open_.resize(depth);
    }
  }

  void expand_node(yaml::Value& node, const std::string& address, int line) {
    if (is_stack(node)) return stacks_.expand(node, address, line);
    const std::shared_ptr<const NodeType> type = type_of(node);
    if (!type || !type->file) return;
    const std::shared_ptr<const yaml::Value> definition = definition_of(*type->file);
    diagnostics_.note_use(address, line, definition->line);
    lift_constants(node, *type);
    if (type->nesting != Nesting::leaf) {
      includer_.require_room(address);
      require_no_cycle(*type->file, line);
      yaml::Value members = yaml::Value::map();
      members.set("nodes", *definition->find("nodes"));
      const auto inner_type = [&](const yaml::Value& member) -> const NodeType* {
        try {
          return type_of(member).get();
        } catch (const InputError&) {
          return nullptr;  // reported in that node's turn
        }
      };
      for (const std::string& unused : apply_constants(*type, *definition, node, members, inner_type))
        diagnostics_.warn(definition->find("constants")->line, address,
                          fmt::format("no node uses the constant '{}'", unused));
      includer_.expand(members, address + "/", fs::path(type->file->path).parent_path());
      if (const yaml::Value* changes = node.find("nodes")) lay_over(*members.find("nodes"), *changes);
      node.set("nodes", std::move(*members.find("nodes")));
    }
    result_.uses[address] = {type, definition};
  }

  void require_no_cycle(const TypeFile& file, int line) {
    std::error_code ignored;
    const fs::path identity = file.is_shipped ? fs::path(file.path) : fs::weakly_canonical(file.path, ignored);
    // The project itself may add a node of the type to a node of the type.
    const auto first = file_of_line(line) == 0 ? open_.end() : std::ranges::find(open_, identity);
    if (first != open_.end()) {
      std::vector<std::string> names;
      for (auto each = first; each != open_.end(); ++each) names.push_back(each->filename().string());
      refuse("the type uses itself: {} -> {}", fmt::join(names, " -> "), names.front());
    }
    open_.push_back(identity);
  }

  // Null if the type is unknown, which the graph's reader reports.
  std::shared_ptr<const NodeType> type_of(const yaml::Value& node) {
    const yaml::Value* name = node.find("type");
    if (name == nullptr || !name->is_scalar()) return nullptr;
    if (const NodeType* known = find_type(registry_, name->text); known != nullptr || !is_type_path(name->text))
      return {std::shared_ptr<void>(), known};
    const int file = file_of_line(name->line);
    const fs::path folder = file == 0 ? folder_ : fs::path(diagnostics_.files()[file]).parent_path();
    const std::string path = (folder / name->text).string();
    std::shared_ptr<const NodeType>& type = opened_[path];
    if (type) return type;
    if (std::error_code ignored; !fs::exists(path, ignored))
      refuse("cannot find the type's file '{}'.{}", path, nearest_type_file(folder, name->text));
    return type = open_type_file(path, registry_, name->text);
  }

  std::shared_ptr<const yaml::Value> definition_of(const TypeFile& file) {
    std::shared_ptr<const yaml::Value>& known = definitions_[file.path];
    if (known) return known;
    yaml::Value tree = file.tree;
    shift_lines(tree, diagnostics_.add_file(file.path));
    return known = std::make_shared<const yaml::Value>(std::move(tree));
  }

  fs::path folder_;
  const Registry& registry_;
  Diagnostics& diagnostics_;
  Includer includer_;
  StackExpander stacks_{includer_, diagnostics_};
  Expansion result_;
  std::map<std::string, std::shared_ptr<const NodeType>> opened_;
  std::map<std::string, std::shared_ptr<const yaml::Value>> definitions_;
  std::vector<fs::path> open_;
};

void make_plain(yaml::Value& group, const std::string& prefix, const std::map<std::string, TypeUse>& uses) {
  yaml::Value* nodes = group.find("nodes");
  if (nodes == nullptr) return;
  for (yaml::Entry& node : nodes->entries) {
    if (const auto use = uses.find(prefix + node.key); use != uses.end())
      node.value = plain_node(*use->second.type, *use->second.definition, node.value);
    if (is_stack(node.value) && node.value.find("nodes") != nullptr) {
      yaml::Value group = stack_as_group(node.value);
      group.set("nodes", std::move(*node.value.find("nodes")));
      node.value = std::move(group);
    }
    make_plain(node.value, prefix + node.key + "/", uses);
  }
}

}  // namespace

yaml::Value Expansion::plain() const {
  yaml::Value result = tree;
  make_plain(result, "", uses);
  return result;
}

Expansion expand_project(const Project& project, const Registry& registry, Diagnostics& diagnostics) {
  return TypeExpander(project, registry, diagnostics).run();
}

}  // namespace ganglion
