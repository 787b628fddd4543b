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
#include "gui/theme.hpp"
#include "gui/window/main_window.hpp"
#include "nodes/registry.hpp"

namespace ganglion::gui {
namespace {

constexpr int failure_while_running = 1;
constexpr int wrong_input = 2;

void complain(const std::string& cause) { std::fputs(("ganglion: " + printable(cause) + "\n").c_str(), stderr); }

// Before Qt starts, which would abort without a display.
void choose_platform(bool takes_screenshot) {
  const bool has_display = !qEnvironmentVariableIsEmpty("DISPLAY") || !qEnvironmentVariableIsEmpty("WAYLAND_DISPLAY");
  if (!qEnvironmentVariableIsEmpty("QT_QPA_PLATFORM")) return;
  if (takes_screenshot) qputenv("QT_QPA_PLATFORM", "offscreen");
  if (!takes_screenshot && !has_display)
    refuse("the editor needs a display, and DISPLAY is not set. With --screenshot it needs none.");
}

// The offscreen platform warns of each thing that it lacks.
void pass_on_warning(QtMsgType /*type*/, const QMessageLogContext& /*context*/, const QString& text) {
  if (!text.startsWith("This plugin does not support") && !text.contains("XDG_RUNTIME_DIR"))
    complain(text.toStdString());
}

void let_widgets_settle() {
  QEventLoop loop;
  QTimer::singleShot(100, &loop, &QEventLoop::quit);
  loop.exec();
}

int take_screenshot(MainWindow& window, std::int64_t steps, const std::filesystem::path& file) {
  int status = 0;
  const QObject listener;
  QObject::connect(&window.session(), &Session::told, &listener, [&](const live::Message& message) {
    if (message.kind != live::Message::Kind::error) return;
    complain(message.text);
    status = failure_while_running;
  });
  for (const Diagnostic& problem : window.document().revision()->problems) {
    if (problem.severity == Severity::error)
      complain((problem.node.empty() ? "" : problem.node + ": ") + problem.cause);
  }
  const bool has_errors = window.document().revision()->has_errors();
  window.show();
  let_widgets_settle();
  window.session().run().set_speed_limit(0);
  if (steps > 0 && !has_errors) window.session().run().run(steps);
  window.session().wait();
  let_widgets_settle();
  for (const std::string& note : OutputFile(file, FileKind::picture).replace(png_of(window.grab()))) complain(note);
  return has_errors ? wrong_input : status;
}

int edit(int count, char** words) {
  QCommandLineParser options;
  for (const char* name : {"steps", "screenshot", "theme", "device", "plugin"}) options.addOption({name, "", "value"});
  QStringList arguments;
  for (int index = 0; index < count; ++index) arguments.append(QString::fromUtf8(words[index]));
  if (!options.parse(arguments)) refuse("{} See 'ganglion edit --help'.", options.errorText().toStdString());
  const std::int64_t steps = options.value("steps").toLongLong();
  const bool takes_screenshot = options.isSet("screenshot");
  Registry registry = standard_nodes();
  for (const QString& plugin : options.values("plugin")) load_plugin(plugin.toStdString(), registry);

  choose_platform(takes_screenshot);
  qInstallMessageHandler(pass_on_warning);
  int own_words = 1;
  const QApplication application(own_words, words);
  QApplication::setOrganizationName("ganglion");
  QApplication::setApplicationName("ganglion");
  QApplication::setDesktopFileName("ganglion");
  apply_theme(options.isSet("theme") ? options.value("theme") == "dark" : takes_screenshot || prefers_dark_theme());
  MainWindow window(registry);
  if (options.value("device") == "cpu") window.run_bar().choose_device(DeviceKind::cpu);
  if (options.value("device") == "cuda") window.run_bar().choose_device(DeviceKind::cuda);
  if (takes_screenshot) window.session().run().send(live::order::SetKeeping{});  // it neither saves nor offers
  if (!options.positionalArguments().isEmpty())
    window.files().load(options.positionalArguments().constFirst().toStdString());
  if (takes_screenshot) return take_screenshot(window, steps, options.value("screenshot").toStdString());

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
