#include "gui/window/offer_bar.hpp"

#include "base/text.hpp"
#include "gui/dialogs.hpp"
#include "gui/going_back.hpp"
#include "gui/widgets.hpp"
#include "gui/words.hpp"
#include "live/autosave.hpp"

namespace ganglion::gui {

OfferBar::OfferBar(Document& document, Session& session) : document_(document), session_(session) {
  setObjectName("offer");
  setMovable(false);
  toggleViewAction()->setVisible(false);
  hide();
  connect(&session, &Session::refreshed, this, &OfferBar::refresh);
  connect(&document, &Document::replaced, this, [this] {
    shown_.clear();
    hide();
  });
}

OfferBar::Offer OfferBar::offer() const {
  const live::Snapshot& now = *session_.snapshot();
  Offer offer;
  const auto add_moment = [&](const QString& answer, const live::Moment& moment) {
    offer.answers += answer;
    offer.acts.emplace_back([this, id = moment.id] { go_to_moment(document_, session_, id); });
  };
  if (const live::Moment* good = find_moment(now.timeline, now.timeline.last_good)) {
    offer.text = "The run has diverged. Its last good state is of step " + qt(with_commas(good->steps)) + ".";
    add_moment("Go back to it", *good);
    // Finite weights may be ruined all the same.
    const live::Moment* marked = find_moment(now.timeline, now.timeline.before_change);
    if (marked != nullptr && marked != good && marked->steps < good->steps)
      add_moment("Go back to before " + qt(marked->before), *marked);
  } else if (!now.saved_training.empty() && now.steps == 0 && now.timeline.moments.empty()) {
    const bool is_untitled = document_.path().filename() == live::untitled_file;
    offer.text =
        is_untitled ? "An earlier untitled project can take this one's place." : "This project has saved training.";
    for (const live::SavedTraining& saved : now.saved_training) {
      if (offer.answers.size() == 3) break;  // the Run menu has them all
      offer.answers += (offer.answers.isEmpty() ? "Resume " : "or ") + saved_training_text(saved);
      offer.acts.emplace_back([this, saved] { resume_training(document_, session_, saved); });
    }
  }
  return offer;
}

void OfferBar::refresh() {
  const Offer now = offer();
  const QStringList words = QStringList{now.text} + now.answers;
  if (std::exchange(shown_, words) == words) return;
  setVisible(!now.acts.empty());
  qDeleteAll(actions());
  if (now.acts.empty()) return;
  auto* whole = new QWidget;
  whole->setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Fixed);
  QBoxLayout* row = lay_out_panel(*whole, QBoxLayout::LeftToRight, {10, 4, 6, 4}, 6);
  row->addWidget(new ElidedLabel(now.text, true));
  for (int index = 0; index < now.answers.size(); ++index) {
    QToolButton* button =
        button_for(make_action(whole, as_menu_text(now.answers[index]), {}, now.acts[index]), Qt::ToolButtonTextOnly);
    button->setObjectName(QString("answer %1").arg(index));
    button->setMinimumWidth(60);
    set_look(*button, index == 0 ? "primary" : "");
    row->addWidget(button);
  }
  row->addStretch();
  QToolButton* close = small_button(Icon::close, "Not now");
  connect(close, &QToolButton::clicked, this, &QWidget::hide);
  row->addWidget(close);
  addWidget(whole);
}

}  // namespace ganglion::gui
