#include "gui/sweep/sweep_process.hpp"

#include <sys/prctl.h>

#include <QCoreApplication>
#include <QJsonArray>
#include <QJsonDocument>
#include <QJsonObject>
#include <QRegularExpression>
#include <csignal>

#include "base/error.hpp"
#include "base/files.hpp"
#include "editing/relocate.hpp"
#include "formats/output_file.hpp"
#include "gui/words.hpp"

namespace ganglion::gui {
namespace {

constexpr const char* swept_copy = "project.yaml";

// The program, and then its arguments.
QStringList sweep_command(const std::filesystem::path& folder, const QStringList& options) {
  return QStringList{QCoreApplication::applicationDirPath() + "/ganglion", "sweep", qt((folder / swept_copy).string()),
                     "--json-lines", "--output=" + qt(folder.string())} +
         options;
}

Standings parse_standings(const QJsonObject& line) {
  Standings standings{.step = line["step"].toInteger(),
                      .steps = line["steps"].toInteger(),
                      .is_last = line["is_last"].toBool(),
                      .metric = line["metric"].toString(),
                      .block = line["block"].toString(),
                      .columns = line["columns"].toVariant().toStringList()};
  for (const QJsonValue entry : line["rows"].toArray()) {
    Standings::Row row{.cells = entry["cells"].toVariant().toStringList(),
                       .settings = entry["settings"].toVariant().toStringList()};
    for (const QJsonValue member : entry["members"].toArray()) {
      row.members.push_back({member["member"].toInt(), member["seed"].toString(),
                             member["metric"].isDouble() ? std::optional(member["metric"].toDouble()) : std::nullopt,
                             member["error"].toString()});
    }
    for (const QJsonValue point : entry["curve"].toArray()) {
      if (point[1].isDouble()) row.curve.emplace_back(point[0].toDouble(), point[1].toDouble());
    }
    if (!row.members.empty()) standings.rows.push_back(std::move(row));
  }
  return standings;
}

}  // namespace

SweepProcess::SweepProcess(std::function<void()> on_change) : on_change_(std::move(on_change)) {
  // If the editor is killed, the sweep saves and ends too.
  process_.setChildProcessModifier([] { prctl(PR_SET_PDEATHSIG, SIGTERM); });  // NOLINT(*-vararg)
  QObject::connect(&process_, &QProcess::readyReadStandardOutput, &process_, [this] { read_standings(); });
  QObject::connect(&process_, &QProcess::readyReadStandardError, &process_, [this] { read_notes(); });
  QObject::connect(&process_, &QProcess::finished, &process_, [this] { note_end(); });
}

// Files are replaced whole, so even the kill leaves each member as it was last saved.
SweepProcess::~SweepProcess() {
  constexpr int patience = 60'000;  // milliseconds
  on_change_ = [] {};
  stop();
  if (is_running() && !process_.waitForFinished(patience)) process_.kill();
  process_.waitForFinished();
  process_.disconnect();
}

void SweepProcess::start(const Project& project, const Registry& registry, const std::filesystem::path& folder,
                         const QStringList& options) {
  std::error_code error;
  const bool is_new = std::filesystem::create_directories(folder, error);
  if (error) refuse("cannot make the folder {}: {}", folder.string(), error.message());
  const std::filesystem::path copy = folder / swept_copy;
  if (is_same_file(copy, project.path())) refuse("the sweep's copy would replace the project; name another folder");
  const std::vector<std::string> kept =
      OutputFile(copy, FileKind::project).replace(editing::relocated(project, registry, copy).source());
  project_ = project;
  folder_ = folder;
  made_the_folder_ = is_new;
  was_stopped_ = false;
  standings_ = {};
  failure_.clear();
  notes_.clear();
  for (const std::string& note : kept) notes_.append(qt(note));
  const QStringList command = sweep_command(folder, options);
  process_.setWorkingDirectory(qt(project.path().parent_path().string()));  // for paths among the varied values
  process_.start(command.front(), command.mid(1));
  if (!process_.waitForStarted()) {
    failure_ = "cannot start " + command.front() + ": " + process_.errorString();
    note_end();
  }
  on_change_();
}

void SweepProcess::stop() {
  if (!is_running()) return;
  was_stopped_ = true;
  process_.terminate();
  on_change_();
}

void SweepProcess::read_standings() {
  process_.setReadChannel(QProcess::StandardOutput);
  QByteArray latest;
  while (process_.canReadLine()) latest = process_.readLine();
  if (latest.isEmpty()) return;
  standings_ = parse_standings(QJsonDocument::fromJson(latest).object());
  on_change_();
}

void SweepProcess::read_notes() {
  constexpr int most_notes = 200;
  const QRegularExpression progress("^\\d+% ");
  process_.setReadChannel(QProcess::StandardError);
  while (process_.canReadLine()) {
    const QString line = QString::fromUtf8(process_.readLine()).trimmed();
    if (line.startsWith("ganglion: ")) {
      failure_ = line.section(' ', 1);
    } else if (!line.isEmpty() && !line.contains(progress) && notes_.size() < most_notes) {
      notes_.append(line);
    }
  }
  on_change_();
}

void SweepProcess::note_end() {
  if (failure_.isEmpty() && !was_stopped_ && !standings_.is_last) failure_ = "the sweep's process ended unexpectedly";
  // A sweep that was refused leaves nothing behind. Only empty folders go.
  if (std::error_code ignored; made_the_folder_ && !std::filesystem::exists(folder_ / "sweep.json", ignored)) {
    for (const std::filesystem::path& path : {folder_ / swept_copy, folder_ / "members", folder_})
      std::filesystem::remove(path, ignored);
  }
  on_change_();
}

Project SweepProcess::project_of(const Standings::Row& row, const Standings::Member& member) const {
  const std::filesystem::path weights = folder_ / "members" / fmt::format("{}.safetensors", member.number);
  if (!std::filesystem::exists(weights)) {
    refuse("member {} has saved no weights{}", member.number,
           member.error.isEmpty() ? " yet" : ": " + member.error.toStdString());
  }
  Project project = *project_;
  for (const QString& setting : row.settings)
    project.set(setting.section('=', 0, 0).toStdString(), setting.section('=', 1).toStdString());
  project.set("seed", member.seed.toStdString());
  const std::filesystem::path home = project.path().parent_path();
  const std::string stem = project.path().stem().string();
  const yaml::Value* name = project.tree().find("name");
  const std::string title = fmt::format("{}, member {}", name != nullptr ? name->text : stem, member.number);
  project.node_at("").set("name", yaml::Value::scalar(title));
  project.node_at("").set("weights", yaml::Value::scalar(editing::path_from(home, weights).string()));
  return Project::from_text(project.text(), home / fmt::format("{}-member-{}.yaml", stem, member.number));
}

}  // namespace ganglion::gui
