#include "live/outline.hpp"

#include "base/text.hpp"
#include "engine/compiler/plan_text.hpp"
#include "live/task_walk.hpp"

namespace ganglion::live {
namespace {

std::vector<OutlineRow> command_rows(TaskCommands commands, const Model& model, const std::vector<Block>& blocks,
                                     bool name_tasks) {
  std::vector<OutlineRow> rows;
  for (const Command& command : commands) {
    if (command.body() != nullptr) {
      rows.push_back({condition_text(command, model), "", 0, command_rows(*command.body(), model, blocks, name_tasks)});
      continue;
    }
    const CommandText text = command_text(command, blocks);
    rows.push_back({name_tasks ? command.task + ": " + text.action : text.action, text.sizes + " → " + text.results});
  }
  return rows;
}

std::vector<OutlineRow> task_rows(const Program& program, const Model& model) {
  std::vector<OutlineRow> rows;
  for (const TaskCommands task : split_by_task(program)) {
    const Command& first = task.front();
    if (holds_other_tasks(first)) {
      rows.push_back({first.task, condition_text(first, model), 0, task_rows(*first.body(), model)});
    } else if (first.task != Tracker::task) {
      rows.push_back({first.task, counted(std::ssize(task), "command"), id_of(&first),
                      command_rows(task, model, model.blocks, false)});
    }
  }
  return rows;
}

std::vector<OutlineRow> phase_rows(const std::vector<Phase>& phases, const Model& model,
                                   const std::vector<Block>& blocks) {
  std::vector<OutlineRow> rows;
  for (const Phase& phase : phases) {
    OutlineRow row{fmt::format("Phase {}", rows.size() + 1), counted(std::ssize(phase), "job")};
    for (const Job& job : phase) {
      row.children.push_back({job_title(job, model), "", 0,
                              job.turn ? phase_rows(job.turn->phases, model, job.turn->residence->blocks)
                              : job.kind == JobKind::nested ? phase_rows(job.inner, model, blocks)
                                                            : command_rows(job.commands, model, blocks, true)});
    }
    rows.push_back(std::move(row));
  }
  return rows;
}

}  // namespace

Outline outline_of(const Simulation& simulation, const Program& program) {
  const Plan& plan = simulation.plan();
  const Model& model = simulation.model();
  return {task_rows(program, model),
          phase_rows(plan.phases, model, plan.residence ? plan.residence->blocks : model.blocks)};
}

}  // namespace ganglion::live
