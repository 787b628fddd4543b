// The curves of a sweep's best settings, in the colours that the ranking gives them.
#pragma once

#include <QWidget>

#include "gui/sweep/sweep_process.hpp"

namespace ganglion::gui {

class SweepCurves : public QWidget {
 public:
  // The standings must outlive it.
  explicit SweepCurves(const Standings& standings);

  // That row's curve stands out. -1 is none.
  void choose(int row);

 protected:
  void paintEvent(QPaintEvent* event) override;

 private:
  const Standings& standings_;
  int chosen_ = -1;
};

}  // namespace ganglion::gui
