#include "remote/mirror.hpp"

#include <fcntl.h>
#include <sys/file.h>

#include <fstream>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/hash.hpp"
#include "base/text.hpp"
#include "engine/project/data_paths.hpp"
#include "remote/sockets.hpp"

namespace ganglion::remote {

namespace fs = std::filesystem;

static fs::path without_dots(const fs::path& path) {
  const fs::path normal = path.lexically_normal();
  return normal.has_filename() ? normal : normal.parent_path();
}

fs::path folder_on_this_machine(const std::string& folder) {
  const std::string from_home = folder == "~" ? "" : folder.starts_with("~/") ? folder.substr(2) : folder;
  return without_dots(fs::path("/") / environment_variable("HOME") / from_home);
}

void write_sent_file(const fs::path& path, const std::string& content) {
  fs::create_directories(path.parent_path());
  if (!(std::ofstream(path, std::ios::binary) << content << std::flush))
    refuse("cannot write {}: {}", path.string(), last_error());
}

std::string replaced(std::string text, const std::string& old_part, const std::string& new_part) {
  for (std::size_t at = 0; (at = text.find(old_part, at)) != std::string::npos; at += new_part.size())
    text.replace(at, old_part.size(), new_part);
  return text;
}

std::string without_mirror(const std::string& text) {
  std::string real = text;
  const std::string start = (runs_folder() / "files-").string();
  for (std::size_t at = 0; (at = real.find(start, at)) != std::string::npos;)
    real.erase(at, real.find('/', at + start.size()) - at);
  return real;
}

// A project gets the same place each time, since its saved training is found by its path.
void Mirror::move_to_place_of(const fs::path& project) {
  if (project == project_) return;
  leave();
  for (int place = 1; root_.empty(); ++place) {
    const fs::path root = runs_folder() / fmt::format("files-{:016x}-{}", stable_hash(project.string()), place);
    lock_ = Descriptor(open((root.string() + ".lock").c_str(), O_CREAT | O_RDWR | O_CLOEXEC, S_IRUSR | S_IWUSR));
    if (!lock_) refuse("cannot write in {}: {}", runs_folder().string(), last_error());
    if (flock(lock_.get(), LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK) root_ = root;
  }
  project_ = project;
}

void Mirror::leave() {
  std::error_code ignored;
  if (!root_.empty()) fs::remove_all(std::exchange(root_, {}), ignored);
  project_.clear();
}

// No `..` leads out of it, since the path is absolute.
fs::path Mirror::mirrored(const fs::path& real) const { return root_ / without_dots(real).relative_path(); }

// The files come before any link, so none is written through one.
void Mirror::lay_out(const SentFiles& sent, const fs::path& folder) {
  fs::remove_all(root_);
  folder_ = folder;
  open_folders_.clear();
  const auto make_folder = [&](const fs::path& real) {
    fs::create_directories(mirrored(real));
    for (fs::path each = without_dots(real); open_folders_.insert(each).second;) each = each.parent_path();
  };
  make_folder(folder);
  for (const SentFile& file : sent.files) {
    const fs::path real = without_dots(folder / file.path);
    make_folder(real.parent_path());
    write_sent_file(mirrored(real), file.content);
  }
  for (const std::string& whole : sent.whole_folders) {
    const std::string start = without_dots(folder / whole).string() + "/";
    std::erase_if(open_folders_, [&](const fs::path& each) { return (each.string() + "/").starts_with(start); });
  }
}

void Mirror::link_the_rest() {
  std::error_code is_there_already;
  for (const fs::path& folder : open_folders_) {
    std::error_code unreadable;
    for (fs::directory_iterator each(folder, unreadable), end; each != end; each.increment(unreadable))
      fs::create_symlink(each->path(), mirrored(each->path()), is_there_already);
  }
}

std::shared_ptr<const editing::Revision> Mirror::unpack(const Parcel& parcel, const Registry& registry) {
  const fs::path folder = folder_on_this_machine(parcel.folder);
  if (parcel.files || root_.empty()) {
    move_to_place_of(folder / parcel.name);
    lay_out(parcel.files.value_or(SentFiles{}), folder);
  }
  if (parcel.files || parcel.rebuilds_model) link_the_rest();
  const Project project = Project::from_text(parcel.text, mirrored(folder_) / fs::path(parcel.name).filename());
  // A Logger writes in the working folder, and its file must outlast the mirror.
  std::error_code is_missing;
  fs::current_path(folder_, is_missing);
  if (is_missing) fs::current_path(folder_on_this_machine(""), is_missing);
  return last_ = editing::make_revision(project, registry, parcel.rebuilds_model ? nullptr : last_.get());
}

}  // namespace ganglion::remote
