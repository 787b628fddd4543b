#include <QApplication>

#include "gui/theme.hpp"
#include "tests/support/support.hpp"

int main(int count, char** words) {
  // Settings and recovered changes stay apart from the user's own.
  const ganglion::test::TemporaryFolder home;
  qputenv("XDG_CONFIG_HOME", (home / "config").c_str());
  qputenv("XDG_DATA_HOME", (home / "data").c_str());
  qputenv("QT_QPA_PLATFORM", "offscreen");
  testing::InitGoogleTest(&count, words);
  const QApplication application(count, words);
  QApplication::setOrganizationName("ganglion");
  QApplication::setApplicationName("ganglion");
  // The offscreen platform warns of each thing that it lacks.
  qInstallMessageHandler([](QtMsgType /*type*/, const QMessageLogContext& /*context*/, const QString& text) {
    if (!text.startsWith("This plugin does not support")) std::fprintf(stderr, "%s\n", qPrintable(text));
  });
  ganglion::gui::apply_theme(true);
  return RUN_ALL_TESTS();
}
