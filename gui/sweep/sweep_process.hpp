// `ganglion sweep` as a child process, and what it has told so far.
#pragma once

#include <QPointF>
#include <QProcess>
#include <filesystem>
#include <functional>
#include <optional>

#include "engine/model/node_type.hpp"
#include "engine/project/project.hpp"

namespace ganglion::gui {

// A line of `--json-lines`.
struct Standings {
  struct Member {
    int number = 0;
    QString seed;
    std::optional<double> metric;
    QString error;
  };
  struct Row {
    QStringList cells;
    QStringList settings;         // ADDRESS=VALUE
    std::vector<Member> members;  // the best first
    std::vector<QPointF> curve;
  };

  std::int64_t step = 0;
  std::int64_t steps = 0;
  bool is_last = false;
  QString metric;  // the title of its column
  QString block;   // of the curves
  QStringList columns;
  std::vector<Row> rows;  // the best first
};

class SweepProcess {
 public:
  explicit SweepProcess(std::function<void()> on_change);
  // Waits until the members are saved.
  ~SweepProcess();
  SweepProcess(const SweepProcess&) = delete;
  SweepProcess& operator=(const SweepProcess&) = delete;

  // It runs on a copy of the project in `folder`. Throws an InputError if that cannot be written.
  void start(const Project& project, const Registry& registry, const std::filesystem::path& folder,
             const QStringList& options);
  // The members are saved first, so it ends a little later.
  void stop();

  bool is_running() const { return process_.state() != QProcess::NotRunning; }
  bool was_stopped() const { return was_stopped_; }
  const Standings& standings() const { return standings_; }
  const std::filesystem::path& folder() const { return folder_; }
  const QString& failure() const { return failure_; }
  const QStringList& notes() const { return notes_; }  // such as that it took validation rows

  // With the member's settings, seed and weights. Throws an InputError if it has saved none.
  Project project_of(const Standings::Row& row, const Standings::Member& member) const;

 private:
  void read_standings();
  void read_notes();
  void note_end();

  std::function<void()> on_change_;
  QProcess process_;
  std::optional<Project> project_;
  std::filesystem::path folder_;
  bool made_the_folder_ = false;
  bool was_stopped_ = false;
  Standings standings_;
  QString failure_;
  QStringList notes_;
};

}  // namespace ganglion::gui
