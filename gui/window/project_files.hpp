// Opening and saving, with every question that keeps work from being lost.
#pragma once

#include <QWidget>

#include "gui/session.hpp"

namespace ganglion::gui {

QStringList recent_files();

class ProjectFiles {
 public:
  ProjectFiles(QWidget& window, Document& document, Session& session)
      : window_(window), document_(document), session_(session) {}

  // Each returns whether it was done.
  bool start_new();
  bool open();
  bool open(const std::filesystem::path& path);
  // As a project without a file, so that the sample stays as it is.
  bool open_sample(const std::filesystem::path& path);
  bool save();
  bool save_as();
  bool may_discard();

  // Throws an InputError, and asks nothing.
  void load(const std::filesystem::path& path);
  void remember() const;
  // Takes over what another program has written to the file, or to those that it names.
  void check_disk();

 private:
  bool may_drop_changes();
  bool save_to(const std::filesystem::path& path);

  QWidget& window_;
  Document& document_;
  Session& session_;
  std::string passed_over_;  // a text on the disk that the user has been asked about
};

}  // namespace ganglion::gui
