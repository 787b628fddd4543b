// Gives the editor's window the orders on its command line, and prints what it showed as JSON. With it the checks of
// tests/ecosystem/test_fronts.py run against the editor as they do against the other fronts.
#include <QApplication>
#include <QJsonArray>
#include <QJsonDocument>
#include <QJsonObject>
#include <cstdio>

#include "gui/theme.hpp"
#include "gui/window/main_window.hpp"
#include "nodes/registry.hpp"

namespace ganglion::test {
namespace {

class Driver {
 public:
  Driver() {
    window_.session().run().set_device(DeviceKind::cpu);
    QObject::connect(&window_.session(), &gui::Session::told, &window_, [this](const live::Message& message) {
      (message.kind == live::Message::Kind::error ? errors_ : told_).append(QString::fromStdString(message.text));
    });
  }

  // Stops at the first error, as a user would.
  QJsonObject follow(const QStringList& orders) {
    for (const QString& order : orders) {
      try {
        obey(order.section('=', 0, 0), order.section('=', 1).toStdString());
      } catch (const std::exception& error) {
        errors_.append(error.what());
      }
      window_.session().wait();
      if (!errors_.isEmpty()) break;
    }
    QJsonObject blocks;
    for (const auto& [address, array] : window_.session().snapshot()->blocks) {
      QJsonArray values;
      const Array floats = to_float32(array);
      for (const float value : floats.values<float>()) values.append(value);
      blocks[QString::fromStdString(address)] = values;
    }
    return {{"errors", errors_}, {"told", told_}, {"blocks", blocks}};
  }

 private:
  void obey(const QString& order, const std::string& text) {
    live::Run& run = window_.session().run();
    if (order == "open") open(text);
    if (order == "steps") run.run(std::stoll(text));
    if (order == "load") run.load_weights(text);
    if (order == "resume") run.resume(text);
    if (order == "evaluate") run.evaluate();
    if (order == "save") run.save_checkpoint(text);
    if (order == "save_project") window_.document().save_as(text);
    if (order == "read") watch_.blocks.insert(text);
    window_.session().set_watch(&window_, watch_);
  }

  void open(const std::string& path) {
    window_.files().load(path);
    for (const Diagnostic& problem : window_.document().revision()->problems)
      (problem.severity == Severity::error ? errors_ : told_)
          .append(QString::fromStdString(problem.node + ": " + problem.cause));
  }

  gui::MainWindow window_{standard_nodes()};
  live::Watch watch_;
  QJsonArray errors_;
  QJsonArray told_;
};

}  // namespace
}  // namespace ganglion::test

int main(int count, char** words) {
  qputenv("QT_QPA_PLATFORM", "offscreen");
  const QApplication application(count, words);
  ganglion::gui::apply_theme(true);
  std::puts(QJsonDocument(ganglion::test::Driver().follow(QApplication::arguments().mid(1))).toJson().constData());
}
