// A project as the user wrote it: an editable value that keeps its comments and its order. It may be invalid.
#pragma once

#include <filesystem>
#include <string>

#include "formats/yaml/yaml.hpp"

namespace ganglion {

constexpr int project_format = 1;

// The group's address, empty at the top, and the node's own name.
std::pair<std::string, std::string> split_address(const std::string& address);

// Only brackets and quotes ask for YAML, so that a path or a phrase may hold '#' and ':'.
yaml::Value parse_setting(const std::string& text);

// Whether a node, as it is written, takes its nodes from the file of a group or a type.
bool has_nodes_from_a_file(const yaml::Value& node);

class Project {
 public:
  // Both throw an InputError that names the file and the line.
  static Project open(const std::filesystem::path& path);
  static Project from_text(const std::string& text, const std::filesystem::path& path);

  const std::filesystem::path& path() const { return path_; }
  const std::string& source() const { return source_; }  // as it was read
  const yaml::Value& tree() const { return tree_; }

  // The address is a top-level key such as `seed`, a property such as `net.rate`, or a task's switch such as
  // `net/hidden.tasks.update`. The value is YAML, and whatever does not parse as such is text.
  void set(const std::string& address, const std::string& value);

  // What is written for a node, or with an empty address the whole tree. Throws an InputError if there is none.
  yaml::Value& node_at(const std::string& address);

  void add_node(const std::string& address, yaml::Value description);
  void remove_node(const std::string& address);

  std::string text() const;

 private:
  std::filesystem::path path_;
  std::string source_;
  std::string lowered_source_;  // with the keys as the tree has them
  yaml::Value tree_;
};

}  // namespace ganglion
