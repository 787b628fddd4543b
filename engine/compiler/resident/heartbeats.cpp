// A mailbox has two buffers, so no thread block may get two steps ahead of one that reads from it. That holds if in
// each step every thread block receives something from every other. Where the step has no such exchange, it gets one.
#include <algorithm>

#include "engine/compiler/resident/passes.hpp"
#include "engine/compiler/resident/rewriting.hpp"
#include "kernels/core/basic.hpp"

namespace ganglion::resident {
namespace {

void add_to_loop(Program& program, Residence& residence, const BlockSet* needed);

// A branch runs at most once in a turn of the loop around it, so only a Repeat needs a heartbeat of its own.
void add_to_inner_loops(Program& program, Residence& residence) {
  for (Command& command : program) {
    Program* body = command.body();
    if (body == nullptr) continue;
    command.repeat() != nullptr ? add_to_loop(*body, residence, nullptr) : add_to_inner_loops(*body, residence);
    command = with_body(command, std::exchange(*body, {}));
  }
}

void add_to_loop(Program& program, Residence& residence, const BlockSet* needed) {
  add_to_inner_loops(program, residence);
  const int shards = residence.thread_blocks;
  const std::vector<bool> is_needed =
      needed != nullptr ? find_needed(program, *needed) : std::vector(program.size(), true);
  BlockSet from_all;
  bool has_exchange = false;
  for (std::size_t index = 0; index < program.size(); ++index) {
    const Command& command = program[index];
    for (const Operand& operand : command.operands) {
      if (!is_needed[index] || !residence.is_mailbox(operand.block)) continue;
      has_exchange = true;
      if (command.body() != nullptr) continue;
      const ThreadLayout layout = thread_layout_of(command, residence.threads);
      if (operand.writes() && (shards - 1) * layout.share() < layout.rows) from_all.insert(operand.block);
      if (!operand.writes() && layout.shards == 1 && operand.covers_block && from_all.contains(operand.block)) return;
    }
  }
  if (!has_exchange) return;

  const BlockId mailbox = residence.add_block({.address = "heartbeat (sent)", .shape = {shards}});
  const BlockId total = residence.add_block({.address = "heartbeat", .shape = {shards}});
  residence.placements[mailbox].storage = Storage::mailbox;
  const auto whole = [&](BlockId block, Access access) {
    return element_operand(block, StridedLayout::dense({1, shards}), access, residence.blocks);
  };
  program.insert(program.begin(), make_launch("heartbeat", Launch::of(kernels::Clear{}), 1, shards,
                                              {whole(mailbox, Access::write)}, {shards, true}));
  // As a sum over the steps it is state, and so it is never left out.
  program.push_back(make_copy("heartbeat", whole(mailbox, Access::read), whole(total, Access::add), 1, shards));
}

}  // namespace

void add_heartbeats(Draft& draft) {
  const BlockSet needed = needed_blocks(draft);
  add_to_loop(draft.program, draft.residence, &needed);
}

}  // namespace ganglion::resident
