#include "live/autosave.hpp"

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/hash.hpp"
#include "base/text.hpp"

namespace ganglion::live {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view autosave_stem = "autosave-";

// Empty if the user has no home.
fs::path autosave_folder() {
  for (const auto& [variable, below] : {std::pair("XDG_DATA_HOME", ""), {"HOME", ".local/share"}}) {
    const char* value = std::getenv(variable);  // NOLINT(concurrency-mt-unsafe): nothing sets it
    if (value != nullptr && fs::path(value).is_absolute())
      return fs::path(value) / below / "ganglion/ganglion/training";
  }
  return {};
}

fs::path autosaved_checkpoint(const std::string& name) { return autosave_folder() / (name + ".safetensors"); }
fs::path autosaved_project(const std::string& name) { return autosave_folder() / (name + ".yaml"); }

// Newest first. Only names of its own making count, since it removes what it lists.
std::vector<std::string> autosaved_names(std::string_view prefix) {
  std::multimap<std::int64_t, std::string, std::greater<>> by_time;
  std::error_code no_folder;
  for (const fs::directory_entry& entry : fs::directory_iterator(autosave_folder(), no_folder)) {
    const std::string name = entry.path().stem().string();
    const std::string rest = name.substr(std::min(name.size(), autosave_stem.size()));
    if (entry.path().extension() == ".yaml" && name.starts_with(prefix) && rest.size() == 33 &&
        rest.find_first_not_of("0123456789abcdef-") == std::string::npos)
      by_time.emplace(FileVersion::of(entry.path()).nanoseconds, name);
  }
  std::vector<std::string> names;
  for (const auto& [time, name] : by_time) names.push_back(name);
  return names;
}

void remove_autosave(const std::string& name) {
  std::error_code ignored;
  fs::remove(autosaved_checkpoint(name), ignored);
  fs::remove(autosaved_project(name), ignored);
}

}  // namespace

void Autosave::set_interval(std::optional<double> seconds) {
  interval_ = seconds ? std::optional(Seconds(*seconds)) : std::nullopt;
  list();
}

void Autosave::set_project(const fs::path& path) {
  const std::string prefix =
      path.empty() ? "" : fmt::format("{}{:016x}-", autosave_stem, stable_hash(path.lexically_normal().string()));
  if (std::exchange(prefix_, prefix) == prefix) return;
  shares_prefix_ = path.filename() == untitled_file;
  written_.clear();
  start_new_file();
  unsaved_ = training_;
  list();
}

void Autosave::list() {
  const std::vector<SavedTraining> before = std::exchange(saved_, {});
  if (!interval_ || prefix_.empty()) return;
  for (const std::string& name : autosaved_names(prefix_)) {
    try {
      const fs::path checkpoint = autosaved_checkpoint(name);
      const std::optional<std::int64_t> steps = parse_integer(read_safetensors_metadata(checkpoint)["ganglion.steps"]);
      const auto known = std::ranges::find(before, name, &SavedTraining::name);
      if (!steps) continue;
      saved_.push_back({name, *steps, FileVersion::of(checkpoint).nanoseconds / 1'000'000'000,
                        known != before.end() ? known->project
                                              : std::make_shared<const std::string>(
                                                    read_file(autosaved_project(name), limits::project_bytes))});
    } catch (const std::runtime_error&) {
      // A kill came between its two files, or another editor has just removed it.
    }
  }
}

fs::path Autosave::checkpoint_of(const std::string& name) const {
  if (std::ranges::count(saved_, name, &SavedTraining::name) == 0) refuse("that saved training is no longer kept");
  return autosaved_checkpoint(name);
}

void Autosave::note_training(Clock::duration spent) {
  training_ += spent;
  unsaved_ += spent;
}

bool Autosave::is_due() const {
  constexpr int run_time_per_save_time = 100;
  return is_behind() && unsaved_ >= *interval_ && unsaved_ >= run_time_per_save_time * cost_;
}

bool Autosave::is_behind() const { return interval_ && training_ >= *interval_ && unsaved_.count() > 0; }

void Autosave::start_new_run() {
  start_new_file();
  training_ = unsaved_ = cost_ = {};
}

void Autosave::save(RunController& run, const std::string& project) {
  unsaved_ = {};
  const fs::path folder = autosave_folder();
  if (folder.empty()) refuse("HOME is not set");
  run.require_finite_weights();
  run.prepare_to_save();
  const Clock::time_point start = Clock::now();
  if (fs::create_directories(folder)) fs::permissions(folder, fs::perms::owner_all);
  if (name_.empty())
    name_ = fmt::format("{}{:016x}", prefix_, std::chrono::system_clock::now().time_since_epoch().count());
  written_.insert(name_);
  // The project first, so that no checkpoint is ever without it.
  replace_file(autosaved_project(name_), project);
  run.save(OutputFile(autosaved_checkpoint(name_), FileKind::checkpoint));
  list();
  prune();
  list();
  cost_ = Clock::now() - start;
}

// A project keeps its two latest and its longest training, which a few short tries must not push out.
void Autosave::prune() const {
  constexpr std::int64_t most_bytes = 4'000'000'000;
  constexpr int most_files = 200;
  constexpr int latest_of_a_project = 2;
  std::vector<SavedTraining> own = saved_;
  if (shares_prefix_) std::erase_if(own, [this](const SavedTraining& each) { return !written_.contains(each.name); });
  const auto longest = std::ranges::max_element(own, {}, &SavedTraining::steps);
  for (auto each = own.begin(); each != own.end(); ++each) {
    if (each - own.begin() >= latest_of_a_project && each != longest && each->name != name_)
      remove_autosave(each->name);
  }
  std::int64_t bytes = 0;
  int files = 0;
  for (const std::string& name : autosaved_names(autosave_stem)) {
    bytes += FileVersion::of(autosaved_checkpoint(name)).bytes;
    if ((++files > most_files || bytes > most_bytes) && name != name_) remove_autosave(name);
  }
}

}  // namespace ganglion::live
