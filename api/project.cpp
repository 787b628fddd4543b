#include <dlfcn.h>

#include <sstream>

#include "api/shared.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "editing/relocate.hpp"
#include "engine/model/plugins.hpp"
#include "exchange/import.hpp"
#include "nodes/registry.hpp"

namespace ganglion::api {
namespace {

namespace fs = std::filesystem;

std::shared_ptr<const Registry> standard_registry() { return {std::shared_ptr<void>(), &standard_nodes()}; }

// A program such as Python loads this library privately, and a plug-in could then not find the engine.
void show_engine_to_plugins() {
  if (Dl_info own{}; dladdr(reinterpret_cast<void*>(&show_engine_to_plugins), &own) != 0)
    dlopen(own.dli_fname, RTLD_NOW | RTLD_NOLOAD | RTLD_GLOBAL);
}

// A path that was set, and not read from the file, is tried in the working directory first. A text cannot say that.
ganglion::Project with_set_paths_in_full(ganglion::Project project, const Registry& registry) {
  if (is_same_file(project.path().parent_path(), fs::current_path())) return project;
  const Graph graph = graph_ignoring_errors(project, registry);
  for (const Node& node : graph.nodes) {
    if (node.type == nullptr && !node.address.empty()) continue;
    for (const Property& property : node.type != nullptr ? node.type->properties : project_properties()) {
      const std::string& name = property.name;
      if (property.type != PropertyType::path || !node.properties.was_given(name) || node.properties.line(name) > 0)
        continue;
      std::error_code ignored;
      if (const fs::path path = node.properties.text(name); path.is_relative() && fs::exists(path, ignored))
        project.set(node.address.empty() ? name : node.address + "." + name, fs::absolute(path).string());
    }
  }
  return project;
}

}  // namespace

Graph graph_ignoring_errors(const ganglion::Project& project, const Registry& registry) {
  Diagnostics ignored("");
  return read_graph(project, registry, ignored);
}

Model checked_model(const ganglion::Project& project, const Registry& registry, std::vector<std::string>& warnings) {
  Diagnostics diagnostics(project.path().string());
  Model model = build_model(project, registry, diagnostics);
  if (diagnostics.has_errors()) refuse("{}", trimmed(diagnostics.text()));
  std::istringstream lines(diagnostics.text());
  for (std::string line; std::getline(lines, line);) warnings.push_back(line);
  return model;
}

Tensor tensor_of(Array array) {
  array = to_float32(std::move(array));
  const std::span<const float> values = array.values<float>();
  return {array.shape, {values.begin(), values.end()}};
}

Project::Project()
    : state_(std::make_unique<State>(
          State{ganglion::Project::from_text("format: 1\n", fs::absolute("project")), standard_registry()})) {}

Project::Project(const Project& other) : state_(std::make_unique<State>(*other.state_)) {}

Project& Project::operator=(const Project& other) {
  if (this != &other) *state_ = State(*other.state_);
  return *this;
}

Project::~Project() = default;

Project Project::open(const fs::path& path) {
  Project opened;
  opened.state_->own_files[fs::absolute(path).lexically_normal()] = FileVersion::of(path);
  opened.state_->project = with_public_errors([&] { return ganglion::Project::open(fs::absolute(path)); });
  return opened;
}

Project Project::from_text(const std::string& yaml, const fs::path& path) {
  Project parsed;
  parsed.state_->project = with_public_errors([&] { return ganglion::Project::from_text(yaml, fs::absolute(path)); });
  parsed.state_->frames = frames_named_by(parsed.state_->project);
  return parsed;
}

void Project::add(const std::string& address, const std::string& type,
                  const std::vector<std::pair<std::string, std::string>>& properties) {
  with_public_errors([&] {
    if (!is_node_name(split_address(address).second))
      refuse("'{}' is no address for a node: a name needs some text, and no '.'", address);
    const NodeType* known = find_type(*state_->registry, type);
    yaml::Value node = yaml::Value::map(known == nullptr || known->nesting == Nesting::leaf);
    node.set("type", yaml::Value::scalar(type));
    for (const auto& [key, value] : properties) node.set(folded(key), parse_setting(value));
    state_->project.add_node(address, std::move(node));
  });
}

void Project::remove(const std::string& address) {
  with_public_errors([&] { state_->project.remove_node(address); });
  if (!state_->frames.empty()) state_->frames = frames_named_by(state_->project);
}

void Project::set(const std::string& address, const std::string& value) {
  with_public_errors([&] {
    forget_frame(state_->project, state_->frames, address);
    state_->project.set(address, value);
  });
  if (!state_->frames.empty()) state_->frames = frames_named_by(state_->project);
}

void Project::define(const std::string& type, Function function) {
  with_public_errors([&] {
    const NodeType* standard = find_type(standard_nodes(), type);
    if (standard != nullptr && !standard->file) refuse("there is already a node type '{}'", type);
    Registry registry = *state_->registry;
    std::erase_if(registry, [&](const NodeType& earlier) { return folded(earlier.name) == folded(type); });
    registry.push_back(function_type(type, std::move(function)));
    state_->registry = std::make_shared<const Registry>(std::move(registry));
  });
}

void Project::load_plugin(const fs::path& library) {
  show_engine_to_plugins();
  Registry registry = *state_->registry;
  with_public_errors([&] { ganglion::load_plugin(library, registry); });
  state_->registry = std::make_shared<const Registry>(std::move(registry));
}

std::vector<std::string> Project::check() const {
  std::vector<std::string> warnings;
  with_public_errors([&] { checked_model(state_->project, *state_->registry, warnings); });
  return warnings;
}

std::string Project::text() const {
  return with_public_errors([&] { return state_->project.text(); });
}

std::pair<std::string, fs::path> Project::text_and_path() const {
  return with_public_errors([&] {
    return std::pair(with_set_paths_in_full(state_->project, *state_->registry).text(), state_->project.path());
  });
}

std::vector<std::string> Project::save(const fs::path& path) const {
  return with_public_errors([&] {
    const OutputFile file(path, FileKind::project);
    FileVersion& own = state_->own_files[fs::absolute(path).lexically_normal()];
    const Registry& registry = *state_->registry;
    ganglion::Project moved =
        editing::relocated(with_set_paths_in_full(state_->project, registry), registry, fs::absolute(path));
    save_frames(moved, state_->frames);
    std::vector<std::string> notes = file.replace(moved.text(), own);
    own = FileVersion::of(path);
    return notes;
  });
}

std::vector<std::string> import_model(const fs::path& model, const fs::path& project, const ImportOptions& options) {
  exchange::ImportRequest request{.model = model, .project = project};
  if (!options.shape.empty()) request.shapes.push_back({.sample = options.shape});
  for (const auto& [input, shape] : options.shapes) request.shapes.push_back({input, shape});
  if (!options.weights.empty()) request.weights = options.weights;
  if (!options.loss.empty()) request.loss = options.loss;
  request.dt = options.dt;
  return with_public_errors([&] { return exchange::import_model(request).warnings; });
}

std::string version() { return GANGLION_VERSION; }

}  // namespace ganglion::api
