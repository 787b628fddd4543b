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
  UnitRecorder(const Model& model, NodeId unit, Purpose purpose, Convolvers convolvers, bool outer_adapts = true)
      : model_(model), unit_(unit), training_(model.training[unit]), purpose_(purpose), convolvers_(convolvers) {
    const Mode mode = purpose == Purpose::evaluation ? Mode::evaluation
                      : training_.learns             ? Mode::learning
                                                     : Mode::inference;
    // What a window keeps is saved in checkpoints, so it must not depend on the device.
    context_ = {mode, training_.window, training_.window == 1 ? convolvers : Convolvers::none,
                model.share ? model.share->fraction() : 1,
                purpose == Purpose::run && (training_.carries_gradients() ? training_.learns : outer_adapts)};
  }

  Program step() const {
    const ControlFlow& control = model_.control[unit_];
    Program program;
    record_stage(program, Stage::enter);
    if (control.iterations > 1) {
      program.push_back(make_repeat(task_name("loop"), {control.iterations, false, {}, one_run()}));
    } else {
      append(program, one_run());
    }
    if (control.when) program = {make_branch(task_name("if"), {control.when.id(), std::move(program), control.period})};
    return program;
  }

  // Of one run.
  Program backward() const {
    Program program;
    clear(program, training_.cleared);
    record_stage(program, Stage::latch_backward);
    record_stage(program, Stage::backward);
    if (unrolling()) clear(program, unrolling()->cleared);
    return program;
  }

  UnitRecorder inner(NodeId unit) const {
    UnitRecorder recorder(model_, unit, purpose_, convolvers_, context_.adapts);
    if (!recorder.unrolling()) return recorder;
    recorder.context_ = context_;
    recorder.context_.window = static_cast<int>(
        std::min<std::int64_t>(std::int64_t{context_.window} * model_.control[unit].iterations, largest_block));
    recorder.context_.convolvers = Convolvers::none;
    return recorder;
  }

 private:
  const std::optional<Unrolling>& unrolling() const { return model_.control[unit_].unrolling; }

  Program one_run() const {
    const Conditions& conditions = training_.to_learn;
    if (context_.mode != Mode::learning || conditions.all.empty()) return unconditional_step();
    UnitRecorder resting = *this;
    resting.context_.mode = Mode::inference;
    resting.context_.adapts = false;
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
    if (context_.mode == Mode::learning && unrolling()) {
      keep(program, unrolling()->tape, model_.control[unit_].iterations, unrolling()->is_last);
    } else if (context_.mode == Mode::learning) {
      append(program, training_.gate ? gated_learning() : learning());
    }
    if (context_.adapts) record_stage(program, Stage::rule);
    return program;
  }

  void keep(Program& program, const Tape& tape, int runs, const BlockRef& is_full) const {
    Commands commands = own_commands(program, "window");
    commands.launch(kernels::CountWindow{.filled = tape.filled, .slot = tape.slot, .due = is_full, .window = runs}, 1,
                    1);
    for (const auto& [block, past] : tape.pasts) {
      const BlockRef now = model_.ref(block);
      commands.launch(
          kernels::Keep{
              .input = now, .slot = tape.slot, .past = model_.ref(past), .rows = now.rows(), .columns = now.columns()},
          now);
    }
  }

  // The backward pass for each of the runs, last first.
  Command rewind(const Tape& tape, int runs) const {
    Repeat through_time{runs, true, {}, backward()};
    substitute_blocks(through_time.body, tape.pasts);
    for (const auto& [block, past] : tape.pasts) through_time.shifts[past] = model_.blocks[block].size();
    return make_repeat(task_name("backward"), std::move(through_time));
  }

  Program gated_learning() const {
    Program program;
    const BlockRef& due = training_.to_update.met;
    keep(program, *training_.gate, training_.window, due);
    decide(program, training_.to_update, due);
    program.push_back(make_branch(task_name("learn"), {due.id(), learning()}));
    return program;
  }

  Program learning() const {
    Program program;
    clear(program, training_.summed);
    append(program, training_.window == 1 ? backward() : Program{rewind(*training_.gate, training_.window)});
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
        append(program, inner(id).step());
      } else if (model_.control[id].unrolling) {
        inner(id).join_stage(program, stage);
      }
    }
  }

  // A loop's part in a stage of the network that it learns with.
  void join_stage(Program& program, Stage stage) const {
    if (stage == Stage::measure || stage == Stage::update) record_stage(program, stage);
    if (stage != Stage::backward) return;
    program.push_back(rewind(unrolling()->tape, model_.control[unit_].iterations));
    record_stage(program, Stage::enter_backward);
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
  Convolvers convolvers_;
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

BlockRef add_unit_block(Model& model, NodeId unit, const std::string& name, Role role, const Shape& shape = {1},
                        ElementType type = ElementType::f32) {
  return model.ref(model.add_block({model.graph.nodes[unit].address + "." + name, role, type, shape, {}, {}}));
}

BlockId add_past(Model& model, NodeId unit, BlockId block, int runs, Role role) {
  Shape shape = model.blocks[block].shape;
  shape.insert(shape.begin(), runs);
  return add_unit_block(model, unit, "past/" + model.blocks[block].address, role, shape).id();
}

UnitRecorder recorder_of(const Model& model, NodeId unit) {
  return model.control[unit].unrolling ? recorder_of(model, model.graph.nodes[unit].unit).inner(unit)
                                       : UnitRecorder(model, unit, Purpose::run, Convolvers::none);
}

// A loop's backward pass comes in the same step, or reads the copy of this tape that its network or an outer loop
// keeps. So none of it is saved.
void add_tape(Model& model, NodeId loop) {
  const NodeId network = model.trainer_of(loop);
  Unrolling& unrolling = *model.control[loop].unrolling;
  unrolling.is_last = add_unit_block(model, loop, "is_last", Role::scratch);
  unrolling.tape = {.filled = add_unit_block(model, loop, "iteration", Role::state, {1}, ElementType::i64),
                    .slot = add_unit_block(model, loop, "slot", Role::scratch, {1}, ElementType::i64)};
  const Program backward = recorder_of(model, loop).backward();
  for (const BlockId block : needed_from_each_step(model, model.training[network], backward)) {
    NodeId unit = model.graph.nodes[model.owner_of(block)].unit;
    while (unit != loop && unit != root_node) unit = model.graph.nodes[unit].unit;
    if (unit == loop)
      unrolling.tape.pasts[block] = add_past(model, loop, block, model.control[loop].iterations, Role::scratch);
  }
}

}  // namespace

Program record_step(const Model& model, Purpose purpose, Convolvers convolvers) {
  return UnitRecorder(model, root_node, purpose, convolvers).step();
}

void add_control_blocks(Model& model) {
  const std::vector<NodeId> order = model.running_order();
  for (auto unit = order.rbegin(); unit != order.rend(); ++unit) {  // an outer loop keeps the tape of an inner one
    if (model.control[*unit].unrolling) add_tape(model, *unit);
  }
  for (NodeId unit = 1; unit < std::ssize(model.nodes); ++unit) {
    Training& training = model.training[unit];
    const auto add_conditions = [&](Conditions& conditions, const std::string& name) {
      conditions.met = add_unit_block(model, unit, name, Role::scratch);
      conditions.unmet = add_unit_block(model, unit, "not_" + name, Role::scratch);
    };
    if (!training.to_learn.all.empty()) add_conditions(training.to_learn, "learning");
    if (training.window == 1 && training.to_update.all.empty()) continue;
    add_conditions(training.to_update, "update_due");
    const Role of_count = training.window > 1 ? Role::state : Role::scratch;
    Tape gate{.filled = add_unit_block(model, unit, "window_filled", of_count, {1}, ElementType::i64),
              .slot = add_unit_block(model, unit, "window_slot", Role::scratch, {1}, ElementType::i64)};
    const Program backward =
        training.window > 1 ? UnitRecorder(model, unit, Purpose::run, Convolvers::none).backward() : Program{};
    for (const BlockId block : needed_from_each_step(model, training, backward)) {
      gate.pasts[block] = add_past(model, unit, block, training.window, Role::state);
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
