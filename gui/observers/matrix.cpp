// A block's numbers in a table, with a column for each place on its last axis.
#include <QAbstractTableModel>
#include <QHeaderView>
#include <QTableView>
#include <cmath>

#include "gui/observers/observer_widget.hpp"
#include "gui/theme.hpp"
#include "gui/widgets.hpp"
#include "gui/words.hpp"

namespace ganglion::gui {
namespace {

class NumberModel : public QAbstractTableModel {
 public:
  using QAbstractTableModel::QAbstractTableModel;

  // Returns whether the table has another layout now.
  bool show(const Sight& sight) {
    constexpr std::int64_t most_lines = 100'000;  // a header keeps a record for each
    const Array& values = *sight.values();
    const bool is_new =
        values_ == nullptr || values_->shape != values.shape || digits_ != sight.options().integer("digits");
    if (is_new) beginResetModel();
    values_ = {sight.snapshot, &values};
    digits_ = sight.options().integer("digits");
    width_ = values.shape.size() > 1 ? values.shape.back() : 1;
    rows_ = static_cast<int>(std::min(element_count(values.shape) / width_, most_lines));
    columns_ = static_cast<int>(std::min(width_, most_lines));
    if (is_new) endResetModel();
    return is_new;
  }

  int rowCount(const QModelIndex& /*parent*/) const override { return rows_; }
  int columnCount(const QModelIndex& /*parent*/) const override { return columns_; }

  QVariant data(const QModelIndex& index, int role) const override {
    const std::int64_t place = index.row() * width_ + index.column();
    const double value = value_at(*values_, place);
    switch (role) {
      case Qt::DisplayRole:
        return values_->type == ElementType::f32 ? number_text(value, digits_) : qt(value_text(*values_, place));
      case Qt::ToolTipRole: return index_text(values_->shape, place) + " = " + qt(value_text(*values_, place));
      case Qt::TextAlignmentRole: return static_cast<int>(Qt::AlignRight | Qt::AlignVCenter);
      case Qt::ForegroundRole:
        return !std::isfinite(value) ? theme().error
               : value == 0          ? theme().faint
               : value < 0           ? theme().accent
                                     : theme().text;
      default: return {};
    }
  }

  QVariant headerData(int section, Qt::Orientation orientation, int role) const override {
    if (role == Qt::TextAlignmentRole) return static_cast<int>(Qt::AlignRight | Qt::AlignVCenter);
    if (role != Qt::DisplayRole) return {};
    const Shape& shape = values_->shape;
    return orientation == Qt::Horizontal || shape.size() <= 2 ? QString::number(section)
                                                              : index_text({shape.begin(), shape.end() - 1}, section);
  }

 private:
  std::shared_ptr<const Array> values_;
  int digits_ = 0;
  std::int64_t width_ = 1;
  int rows_ = 0;
  int columns_ = 0;
};

class MatrixObserver : public ObserverWidget {
 public:
  MatrixObserver() {
    table_->setModel(model_);
    table_->setShowGrid(false);
    table_->setWordWrap(false);
    table_->verticalHeader()->setDefaultSectionSize(22);
    lay_out_panel(*this, QBoxLayout::TopToBottom, {6, 0, 2, 2}, 0)->addWidget(table_);
  }

  void show_sight(const Sight& sight) override {
    if (model_->show(sight)) {
      const int characters = sight.values()->type == ElementType::i64 ? 20 : sight.options().integer("digits") + 6;
      table_->horizontalHeader()->setDefaultSectionSize(fontMetrics().horizontalAdvance('0') * characters + 4);
    }
    table_->viewport()->update();
  }

 private:
  QTableView* table_ = new QTableView;
  NumberModel* model_ = new NumberModel(table_);
};

}  // namespace

ObserverKind matrix_observer() {
  return {.name = "matrix",
          .title = "Numbers",
          .options = {{.name = "digits",
                       .type = PropertyType::integer,
                       .help = "significant ones",
                       .fallback = "4",
                       .least = 1,
                       .most = 9}},
          .suits = [](const Block& /*block*/, const Model& /*model*/) { return true; },
          .make_widget = []() -> ObserverWidget* { return new MatrixObserver; },
          .csv = values_as_csv};
}

}  // namespace ganglion::gui
