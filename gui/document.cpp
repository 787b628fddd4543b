#include "gui/document.hpp"

#include "editing/relocate.hpp"
#include "formats/files.hpp"
#include "formats/text.hpp"
#include "gui/words.hpp"

namespace ganglion::gui {

class Document::Step : public QUndoCommand {
 public:
  Step(Document& document, const QString& title, std::string after, editing::Moves moves, int gesture)
      : QUndoCommand(as_menu_text(title)),
        document_(document),
        other_(std::move(after)),
        moves_(std::move(moves)),
        gesture_(gesture) {}

  void redo() override { swap(moves_); }
  void undo() override { swap(editing::reversed(moves_)); }

  int id() const override { return gesture_ > 0 ? gesture_ : -1; }
  bool mergeWith(const QUndoCommand* /*next*/) override { return true; }

 private:
  void swap(const editing::Moves& moves) {
    document_.adopt(Project::from_text(std::exchange(other_, document_.text()), document_.path()));
    Q_EMIT document_.changed(moves);
  }

  Document& document_;
  std::string other_;  // the text on the side of this step that the document is not on
  editing::Moves moves_;
  int gesture_;
};

Document::Document(const Registry& registry) : registry_(registry) { start_new(); }

QString Document::name() const { return has_file_ ? qt(path().filename().string()) : qt(revision_->graph().name); }

void Document::start_new() {
  start_with(Project::from_text(fmt::format("format: {}\nseed: 1\nsteps: 1000\nnodes: {{}}\n", project_format),
                                std::filesystem::current_path() / "Untitled.yaml"),
             false);
}

void Document::start_with(Project project, bool is_its_file) {
  revision_.reset();
  adopt(std::move(project));
  saved_text_ = text();
  has_file_ = is_its_file;
  history_.clear();
  Q_EMIT replaced();
}

void Document::adopt(Project project) {
  revision_ = editing::make_revision(std::move(project), registry_, revision_.get());
  section_ = editing::read_editor_section(revision_->project.tree());
}

std::optional<std::string> Document::change_on_disk() const {
  if (!has_file_ || !std::filesystem::is_regular_file(path())) return std::nullopt;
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

void Document::save_as(const std::filesystem::path& path) {
  require_writable(path);
  Project project = editing::relocated(revision_->project, registry_, std::filesystem::absolute(path));
  replace_file(path, project.source());
  // Earlier texts would look for their data in the wrong folder.
  if (project.source() != text()) history_.clear();
  const bool has_moved = project.path() != this->path();
  saved_text_ = project.source();
  has_file_ = true;
  if (has_moved) {
    adopt(std::move(project));
    Q_EMIT changed({});
  }
  Q_EMIT saved();
}

bool Document::edit(const QString& title, const Change& change, int gesture) {
  editing::Draft draft(revision_->project, registry_);
  try {
    change(draft);
    draft.settle();
  } catch (const InputError& error) {
    Q_EMIT refused(sentence(error.what()));
    return false;
  }
  if (draft.project().source() != text())
    history_.push(new Step(*this, title, draft.project().source(), draft.moves(), gesture));
  return true;
}

std::shared_ptr<const editing::Revision> Document::try_out(const Change& change) const {
  editing::Draft draft(revision_->project, registry_);
  change(draft);
  return editing::make_revision(draft.project(), registry_, revision_.get());
}

void Document::replace_text(const QString& title, const std::string& text) {
  Project::from_text(text, path());  // throws here, and not inside the history
  if (text != this->text()) history_.push(new Step(*this, title, text, {}, 0));
}

}  // namespace ganglion::gui
