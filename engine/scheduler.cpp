#include "engine/scheduler.hpp"

#include "engine/commands.hpp"

namespace ganglion {
namespace {

class Scheduler {
 public:
  Scheduler(const Model& model, Purpose purpose) : model_(model), purpose_(purpose) {}

  Program record() {
    record_unit(root_node);
    return std::move(program_);
  }

 private:
  Mode mode_in(NodeId unit) const {
    if (purpose_ == Purpose::evaluation) return Mode::evaluation;
    return model_.nodes[unit].learns ? Mode::learning : Mode::inference;
  }

  void record_unit(NodeId unit) {
    const Mode mode = mode_in(unit);
    const std::vector<NodeId>& members = model_.order.members[unit];
    record_tasks(unit, Stage::forward, mode);
    for (const NodeId id : members) {
      if (model_.graph.nodes[id].is(Nesting::unit)) {
        record_unit(id);
      } else {
        record_tasks(id, Stage::forward, mode);
      }
    }
    if (mode != Mode::learning) return;

    Commands clearing(model_.blocks, program_, model_.graph.nodes[unit].address + " clear", mode);
    for (const BlockId delta : model_.nodes[unit].cleared) clearing.clear(model_.ref(delta));
    record_stage(unit, {members.rbegin(), members.rend()}, Stage::backward);
    record_stage(unit, members, Stage::measure);
    record_stage(unit, members, Stage::update);
  }

  void record_stage(NodeId unit, const std::vector<NodeId>& members, Stage stage) {
    record_tasks(unit, stage, Mode::learning);
    for (const NodeId id : members) {
      if (!model_.graph.nodes[id].is(Nesting::unit)) record_tasks(id, stage, Mode::learning);
    }
  }

  void record_tasks(NodeId id, Stage stage, Mode mode) {
    const Node& node = model_.graph.nodes[id];
    for (const Task& task : model_.nodes[id].tasks) {
      if (task.stage != stage || node.tasks_off.contains(task.name)) continue;
      Commands commands(model_.blocks, program_, node.address + " " + task.name, mode);
      task.execute(commands);
    }
  }

  const Model& model_;
  Purpose purpose_;
  Program program_;
};

}  // namespace

Program record_step(const Model& model, Purpose purpose) { return Scheduler(model, purpose).record(); }

}  // namespace ganglion
