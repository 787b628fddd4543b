#include "runner/sweep/identity.hpp"

#include "base/hash.hpp"
#include "base/readers.hpp"
#include "base/text.hpp"
#include "engine/project/data_paths.hpp"
#include "engine/project/type_file.hpp"
#include "runner/loading.hpp"

namespace ganglion::runner {
namespace {

namespace fs = std::filesystem;

std::string checksum_text(std::string_view bytes) { return fmt::format("{:08x}", checksum(bytes)); }

// Of a folder, only the sizes count. Of a very large file, so does its start.
std::string content_of(const fs::path& path) {
  constexpr std::size_t most_read = std::size_t{1} << 28U;
  std::uintmax_t bytes = 0;
  if (fs::is_directory(path)) {
    for (const fs::directory_entry& entry : fs::recursive_directory_iterator(path))
      bytes += entry.is_regular_file() ? entry.file_size() : 0;
  } else if (fs::is_regular_file(path)) {
    bytes = fs::file_size(path);
    if (bytes > 0)
      return fmt::format("{} bytes ({})", bytes, checksum_text(as_text(MappedFile(path).bytes).substr(0, most_read)));
  }
  return fmt::format("{} bytes", bytes);
}

// The editor's layout changes no result.
std::string content_of(const Project& project) {
  yaml::Value tree = project.tree();
  tree.erase("editor");
  return checksum_text(yaml::to_flow_text(tree));
}

}  // namespace

Settings identity_of(const Project& project, const SweepTerms& terms) {
  const RunOptions& options = terms.options;
  Diagnostics ignored("");
  const Model model = build_model(open_project(terms.design.project_of(0, terms.project)), registry(), ignored);
  const Graph& graph = model.graph;
  constexpr std::size_t longest_value = 200;  // the whole project's checksum covers the others
  Settings identity = settings_of(project, longest_value);

  std::vector<std::string> group_files(graph.files.begin() + 1, graph.files.end());
  for (const std::shared_ptr<const NodeType>& type : graph.file_types) {
    identity["the type " + type->name] += content_of(Project::from_text(type->file->text, type->file->path));
    std::erase(group_files, type->file->path);
  }
  for (const std::string& file : group_files) {
    // A shipped type whose node has an error is no file on disk.
    if (fs::exists(file))
      identity["the group file " + fs::path(file).filename().string()] = content_of(Project::open(file));
  }
  for (NodeId id = 1; id < std::ssize(model.nodes); ++id) {
    for (const fs::path& file : model.nodes[id].io.read_files)
      identity[fmt::format("the file {} of {}", file.filename().string(), graph.nodes[id].address)] = content_of(file);
  }
  if (const Properties& top = graph.nodes[root_node].properties; top.has("weights"))
    identity["the file of weights"] = content_of(find_data_file(graph, top, "weights"));

  std::string variants;
  for (const Variant& variant : terms.design.variants) {
    variants += variant_text(variant) + "\n";
    for (const auto& [address, value] : variant) {
      for (const fs::path& file : {fs::path(value), graph.folder / value}) {
        if (std::error_code error; (address.ends_with("file") || address.ends_with(".type")) &&
                                   fs::exists(file, error) && !identity.contains("the file " + value))
          identity["the file " + value] = content_of(file);
      }
    }
  }
  identity.insert({{"the sweep's format", "1"},
                   {"the set of members", fmt::format("{} ({})", terms.design.members(), checksum_text(variants))},
                   {"the whole project's checksum", content_of(project)},
                   {"seed", std::to_string(graph.seed)},
                   {"--steps", options.steps.value_or("not given")},
                   {"--load", options.load ? content_of(*options.load) : "not given"},
                   {"--evaluate", options.evaluate ? "given" : "not given"},
                   {"--print", options.printed.empty() ? "not given" : list_text(options.printed)},
                   {"the metric", terms.metric}});
  for (const auto& [name, value] : {std::pair("--validate-every", options.validate_every),
                                    {"--best", options.best},
                                    {"--patience", options.patience}}) {
    if (value) identity[name] = *value;
  }
  if (terms.tests_only_the_winner) identity["the use of test rows"] = "for the winner alone";
  if (options.validates_at_end) identity["the ranking"] = "by validation rows";
  return identity;
}

}  // namespace ganglion::runner
