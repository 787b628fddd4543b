#include <dlfcn.h>

#include <sstream>

#include "api/shared.hpp"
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

}  // namespace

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

Project Project::from_text(const std::string& yaml) {
  Project parsed;
  parsed.state_->project =
      with_public_errors([&] { return ganglion::Project::from_text(yaml, fs::absolute("project")); });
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
}

void Project::set(const std::string& address, const std::string& value) {
  with_public_errors([&] { state_->project.set(address, value); });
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

std::vector<std::string> Project::save(const fs::path& path) const {
  return with_public_errors([&] {
    const OutputFile file(path, FileKind::project);
    FileVersion& own = state_->own_files[fs::absolute(path).lexically_normal()];
    std::vector<std::string> notes =
        file.replace(editing::relocated(state_->project, *state_->registry, fs::absolute(path)).text(), own);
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
