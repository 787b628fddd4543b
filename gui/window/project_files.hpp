// Opening and saving, with every question that keeps work from being lost.
#pragma once

#include <QWidget>

#include "gui/document.hpp"

namespace ganglion::gui {

QStringList recent_files();

class ProjectFiles {
 public:
  ProjectFiles(QWidget& window, Document& document) : window_(window), document_(document) {}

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
  // Takes over what another program has written to the file.
  void check_disk();

 private:
  bool save_to(const std::filesystem::path& path);

  QWidget& window_;
  Document& document_;
  std::string passed_over_;  // a text on the disk that the user has been asked about
};

}  // namespace ganglion::gui
