#include "gui/window/machines.hpp"

#include <QDialog>
#include <QDialogButtonBox>
#include <QFormLayout>
#include <QLabel>
#include <QLineEdit>
#include <QSettings>

#include "base/error.hpp"
#include "gui/dialogs.hpp"
#include "gui/widgets.hpp"
#include "gui/words.hpp"

namespace ganglion::gui {
namespace {

QLineEdit* add_line(QFormLayout& form, const QString& label, const char* name, const QString& hint) {
  auto* line = new QLineEdit;
  line->setObjectName(name);
  line->setPlaceholderText(hint);
  form.addRow(label, line);
  return line;
}

std::optional<remote::Destination> ask_for_destination(QWidget* parent, bool attaches) {
  QDialog dialog(parent);
  dialog.setWindowTitle(attaches ? "Attach to a run" : "Run on another machine");
  dialog.setMinimumWidth(460);
  auto* form = new QFormLayout(&dialog);
  auto* words = new QLabel(attaches ? "Watch a 'ganglion run', or a run that an editor has left running."
                                    : "The editor reaches it through ssh, and needs the same version of Ganglion "
                                      "there. It sends the project and its small files. Larger data is found there. "
                                      "The weights and the curves move along, but the timeline starts anew.");
  words->setWordWrap(true);
  form->addRow(words);
  QLineEdit* host = add_line(*form, "Host", "host", attaches ? "Empty for this machine" : "me@server or server:folder");
  QLineEdit* run = attaches ? add_line(*form, "Run", "run", "Empty if there is only one") : nullptr;
  host->setText(QSettings().value("host").toString());
  host->selectAll();
  auto* buttons = new QDialogButtonBox(QDialogButtonBox::Ok | QDialogButtonBox::Cancel);
  form->addRow(buttons);
  remote::Destination destination;
  QObject::connect(buttons, &QDialogButtonBox::rejected, &dialog, &QDialog::reject);
  QObject::connect(buttons, &QDialogButtonBox::accepted, &dialog, [&] {
    const std::string text = host->text().trimmed().toStdString();
    const auto read = [&] {
      destination.place = attaches && text.empty() ? remote::Place{} : remote::Place::parse(text);
    };
    if (attempt(&dialog, "Cannot use this host", read)) dialog.accept();
  });
  if (dialog.exec() != QDialog::Accepted) return std::nullopt;
  QSettings().setValue("host", host->text().trimmed());
  if (run != nullptr) destination.run = run->text().trimmed().toStdString();
  return destination;
}

}  // namespace

void choose_machine(QWidget* parent, Session& session) {
  if (const std::optional<remote::Destination> destination = ask_for_destination(parent, false))
    session.move_to(destination);
}

std::optional<remote::Destination> ask_for_run(QWidget* parent) { return ask_for_destination(parent, true); }

QString link_trouble(Session& session) {
  using enum remote::RemoteRun::State;
  remote::RemoteRun* run = session.remote();
  const remote::RemoteRun::State state = run != nullptr ? run->state() : connected;
  if (state == connected) return "";
  return QString(state == lost ? "Not attached to %1" : "Connecting to %1…").arg(qt(run->place().name()));
}

bool ask_to_leave_running(QWidget* parent, Session& session) {
  remote::RemoteRun* run = session.remote();
  if (run == nullptr || run->is_from_command_line() || !run->will_run()) return true;
  const int answer = ask(parent, QString("Leave the run going on %1?").arg(qt(run->place().name())),
                         QString("You can attach to it again. Its name is '%1'.").arg(qt(run->name())),
                         {"Leave it running", "End it", "Cancel"});
  run->set_left_running(answer == 0);
  return answer != 2;
}

}  // namespace ganglion::gui
