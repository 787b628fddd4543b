#include "gui/window/workspace.hpp"

#include <QScrollBar>
#include <QShowEvent>

#include "gui/observers/observer_docks.hpp"
#include "gui/panels/dashboard.hpp"
#include "gui/panels/debugger_panel.hpp"
#include "gui/panels/inspector.hpp"
#include "gui/panels/profiler_panel.hpp"
#include "gui/words.hpp"

namespace ganglion::gui {

Workspace::Workspace(Document& document, Session& session, Focus& focus, RunBar& run_bar)
    : document_(document),
      page_(new CanvasPage(document, session, focus)),
      problems_(new MessageList(focus, "No problems")),
      log_(new MessageList(focus, "Nothing has happened yet")) {
  // A window of its own, so that observers dock around the canvas alone.
  auto* docking = new QMainWindow;
  docking->setWindowFlags(Qt::Widget);
  docking->setDockOptions(QMainWindow::AllowTabbedDocks);
  docking->setTabPosition(Qt::AllDockWidgetAreas, QTabWidget::North);
  docking->setContextMenuPolicy(Qt::PreventContextMenu);
  docking->setCentralWidget(page_);
  docks_ = new ObserverDocks(*docking, document, session);

  add_tools(session, focus, run_bar);
  add_reports(session, run_bar);
  auto* side = new QSplitter(Qt::Vertical);
  side->addWidget(new Dashboard(document));
  side->addWidget(tools_);
  side->addWidget(reports_);
  side->setStretchFactor(1, 1);
  side->setSizes({1, 560, 150});
  side->setMinimumWidth(310);
  addWidget(docking);
  addWidget(side);
  setStretchFactor(0, 1);
  setCollapsible(0, false);
  setSizes({1000, 340});
  for (QSplitter* splitter : {side, static_cast<QSplitter*>(this)}) splitter->setHandleWidth(5);
}

// Docks get their sizes only once the window has one.
void Workspace::showEvent(QShowEvent* event) {
  QSplitter::showEvent(event);
  if (!event->spontaneous()) docks_->place_afresh();
}

void Workspace::add_tools(Session& session, Focus& focus, RunBar& run_bar) {
  auto* inspector = new Inspector(document_, focus);
  auto* debugger = new DebuggerPanel(document_, session, focus, run_bar.step_task_action());
  auto* profiler = new ProfilerPanel(session, focus, run_bar.profile_action());
  tools_->setObjectName("tools");
  tools_->addTab(inspector, "Inspector");
  tools_->addTab(debugger, "Debugger");
  tools_->addTab(profiler, "Profiler");
  connect(profiler, &ProfilerPanel::heat_changed, &page_->canvas(), &Canvas::show_heat);
  connect(run_bar.step_task_action(), &QAction::triggered, this,
          [this, debugger] { tools_->setCurrentWidget(debugger); });
  connect(run_bar.profile_action(), &QAction::triggered, this,
          [this, profiler] { tools_->setCurrentWidget(profiler); });
  connect(&document_, &Document::replaced, this, [this, inspector] { tools_->setCurrentWidget(inspector); });
  connect(&page_->canvas(), &Canvas::rename_asked, this, [this, inspector] {
    tools_->setCurrentWidget(inspector);
    inspector->start_renaming();
  });
  connect(inspector, &Inspector::finished, &page_->canvas(), qOverload<>(&QWidget::setFocus));
}

void Workspace::add_reports(Session& session, RunBar& run_bar) {
  problems_->setObjectName("problems");
  log_->setObjectName("log");
  reports_->addTab(problems_, "Problems");
  reports_->addTab(log_, "Log");
  // Lines are wrapped anew when the list is shown or resized, which would push the newest out of sight.
  connect(
      log_->verticalScrollBar(), &QScrollBar::rangeChanged, log_->verticalScrollBar(),
      [bar = log_->verticalScrollBar()](int /*least*/, int most) { bar->setValue(most); }, Qt::QueuedConnection);
  connect(&document_, &Document::changed, this, &Workspace::show_problems);
  connect(&document_, &Document::replaced, this, [this] {
    log_->clear();
    reports_->setCurrentWidget(problems_);
    show_problems();
  });
  connect(&session, &Session::told, this, [this, &session](const live::Message& message) {
    log_->add(message);
    log_->scrollToBottom();
    const bool is_routine = message.kind == live::Message::Kind::note && session.snapshot()->steps == 0;
    if (!is_routine && !document_.revision()->has_errors()) reports_->setCurrentWidget(log_);
    if (message.kind != live::Message::Kind::note)
      page_->show_notice(sentence(message.text), message.kind != live::Message::Kind::result);
  });
  connect(&run_bar, &RunBar::blocked_by_errors, this, [this] {
    reports_->setCurrentWidget(problems_);
    page_->show_notice("It cannot run until the errors under Problems are mended.", true);
  });
}

void Workspace::show_problems() {
  const std::vector<Diagnostic>& problems = document_.revision()->problems;
  if (std::ssize(problems) > problems_->count() || document_.revision()->has_errors())
    reports_->setCurrentWidget(problems_);
  problems_->show_problems(problems);
  reports_->setTabText(0, problems.empty() ? "Problems" : QString("Problems (%1)").arg(problems.size()));
}

}  // namespace ganglion::gui
