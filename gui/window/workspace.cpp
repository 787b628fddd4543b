#include "gui/window/workspace.hpp"

#include <QScrollBar>
#include <QShowEvent>

#include "editing/equation_nodes.hpp"
#include "gui/code/code_pane.hpp"
#include "gui/observers/observer_docks.hpp"
#include "gui/panels/dashboard.hpp"
#include "gui/panels/debugger_panel.hpp"
#include "gui/panels/evaluation_panel.hpp"
#include "gui/panels/inspector.hpp"
#include "gui/panels/profiler_panel.hpp"
#include "gui/window/offer_bar.hpp"
#include "gui/words.hpp"

namespace ganglion::gui {

Workspace::Workspace(Document& document, Session& session, Focus& focus, RunBar& run_bar)
    : document_(document),
      page_(new CanvasPage(document, session, focus)),
      code_(new CodePane(document)),
      problems_(new ProblemList(document, focus)),
      log_(new MessageList(focus, "Nothing has happened yet")) {
  // A window of its own, so that observers dock around the canvas alone.
  auto* docking = new QMainWindow;
  docking->setWindowFlags(Qt::Widget);
  docking->setDockOptions(QMainWindow::AllowTabbedDocks);
  docking->setTabPosition(Qt::AllDockWidgetAreas, QTabWidget::North);
  docking->setContextMenuPolicy(Qt::PreventContextMenu);
  docking->setCentralWidget(page_);
  docking->addToolBar(Qt::TopToolBarArea, new OfferBar(document, session));
  docking->addToolBar(Qt::BottomToolBarArea, run_bar.timeline());
  docks_ = new ObserverDocks(*docking, document, session);

  add_tools(session, focus, run_bar);
  add_code_pane(focus);
  add_evaluation(session, focus);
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
  if (event->spontaneous()) return;
  if (tools_->currentWidget() == code_) make_room_for_code();
  docks_->place_afresh();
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

// Its tab stands after the inspector's, once a node with equations has been selected.
void Workspace::add_code_pane(Focus& focus) {
  constexpr int place = 1;
  tools_->insertTab(place, code_, "Code");
  tools_->setTabVisible(place, false);
  const auto bring_forward = [this] {
    tools_->setTabVisible(place, true);
    tools_->setCurrentWidget(code_);
    code_->currentWidget()->setFocus();
  };
  connect(&focus, &Focus::code_asked, this, [this, bring_forward](const std::string& node) {
    code_->show_node(node);
    bring_forward();
  });
  connect(code_, &CodePane::attention_asked, this, bring_forward);
  connect(code_, &CodePane::emptied, this, [this] {
    if (tools_->currentWidget() == code_) tools_->setCurrentIndex(0);
    tools_->setTabVisible(place, false);
  });
  connect(tools_, &QTabWidget::tabBarClicked, this, [this](int index) { prefers_code_ = index == place; });
  connect(tools_, &QTabWidget::currentChanged, this, [this](int index) {
    if (index != place) return;
    prefers_code_ = true;
    if (isVisible()) make_room_for_code();
  });
  connect(&focus, &Focus::selection_changed, this, [this, &focus] {
    if (focus.selection().size() != 1) return;
    const bool has_code = editing::has_equations(document_.revision()->find_node(focus.subject())->type);
    if (has_code) code_->show_node(focus.subject());
    if (has_code) tools_->setTabVisible(place, true);
    if (tools_->currentIndex() <= place) tools_->setCurrentIndex(has_code && prefers_code_ ? place : 0);
  });
  connect(&document_, &Document::replaced, this, [this, &focus] { focus.open(document_.section().view); });
}

// Its tab is there from the first evaluation on.
void Workspace::add_evaluation(Session& session, Focus& focus) {
  auto* panel = new EvaluationPanel(session);
  const auto show_tab = [this, panel](bool is_shown) { tools_->setTabVisible(tools_->indexOf(panel), is_shown); };
  tools_->addTab(panel, "Evaluation");
  show_tab(false);
  connect(panel, &EvaluationPanel::evaluated, this, [this, panel, show_tab] {
    show_tab(true);
    tools_->setCurrentWidget(panel);
  });
  connect(&focus, &Focus::selection_changed, this, [this, panel, &focus] {
    if (tools_->currentWidget() == panel && !focus.selection().empty()) tools_->setCurrentIndex(0);
  });
  connect(&document_, &Document::replaced, this, [show_tab] { show_tab(false); });
}

// Only once, so that the user's own width stays.
void Workspace::make_room_for_code() {
  constexpr int wide_enough = 620;  // for 60 characters and the shapes beside them
  const int side = std::max(sizes()[1], std::min(wide_enough, width() * 46 / 100));
  if (!std::exchange(has_room_for_code_, true)) setSizes({width() - handleWidth() - side, side});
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
  if (problems.size() > problems_->problem_count() || document_.revision()->has_errors())
    reports_->setCurrentWidget(problems_);
  problems_->refresh();
  reports_->setTabText(0, problems.empty() ? "Problems" : QString("Problems (%1)").arg(problems.size()));
}

}  // namespace ganglion::gui
