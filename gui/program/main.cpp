// What `ganglion edit` starts, once it has checked the command line.
#include <QApplication>
#include <QCommandLineParser>
#include <QEventLoop>
#include <cstdio>

#include "base/error.hpp"
#include "base/text.hpp"
#include "engine/model/plugins.hpp"
#include "formats/output_file.hpp"
#include "gui/dialogs.hpp"
#include "gui/observers/observer_dock.hpp"
#include "gui/recording/recording.hpp"
#include "gui/theme.hpp"
#include "gui/window/main_window.hpp"
#include "gui/words.hpp"
#include "nodes/registry.hpp"

namespace ganglion::gui {
namespace {

constexpr int failure_while_running = 1;
constexpr int wrong_input = 2;

void complain(const std::string& cause) { std::fputs(("ganglion: " + printable(cause) + "\n").c_str(), stderr); }

// Before Qt starts, which would abort without a display.
void choose_platform(bool is_unattended) {
  const bool has_display = !qEnvironmentVariableIsEmpty("DISPLAY") || !qEnvironmentVariableIsEmpty("WAYLAND_DISPLAY");
  if (!qEnvironmentVariableIsEmpty("QT_QPA_PLATFORM")) return;
  if (is_unattended) qputenv("QT_QPA_PLATFORM", "offscreen");
  if (!is_unattended && !has_display)
    refuse("the editor needs a display, and DISPLAY is not set. With --screenshot or --record it needs none.");
}

// The offscreen platform warns of each thing that it lacks.
void pass_on_warning(QtMsgType /*type*/, const QMessageLogContext& /*context*/, const QString& text) {
  if (!text.startsWith("This plugin does not support") && !text.contains("XDG_RUNTIME_DIR"))
    complain(text.toStdString());
}

void let_widgets_settle(std::chrono::milliseconds time = std::chrono::milliseconds(100)) {
  QEventLoop loop;
  QTimer::singleShot(time, &loop, &QEventLoop::quit);
  loop.exec();
}

QSize size_asked(const QCommandLineParser& options, QSize usual) {
  constexpr int least = 120;
  constexpr int most = 4096;
  if (!options.isSet("size")) return usual;
  const QStringList sides = options.value("size").toLower().split('x');
  const QSize size(sides.front().toInt(), sides.back().toInt());
  if (sides.size() != 2 || std::min(size.width(), size.height()) < least ||
      std::max(size.width(), size.height()) > most)
    refuse("--size needs WIDTHxHEIGHT, each from {} to {}, not '{}'", least, most, options.value("size").toStdString());
  return size;
}

// It leaves the window, so that it can have any size.
QWidget& observer_to_record(MainWindow& window, const std::string& name, QSize size) {
  std::vector<std::string> names;
  for (const yaml::Entry& entry : window.document().section().observers) names.push_back(entry.key);
  auto* dock = dynamic_cast<ObserverDock*>(window.findChild<QDockWidget*>("observer " + qt(name)));
  if (dock == nullptr) refuse("the project has no observer '{}'.{}", name, suggest(name, names));
  if (!dock->observer().problem.empty()) refuse("the observer '{}': {}", name, dock->observer().problem);
  dock->setFloating(true);
  dock->widget()->setFixedSize(size);
  let_widgets_settle();
  return *dock->widget();
}

// A run that fails leaves the frames up to its failure.
void record(MainWindow& window, const QCommandLineParser& options, std::int64_t steps, const int& status) {
  constexpr std::int64_t usual_frames = 100;
  QWidget& subject = options.isSet("observer") ? observer_to_record(window, options.value("observer").toStdString(),
                                                                    size_asked(options, {480, 360}))
                                               : window;
  const std::int64_t every =
      options.isSet("every") ? options.value("every").toLongLong() : (steps - 1) / usual_frames + 1;
  Recording recording(options.value("record").toStdString(),
                      options.isSet("fps") ? options.value("fps").toInt() : Recording::usual_fps);
  for (std::int64_t left = steps; left > 0 && status == 0; left -= every) {
    window.session().run().run(std::min(every, left));
    window.session().wait();
    QApplication::processEvents();
    recording.add(subject.grab().toImage());
  }
  for (const std::string& note : recording.finish()) complain(note);
}

// Takes a screenshot or makes a recording.
int work_unattended(MainWindow& window, const QCommandLineParser& options, std::int64_t steps) {
  int status = 0;
  const QObject listener;
  QObject::connect(&window.session(), &Session::told, &listener, [&](const live::Message& message) {
    if (message.kind != live::Message::Kind::error) return;
    complain(message.text);
    status = failure_while_running;
  });
  const bool is_attached = options.isSet("attach");
  // For the project, or for the stand-ins of its data.
  if (is_attached) let_widgets_settle();
  if (options.isSet("on") && !is_attached) window.session().wait();
  for (const Diagnostic& problem : window.document().revision()->problems) {
    if (problem.severity == Severity::error)
      complain((problem.node.empty() ? "" : problem.node + ": ") + problem.cause);
  }
  const bool has_errors = window.document().revision()->has_errors();
  if (!options.isSet("observer")) window.resize(size_asked(options, window.size()));
  window.show();
  let_widgets_settle();
  if (!is_attached) window.session().run().set_speed_limit(0);
  if (options.isSet("record")) {
    if (!has_errors && status == 0) record(window, options, steps, status);
    return has_errors ? wrong_input : status;
  }
  if (steps > 0 && !has_errors) window.session().run().run(steps);
  is_attached ? let_widgets_settle(std::chrono::seconds(2)) : window.session().wait();
  let_widgets_settle();
  const OutputFile file(options.value("screenshot").toStdString(), FileKind::picture);
  for (const std::string& note : file.replace(png_of(window.grab()))) complain(note);
  return has_errors ? wrong_input : status;
}

void choose_machine(MainWindow& window, const QCommandLineParser& options) {
  std::vector<std::string> plugins;
  for (const QString& plugin : options.values("plugin")) plugins.push_back(plugin.toStdString());
  window.session().set_plugins(std::move(plugins));
  if (!options.isSet("on") && !options.isSet("attach")) return;
  remote::Destination destination{.project = options.positionalArguments().value(0).toStdString()};
  if (options.isSet("on")) destination.place = remote::Place::parse(options.value("on").toStdString());
  if (options.isSet("attach")) destination.run = options.value("attach").toStdString();
  window.session().start_on(std::move(destination));
  // The terminal is at hand for a password, and for what may go wrong.
  remote::RemoteRun& run = *window.session().remote();
  while (run.state() == remote::RemoteRun::State::connecting)
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  if (run.state() == remote::RemoteRun::State::lost) refuse("{}", run.take_messages().back().text);
}

int edit(int count, char** words) {
  QCommandLineParser options;
  for (const char* name : {"steps", "screenshot", "record", "observer", "every", "fps", "size", "theme", "device",
                           "plugin", "on", "attach"})
    options.addOption({name, "", "value"});
  QStringList arguments;
  for (int index = 0; index < count; ++index) arguments.append(QString::fromUtf8(words[index]));
  if (!options.parse(arguments)) refuse("{} See 'ganglion edit --help'.", options.errorText().toStdString());
  const std::int64_t steps = options.value("steps").toLongLong();
  const bool is_unattended = options.isSet("screenshot") || options.isSet("record");
  Registry registry = standard_nodes();
  for (const QString& plugin : options.values("plugin")) load_plugin(plugin.toStdString(), registry);

  choose_platform(is_unattended);
  qInstallMessageHandler(pass_on_warning);
  int own_words = 1;
  const QApplication application(own_words, words);
  QApplication::setOrganizationName("ganglion");
  QApplication::setApplicationName("ganglion");
  QApplication::setDesktopFileName("ganglion");
  apply_theme(options.isSet("theme") ? options.value("theme") == "dark" : is_unattended || prefers_dark_theme());
  MainWindow window(registry);
  window.sweep().set_plugins(options.values("plugin"));
  choose_machine(window, options);
  if (options.value("device") == "cpu") window.run_bar().choose_device(DeviceKind::cpu);
  if (options.value("device") == "cuda") window.run_bar().choose_device(DeviceKind::cuda);
  if (is_unattended) window.session().run().send(live::order::SetKeeping{});  // it neither saves nor offers
  if (!options.positionalArguments().isEmpty())
    window.files().load(options.positionalArguments().constFirst().toStdString());
  if (is_unattended) return work_unattended(window, options, steps);

  if (window.document().has_file()) window.files().remember();
  window.restore_geometry();
  window.show();
  QTimer::singleShot(0, &window, [&] {
    if (!window.recovery().offer(&window) && steps > 0) window.session().run().run(steps);
  });
  return QApplication::exec();
}

}  // namespace
}  // namespace ganglion::gui

int main(int count, char** words) {
  using namespace ganglion::gui;
  try {
    return edit(count, words);
  } catch (const ganglion::InputError& error) {
    complain(error.what());
    return wrong_input;
  } catch (const std::exception& error) {
    complain(error.what());
    return failure_while_running;
  }
}
