#include "engine/runtime/checkpoints/read_files.hpp"

#include <algorithm>
#include <mutex>
#include <tuple>

#include "base/error.hpp"
#include "base/hash.hpp"
#include "base/readers.hpp"
#include "formats/output_file.hpp"

namespace ganglion {
namespace {

namespace fs = std::filesystem;

// Of the file's first `bytes`. A run must not wait for more of a long stream than its start.
FileDigest digest_of(const fs::path& path, std::uint64_t bytes) {
  constexpr std::uint64_t most_read = std::uint64_t{1} << 28U;
  bytes = std::min<std::uint64_t>(bytes, fs::file_size(path));
  // Each member of a sweep asks, and the editor after each edit.
  static std::mutex mutex;
  static std::map<std::tuple<fs::path, std::uint64_t, std::int64_t, std::uint64_t>, std::uint32_t> known;
  const std::scoped_lock lock(mutex);
  const FileVersion version = FileVersion::of(path);
  const auto key = std::tuple(path, version.inode, version.nanoseconds, bytes);
  if (!known.contains(key))
    known[key] = bytes > 0 ? checksum(as_text(MappedFile(path).bytes).substr(0, std::min(bytes, most_read))) : 0;
  return {bytes, known.at(key)};
}

const fs::path* file_of(const BuiltNode& node) {
  const bool has_recipe = node.source && node.source->recipe;
  return !has_recipe && !node.io.read_files.empty() && fs::is_regular_file(node.io.read_files[0])
             ? node.io.read_files.data()
             : nullptr;
}

}  // namespace

FileDigests digests_of_read_files(const Model& model) {
  FileDigests digests;
  for (NodeId id = 1; id < std::ssize(model.nodes); ++id) {
    const fs::path* file = model.graph.nodes[id].is(Nesting::leaf) ? file_of(model.nodes[id]) : nullptr;
    if (file != nullptr) digests[model.graph.nodes[id].address] = digest_of(*file, fs::file_size(*file));
  }
  return digests;
}

std::vector<std::string> check_read_files(const Model& model, const FileDigests& before) {
  std::vector<std::string> warnings;
  for (const auto& [address, old] : before) {
    const auto id = model.graph.by_address.find(address);
    const fs::path* file = id != model.graph.by_address.end() ? file_of(model.nodes[id->second]) : nullptr;
    if (file == nullptr) continue;
    const FileDigest start = digest_of(*file, old.bytes);
    const bool starts_alike = start.bytes == old.bytes && start.checksum == old.checksum;
    const bool is_streamed = !model.nodes[id->second].io.rings.empty();
    const std::string change =
        fmt::format("the file {} of '{}' has changed since the run was saved", file->filename().string(), address);
    if (is_streamed && !starts_alike)
      refuse("{}, so the run would skip rows that it has not seen; restore the file, or load the weights instead",
             change);
    if (!is_streamed && (!starts_alike || fs::file_size(*file) != old.bytes)) warnings.push_back(change);
  }
  return warnings;
}

}  // namespace ganglion
