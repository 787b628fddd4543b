// Groups that are kept in files of their own.
#pragma once

#include <filesystem>
#include <map>
#include <vector>

#include "engine/project/diagnostics.hpp"
#include "engine/project/project.hpp"

namespace ganglion {

void shift_lines(yaml::Value& value, int first_line);

// Maps are merged, and any other value is replaced.
void lay_over(yaml::Value& base, const yaml::Value& changes);

class Includer {
 public:
  explicit Includer(Diagnostics& diagnostics) : diagnostics_(diagnostics) {}

  // Puts the nodes of each Group's `file` in place. What the group itself writes under `nodes` is laid over them.
  void expand(yaml::Value& group, const std::string& prefix, const std::filesystem::path& folder);

  // Throws an InputError if the files have added up to too much for another one at this address.
  void require_room(const std::string& address) const;

  // Counts nodes that come from no file, unless the project would then have too many.
  bool add_nodes(std::size_t count);

 private:
  const yaml::Value& read(const std::filesystem::path& path, const std::filesystem::path& identity);
  void include(yaml::Value& group, const std::string& address, const std::filesystem::path& path);

  Diagnostics& diagnostics_;
  std::map<std::filesystem::path, yaml::Value> files_;
  std::vector<std::filesystem::path> open_;
  int count_ = 0;
};

}  // namespace ganglion
