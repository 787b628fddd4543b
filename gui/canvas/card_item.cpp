#include "gui/canvas/card_item.hpp"

#include <QPainter>
#include <QStyleOptionGraphicsItem>
#include <cmath>

#include "gui/theme.hpp"
#include "gui/words.hpp"

namespace ganglion::gui {
namespace {

constexpr double head_height = 30;
constexpr double row_height = 20;
constexpr double padding = 11;
constexpr double radius = 7;
constexpr double widest = 280;
constexpr double smallest_readable_zoom = 0.15;
constexpr double smallest_detailed_zoom = 0.55;
constexpr int wrapped = Qt::TextWordWrap | Qt::AlignTop;

double width_of(const QString& text, int pixels, QFont::Weight weight = QFont::Normal) {
  return QFontMetricsF(drawing_font(pixels, weight)).horizontalAdvance(text);
}

QString fitted(const QString& text, double width, int most_lines) {
  return shortened(text, drawing_font(11), width, most_lines);
}

QRectF text_rect(const QString& text, double top, double width, int most_lines) {
  if (text.isEmpty()) return {padding, top, 0, 0};
  const double room = width - 2 * padding;
  return {padding, top, room,
          std::ceil(QFontMetricsF(drawing_font(11))
                        .boundingRect({0, 0, room, 1000}, wrapped, fitted(text, room, most_lines))
                        .height())};
}

void draw_elided(QPainter& painter, const QRectF& rect, int alignment, const QString& text) {
  painter.drawText(rect, alignment | Qt::AlignVCenter,
                   QFontMetricsF(painter.font()).elidedText(text, Qt::ElideMiddle, rect.width() + 1));
}

QString type_label(const editing::Card& card) {
  return card.is_border() ? "" : card.type != nullptr ? qt(card.type->name) : "?";
}

}  // namespace

CardItem::CardItem(editing::Card card, std::optional<editing::Setting> setting, std::optional<Sight> preview)
    : card_(std::move(card)), setting_(setting), preview_(std::move(preview)) {
  setCacheMode(DeviceCoordinateCache);
  const double width = 10 * std::ceil(std::clamp(width_for_labels(),
                                                 card_.is_border() ? 100.0
                                                 : preview_        ? 180.0
                                                                   : 150.0,
                                                 widest) /
                                      10);
  summary_rect_ = text_rect(qt(card_.summary), head_height + 5, width, 3);
  // On the grid, so that wires between level cards are straight.
  sockets_top_ = head_height + 4 + (summary_rect_.isEmpty() ? 0 : 10 * std::ceil((summary_rect_.height() + 1) / 10));
  double bottom =
      sockets_top_ + row_height * static_cast<double>(std::max(card_.inputs.size(), card_.outputs.size())) + 4;
  const auto take = [&](double height) {
    return QRectF(padding, std::exchange(bottom, bottom + height + 6), width - 2 * padding, height);
  };
  if (setting_) slider_rect_ = take(32);
  if (preview_) preview_rect_ = take(84);
  if (!card_.problems.empty()) problem_rect_ = take(text_rect(problem_text(), 0, width, 4).height());
  size_ = {width, bottom + 2};
}

double CardItem::width_for_labels() const {
  double width = width_of(qt(card_.title), 13, QFont::DemiBold) + width_of(type_label(card_), 11) + 12;
  for (std::size_t row = 0; row < std::max(card_.inputs.size(), card_.outputs.size()); ++row) {
    const auto label = [&](const std::vector<editing::Socket>& sockets) {
      return row < sockets.size() ? width_of(qt(sockets[row].label), 12) : 0;
    };
    width = std::max(width, label(card_.inputs) + label(card_.outputs) + 14);
  }
  return width + 2 * padding;
}

QColor CardItem::colour() const { return theme().category(card_.type != nullptr ? card_.type->category : ""); }

QPointF CardItem::local_point(SocketPlace place) const {
  return {place.is_output ? size_.width() : 0, sockets_top_ + row_height * (place.index + 0.5)};
}

QRectF CardItem::slider_track() const {
  return setting_ ? slider_rect_.adjusted(6, 14, -6, 0).translated(pos()) : QRectF();
}

const Diagnostic* CardItem::worst_problem() const {
  if (card_.problems.empty()) return nullptr;
  return &*std::ranges::max_element(card_.problems, {}, &Diagnostic::severity);
}

QString CardItem::problem_text() const {
  const Diagnostic& problem = *worst_problem();
  return problem.node == card_.address ? sentence(problem.cause)
                                       : qt(problem.node.substr(card_.address.size() + 1) + ": " + problem.cause);
}

void CardItem::set_marks(const Marks& marks) {
  if (std::exchange(marks_, marks) != marks) update();
  setZValue(marks.is_selected ? 1 : 0);
}

void CardItem::show_snapshot(const std::shared_ptr<const live::Snapshot>& snapshot) {
  if (!preview_) return;
  preview_->snapshot = snapshot;
  update(preview_rect_);
}

void CardItem::paint(QPainter* painter, const QStyleOptionGraphicsItem* /*option*/, QWidget* /*widget*/) {
  painter->setRenderHint(QPainter::Antialiasing);
  paint_frame(*painter);
  const double zoom = QStyleOptionGraphicsItem::levelOfDetailFromTransform(painter->worldTransform());
  if (zoom < smallest_readable_zoom) return;
  const bool is_near = zoom >= smallest_detailed_zoom;
  is_near ? paint_head(*painter) : paint_from_afar(*painter);
  for (int index = 0; index < std::ssize(card_.inputs); ++index) paint_socket(*painter, {false, index}, is_near);
  for (int index = 0; index < std::ssize(card_.outputs); ++index) paint_socket(*painter, {true, index}, is_near);
  if (marks_.seconds > 0) {
    painter->setFont(drawing_font(is_near ? 12 : 17, QFont::DemiBold));
    painter->setPen(theme().text);
    painter->drawText(QRectF(0, -23, size_.width(), 23), Qt::AlignCenter,
                      QString("%1 · %2%").arg(seconds_text(marks_.seconds)).arg(qRound(100 * marks_.heat)));
  }
  if (setting_) paint_slider(*painter);
  if (const Diagnostic* problem = worst_problem()) {
    painter->setFont(drawing_font(11));
    painter->setPen(problem->severity == Severity::error ? theme().error : theme().warning);
    painter->drawText(problem_rect_, wrapped, fitted(problem_text(), problem_rect_.width(), 4));
  }
  if (!preview_) return;
  painter->setPen(Qt::NoPen);
  painter->setBrush(theme().is_dark ? theme().field : theme().canvas);
  painter->drawRoundedRect(preview_rect_, 4, 4);
  painter->setRenderHint(QPainter::Antialiasing, false);
  paint_sight(*painter, {preview_rect_.adjusted(4, 3, -4, -3), true}, *preview_);
}

void CardItem::paint_frame(QPainter& painter) const {
  const Theme& t = theme();
  const QRectF rect({}, size_);
  const QColor hot(0xff, 0x5a, 0x26);
  const QColor fill = mix(card_.is_border() ? t.canvas : t.card, hot, 0.5 * marks_.heat);
  const Diagnostic* problem = worst_problem();
  const QColor line = marks_.is_next                         ? t.warning
                      : marks_.is_selected                   ? t.accent
                      : problem == nullptr                   ? t.border
                      : problem->severity == Severity::error ? t.error
                                                             : t.warning;
  painter.setPen(card_.kind == editing::Card::Kind::group ? QPen(t.border) : QPen(Qt::NoPen));
  painter.setBrush(card_.kind == editing::Card::Kind::group ? mix(t.card, t.canvas, 0.4)
                                                            : QColor(0, 0, 0, t.is_dark ? 70 : 14));
  if (!card_.is_border())
    painter.drawRoundedRect(
        card_.kind == editing::Card::Kind::group ? rect.adjusted(6, 6, -6, 6) : rect.translated(0, 2), radius, radius);
  painter.setPen(Qt::NoPen);
  painter.setBrush(fill);
  painter.drawRoundedRect(rect, radius, radius);
  painter.save();
  painter.setClipRect(QRectF(0, 0, size_.width(), head_height), Qt::IntersectClip);
  painter.setBrush(mix(fill, marks_.seconds > 0 ? hot : colour(),
                       marks_.seconds > 0  ? 0.08 + 0.5 * marks_.heat
                       : card_.is_border() ? 0.12
                       : t.is_dark         ? 0.3
                                           : 0.18));
  painter.drawRoundedRect(rect, radius, radius);
  painter.restore();
  painter.setBrush(Qt::NoBrush);
  painter.setPen(
      QPen(line, marks_.is_selected || marks_.is_next ? 2 : 1, card_.is_border() ? Qt::DashLine : Qt::SolidLine));
  painter.drawRoundedRect(rect, radius, radius);
}

void CardItem::paint_head(QPainter& painter) const {
  const QRectF head(padding, 0, size_.width() - 2 * padding, head_height);
  const QString type = type_label(card_);
  painter.setFont(drawing_font(13, QFont::DemiBold));
  painter.setPen(theme().text);
  draw_elided(painter, head.adjusted(0, 0, -width_of(type, 11) - 8, 0), Qt::AlignLeft, qt(card_.title));
  painter.setFont(drawing_font(11));
  painter.setPen(mix(theme().text, colour(), 0.45));
  painter.drawText(head, Qt::AlignRight | Qt::AlignVCenter, type);
  painter.setPen(theme().faint);
  if (!summary_rect_.isEmpty())
    painter.drawText(summary_rect_, wrapped, fitted(qt(card_.summary), summary_rect_.width(), 3));
}

// Only the name and the type, large enough to be read.
void CardItem::paint_from_afar(QPainter& painter) const {
  const auto draw_line = [&](const QString& text, double top, double height, int pixels, QFont::Weight weight) {
    const QRectF line(8, top, size_.width() - 16, height);
    const double share = line.width() / std::max(width_of(text, pixels, weight), line.width());
    painter.setFont(drawing_font(std::max(15, static_cast<int>(pixels * share)), weight));
    draw_elided(painter, line, Qt::AlignHCenter, text);
  };
  painter.setPen(theme().text);
  draw_line(qt(card_.title), 0, head_height, 23, QFont::DemiBold);
  painter.setPen(mix(theme().text, colour(), 0.45));
  draw_line(type_label(card_), head_height, sockets_top_ + row_height + 6 - head_height, 21, QFont::Normal);
}

void CardItem::paint_socket(QPainter& painter, SocketPlace place, bool with_label) const {
  const editing::Socket& shown = socket(place);
  const bool is_wired = std::ranges::find(wired_, place) != wired_.end();
  const QPointF point = local_point(place);
  const QColor ink = !shown.problem.empty() ? theme().error
                     : is_wired             ? mix(theme().wire, theme().text, 0.3)
                                            : theme().wire;
  painter.setPen(QPen(ink, 1.4));
  painter.setBrush(is_wired ? ink : theme().card);
  const double size = shown.is_optional && !is_wired ? 3.2 : 4.2;
  painter.drawEllipse(point, size, size);
  if (!with_label) return;

  // The two labels of a row share it in proportion.
  const std::vector<editing::Socket>& opposite = place.is_output ? card_.inputs : card_.outputs;
  const double own = width_of(qt(shown.label), 12);
  const double other = place.index < std::ssize(opposite) ? width_of(qt(opposite[place.index].label), 12) : 0;
  const double room = (size_.width() - 2 * padding - 12) * own / std::max(own + other, 1.0);
  painter.setFont(drawing_font(12));
  painter.setPen(!shown.problem.empty()           ? theme().error
                 : shown.is_optional && !is_wired ? theme().faint
                                                  : theme().text);
  draw_elided(painter,
              {place.is_output ? point.x() - padding - room : padding, point.y() - row_height / 2, room, row_height},
              place.is_output ? Qt::AlignRight : Qt::AlignLeft, qt(shown.label));
}

void CardItem::paint_slider(QPainter& painter) const {
  const QRectF track = slider_track().translated(-pos());
  const double share = std::clamp((setting_->value - setting_->low) / (setting_->high - setting_->low), 0.0, 1.0);
  const QPointF start(track.left(), track.center().y());
  const QPointF handle = start + QPointF(share * track.width(), 0);
  painter.setPen(QPen(theme().border, 4, Qt::SolidLine, Qt::RoundCap));
  painter.drawLine(start, start + QPointF(track.width(), 0));
  painter.setPen(QPen(theme().accent, 4, Qt::SolidLine, Qt::RoundCap));
  painter.drawLine(start, handle);
  painter.setBrush(theme().accent);
  painter.drawEllipse(handle, 4.5, 4.5);
  painter.setFont(drawing_font(11));
  painter.setPen(theme().faint);
  painter.drawText(slider_rect_, Qt::AlignTop | Qt::AlignLeft, number_text(setting_->low));
  painter.drawText(slider_rect_, Qt::AlignTop | Qt::AlignRight, number_text(setting_->high));
  painter.setFont(drawing_font(12, QFont::DemiBold));
  painter.setPen(theme().accent);
  painter.drawText(slider_rect_, Qt::AlignTop | Qt::AlignHCenter, number_text(setting_->value));
}

}  // namespace ganglion::gui
