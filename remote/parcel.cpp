#include "remote/parcel.hpp"

#include <algorithm>
#include <fstream>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "engine/project/data_paths.hpp"
#include "engine/project/expansion.hpp"

namespace ganglion::remote {
namespace {

namespace fs = std::filesystem;

// A quarter of a minute on a slow link. What a node needs beyond this is data, which is found there.
constexpr std::uintmax_t most_bytes_of_a_node = 16'000'000;
constexpr std::size_t most_files_of_a_node = 10'000;

bool starts_with(const fs::path& path, const fs::path& folder) {
  return std::ranges::mismatch(folder, path).in1 == folder.end();
}

// The file itself or those in the folder, but only a few more than can be sent.
std::vector<fs::path> files_at(const fs::path& path) {
  std::error_code ignored;
  if (fs::is_regular_file(path, ignored)) return {path};
  std::vector<fs::path> files;
  constexpr auto options =
      fs::directory_options::follow_directory_symlink | fs::directory_options::skip_permission_denied;
  for (fs::recursive_directory_iterator each(path, options, ignored), end;
       each != end && files.size() <= most_files_of_a_node; each.increment(ignored)) {
    if (each->is_regular_file(ignored)) files.push_back(each->path());
  }
  return files;
}

bool are_small(const std::vector<fs::path>& paths) {
  std::set<fs::path> files;
  std::uintmax_t bytes = 0;
  for (const fs::path& path : paths) {
    for (const fs::path& file : files_at(path)) bytes += files.insert(file).second ? FileVersion::of(file).bytes : 0;
    if (bytes > most_bytes_of_a_node || files.size() > most_files_of_a_node) return false;
  }
  return true;
}

std::string folder_there(const fs::path& folder) {
  const fs::path home = environment_variable("HOME");
  return (!home.empty() && starts_with(folder, home) ? folder.lexically_relative(home) : folder).string();
}

}  // namespace

std::string content_of(const fs::path& file) {
  std::error_code error;
  std::string content(fs::is_regular_file(file, error) ? fs::file_size(file) : 0, '\0');
  if (!std::ifstream(file, std::ios::binary).read(content.data(), std::ssize(content)))
    refuse("cannot read {}: {}", file.string(), last_error());
  return content;
}

// A path that does not start at the project's folder names something that each machine has by itself.
void Packer::note(const std::vector<fs::path>& paths, const fs::path& folder) {
  if (!are_small(paths)) return;
  for (const fs::path& path : paths) {
    if (starts_with(fs::absolute(path), folder)) paths_.insert(fs::absolute(path));
  }
}

Parcel Packer::pack(const editing::Revision& revision, bool is_another_project) {
  const fs::path folder = fs::absolute(revision.project.path()).parent_path();
  if (std::exchange(project_folder_, folder) != folder || is_another_project) {
    paths_.clear();
    sent_.reset();
  }
  Diagnostics found(revision.project.path().string());
  expand_project(revision.project, *revision.registry, found);
  for (const std::string& file : std::span(found.files()).subspan(1)) note({file}, folder);
  for (const BuiltNode& node : revision.model->nodes) note(node.io.read_files, folder);
  if (const Properties& own = revision.graph().nodes[root_node].properties; own.has("weights"))
    note({folder / own.text("weights")}, folder);

  Parcel parcel{.folder = folder_.empty() ? folder_there(folder.lexically_normal()) : folder_,
                .name = revision.project.path().filename().string(),
                .text = revision.project.source(),
                .rebuilds_model = std::exchange(model_, revision.model).lock() != revision.model,
                .has_errors = revision.has_errors()};
  std::erase_if(paths_, [](const fs::path& path) { return !are_small({path}); });
  std::map<fs::path, FileVersion> versions;
  for (const fs::path& path : paths_) {
    for (const fs::path& file : files_at(path)) versions[file] = FileVersion::of(file);
  }
  came_from_there_ = came_from_there_ && !is_another_project;
  if (versions == sent_ || came_from_there_) return parcel;
  SentFiles& sent = parcel.files.emplace();
  for (const auto& [file, version] : versions)
    sent.files.push_back({file.lexically_relative(folder).string(), content_of(file)});
  for (const fs::path& path : paths_) {
    if (fs::is_directory(path)) sent.whole_folders.push_back(path.lexically_relative(folder).string());
  }
  sent_ = std::move(versions);
  return parcel;
}

}  // namespace ganglion::remote
