#include "gui/canvas/instructions.hpp"

#include <QAction>
#include <QRegularExpression>

#include "gui/widgets.hpp"
#include "gui/words.hpp"

namespace ganglion::gui {

// Backticks are the only markup. All else stays text.
static QString with_code_in_bold(const QString& text) {
  static const QRegularExpression code("`([^`\n]+)`");
  return "<div style='white-space: pre-wrap'>" + text.toHtmlEscaped().replace(code, "<b>\\1</b>") + "</div>";
}

Instructions::Instructions(Document& document)
    : document_(document),
      label_(plain_label("")),
      area_(upright_scroll_area()),
      toggle_(make_action(this, "Show the instructions", {}, [this] { refresh(); })) {
  QBoxLayout* row = lay_out_panel(*this, QBoxLayout::LeftToRight, {14, 0, 6, 6}, 10);
  QToolButton* hide = small_button(Icon::close, "Hide the instructions");
  row->addLayout(text_and_link_, 1);
  text_and_link_->addWidget(area_, 1);
  text_and_link_->addWidget(commands_, 0, Qt::AlignTop | Qt::AlignLeft);
  row->addWidget(hide, 0, Qt::AlignTop);
  area_->setWidget(label_);
  area_->setFocusPolicy(Qt::NoFocus);
  label_->setAutoFillBackground(false);
  label_->setObjectName("instructions");
  label_->setTextFormat(Qt::RichText);
  label_->setAlignment(Qt::AlignTop);
  label_->setTextInteractionFlags(Qt::TextSelectableByMouse);
  commands_->setObjectName("commands");
  commands_->setFocusPolicy(Qt::NoFocus);
  set_look(*commands_, "link");
  toggle_->setCheckable(true);
  connect(hide, &QToolButton::clicked, toggle_, &QAction::trigger);
  connect(commands_, &QToolButton::clicked, this, [this] {
    shows_commands_ = !shows_commands_;
    refresh();
  });
  connect(&document, &Document::changed, this, &Instructions::refresh);
  connect(&document, &Document::replaced, this, [this] {
    toggle_->setChecked(true);
    shows_commands_ = false;
    refresh();
  });
  refresh();
}

void Instructions::refresh() {
  const QString whole = qt(editing::heading_comment(*document_.revision())).trimmed();
  const QString prose = qt(editing::heading_comment(*document_.revision(), false)).trimmed();
  const bool has_both = !prose.isEmpty() && prose.simplified() != whole.simplified();
  label_->setText(with_code_in_bold(has_both && !shows_commands_ ? prose : whole));
  commands_->setText(shows_commands_ ? "Hide commands" : "Show commands");
  commands_->setVisible(has_both);
  toggle_->setEnabled(!whole.isEmpty());
  setHidden(whole.isEmpty() || !toggle_->isChecked());
  fit_height();
}

void Instructions::fit_height() {
  const bool is_narrow = width() < 640;
  text_and_link_->setDirection(is_narrow ? QBoxLayout::TopToBottom : QBoxLayout::LeftToRight);
  text_and_link_->setSpacing(is_narrow ? 0 : 10);
  layout()->activate();
  const int line = fontMetrics().lineSpacing();
  const int most_lines = shows_commands_ ? 10 : is_narrow ? 6 : 4;
  area_->setFixedHeight(std::clamp(label_->heightForWidth(area_->width()), line, (line + 1) * most_lines));
}

void Instructions::resizeEvent(QResizeEvent* /*event*/) { fit_height(); }

}  // namespace ganglion::gui
