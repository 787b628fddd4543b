#include "formats/samples/sample_files.hpp"

#include <algorithm>
#include <map>

#include "base/error.hpp"
#include "base/text.hpp"

namespace ganglion {
namespace {

namespace fs = std::filesystem;

bool is_hidden(const fs::path& path) {
  return path.filename().string().starts_with('.') || path.filename() == "__MACOSX";
}

void add_file_names(const fs::path& folder, IsSample is_sample, const std::string& prefix,
                    std::vector<std::string>& names) {
  constexpr int deepest = 16;
  if (std::ranges::count(prefix, '/') > deepest) refuse("its folders nest more than {} deep, at {}", deepest, prefix);
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    const std::string name = prefix + entry.path().filename().string();
    if (is_hidden(entry.path())) continue;
    if (entry.is_directory()) {
      add_file_names(entry.path(), is_sample, name + "/", names);
    } else if (is_sample(entry.path())) {
      names.push_back(name);
    }
  }
}

std::optional<fs::path> find_subfolder(const fs::path& folder, std::initializer_list<const char*> names) {
  for (const char* name : names) {
    for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
      if (entry.is_directory() && folded(entry.path().filename().string()) == name) return entry.path();
    }
  }
  return std::nullopt;
}

std::optional<fs::path> only_subfolder(const fs::path& folder, IsSample is_sample) {
  std::vector<fs::path> found;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    if (!is_hidden(entry.path()) && (entry.is_directory() || is_sample(entry.path()))) found.push_back(entry.path());
  }
  return found.size() == 1 && fs::is_directory(found[0]) && !fs::is_symlink(found[0]) ? std::optional(found[0])
                                                                                      : std::nullopt;
}

// As an archive unpacks to, or a lone `train`.
bool is_wrapper(const fs::path& folder, IsSample is_sample) {
  return std::none_of(fs::directory_iterator(folder), {}, [&](const fs::directory_entry& entry) {
    return !is_hidden(entry.path()) && is_sample(entry.path());
  });
}

}  // namespace

SampleFiles list_sample_files(const fs::path& folder, IsSample is_sample) {
  SampleFiles files{folder, {}};
  add_file_names(folder, is_sample, "", files.names);
  std::ranges::sort(files.names, [](const std::string& a, const std::string& b) {
    const std::string first = a.substr(0, a.find('/'));
    const std::string second = b.substr(0, b.find('/'));
    return first == second ? comes_before(a, b) : comes_before(first, second);
  });
  return files;
}

SampleFileSets find_sample_files(const fs::path& path, IsSample is_sample, bool wants_classes) {
  if (!fs::is_directory(path)) return {{path.parent_path(), {path.filename().string()}}, {}};
  if (const std::optional<fs::path> inner = wants_classes ? only_subfolder(path, is_sample) : std::nullopt;
      inner && is_wrapper(*inner, is_sample))
    return find_sample_files(*inner, is_sample, true);
  // `train` beside others may be a class of vehicles.
  const std::optional<fs::path> training = find_subfolder(path, {"train", "training"});
  const std::optional<fs::path> test =
      find_subfolder(path, {"test", "testing", "val", "valid", "validation", "eval", "dev"});
  if (!wants_classes || !training || !test) return {list_sample_files(path, is_sample), {}};
  SampleFileSets sets{list_sample_files(*training, is_sample), {}};
  sets.test = list_sample_files(*test, is_sample);
  return sets;
}

std::optional<Samples> classes_of(const std::vector<std::string>& names) {
  const auto is_loose = [](const std::string& name) { return name.find('/') == std::string::npos; };
  if (std::ranges::all_of(names, is_loose)) return std::nullopt;
  if (const auto loose = std::ranges::find_if(names, is_loose); loose != names.end())
    refuse("{} lies in no class's folder", *loose);
  std::vector<Label> labels;
  std::vector<float> indices;
  std::map<std::string, std::size_t> known;
  for (const std::string& name : names) {
    const auto [entry, is_new] = known.emplace(name.substr(0, name.find('/')), labels.size());
    if (is_new) labels.push_back({entry->first, name});
    indices.push_back(static_cast<float>(entry->second));
  }
  Samples classes = Samples::of(Array::of_floats({std::ssize(indices)}, indices), std::move(labels));
  classes.has_fixed_order = true;
  return classes;
}

}  // namespace ganglion
