#include "gui/window/project_files.hpp"

#include <QFileInfo>
#include <QSettings>

#include "gui/dialogs.hpp"
#include "gui/training_guard.hpp"
#include "gui/widgets.hpp"
#include "gui/words.hpp"

namespace ganglion::gui {

QStringList recent_files() {
  QStringList files = QSettings().value("recent").toStringList();
  files.removeIf([](const QString& file) { return !QFileInfo(file).isFile(); });
  return files;
}

void ProjectFiles::remember() const {
  QStringList files = recent_files();
  files.prepend(qt(document_.path().lexically_normal().string()));
  files.removeDuplicates();
  QSettings().setValue("recent", files.mid(0, 8));
}

bool ProjectFiles::may_discard() { return may_drop_changes() && may_drop_training(&window_, document_, session_); }

bool ProjectFiles::may_drop_changes() {
  commit_typing();
  if (!document_.is_modified() && !document_.has_typing()) return true;
  const int answer = ask(&window_, QString("Save the changes to %1?").arg(document_.name()), "Otherwise they are lost.",
                         {"Save", "Discard", "Cancel"});
  return answer == 1 || (answer == 0 && save() && !document_.has_typing());
}

bool ProjectFiles::start_new() {
  if (!may_discard()) return false;
  document_.start_new();
  return true;
}

bool ProjectFiles::open() {
  const auto path = ask_what_to_open(&window_, "Open a project", "Projects (*.yaml *.yml)", folder_for(document_));
  return path && open(*path);
}

void ProjectFiles::load(const std::filesystem::path& path) {
  document_.start_with(Project::open(std::filesystem::absolute(path)), true);
}

bool ProjectFiles::open(const std::filesystem::path& path) {
  return may_discard() && attempt(&window_, "Cannot open the project", [&] {
           load(path);
           remember();
         });
}

bool ProjectFiles::open_sample(const std::filesystem::path& path) {
  return may_discard() &&
         attempt(&window_, "Cannot open the sample", [&] { document_.start_with(Project::open(path), false); });
}

bool ProjectFiles::save() {
  document_.take_typing();
  if (!document_.has_file()) return save_as();
  if (document_.change_on_disk()) {
    const int answer =
        ask(&window_, QString("Another program has changed %1").arg(document_.name()),
            "If you save over it, their version is kept under another name.", {"Save as…", "Save over it", "Cancel"});
    if (answer != 1) return answer == 0 && save_as();
  }
  return save_to(std::filesystem::path(document_.path()));
}

bool ProjectFiles::save_as() {
  document_.take_typing();
  const auto path = ask_where_to_save(&window_, "Save the project", "Projects", "yaml",
                                      folder_for(document_) / document_.path().filename());
  return path && save_to(*path);
}

bool ProjectFiles::save_to(const std::filesystem::path& path) {
  return attempt(&window_, "Cannot save the project", [&] {
    for (const std::string& note : document_.save_as(path)) Q_EMIT session_.told({live::Message::Kind::warning, note});
    remember();
  });
}

void ProjectFiles::check_disk() {
  document_.check_files(document_.revision()->has_errors());
  const std::optional<std::string> text = document_.change_on_disk();
  if (!text || std::exchange(passed_over_, *text) == *text) return;
  if (document_.is_modified() &&
      ask(&window_, QString("Another program has changed %1").arg(document_.name()),
          "Reloading can be undone, which brings back your own changes.", {"Reload", "Keep mine"}) != 0)
    return;
  if (attempt(&window_, "Cannot reload the project", [&] { document_.reload(); })) passed_over_.clear();
}

}  // namespace ganglion::gui
