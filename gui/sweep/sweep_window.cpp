#include "gui/sweep/sweep_window.hpp"

#include <QCloseEvent>
#include <QFileInfo>
#include <QHeaderView>
#include <QScrollBar>

#include "base/hash.hpp"
#include "base/text.hpp"
#include "gui/dialogs.hpp"
#include "gui/theme.hpp"
#include "gui/widgets.hpp"
#include "gui/words.hpp"

namespace ganglion::gui {
namespace {

constexpr int member_role = Qt::UserRole;

// The same sweep gets the same folder, so starting it again goes on with it.
std::string usual_sweep_folder(const Project& project, const QStringList& options) {
  yaml::Value tree = project.tree();
  tree.erase("editor");
  return fmt::format("{}-sweep-{:08x}", project.path().stem().string(),
                     checksum(yaml::to_flow_text(tree) + options.join('\n').toStdString()));
}

QIcon swatch_of(const QColor& colour) {
  QPixmap swatch(10, 10);
  swatch.fill(colour);
  return swatch;
}

void mark_as_member(QTreeWidgetItem& item, const Standings::Member& member) {
  item.setData(0, member_role, member.number);
  for (int column = 0; column < item.columnCount() && !member.error.isEmpty(); ++column) {
    item.setForeground(column, theme().error);
    item.setToolTip(column, as_tip(member.error));
  }
}

}  // namespace

SweepWindow::SweepWindow(QWidget& owner, Document& document, Session& session, ProjectFiles& files)
    : QDialog(&owner), document_(document), session_(session), files_(files), state_(plain_label("")) {
  setWindowTitle("Sweep");
  action_ = make_action(&owner, "Sweep…", {QKeySequence("F8")}, [this] {
    if (!process_.is_running()) form_->follow(document_);
    show();
    raise();
    activateWindow();
  });
  QBoxLayout* columns = lay_out_panel(*this, QBoxLayout::LeftToRight, {0, 6, 14, 12}, 6);
  QScrollArea* area = upright_scroll_area();
  area->setWidget(form_);
  area->setFixedWidth(310);
  auto* left = new QVBoxLayout;
  auto* below = new QHBoxLayout;
  left->addWidget(area);
  left->addLayout(below);
  below->setContentsMargins(14, 0, 14, 0);
  below->addWidget(start_);
  columns->addLayout(left);
  columns->addLayout(make_results(), 1);
  start_->setObjectName("start the sweep");
  start_->setDefault(true);
  set_look(*start_, "primary");
  connect(start_, &QPushButton::clicked, this, [this] { process_.is_running() ? process_.stop() : start(); });
  resize(1160, 620);
  refresh();
}

QLayout* SweepWindow::make_results() {
  auto* layout = new QVBoxLayout;
  auto* below = new QHBoxLayout;
  layout->addWidget(curves_, 1);
  layout->addWidget(ranking_, 1);
  layout->addWidget(notes_);
  layout->addLayout(below);
  below->addWidget(state_, 1);
  below->addWidget(open_, 0, Qt::AlignBottom);
  state_->setObjectName("sweep state");
  state_->setTextInteractionFlags(Qt::TextSelectableByMouse);
  notes_->setReadOnly(true);
  notes_->setFixedHeight(58);
  notes_->setFont(drawing_font(11));
  ranking_->setObjectName("ranking");
  ranking_->setUniformRowHeights(true);
  ranking_->setExpandsOnDoubleClick(false);
  ranking_->header()->setDefaultAlignment(Qt::AlignLeft | Qt::AlignBottom);
  ranking_->header()->setSectionResizeMode(QHeaderView::ResizeToContents);
  open_->setObjectName("open the member");
  open_->setAutoDefault(false);
  open_->setToolTip("In place of the open project, with its settings and its weights");
  connect(ranking_, &QTreeWidget::currentItemChanged, this, [this](QTreeWidgetItem* item) {
    if (item == nullptr) return;
    chosen_member_ = item->data(0, member_role).toInt();
    curves_->choose(ranking_->indexOfTopLevelItem(item->parent() != nullptr ? item->parent() : item));
  });
  // Later, since a question runs the event loop, in which the items are made anew.
  connect(ranking_, &QTreeWidget::itemActivated, this,
          [this] { QTimer::singleShot(0, this, &SweepWindow::open_member); });
  connect(open_, &QPushButton::clicked, this, &SweepWindow::open_member);
  return layout;
}

void SweepWindow::set_plugins(const QStringList& plugins) {
  for (const QString& plugin : plugins) plugin_options_.append("--plugin=" + QFileInfo(plugin).absoluteFilePath());
}

void SweepWindow::start() {
  refusal_.clear();
  chosen_member_ = 0;
  try {
    if (!document_.take_typing() || document_.revision()->has_errors())
      refuse("it cannot run until the errors under Problems are mended");
    const Project& project = document_.revision()->project;
    QStringList options = form_->options();
    const std::string name =
        form_->folder().isEmpty() ? usual_sweep_folder(project, options) : form_->folder().toStdString();
    if (const std::optional<DeviceKind> device = session_.snapshot()->chosen_device)
      options.append(device == DeviceKind::cpu ? "--device=cpu" : "--device=cuda");
    process_.start(project, document_.registry(), folder_for(document_) / name, options + plugin_options_);
  } catch (const std::exception& error) {
    refusal_ = error.what();
    refresh();
  }
}

QString SweepWindow::state_text() const {
  const Standings& now = process_.standings();
  const QString place = qt(fmt::format("step {} of {}", with_commas(now.step), with_commas(now.steps)));
  const QString& failure = refusal_.isEmpty() ? process_.failure() : refusal_;
  if (process_.is_running())
    return process_.was_stopped() ? "Saving the members…" : now.rows.empty() ? "Starting…" : "At " + place;
  if (!failure.isEmpty()) return sentence(failure.toStdString());
  if (now.rows.empty()) return "";
  if (process_.was_stopped() && now.step < now.steps) return "Stopped at " + place + ". Start goes on from there.";
  return "Done. The results are in " + qt(process_.folder().filename().string());
}

void SweepWindow::refresh() {
  const bool is_running = process_.is_running();
  start_->setText(is_running ? "Stop" : "Start");
  form_->setEnabled(!is_running);
  state_->setText(state_text());
  set_look(*state_, !is_running && !(refusal_ + process_.failure()).isEmpty() ? "wrong" : "");
  if (const QString notes = process_.notes().join('\n'); notes != notes_->toPlainText()) notes_->setPlainText(notes);
  show_ranking();
  curves_->update();
}

// The choice follows its member as the order changes. Without one it is the best.
void SweepWindow::show_ranking() {
  const Standings& now = process_.standings();
  const int chosen = chosen_member_;
  const int scrolled = ranking_->verticalScrollBar()->value();
  std::set<QString> expanded;
  for (int row = 0; row < ranking_->topLevelItemCount(); ++row) {
    const QTreeWidgetItem* item = ranking_->topLevelItem(row);
    if (item->isExpanded()) expanded.insert(item->data(1, member_role).toString());
  }
  ranking_->clear();
  ranking_->setColumnCount(static_cast<int>(now.columns.size()));
  // In two lines, so that all columns fit a small screen.
  ranking_->setHeaderLabels(QStringList(now.columns).replaceInStrings(" ", "\n"));
  ranking_->setHeaderHidden(now.rows.empty());
  ranking_->setRootIsDecorated(!now.rows.empty() && now.rows[0].members.size() > 1);
  QTreeWidgetItem* current = nullptr;
  for (const Standings::Row& row : now.rows) {
    auto* item = new QTreeWidgetItem(ranking_, row.cells);
    if (!row.curve.empty()) item->setIcon(0, swatch_of(theme().series(ranking_->topLevelItemCount() - 1)));
    item->setData(1, member_role, row.settings.join(' '));
    mark_as_member(*item, row.members[0]);
    if (current == nullptr || row.members[0].number == chosen) current = item;
    if (row.members.size() == 1) continue;
    for (const Standings::Member& member : row.members) {
      QStringList cells(now.columns.size());
      for (qsizetype column = 0; column < cells.size(); ++column) {
        if (now.columns[column] == now.metric && member.metric) cells[column] = number_text(*member.metric, 5);
        if (now.columns[column] == "members")
          cells[column] = QString("%1, seed %2").arg(member.number).arg(member.seed);
      }
      auto* child = new QTreeWidgetItem(item, cells);
      mark_as_member(*child, member);
      if (member.number == chosen && current != item) current = child;
    }
    item->setExpanded(expanded.contains(row.settings.join(' ')));
  }
  ranking_->setCurrentItem(current);
  ranking_->verticalScrollBar()->setValue(scrolled);
  chosen_member_ = chosen;
  open_->setEnabled(current != nullptr);
}

void SweepWindow::open_member() {
  if (ranking_->currentItem() == nullptr) return;
  const int number = ranking_->currentItem()->data(0, member_role).toInt();
  attempt(this, "Cannot open the member", [&] {
    std::optional<Project> project;
    for (const Standings::Row& row : process_.standings().rows) {
      const auto member = std::ranges::find(row.members, number, &Standings::Member::number);
      if (member != row.members.end()) project = process_.project_of(row, *member);
    }
    if (!project || !files_.may_discard()) return;
    document_.start_with(*project, false);
    // A dialog stays in front of its owner, where it would cover the member.
    hide();
    parentWidget()->activateWindow();
    Q_EMIT session_.told(
        {live::Message::Kind::result, fmt::format("Opened member {} with its weights. {}F8 shows the ranking again.",
                                                  number, process_.is_running() ? "The sweep goes on. " : "")});
  });
}

void SweepWindow::closeEvent(QCloseEvent* event) {
  process_.stop();
  QDialog::closeEvent(event);
}

// A dialog would hide at Esc and leave the sweep running unseen, and Enter would stop the sweep.
void SweepWindow::keyPressEvent(QKeyEvent* event) {
  if (!process_.is_running() && focusWidget() != ranking_) QDialog::keyPressEvent(event);
}

}  // namespace ganglion::gui
