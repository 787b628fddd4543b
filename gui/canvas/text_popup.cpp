#include "gui/canvas/text_popup.hpp"

#include <QKeyEvent>
#include <QLabel>
#include <QPlainTextEdit>

#include "gui/widgets.hpp"
#include "gui/words.hpp"

namespace ganglion::gui {
namespace {

class TextPopup : public QWidget {
 public:
  TextPopup(QWidget* parent, const QString& text, bool has_lines, std::function<void(const QString&)> then)
      : QWidget(parent, Qt::Popup), has_lines_(has_lines), then_(std::move(then)) {
    setObjectName("text popup");
    QBoxLayout* layout = lay_out_panel(*this, QBoxLayout::TopToBottom, {7, 7, 7, 5}, 4);
    set_look(*this, "popup");
    layout->addWidget(field_);
    layout->addWidget(
        plain_label(has_lines ? "Enter ends the note. Shift+Enter starts a line." : "The frame's title", "detail"));
    field_->setPlainText(text);
    field_->setFixedSize(290, has_lines ? 110 : 28);
    if (!has_lines) field_->setVerticalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    has_lines ? field_->moveCursor(QTextCursor::End) : field_->selectAll();
    field_->installEventFilter(this);
    adjustSize();
    field_->setFocus();
  }

 protected:
  bool eventFilter(QObject* /*watched*/, QEvent* event) override {
    if (event->type() != QEvent::KeyPress) return false;
    const auto& key = static_cast<const QKeyEvent&>(*event);
    const bool is_enter = key.key() == Qt::Key_Return || key.key() == Qt::Key_Enter;
    if (is_enter && has_lines_ && key.modifiers().testFlag(Qt::ShiftModifier)) return false;
    if (key.key() == Qt::Key_Escape) then_ = nullptr;
    return (is_enter || key.key() == Qt::Key_Escape) && close();
  }

  void closeEvent(QCloseEvent* /*event*/) override {
    const QString text = field_->toPlainText();
    if (then_) std::exchange(then_, nullptr)(has_lines_ ? text.trimmed() : text.simplified());
  }

 private:
  bool has_lines_;
  std::function<void(const QString&)> then_;
  QPlainTextEdit* field_ = new QPlainTextEdit;
};

}  // namespace

void ask_for_text(QWidget* parent, QPoint corner, const QString& text, bool has_lines,
                  std::function<void(const QString&)> then) {
  show_popup(*new TextPopup(parent, text, has_lines, std::move(then)), corner);
}

}  // namespace ganglion::gui
