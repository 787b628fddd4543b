#include "gui/panels/profiler_panel.hpp"

#include <QBoxLayout>
#include <QHeaderView>
#include <QToolButton>

#include "base/text.hpp"
#include "gui/widgets.hpp"
#include "gui/words.hpp"
#include "live/task_walk.hpp"

namespace ganglion::gui {

ProfilerPanel::ProfilerPanel(Session& session, Focus& focus, QAction* measure) : summary_(plain_label("", "detail")) {
  setObjectName("profiler");
  QBoxLayout* layout = lay_out_panel(*this, QBoxLayout::TopToBottom, {10, 8, 6, 4}, 6);
  auto* bar = new QHBoxLayout;
  layout->addLayout(bar);
  bar->addWidget(shows_heat_, 1);
  bar->addWidget(button_for(measure, Qt::ToolButtonTextBesideIcon));
  layout->addWidget(summary_);
  layout->addWidget(table_);
  shows_heat_->setChecked(true);
  table_->setHeaderLabels({"Task", "Time", "Share"});
  table_->setRootIsDecorated(false);
  table_->setUniformRowHeights(true);
  table_->setTextElideMode(Qt::ElideLeft);
  table_->header()->setStretchLastSection(false);
  table_->header()->setSectionResizeMode(0, QHeaderView::Stretch);
  for (const int column : {1, 2}) {
    table_->header()->setSectionResizeMode(column, QHeaderView::ResizeToContents);
    table_->headerItem()->setTextAlignment(column, Qt::AlignRight | Qt::AlignVCenter);
  }
  connect(shows_heat_, &QCheckBox::clicked, this, &ProfilerPanel::rebuild);
  connect(table_, &QTreeWidget::itemClicked, this,
          [&focus](const QTreeWidgetItem* item) { focus.reveal(live::node_of_task(item->text(0).toStdString())); });
  connect(&session, &Session::refreshed, this, [this, &session] {
    if (std::exchange(profile_, session.snapshot()->profile) != session.snapshot()->profile) rebuild();
  });
  rebuild();
}

void ProfilerPanel::rebuild() {
  table_->clear();
  table_->setHeaderHidden(!profile_);
  Q_EMIT heat_changed(shows_heat_->isChecked() ? profile_ : nullptr);
  if (!profile_) return summary_->setText("Profile times each task on the device, and then puts every value back.");
  const double total = profile_->total();
  summary_->setText(QString("%1 a step, over %2. Each task is timed by itself, so a fused step takes less.")
                        .arg(seconds_text(total), qt(counted(profile_->steps, "step"))));
  for (const live::TaskTime& time : profile_->tasks) {
    auto* item = new QTreeWidgetItem(table_, {qt(time.task), seconds_text(time.seconds),
                                              QString("%1%").arg(total > 0 ? qRound(100 * time.seconds / total) : 0)});
    item->setToolTip(0, as_tip(qt(time.task)));
    for (const int column : {1, 2}) item->setTextAlignment(column, Qt::AlignRight | Qt::AlignVCenter);
  }
}

}  // namespace ganglion::gui
