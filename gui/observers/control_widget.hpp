// An observer that also writes its first block. A second block is a picture to look at meanwhile.
#pragma once

#include "gui/observers/observer_widget.hpp"

namespace ganglion::gui {

class ControlWidget : public ObserverWidget {
 public:
  void attach(Session& session) override { session_ = &session; }

 protected:
  ControlWidget();

  Session& session() const { return *session_; }
  const Sight& sight() const { return sight_; }
  void set_sight(const Sight& sight);
  const Block& block() const { return *sight_.model->find_block(sight_.observer.blocks[0]); }

  // Null without a second block, or until it has values.
  QImage backdrop() const;

  // The same margins as other observers have.
  QRectF room() const { return QRectF(rect()).adjusted(10, 2, -10, -6); }

  void write(std::span<const float> values, bool after_a_step = false);
  bool is_run_behind() const;

 private:
  Session* session_ = nullptr;
  Sight sight_;
};

// For ObserverKind::complete.
void require_backdrop(Observer& observer, const Model& model);

// The largest place of these proportions in the middle of `room`.
QRectF centred_in(const QRectF& room, QSizeF size);

}  // namespace ganglion::gui
