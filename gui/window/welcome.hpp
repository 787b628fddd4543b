// The first page: a new project, a recent one, or a sample.
#pragma once

#include <QGridLayout>
#include <QScrollArea>

#include "gui/window/project_files.hpp"
#include "gui/window/sample_tile.hpp"

namespace ganglion::gui {

class Welcome : public QScrollArea {
 public:
  Welcome(ProjectFiles& files, const Registry& registry);

 protected:
  void showEvent(QShowEvent* event) override;
  void resizeEvent(QResizeEvent* event) override;

 private:
  QLayout* make_start_column();
  void add_samples();
  void lay_out_tiles();

  ProjectFiles& files_;
  const Registry& registry_;
  QBoxLayout* recent_ = new QVBoxLayout;
  QGridLayout* grid_ = new QGridLayout;
  struct Topic {
    QString name;
    QWidget* heading;
    std::vector<SampleTile*> tiles;
  };
  std::vector<Topic> topics_;
  int across_ = 0;
};

}  // namespace ganglion::gui
