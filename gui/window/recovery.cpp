#include "gui/window/recovery.hpp"

#include <QDateTime>
#include <QDir>
#include <QJsonDocument>
#include <QJsonObject>
#include <QSaveFile>
#include <QStandardPaths>
#include <QUuid>

#include "gui/dialogs.hpp"
#include "gui/words.hpp"

namespace ganglion::gui {
namespace {

QDir folder() { return QStandardPaths::writableLocation(QStandardPaths::AppDataLocation) + "/recovery"; }

}  // namespace

Recovery::Recovery(Document& document)
    : document_(document),
      file_(folder().filePath(QUuid::createUuid().toString(QUuid::WithoutBraces) + ".json")),
      lock_(file_ + ".lock") {
  timer_.setSingleShot(true);
  timer_.setInterval(500);
  connect(&timer_, &QTimer::timeout, this, &Recovery::keep_copy);
  connect(&document, &Document::changed, this, [this] {
    if (!timer_.isActive()) timer_.start();
  });
  connect(&document, &Document::replaced, this, &Recovery::keep_copy);
  connect(&document, &Document::saved, this, &Recovery::keep_copy);
}

// An exception that ends the program is a crash too.
Recovery::~Recovery() {
  if (std::uncaught_exceptions() == 0) QFile::remove(file_);
}

void Recovery::keep_copy() {
  if (!document_.is_modified()) {
    QFile::remove(file_);
    return;
  }
  folder().mkpath(".");
  if (!lock_.isLocked()) lock_.tryLock();
  const QJsonObject copy{{"name", document_.name()},
                         {"path", qt(std::filesystem::absolute(document_.path()).string())},
                         {"has_file", document_.has_file()},
                         {"saved_text", qt(document_.saved_text())},
                         {"text", qt(document_.text())}};
  QSaveFile file(file_);
  if (!file.open(QIODevice::WriteOnly) || file.write(QJsonDocument(copy).toJson()) < 0 || !file.commit())
    Q_EMIT document_.refused("Cannot keep a copy of the changes against a crash: " + file.errorString());
}

bool Recovery::offer(QWidget* parent) {
  for (const QFileInfo& left : folder().entryInfoList({"*.json"}, QDir::Files, QDir::Time)) {
    QLockFile lock(left.filePath() + ".lock");
    lock.setStaleLockTime(0);  // only the owner's death frees it
    QFile file(left.filePath());
    if (!lock.tryLock() || !file.open(QIODevice::ReadOnly)) continue;
    const QJsonObject copy = QJsonDocument::fromJson(file.readAll()).object();
    if (!copy.contains("text")) continue;
    const int answer = ask(parent, QString("Recover the changes to %1?").arg(copy["name"].toString()),
                           QString("They were not saved when Ganglion stopped, on %1.")
                               .arg(left.lastModified().toString("yyyy-MM-dd 'at' hh:mm")),
                           {"Recover", "Discard", "Ask again later"});
    const bool is_restored = answer == 0 && attempt(parent, "Cannot recover the changes", [&] { restore(copy); });
    if (answer == 1 || (is_restored && (QFile::exists(file_) || !document_.is_modified()))) file.remove();
    if (is_restored) return true;
  }
  return false;
}

// As an edit of what was last saved, so that Undo shows that, and a later change of the file is noticed.
void Recovery::restore(const QJsonObject& copy) {
  const std::filesystem::path path = copy["path"].toString().toStdString();
  document_.start_with(Project::from_text(copy["saved_text"].toString("nodes: {}\n").toStdString(), path),
                       copy["has_file"].toBool());
  document_.replace_text("Recover", copy["text"].toString().toStdString());
  keep_copy();
}

}  // namespace ganglion::gui
