// What the model has printed, or a block read through the model's alphabet.
#include <QPlainTextEdit>
#include <QScrollBar>
#include <algorithm>

#include "base/text.hpp"
#include "formats/logs/csv.hpp"
#include "gui/observers/observer_widget.hpp"
#include "gui/theme.hpp"
#include "gui/widgets.hpp"
#include "gui/words.hpp"

namespace ganglion::gui {
namespace {

const Block* alphabet_of(const Model& model) {
  const auto found = std::ranges::find_if(model.blocks, &Block::gives_meaning);
  return found != model.blocks.end() ? &*found : nullptr;
}

bool holds_scores(const Shape& shape, const Block& alphabet, const Block& block) {
  return !shape.empty() && shape.back() == alphabet.size() && !block.range;
}

bool suits(const Block& block, const Model& model) {
  const Block* alphabet = alphabet_of(model);
  return alphabet != nullptr && block.role == Role::output && block.type == ElementType::f32 &&
         (holds_scores(block.shape, *alphabet, block) || (block.range && block.range->whole));
}

// A line for each row of the batch. Scores stand for their best symbol.
std::string decoded(const Sight& sight) {
  constexpr std::int64_t most_characters = 1 << 15;
  const Block& alphabet = *alphabet_of(*sight.model);
  const std::shared_ptr<const Array> points = alphabet.initial();
  const Array& array = *sight.values();
  const std::span<const float> values = array.values<float>();
  const std::int64_t width =
      holds_scores(array.shape, alphabet, *sight.model->find_block(sight.observer.blocks[0])) ? alphabet.size() : 1;
  const std::int64_t count = std::ssize(values) / width;
  std::string text;
  for (std::int64_t place = 0; place < std::min(count, most_characters); ++place) {
    const std::span<const float> scores = values.subspan(place * width, width);
    const double index =
        width == 1 ? scores[0] : static_cast<double>(std::ranges::max_element(scores) - scores.begin());
    const bool is_symbol = index >= 0 && index < static_cast<double>(alphabet.size());
    const char32_t character =
        is_symbol ? static_cast<char32_t>(value_at(*points, static_cast<std::int64_t>(index))) : U'\uFFFD';
    text += utf8_of(character == U'\n' ? U'¶' : character < U' ' ? U'·' : character);
    if ((place + 1) % std::max<std::int64_t>(1, count / array.shape[0]) == 0) text += '\n';
  }
  return text;
}

std::string text_of(const Sight& sight) {
  return sight.observer.blocks.empty() ? sight.snapshot->printed : decoded(sight);
}

std::string text_csv(const Sight& sight) {
  std::string text = "text\n";
  for (const QString& line : qt(text_of(sight)).split('\n', Qt::SkipEmptyParts))
    text += csv_text(line.toStdString()) + '\n';
  return text;
}

class TextObserver : public ObserverWidget {
 public:
  TextObserver() {
    view_->setFont(code_font());
    view_->setReadOnly(true);
    view_->setUndoRedoEnabled(false);
    lay_out_panel(*this, QBoxLayout::TopToBottom, {6, 0, 2, 2}, 0)->addWidget(view_);
  }

  void show_sight(const Sight& sight) override {
    std::string text = text_of(sight);
    if (text == shown_) return;
    shown_ = std::move(text);
    const bool is_printed = sight.observer.blocks.empty();
    QScrollBar& bar = *view_->verticalScrollBar();
    const int place = bar.value();
    const bool follows_the_end = is_printed && place == bar.maximum();
    view_->setLineWrapMode(is_printed ? QPlainTextEdit::WidgetWidth : QPlainTextEdit::NoWrap);
    view_->setPlainText(qt(shown_));
    follows_the_end ? view_->moveCursor(QTextCursor::End) : bar.setValue(place);
  }

 private:
  QPlainTextEdit* view_ = new QPlainTextEdit;
  std::string shown_;
};

}  // namespace

ObserverKind text_observer() {
  return {.name = "text",
          .title = "Text",
          .least_blocks = 0,
          .suits = suits,
          .make_widget = []() -> ObserverWidget* { return new TextObserver; },
          .csv = text_csv};
}

}  // namespace ganglion::gui
