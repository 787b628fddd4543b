#include "gui/window/main_window.hpp"

#include <QCloseEvent>
#include <QDir>
#include <QMenuBar>
#include <QMimeData>
#include <QScreen>
#include <QSettings>

#include "gui/dialogs.hpp"
#include "gui/theme.hpp"
#include "gui/widgets.hpp"
#include "gui/window/file_jobs.hpp"
#include "gui/window/machines.hpp"
#include "gui/window/welcome.hpp"
#include "gui/words.hpp"

namespace ganglion::gui {
namespace {

using Key = QKeySequence;

constexpr const char* mouse_help =
    "Add a node: double-click the canvas, or drop a wire on it.\n"
    "Wire: drag from one socket to another, or onto a node.\n"
    "Remove a wire: drag its end away, or click it and press Delete.\n"
    "Insert a node on a wire: drop it there, or double-click the wire. Ctrl+Delete takes it out again.\n"
    "Find a node in any group: Ctrl+F.\n"
    "Select: click, Shift-click, or drag a box.\n"
    "Pan: drag with the middle button, or with Space or Alt held.\n"
    "Zoom: turn the wheel. F fits the graph.\n"
    "Go into a group: double-click it. Esc goes out.\n"
    "Edit a node's equations: double-click it. Ctrl+Enter applies the text.\n"
    "Observe a block: right-click its node, or click its eye in the inspector.";

}  // namespace

bool prefers_dark_theme() { return QSettings().value("theme").toString() != "light"; }

MainWindow::MainWindow(const Registry& registry)
    : document_(registry),
      run_bar_(new RunBar(document_, session_)),
      workspace_(new Workspace(document_, session_, focus_, *run_bar_)),
      welcome_(new Welcome(files_, registry)) {
  pages_->addWidget(welcome_);
  pages_->addWidget(workspace_);
  setCentralWidget(pages_);
  addToolBar(run_bar_);
  add_file_menu();
  add_other_menus();
  setAcceptDrops(true);
  canvas().setAcceptDrops(false);  // or it would keep files from the window
  setWindowIcon(icon(Icon::logo, []() -> const QColor& { return theme().accent; }));
  resize(1600, 950);
  connect(&document_, &Document::replaced, this, [this] { show_page(workspace_); });
  connect(&document_, &Document::changed, this, &MainWindow::show_title);
  connect(&document_, &Document::saved, this, &MainWindow::show_title);
  connect(&document_, &Document::typing_changed, this, &MainWindow::show_title);
  connect(run_bar_, &RunBar::attach_asked, this, &MainWindow::attach);
  show_page(welcome_);
}

void MainWindow::attach() {
  const std::optional<remote::Destination> destination = ask_for_run(this);
  if (destination && files_.start_new()) session_.start_on(*destination);
}

// The widgets use the members, which would go first.
MainWindow::~MainWindow() {
  silence(*pages_);
  delete pages_;
  delete run_bar_;
}

void MainWindow::restore_geometry() {
  restoreGeometry(QSettings().value("geometry").toByteArray());
  if (isMaximized() || isFullScreen()) return;
  // It may have been closed on a larger screen. The title bar needs room too.
  const QRect room = screen()->availableGeometry().adjusted(0, 40, 0, 0);
  if (room.contains(geometry())) return;
  QRect place(QPoint(), size().boundedTo(room.size()));
  place.moveCenter(room.center());
  setGeometry(place);
}

QMenu* MainWindow::add_menu(const QString& title, const QList<QAction*>& actions) {
  QMenu* menu = menuBar()->addMenu(title);
  for (QAction* action : actions) {
    if (action == nullptr) menu->addSeparator();
    if (action != nullptr) menu->addAction(action);
  }
  return menu;
}

void MainWindow::add_file_menu() {
  auto* recent = new QMenu("Open recent", this);
  connect(recent, &QMenu::aboutToShow, this, [this, recent] {
    recent->clear();
    for (const QString& file : recent_files())
      recent->addAction(as_menu_text(file), this, [this, file] { files_.open(file.toStdString()); });
    if (recent->isEmpty()) recent->addAction("Nothing yet")->setEnabled(false);
  });
  project_actions_ = {make_action(this, "Save", {Key::Save}, [this] { files_.save(); }),
                      make_action(this, "Save as…", {Key("Ctrl+Shift+S")}, [this] { files_.save_as(); }),
                      make_action(this, "Close, and show the samples", {Key("Ctrl+W")}, [this] {
                        if (files_.start_new()) show_page(welcome_);
                      })};
  const QList<QAction*> results{
      make_action(this, "Predict…", {Key("Ctrl+P")}, [this] { order_prediction(*this); }),
      make_action(this, "Export as ONNX…", {Key("Ctrl+E")}, [this] { order_onnx_export(*this); }),
      make_action(this, "Export as NIR…", {}, [this] { order_nir_export(*this); })};
  const QList<QAction*> separator{nullptr};
  add_menu("&File", starting_actions() + QList<QAction*>{recent->menuAction(), nullptr} + results + separator +
                        project_actions_ + separator +
                        QList<QAction*>{make_action(this, "Quit", {Key("Ctrl+Q")}, [this] { close(); })});
  project_actions_ += results;
}

QList<QAction*> MainWindow::starting_actions() {
  const auto from_table = [this] {
    const QString tables = "Tables and arrays (*.csv *.tsv *.txt *.gz *.npy *.npz)";
    if (const auto path = ask_what_to_open(this, "Choose a table", tables, folder_for(document_)))
      start_from_data(*this, *path);
  };
  const auto from_folder = [this] {
    if (const auto path =
            ask_for_folder(this, "Choose a folder with a subfolder for each class", folder_for(document_)))
      start_from_data(*this, *path);
  };
  const auto from_model = [this] {
    if (const auto path =
            ask_what_to_open(this, "Import a model", "Models (*.onnx *.nir *.cfg)", folder_for(document_)))
      import_and_open(*this, *path);
  };
  return {make_action(this, "New", {Key::New}, [this] { files_.start_new(); }),
          make_action(this, "New from a table…", {}, from_table),
          make_action(this, "New from a folder of images or sounds…", {}, from_folder),
          make_action(this, "Import a model…", {}, from_model),
          make_action(this, "Open…", {Key::Open}, [this] { files_.open(); })};
}

void MainWindow::add_other_menus() {
  QAction* undo = document_.history().createUndoAction(this);
  QAction* redo = document_.history().createRedoAction(this);
  undo->setShortcut(Key("Ctrl+Z"));
  redo->setShortcuts({Key("Ctrl+Shift+Z"), Key("Ctrl+Y")});
  QAction* switch_theme = make_action(this, "Switch between light and dark", {Key("Ctrl+T")}, [] {
    apply_theme(!theme().is_dark);
    QSettings().setValue("theme", theme().is_dark ? "dark" : "light");
  });
  const CanvasPage& page = workspace_->canvas_page();
  project_actions_ += add_menu("&Edit", QList<QAction*>{undo, redo, nullptr} + page.edit_actions())->menuAction();
  add_menu("&View", page.view_actions() + QList<QAction*>{nullptr, switch_theme});
  project_actions_ +=
      add_menu("&Run", run_bar_->menu_actions() + QList<QAction*>{nullptr, sweep_.action()})->menuAction();
  add_menu("&Help", {make_action(this, "Using the canvas", {Key("F1")},
                                 [this] { ask(this, "Using the canvas", mouse_help, {"Close"}); }),
                     make_action(this, "About Ganglion", {}, [this] {
                       ask(this, "Ganglion " GANGLION_VERSION,
                           "Runs neural systems that are wired as a graph of nodes.\nIts editor uses Qt " QT_VERSION_STR
                           ", under the LGPL.",
                           {"Close"});
                     })});
}

void MainWindow::show_page(QWidget* page) {
  run_bar_->setVisible(page == workspace_);
  pages_->setCurrentWidget(page);
  for (QAction* action : project_actions_) action->setEnabled(page == workspace_);
  (page == workspace_ ? static_cast<QWidget*>(&canvas()) : page)->setFocus();
  show_title();
}

void MainWindow::show_title() {
  // Qt takes "[*]" for the place of its own mark.
  const QString name = document_.name().replace("[*]", "[*][*]");
  setWindowTitle(pages_->currentWidget() == welcome_
                     ? "Ganglion"
                     : name + (document_.is_modified() || document_.has_typing() ? "*" : "") + " – Ganglion");
}

void MainWindow::closeEvent(QCloseEvent* event) {
  event->setAccepted(ask_to_leave_running(this, session_) && files_.may_discard());
  if (!event->isAccepted() && session_.remote() != nullptr) session_.remote()->set_left_running(false);
  if (event->isAccepted()) QSettings().setValue("geometry", saveGeometry());
}

void MainWindow::changeEvent(QEvent* event) {
  QMainWindow::changeEvent(event);
  if (event->type() == QEvent::ActivationChange && isActiveWindow())
    QTimer::singleShot(0, this, [this] { files_.check_disk(); });
}

void MainWindow::dragEnterEvent(QDragEnterEvent* event) {
  const QList<QUrl> urls = event->mimeData()->urls();
  if (urls.size() == 1 && urls[0].isLocalFile()) event->acceptProposedAction();
}

// Later, so that a question does not hold up the program that the file came from.
void MainWindow::dropEvent(QDropEvent* event) {
  // A folder may come with a slash at its end.
  const QFileInfo file(QDir::cleanPath(event->mimeData()->urls().value(0).toLocalFile()));
  QTimer::singleShot(0, this, [this, file] {
    attempt(this, "Cannot use " + file.fileName(), [&] { take_file(*this, file.absoluteFilePath().toStdString()); });
  });
}

}  // namespace ganglion::gui
