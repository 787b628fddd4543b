#include "gui/panels/evaluation_panel.hpp"

#include <QAbstractTableModel>
#include <QHeaderView>
#include <QTableView>
#include <cmath>
#include <numeric>

#include "base/text.hpp"
#include "gui/theme.hpp"
#include "gui/widgets.hpp"
#include "gui/words.hpp"
#include "live/evaluation_text.hpp"

namespace ganglion::gui {
namespace {

// A cell's colour is its share of the row, so that a rare class shows as clearly as a common one.
class ConfusionModel : public QAbstractTableModel {
 public:
  ConfusionModel(Confusion confusion, QObject* owner) : QAbstractTableModel(owner), confusion_(std::move(confusion)) {
    for (const std::vector<std::int64_t>& row : confusion_.counts)
      totals_.push_back(std::accumulate(row.begin(), row.end(), std::int64_t{0}));
  }

  int rowCount(const QModelIndex& /*parent*/) const override { return static_cast<int>(totals_.size()); }
  int columnCount(const QModelIndex& parent) const override { return rowCount(parent); }

  QVariant data(const QModelIndex& cell, int role) const override {
    const std::int64_t count = confusion_.counts[cell.row()][cell.column()];
    if (role == Qt::DisplayRole) return QString::number(count);
    if (role == Qt::TextAlignmentRole) return static_cast<int>(Qt::AlignCenter);
    if (role == Qt::ForegroundRole) return count > 0 ? theme().text : mix(theme().faint, theme().panel, 0.4);
    if (role == Qt::BackgroundRole && count > 0) {
      const double share = static_cast<double>(count) / static_cast<double>(totals_[cell.row()]);
      return mix(theme().panel, cell.row() == cell.column() ? theme().accent : theme().error,
                 0.1 + 0.45 * std::sqrt(share));
    }
    if (role != Qt::ToolTipRole) return {};
    return as_tip(qt(fmt::format("{} of {} {} taken for {}", with_commas(count), with_commas(totals_[cell.row()]),
                                 confusion_.classes[cell.row()], confusion_.classes[cell.column()])));
  }

  // Many columns have no room for names, so they get the numbers of the rows.
  QVariant headerData(int index, Qt::Orientation orientation, int role) const override {
    const QString name = qt(confusion_.classes[index]);
    if (role == Qt::ToolTipRole) return as_tip(name);
    if (role != Qt::DisplayRole) return {};
    const bool is_short =
        std::ranges::all_of(confusion_.classes, [](const std::string& each) { return each.size() <= 2; });
    const bool is_numbered = totals_.size() > 4 && !is_short;
    if (is_numbered && orientation == Qt::Horizontal) return QString::number(index + 1);
    constexpr int room = 66;  // so that ten classes fit the panel
    return QFontMetrics(drawing_font(11))
        .elidedText(is_numbered ? QString::number(index + 1) + " " + name : name, Qt::ElideRight, room);
  }

 private:
  Confusion confusion_;
  std::vector<std::int64_t> totals_;
};

QWidget* confusion_table(const Confusion& confusion) {
  constexpr int row_height = 24;
  constexpr int most_rows_shown = 12;
  auto* table = new QTableView;
  auto* model = new ConfusionModel(confusion, table);
  table->setObjectName("confusion");
  table->setModel(model);
  table->setStyleSheet("* { font-size: 11px; } QHeaderView::section { padding: 2px; }");
  table->setShowGrid(false);
  table->setTextElideMode(Qt::ElideNone);
  table->setSelectionMode(QAbstractItemView::NoSelection);
  table->setFocusPolicy(Qt::NoFocus);
  QHeaderView& columns = *table->horizontalHeader();
  std::int64_t largest = 10;
  for (const std::vector<std::int64_t>& row : confusion.counts) largest = std::max(largest, std::ranges::max(row));
  columns.setMinimumSectionSize(QFontMetrics(drawing_font(11)).horizontalAdvance(QString::number(largest)) + 3);
  columns.setSectionResizeMode(QHeaderView::Stretch);
  columns.setFixedHeight(row_height);
  QHeaderView& rows = *table->verticalHeader();
  rows.setSectionResizeMode(QHeaderView::Fixed);
  rows.setDefaultSectionSize(row_height);
  table->setFixedHeight((std::min(model->rowCount({}), most_rows_shown) + 1) * row_height + 12);
  return table;
}

QWidget* score_row(const Score& score) {
  auto* row = new QWidget;
  QBoxLayout* cells = lay_out_panel(*row, QBoxLayout::LeftToRight, {0, 0, 4, 0}, 6);
  cells->addWidget(new ElidedLabel(qt(score.address)), 1);
  QLabel* value = plain_label(std::isnan(score.value) ? "none" : number_text(score.value), "strong");
  value->setObjectName(qt(score.address));
  value->setWordWrap(false);
  value->setTextInteractionFlags(Qt::TextSelectableByMouse);
  cells->addWidget(value);
  return row;
}

}  // namespace

EvaluationPanel::EvaluationPanel(Session& session) : summary_(plain_label("", "detail")), area_(upright_scroll_area()) {
  setObjectName("evaluation");
  summary_->setObjectName("basis");
  QBoxLayout* layout = lay_out_panel(*this, QBoxLayout::TopToBottom, {10, 8, 6, 4}, 6);
  layout->addWidget(summary_);
  layout->addWidget(area_, 1);
  connect(&session, &Session::refreshed, this, [this, &session] { follow(*session.snapshot()); });
}

void EvaluationPanel::follow(const live::Snapshot& snapshot) {
  if (std::exchange(evaluation_, snapshot.evaluation) != snapshot.evaluation) rebuild();
  if (!evaluation_) return summary_->setText("Press F6 to evaluate the weights as they are now.");
  std::int64_t rows = 0;
  std::int64_t episodes = 0;
  for (const Score& score : evaluation_->scores) {
    rows = std::max(rows, score.test_rows);
    episodes = std::max(episodes, score.episodes);
  }
  summary_->setText(qt(
      fmt::format("{} {}.{}", episodes > 0 ? "In " + counted(episodes, "episode") : "On " + counted(rows, "test row"),
                  live::occasion_of(*evaluation_),
                  snapshot.steps != evaluation_->steps ? " The run has moved since. F6 evaluates again." : "")));
}

void EvaluationPanel::rebuild() {
  discard(area_->takeWidget());
  if (!evaluation_) return;
  auto* page = new QWidget;
  QBoxLayout* layout = lay_out_panel(*page, QBoxLayout::TopToBottom, {}, 3);
  for (const Score& score : evaluation_->scores) layout->addWidget(score_row(score));
  for (const Score& score : evaluation_->scores) {
    if (!score.confusion) continue;
    layout->addWidget(plain_label("CONFUSION MATRIX", "heading"));
    layout->addWidget(plain_label(
        qt(editing::node_of(score.address)) + ": a row for each true class, and a column for each predicted one.",
        "detail"));
    layout->addWidget(confusion_table(*score.confusion));
  }
  layout->addStretch();
  area_->setWidget(page);
  Q_EMIT evaluated();
}

}  // namespace ganglion::gui
