#include "gui/panels/debugger_panel.hpp"

#include <QBoxLayout>
#include <QLabel>
#include <QToolButton>

#include "gui/theme.hpp"
#include "gui/widgets.hpp"
#include "gui/words.hpp"
#include "live/task_walk.hpp"

namespace ganglion::gui {
namespace {

std::string task_of(const QTreeWidgetItem& item) { return item.data(0, Qt::UserRole).toString().toStdString(); }

}  // namespace

DebuggerPanel::DebuggerPanel(Document& document, Session& session, Focus& focus, QAction* step_task)
    : session_(session) {
  setObjectName("debugger");
  QBoxLayout* layout = lay_out_panel(*this, QBoxLayout::TopToBottom, {10, 8, 6, 4}, 6);
  auto* bar = new QHBoxLayout;
  layout->addLayout(bar);
  view_->addItems({"Tasks in their order", "The fused plan"});
  view_->setFixedHeight(25);
  bar->addWidget(view_, 1);
  bar->addWidget(button_for(step_task, Qt::ToolButtonTextBesideIcon));
  layout->addWidget(on_nan_);
  layout->addWidget(
      plain_label("Tick a task to stop before it. With any break set, steps run unfused, and slower.", "detail"));
  layout->addWidget(tree_);
  tree_->setHeaderHidden(true);
  tree_->setIndentation(14);
  tree_->setUniformRowHeights(true);

  connect(view_, &QComboBox::activated, this, &DebuggerPanel::rebuild);
  connect(on_nan_, &QCheckBox::clicked, this, [this](bool on) {
    breaks_.on_nan = on;
    session_.run().set_breaks(breaks_);
  });
  connect(tree_, &QTreeWidget::itemChanged, this, [this](const QTreeWidgetItem* item) {
    breaks_.tasks.erase(task_of(*item));
    if (item->checkState(0) == Qt::Checked) breaks_.tasks.insert(task_of(*item));
    session_.run().set_breaks(breaks_);
    // A task may stand in several places.
    const QSignalBlocker quiet(tree_);
    for (const auto& [task, other] : tasks_)
      other->setCheckState(0, breaks_.tasks.contains(task_of(*other)) ? Qt::Checked : Qt::Unchecked);
  });
  connect(tree_, &QTreeWidget::itemDoubleClicked, this, [&focus](const QTreeWidgetItem* item) {
    if (!task_of(*item).empty()) focus.reveal(live::node_of_task(task_of(*item)));
  });
  connect(&session, &Session::refreshed, this, &DebuggerPanel::refresh);
  connect(&document, &Document::changed, this, [this, &document](const editing::Moves& moves) {
    follow(moves);
    const auto is_gone = [&](const std::string& task) {
      return document.revision()->find_node(live::node_of_task(task)) == nullptr;
    };
    if (std::erase_if(breaks_.tasks, is_gone) > 0 || !moves.empty()) session_.run().set_breaks(breaks_);
  });
  connect(&document, &Document::replaced, this, [this] {
    breaks_ = {};
    on_nan_->setChecked(false);
  });
}

void DebuggerPanel::follow(const editing::Moves& moves) {
  for (const std::string& task : std::exchange(breaks_.tasks, {})) {
    const std::string node = live::node_of_task(task);
    breaks_.tasks.insert(editing::moved(node, moves) + task.substr(node.size()));
  }
}

void DebuggerPanel::showEvent(QShowEvent* /*event*/) { refresh(); }

void DebuggerPanel::refresh() {
  if (!isVisible()) return;
  if (outline_ != session_.snapshot()->outline) return rebuild();
  const auto found = tasks_.find(session_.snapshot()->next_task);
  QTreeWidgetItem* next = found != tasks_.end() ? found->second : nullptr;
  if (next == next_) return;
  const QSignalBlocker quiet(tree_);
  if (next_ != nullptr) next_->setIcon(0, {});
  next_ = next;
  tree_->setCurrentItem(next);
  if (next != nullptr) next->setIcon(0, icon(Icon::run, []() -> const QColor& { return theme().warning; }));
}

void DebuggerPanel::rebuild() {
  {
    const QSignalBlocker quiet(tree_);
    tree_->clear();
    tasks_.clear();
    next_ = nullptr;
    outline_ = session_.snapshot()->outline;
    if (outline_)
      add_rows(*tree_->invisibleRootItem(), view_->currentIndex() == 0 ? outline_->tasks : outline_->phases);
  }
  refresh();
}

void DebuggerPanel::add_rows(QTreeWidgetItem& parent, const std::vector<live::OutlineRow>& rows) {
  for (const live::OutlineRow& row : rows) {
    const QString whole = qt(row.detail.empty() ? row.title : row.title + " (" + row.detail + ")");
    auto* item = new QTreeWidgetItem(&parent, {row.task != 0 ? qt(row.title) : whole});
    item->setToolTip(0, as_tip(whole));
    if (row.task != 0) {
      item->setData(0, Qt::UserRole, qt(row.title));
      item->setCheckState(0, breaks_.tasks.contains(row.title) ? Qt::Checked : Qt::Unchecked);
      tasks_[row.task] = item;
    }
    add_rows(*item, row.children);
    item->setExpanded(row.task == 0);
  }
}

}  // namespace ganglion::gui
