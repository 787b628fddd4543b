#include "engine/ir/scheduler.hpp"

#include <algorithm>
#include <iterator>
#include <utility>

#include "engine/ir/commands.hpp"
#include "kernels/core/control.hpp"

namespace ganglion {
namespace {

void append(Program& program, Program more) { std::ranges::move(more, std::back_inserter(program)); }

class UnitRecorder {
 public:
  UnitRecorder(const Model& model, NodeId unit, Purpose purpose, bool has_convolutions)
      : model_(model),
        unit_(unit),
        training_(model.training[unit]),
        purpose_(purpose),
        has_convolutions_(has_convolutions) {
    const Mode mode = purpose == Purpose::evaluation ? Mode::evaluation
                      : training_.learns             ? Mode::learning
                                                     : Mode::inference;
    // What a window keeps is saved in checkpoints, so it must not depend on the device's libraries.
    context_ = {mode, training_.window, has_convolutions && training_.window == 1,
                model.share ? model.share->fraction() : 1};
  }

  Program step() const {
    const ControlFlow& control = model_.control[unit_];
    Program program = one_run();
    if (control.iterations > 1)
      program = {make_repeat(task_name("loop"), {control.iterations, false, {}, std::move(program)})};
    if (control.when) program = {make_branch(task_name("if"), {control.when.id(), std::move(program)})};
    return program;
  }

  Program backward() const {
    Program program;
    clear(program, training_.cleared);
    record_stage(program, Stage::backward);
    return program;
  }

 private:
  Program one_run() const {
    const Conditions& conditions = training_.to_learn;
    if (context_.mode != Mode::learning || conditions.all.empty()) return unconditional_step();
    UnitRecorder resting = *this;
    resting.context_.mode = Mode::inference;
    Program program;
    decide(program, conditions, {});
    program.push_back(make_branch(task_name("learning"), {conditions.met.id(), unconditional_step()}));
    program.push_back(make_branch(task_name("inference"), {conditions.unmet.id(), resting.unconditional_step()}));
    return program;
  }
  void decide(Program& program, const Conditions& conditions, BlockRef so_far) const {
    Commands commands = own_commands(program, "signals");
    for (const auto& [signal, raised] : conditions.all) {
      commands.launch(kernels::Require{.signal = signal,
                                       .so_far = so_far,
                                       .met = conditions.met,
                                       .unmet = conditions.unmet,
                                       .raised = raised ? 1 : 0},
                      1, 1);
      so_far = conditions.met;
    }
  }

  Program unconditional_step() const {
    Program program;
    record_stage(program, Stage::forward);
    record_stage(program, Stage::latch);
    if (context_.mode != Mode::learning) return program;
    if (!training_.gate) {
      append(program, learning());
      return program;
    }
    const UpdateGate& gate = *training_.gate;
    const BlockRef& due = training_.to_update.met;
    Commands commands = own_commands(program, "window");
    commands.launch(
        kernels::CountWindow{.filled = gate.filled, .slot = gate.slot, .due = due, .window = training_.window}, 1, 1);
    decide(program, training_.to_update, due);
    for (const auto& [block, past] : gate.pasts) {
      const BlockRef now = model_.ref(block);
      commands.launch(
          kernels::Keep{
              .input = now, .slot = gate.slot, .past = model_.ref(past), .rows = now.rows(), .columns = now.columns()},
          now);
    }
    program.push_back(make_branch(task_name("learn"), {due.id(), learning()}));
    return program;
  }

  Program learning() const {
    Program program;
    clear(program, training_.summed);
    if (training_.window == 1) {
      append(program, backward());
    } else {
      Repeat through_time{training_.window, true, {}, backward()};
      substitute_blocks(through_time.body, training_.gate->pasts);
      for (const auto& [block, past] : training_.gate->pasts) through_time.shifts[past] = model_.blocks[block].size();
      program.push_back(make_repeat(task_name("backward"), std::move(through_time)));
    }
    if (model_.ranks != nullptr) sum_gradients(program);
    record_stage(program, Stage::measure);
    record_stage(program, Stage::update);
    return program;
  }

  // Each rank's losses are already weighted by its share of the batch.
  void sum_gradients(Program& program) const {
    std::vector<BlockRef> gradients;
    for (const auto& [block, delta] : training_.deltas) {
      if (model_.blocks[block].role == Role::weight) gradients.push_back(model_.ref(delta));
    }
    own_commands(program, "sum_gradients").sum_over_ranks(*model_.ranks, gradients);
  }

  std::string task_name(const char* task) const { return model_.graph.nodes[unit_].address + " " + task; }
  Commands own_commands(Program& program, const char* task) const {
    return {model_.blocks, program, task_name(task), context_};
  }

  void clear(Program& program, const std::vector<BlockId>& deltas) const {
    Commands commands = own_commands(program, "clear");
    for (const BlockId delta : deltas) commands.clear(model_.ref(delta));
  }

  void record_stage(Program& program, Stage stage) const {
    std::vector<NodeId> members = model_.order.members[unit_];
    if (stage == Stage::backward) std::ranges::reverse(members);
    record_tasks(program, unit_, stage);
    for (const NodeId id : members) {
      if (!model_.graph.nodes[id].is(Nesting::unit)) {
        record_tasks(program, id, stage);
      } else if (stage == Stage::forward) {
        append(program, UnitRecorder(model_, id, purpose_, has_convolutions_).step());
      }
    }
  }

  void record_tasks(Program& program, NodeId id, Stage stage) const {
    const Node& node = model_.graph.nodes[id];
    const std::vector<Task>& tasks = model_.nodes[id].tasks;
    for (std::size_t index = 0; index < tasks.size(); ++index) {
      const Task& task = tasks[stage == Stage::backward ? tasks.size() - 1 - index : index];
      if (task.stage != stage || node.tasks_off.contains(task.name)) continue;
      Commands commands(model_.blocks, program, node.address + " " + task.name, context_);
      task.execute(commands);
    }
  }

  const Model& model_;
  NodeId unit_;
  const Training& training_;
  Purpose purpose_;
  bool has_convolutions_;
  TaskContext context_;
};

// What the backward pass takes from its step's forward pass.
std::set<BlockId> needed_from_each_step(const Model& model, const Training& unit, const Program& backward) {
  std::set<BlockId> read;
  std::set<BlockId> written;
  for (const Command& command : backward) {
    for (const Operand& operand : command.operands) (operand.writes() ? written : read).insert(operand.block);
  }
  std::erase_if(read, [&](BlockId block) {
    const Role role = model.blocks[block].role;
    const bool waits_for_update = role == Role::weight && unit.deltas.contains(block);
    return written.contains(block) || waits_for_update || role == Role::constant || role == Role::delta;
  });
  return read;
}

}  // namespace

Program record_step(const Model& model, Purpose purpose, bool has_convolutions) {
  return UnitRecorder(model, root_node, purpose, has_convolutions).step();
}

void add_control_blocks(Model& model) {
  for (NodeId unit = 1; unit < std::ssize(model.nodes); ++unit) {
    Training& training = model.training[unit];

    const auto add = [&](const std::string& name, Role role, ElementType type, const Shape& shape) {
      const BlockId id = model.add_block({model.graph.nodes[unit].address + "." + name, role, type, shape, {}, {}});
      return model.ref(id);
    };
    const auto add_conditions = [&](Conditions& conditions, const std::string& name) {
      conditions.met = add(name, Role::scratch, ElementType::f32, {1});
      conditions.unmet = add("not_" + name, Role::scratch, ElementType::f32, {1});
    };
    if (!training.to_learn.all.empty()) add_conditions(training.to_learn, "learning");
    if (training.window == 1 && training.to_update.all.empty()) continue;
    add_conditions(training.to_update, "update_due");
    UpdateGate gate{
        .filled = add("window_filled", training.window > 1 ? Role::state : Role::scratch, ElementType::i64, {1}),
        .slot = add("window_slot", Role::scratch, ElementType::i64, {1})};
    const Program backward =
        training.window > 1 ? UnitRecorder(model, unit, Purpose::run, false).backward() : Program{};
    for (const BlockId block : needed_from_each_step(model, training, backward)) {
      Shape shape = model.blocks[block].shape;
      shape.insert(shape.begin(), training.window);
      gate.pasts[block] = add("past/" + model.blocks[block].address, Role::state, ElementType::f32, shape).id();
      // A working block is not saved, so its hook is for its past, and reads the pasts of others.
      if (model.blocks[block].role != Role::scratch || !model.blocks[block].from_format_1) continue;
      model.blocks[gate.pasts[block]].from_format_1 = [hook = std::exchange(model.blocks[block].from_format_1, {}),
                                                       prefix = model.graph.nodes[unit].address +
                                                                ".past/"](const SavedBlocks& saved) {
        return hook([&](const std::string& address) -> const Array& { return saved(prefix + address); });
      };
    }
    training.gate = std::move(gate);
  }
}

}  // namespace ganglion
