#include "runner/sweep/folder.hpp"

#include <nlohmann/json.hpp>

#include <fcntl.h>
#include <sys/file.h>
#include "base/files.hpp"
#include "base/readers.hpp"
#include "editing/relocate.hpp"
#include "engine/project/data_paths.hpp"
#include "engine/project/settings.hpp"
#include "runner/loading.hpp"

namespace ganglion::runner {
namespace {

namespace fs = std::filesystem;
using nlohmann::json;

constexpr const char* identity_file = "sweep.json";

std::string identity_text(const Settings& identity) {
  return json(identity).dump(1, ' ', false, json::error_handler_t::replace);
}

// A path from the command line may be meant from the working directory.
void anchor_set_paths(Project& project) {
  Diagnostics ignored("");
  const Graph graph = read_graph(project, registry(), ignored);
  for (const Node& node : std::span(graph.nodes).subspan(1)) {
    for (const Property& property : node.type->properties) {
      if (property.type != PropertyType::path || !node.properties.was_given(property.name) ||
          node.properties.line(property.name) > 0)
        continue;
      if (const fs::path typed = node.properties.text(property.name); fs::exists(typed))
        project.set(node.address + "." + property.name, fs::absolute(typed).string());
    }
  }
}

}  // namespace

SweepFolder::SweepFolder(fs::path path) : path_(std::move(path)) {
  if (path_.empty()) refuse("-o needs the name of a folder");
}

void SweepFolder::check(const Settings& identity) const {
  if (fs::exists(path_) && !fs::is_directory(path_)) refuse("-o needs a folder, and {} is a file", path_.string());
  if (!fs::exists(path_ / identity_file)) {
    for (const char* name : {"results.csv", "ranking.csv", "curves.svg", "best.yaml", "best.safetensors"}) {
      if (fs::exists(path_ / name)) refuse("the sweep would replace {}; name another folder", (path_ / name).string());
    }
    return;
  }
  Settings before;
  try {
    before = json::parse(read_file(path_ / identity_file)).get<Settings>();
  } catch (const std::exception&) {
    refuse("{} is damaged", (path_ / identity_file).string());
  }
  const std::vector<std::string> changes = differences(before, json::parse(identity_text(identity)).get<Settings>());
  if (!changes.empty())
    refuse("{} holds another sweep: {}. Name another folder, or delete that", path_.string(), changes.front());
}

void SweepFolder::claim(const Settings& identity) const {
  if (!fs::exists(path_ / identity_file)) replace_file(path_ / identity_file, identity_text(identity) + "\n");
}

void SweepFolder::lock() const {
  // Some network file systems have no locks, which is no reason to stop.
  if (flock(open(path_.c_str(), O_RDONLY | O_CLOEXEC), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
    refuse("another sweep is running in {}", path_.string());
}

fs::path SweepFolder::file_of(std::size_t member, const char* ending) const {
  return path_ / "members" / fmt::format("{}.{}", member + 1, ending);
}

std::optional<Outcome> SweepFolder::outcome_of(std::size_t member) const {
  const fs::path file = file_of(member, "json");
  if (!fs::exists(file)) return std::nullopt;
  try {
    const std::vector<Outcome> kept = parse_outcomes(read_file(file));
    if (kept.size() != 1 || kept[0].member != member) refuse("it is another member's");
    return kept[0];
  } catch (const InputError& error) {
    refuse("{}: {}; without it the member starts anew", file.string(), error.what());
  }
}

void SweepFolder::keep(const Outcome& outcome) const {
  replace_file(file_of(outcome.member, "json"), to_json_text({outcome}));
}

void SweepFolder::keep_best(std::size_t member, Project project) const {
  write_result("best.safetensors", as_text(MappedFile(checkpoint_of(member)).bytes));
  anchor_set_paths(project);
  Project moved = editing::relocated(project, registry(), fs::absolute(path_ / "best.yaml"));
  moved.set("weights", "best.safetensors");
  write_result("best.yaml", moved.text());
}

void SweepFolder::write_result(const char* name, std::string_view content) const {
  warn(OutputFile(path_ / name, FileKind::sweep_result).replace(content));
}

}  // namespace ganglion::runner
