#include "engine/model/written_files.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/files.hpp"

namespace ganglion {

std::optional<NodeId> find_file_user(const Model& model, const std::filesystem::path& path, NodeId except) {
  const auto is_it = [&](const std::filesystem::path& other) { return !other.empty() && is_same_file(path, other); };
  for (NodeId id = 1; id < std::ssize(model.nodes); ++id) {
    const BuiltNode& node = model.nodes[id];
    if (id != except && (is_it(node.io.written_file) || std::ranges::any_of(node.io.read_files, is_it))) return id;
  }
  return std::nullopt;
}

void check_written_files(const Model& model, Diagnostics& diagnostics) {
  for (NodeId id = 1; id < std::ssize(model.nodes); ++id) {
    const std::filesystem::path& path = model.nodes[id].io.written_file;
    const std::optional<NodeId> other = path.empty() ? std::nullopt : find_file_user(model, path, id);
    if (!other) continue;
    const Node& node = model.graph.nodes[id];
    diagnostics.error(
        node.line, node.address,
        fmt::format("it would write {}, which '{}' uses too", path.string(), model.graph.nodes[*other].address));
  }
}

}  // namespace ganglion
