#include "gui/document.hpp"

#include <QDir>

#include "base/files.hpp"
#include "base/text.hpp"
#include "editing/relocate.hpp"
#include "formats/output_file.hpp"
#include "gui/samples.hpp"
#include "gui/widgets.hpp"
#include "gui/words.hpp"
#include "live/autosave.hpp"

namespace ganglion::gui {

std::filesystem::path working_folder() {
  std::error_code is_gone;
  const std::filesystem::path folder = std::filesystem::current_path(is_gone);
  return is_gone ? std::filesystem::path(QDir::homePath().toStdString()) : folder;
}

Project empty_project(const std::filesystem::path& path) {
  return Project::from_text(fmt::format("format: {}\nseed: 1\nsteps: 1000\nnodes: {{}}\n", project_format), path);
}

class Document::Step : public QUndoCommand {
 public:
  Step(Document& document, const QString& title, std::string after, editing::Moves moves, int gesture)
      : QUndoCommand(as_menu_text(title)),
        document_(document),
        other_(std::move(after)),
        other_path_(document.path()),
        moves_(std::move(moves)),
        gesture_(gesture) {}

  void redo() override { swap(moves_); }
  void undo() override { swap(editing::reversed(moves_)); }

  int id() const override { return gesture_ > 0 ? gesture_ : -1; }
  bool mergeWith(const QUndoCommand* /*next*/) override { return true; }

 private:
  void swap(const editing::Moves& moves) {
    Project project =
        Project::from_text(std::exchange(other_, document_.text()), std::exchange(other_path_, document_.path()));
    if (project.path() != document_.path())
      project = editing::relocated(project, document_.registry(), document_.path(),
                                   [this](const std::filesystem::path& file) {
                                     return document_.copies_.contains(file) ? document_.copies_.at(file) : file;
                                   });
    document_.adopt(std::move(project));
    Q_EMIT document_.changed(moves);
  }

  Document& document_;
  std::string other_;                 // the text on the side of this step that the document is not on
  std::filesystem::path other_path_;  // from which its relative paths start
  editing::Moves moves_;
  int gesture_;
};

Document::Document(const Registry& registry) : registry_(remote::with_stand_ins(registry, stand_ins_)) { start_new(); }

QString Document::name() const { return has_file_ ? qt(path().filename().string()) : qt(revision_->graph().name); }

void Document::start_new() { start_with(empty_project(working_folder() / live::untitled_file), false); }

void Document::start_with(Project project, bool is_its_file) {
  revision_.reset();
  adopt(std::move(project));
  saved_text_ = text();
  has_file_ = is_its_file;
  copies_.clear();
  history_.clear();
  Q_EMIT replaced();
}

void Document::adopt(Project project) {
  revision_ = revision_of(std::move(project), revision_.get());
  section_ = editing::read_editor_section(revision_->project.tree());
}

void Document::set_has_typing(bool has_typing) {
  if (std::exchange(has_typing_, has_typing) != has_typing) Q_EMIT typing_changed();
}

bool Document::take_typing() {
  commit_typing();
  Q_EMIT typing_needed();
  return !has_typing_;
}

std::optional<std::string> Document::change_on_disk() const {
  if (std::error_code ignored; !has_file_ || !std::filesystem::is_regular_file(path(), ignored)) return std::nullopt;
  try {
    std::string text = decode_text(read_file(path()));
    if (text != saved_text_) return text;
  } catch (const InputError&) {
    // Saving will say what is wrong with the file.
  }
  return std::nullopt;
}

void Document::reload() {
  const Project project = Project::open(path());
  saved_text_ = project.source();
  replace_text("Reload", project.source());
}

void Document::set_runs_elsewhere(bool runs_elsewhere) {
  runs_elsewhere_ = runs_elsewhere;
  stand_ins_->clear();
}

void Document::add_stand_ins(const remote::StandIns& more) {
  for (const auto& [key, stand_in] : more) (*stand_ins_)[key] = stand_in;
  if (revision_->has_errors()) check_files(true);
}

void Document::check_files(bool data_too) {
  auto checked = revision_of(revision_->project, data_too ? nullptr : revision_.get());
  const bool has_the_same_errors =
      revision_->has_errors() && yaml::same_content(checked->whole, revision_->whole) &&
      std::ranges::equal(checked->problems, revision_->problems, {}, &Diagnostic::cause, &Diagnostic::cause);
  if (checked->model == revision_->model || has_the_same_errors) return;
  revision_ = std::move(checked);
  Q_EMIT changed({});
}

std::vector<std::string> Document::save_as(const std::filesystem::path& path) {
  const OutputFile file(path, FileKind::project);
  Project project = editing::relocated(
      revision_->project, registry_, std::filesystem::absolute(path), [&](const std::filesystem::path& named) {
        return copies_[named] = own_copy(named, std::filesystem::absolute(path).parent_path());
      });
  const bool is_own = has_file_ && is_same_file(path, this->path()) && !change_on_disk();
  std::vector<std::string> notes = file.replace(project.source(), is_own ? FileVersion::of(path) : FileVersion{});

  const bool has_moved = project.path() != this->path();
  saved_text_ = project.source();
  has_file_ = true;
  if (has_moved) {
    adopt(std::move(project));
    Q_EMIT changed({});
  }
  Q_EMIT saved();
  return notes;
}

bool Document::edit(const QString& title, const Change& change, int gesture) {
  editing::Draft draft(revision_->project, registry_);
  std::string after;
  try {
    change(draft);
    draft.settle();
    if (is_fixed_ && !editing::differ_only_in_layout(draft.project(), revision_->project))
      refuse("this run was started from the command line, so its project cannot be edited");
    after = draft.text_after(text());
  } catch (const std::exception& error) {
    Q_EMIT refused(sentence(error.what()));
    return false;
  }
  if (after != text()) history_.push(new Step(*this, title, std::move(after), draft.moves(), gesture));
  return true;
}

std::shared_ptr<const editing::Revision> Document::try_out(const Change& change) const {
  editing::Draft draft(revision_->project, registry_);
  change(draft);
  return revision_of(draft.project(), revision_.get());
}

void Document::replace_text(const QString& title, const std::string& text) {
  Project::from_text(text, path());  // throws here, and not inside the history
  if (text != this->text()) history_.push(new Step(*this, title, text, {}, 0));
}

}  // namespace ganglion::gui
