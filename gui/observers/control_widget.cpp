#include "gui/observers/control_widget.hpp"

#include "gui/session.hpp"

namespace ganglion::gui {

ControlWidget::ControlWidget() {
  setAttribute(Qt::WA_OpaquePaintEvent);
  setMinimumSize(140, 110);
}

void ControlWidget::set_sight(const Sight& sight) {
  sight_ = sight;
  update();
}

QImage ControlWidget::backdrop() const {
  if (sight_.observer.blocks.size() < 2) return {};
  const auto found = sight_.snapshot->blocks.find(sight_.observer.blocks[1]);
  const bool fits =
      found != sight_.snapshot->blocks.end() && found->second.shape == sight_.model->find_block(found->first)->shape;
  return fits ? first_picture(found->second, sight_.options()) : QImage();
}

void ControlWidget::write(std::span<const float> values, bool after_a_step) {
  session_->run().send(live::order::WriteBlock{block().address, Array::of_floats(block().shape, values), after_a_step});
  update();
}

bool ControlWidget::is_run_behind() const { return session_->run().is_busy(); }

void require_backdrop(Observer& observer, const Model& model) {
  if (observer.blocks.size() > 1 && !holds_pictures(*model.find_block(observer.blocks[1])))
    refuse("'{}' is no picture, which has the shape [copies, 1 or 3, height, width]", observer.written[1]);
}

QRectF centred_in(const QRectF& room, QSizeF size) {
  QRectF place({}, size.scaled(room.size(), Qt::KeepAspectRatio));
  place.moveCenter(room.center());
  return place.toRect();
}

}  // namespace ganglion::gui
