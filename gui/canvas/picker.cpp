#include "gui/canvas/picker.hpp"

#include <QCoreApplication>
#include <QKeyEvent>
#include <QLabel>
#include <QLineEdit>
#include <QListWidget>
#include <QPainter>
#include <QStyledItemDelegate>
#include <optional>

#include "gui/theme.hpp"
#include "gui/widgets.hpp"
#include "gui/words.hpp"

namespace ganglion::gui {
namespace {

constexpr int entry_height = 26;

// Where each word of what was typed starts a word of the text, in the singular too. Negative if one does not.
qsizetype place_of_words(const QString& text, const QString& typed) {
  qsizetype latest = 0;
  for (QString word : typed.split(' ', Qt::SkipEmptyParts)) {
    if (word.size() > 3 && word.endsWith('s', Qt::CaseInsensitive)) word.chop(1);
    qsizetype place = text.indexOf(word, 0, Qt::CaseInsensitive);
    while (place > 0 && word[0].isLetter() && text[place - 1].isLetter())
      place = text.indexOf(word, place + 1, Qt::CaseInsensitive);
    if (place < 0) return place;
    latest = std::max(latest, place);
  }
  return latest;
}

// Lower is better. Help texts start with what matters most, so among them the earliest mention wins.
std::optional<qsizetype> rank_of(const Choice& choice, const QString& typed) {
  const QString joined = QString(typed).remove(' ');
  const QString name = choice.title.section('/', -1);
  if (name.compare(joined, Qt::CaseInsensitive) == 0 || choice.title.compare(joined, Qt::CaseInsensitive) == 0)
    return 0;
  if (name.startsWith(joined, Qt::CaseInsensitive)) return 1;
  if (choice.title.contains(joined, Qt::CaseInsensitive) || choice.title.contains(typed, Qt::CaseInsensitive)) return 2;
  if (choice.tag.contains(joined, Qt::CaseInsensitive)) return 3;
  const QString known = choice.title + " " + choice.tag + " ";
  const qsizetype in_detail = place_of_words(known + choice.detail, typed);
  const qsizetype in_help = place_of_words(known + choice.keywords, typed);
  if (in_detail >= 0 || in_help >= 0)
    return 4 + (in_detail < 0 ? in_help : in_help < 0 ? in_detail : std::min(in_detail, in_help));
  const QString all = known + choice.detail + " " + choice.keywords;
  return place_of_words(all, typed) >= 0 ? std::optional(4 + all.size()) : std::nullopt;
}

class ChoicePainter : public QStyledItemDelegate {
 public:
  ChoicePainter(QObject* parent, const std::vector<Choice>& choices) : QStyledItemDelegate(parent), choices_(choices) {}

  QSize sizeHint(const QStyleOptionViewItem& /*option*/, const QModelIndex& /*index*/) const override {
    return {100, entry_height};
  }

  void paint(QPainter* painter, const QStyleOptionViewItem& option, const QModelIndex& index) const override {
    const Choice& choice = choices_[index.data(Qt::UserRole).toInt()];
    const QRect text = option.rect.adjusted(24, 0, -8, 0);
    painter->setRenderHint(QPainter::Antialiasing);
    painter->setPen(Qt::NoPen);
    painter->setBrush(option.palette.highlight());
    if (option.state.testFlag(QStyle::State_Selected)) painter->drawRoundedRect(option.rect, 4, 4);
    painter->setBrush(choice.colour);
    painter->drawEllipse(QPointF(12, QRectF(text).center().y()), 4, 4);
    painter->setFont(drawing_font(11));
    painter->setPen(theme().faint);
    painter->drawText(text, Qt::AlignRight | Qt::AlignVCenter, choice.tag);
    const int room = text.width() - painter->fontMetrics().horizontalAdvance(choice.tag) - 8;
    painter->setFont(drawing_font(13));
    painter->setPen(theme().text);
    painter->drawText(text, Qt::AlignVCenter, painter->fontMetrics().elidedText(choice.title, Qt::ElideLeft, room));
  }

 private:
  const std::vector<Choice>& choices_;
};

class Picker : public QWidget {
 public:
  Picker(QWidget* parent, const QString& prompt, std::vector<Choice> choices)
      : QWidget(parent, Qt::Popup), choices_(std::move(choices)) {
    setObjectName("picker");
    QBoxLayout* layout = lay_out_panel(*this, QBoxLayout::TopToBottom, {7, 7, 7, 3}, 6);
    set_look(*this, "popup");
    layout->addWidget(search_);
    layout->addWidget(list_);
    layout->addWidget(detail_);
    search_->setPlaceholderText(prompt);
    search_->installEventFilter(this);
    list_->setItemDelegate(new ChoicePainter(this, choices_));
    list_->setFocusPolicy(Qt::NoFocus);
    list_->setMouseTracking(true);
    list_->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    list_->setFixedHeight(entry_height * std::clamp(static_cast<int>(choices_.size()), 1, 11));
    detail_->setAlignment(Qt::AlignTop);
    detail_->setFixedHeight(64);
    connect(search_, &QLineEdit::textChanged, this, &Picker::narrow);
    connect(search_, &QLineEdit::returnPressed, this, &Picker::take);
    connect(list_, &QListWidget::itemClicked, this, &Picker::take);
    connect(list_, &QListWidget::itemEntered, list_, qOverload<QListWidgetItem*>(&QListWidget::setCurrentItem));
    connect(list_, &QListWidget::currentRowChanged, this, &Picker::explain);
    narrow();
    resize(340, sizeHint().height());
    search_->setFocus();
  }

 protected:
  bool eventFilter(QObject* /*watched*/, QEvent* event) override {
    const int key = event->type() == QEvent::KeyPress ? static_cast<QKeyEvent*>(event)->key() : 0;
    const bool is_for_list =
        key == Qt::Key_Up || key == Qt::Key_Down || key == Qt::Key_PageUp || key == Qt::Key_PageDown;
    return is_for_list && QCoreApplication::sendEvent(list_, event);
  }

 private:
  const Choice* current() const {
    return list_->currentItem() != nullptr ? &choices_[list_->currentItem()->data(Qt::UserRole).toInt()] : nullptr;
  }

  void narrow() {
    list_->clear();
    std::vector<std::pair<qsizetype, int>> found;
    for (int index = 0; index < std::ssize(choices_); ++index) {
      if (const auto rank = rank_of(choices_[index], search_->text().trimmed())) found.emplace_back(*rank, index);
    }
    std::ranges::sort(found);
    for (const auto& [rank, index] : found)
      (new QListWidgetItem(choices_[index].title, list_))->setData(Qt::UserRole, index);
    list_->setCurrentRow(0);
    explain();
  }

  void explain() {
    detail_->setText(current() != nullptr ? shortened(current()->detail, detail_->font(), 305, 3) : "Nothing matches");
  }

  void take() {
    if (current() == nullptr) return;
    const std::function<void()> action = current()->take;
    close();
    action();
  }

  std::vector<Choice> choices_;
  QLineEdit* search_ = new QLineEdit;
  QListWidget* list_ = new QListWidget;
  QLabel* detail_ = plain_label("", "help");
};

}  // namespace

void show_picker(QWidget* parent, QPoint corner, const QString& prompt, std::vector<Choice> choices) {
  show_popup(*new Picker(parent, prompt, std::move(choices)), corner);
}

}  // namespace ganglion::gui
