// The project that is being edited. Its text is all of its state, so undoing an edit gives back the same bytes.
#pragma once

#include <QObject>
#include <QUndoStack>
#include <functional>

#include "editing/editor_section.hpp"
#include "editing/revision.hpp"
#include "remote/stand_ins.hpp"

namespace ganglion::gui {

using Change = std::function<void(editing::Draft&)>;

// The home folder, if the working one is gone.
std::filesystem::path working_folder();

// Without nodes. Its path says where its data is looked for.
Project empty_project(const std::filesystem::path& path);

class Document : public QObject {
  Q_OBJECT

 public:
  explicit Document(const Registry& registry);

  const Registry& registry() const { return registry_; }
  const std::shared_ptr<const editing::Revision>& revision() const { return revision_; }
  const editing::EditorSection& section() const { return section_; }
  const std::string& text() const { return revision_->project.source(); }
  const std::filesystem::path& path() const { return revision_->project.path(); }
  QString name() const;
  QUndoStack& history() { return history_; }

  void start_new();

  // Without `is_its_file`, the project's path only says where its data is, as for a sample.
  void start_with(Project project, bool is_its_file);

  bool has_file() const { return has_file_; }
  const std::string& saved_text() const { return saved_text_; }
  bool is_modified() const { return text() != saved_text_; }

  // Whether a node's text has been edited, and is not yet part of the project.
  bool has_typing() const { return has_typing_; }
  void set_has_typing(bool has_typing);
  // Takes in what is being typed, before the project is saved or run. False if some of it was refused.
  bool take_typing();

  // The file's text, if another program has changed it since it was read or saved.
  std::optional<std::string> change_on_disk() const;
  void reload();

  // Looks again at the files that the project names: at its groups' files, and with `data_too` at all.
  void check_files(bool data_too);

  // While it runs on another machine, nodes whose files are only there get stand-ins. A new machine has none yet.
  void set_runs_elsewhere(bool runs_elsewhere);
  void add_stand_ins(const remote::StandIns& more);

  // The project of a run from the command line. Only its `editor` section can be edited.
  void set_fixed(bool is_fixed) { is_fixed_ = is_fixed; }

  // With this document's types.
  std::shared_ptr<const editing::Revision> revision_of(Project project, const editing::Revision* before) const {
    return editing::make_revision(std::move(project), registry_, before, runs_elsewhere_);
  }

  // Throws if it cannot. Returns a note if it kept another project under a new name.
  std::vector<std::string> save_as(const std::filesystem::path& path);

  // One step of the history, or part of the last if that has the same non-zero `gesture`. False if it was refused.
  bool edit(const QString& title, const Change& change, int gesture = 0);
  int new_gesture() { return ++gestures_; }

  // What the change would lead to. Throws an InputError if it would be refused.
  std::shared_ptr<const editing::Revision> try_out(const Change& change) const;

  void replace_text(const QString& title, const std::string& text);

 Q_SIGNALS:
  void replaced();
  void changed(const ganglion::editing::Moves& moves);
  void saved();
  void typing_changed();
  void typing_needed();
  void refused(const QString& cause);

 private:
  class Step;

  void adopt(Project project);

  std::shared_ptr<remote::StandIns> stand_ins_ = std::make_shared<remote::StandIns>();
  Registry registry_;
  bool runs_elsewhere_ = false;
  bool is_fixed_ = false;
  std::shared_ptr<const editing::Revision> revision_;
  editing::EditorSection section_;
  std::string saved_text_;
  std::map<std::filesystem::path, std::filesystem::path> copies_;  // that saving has made of a sample's files
  bool has_file_ = false;
  bool has_typing_ = false;
  int gestures_ = 0;
  QUndoStack history_;
};

}  // namespace ganglion::gui
