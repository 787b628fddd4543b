// Rewrites a program for thread blocks that each hold a shard of some arrays, and a copy of all others. Where a command
// needs values of another shard, their owners store them to a mailbox, and a load from that waits until they are there.
// So no thread block waits for more than the values that it needs. A reduction across warps or thread blocks gets a
// further command for each such stage.
#include <algorithm>

#include "engine/compiler/resident/components.hpp"
#include "engine/compiler/resident/rewriting.hpp"
#include "kernels/core/basic.hpp"
#include "kernels/core/partials.hpp"

namespace ganglion::resident {
namespace {

constexpr std::int64_t most_copied_values = 1 << 15;  // of an array that every thread block has to change or to gather
constexpr std::int64_t most_values_in_a_cluster = 1 << 13;    // of a mailbox, which lies twice in shared memory
constexpr std::int64_t most_gathered_for_elements = 1 << 11;  // beyond it, each element fetches just what it needs
constexpr std::int64_t most_gathered_partials = 1 << 11;      // beyond it, each thread block sums some of the results

class Sharder {
 public:
  Sharder(const Program& program, const Components& components, Residence& residence)
      : components_(components), residence_(residence), blocks_(residence.blocks) {
    const BlockSet written = written_blocks(program);
    for_each_plain_command(program, [&](const Command& command) {
      for (const Operand& operand : command.operands) {
        if (operand.reads()) read_.insert(operand.block);
        mark_if_sharded(operand.block);
      }
    });
    for (const SpikeRoute& route : residence.routes) {
      for (const BlockId token : {route.bits, route.coarse}) residence.placements[token].storage = Storage::spike_route;
    }
    // What never changes can be read from anywhere.
    for_each_plain_command(program, [&](const Command& command) {
      for (const Operand& operand : command.operands) {
        if (!written.contains(operand.block) && !is_local(command, sharding_of(command), operand))
          residence_.placements.erase(operand.block);
      }
    });
  }

  Program shard(const Program& program) {
    Program result;
    for (const Command& command : program) {
      if (command.body() == nullptr) {
        shard(command, result);
        continue;
      }
      forget_exchanges();
      result.push_back(with_body(command, shard(*command.body())));
      forget_exchanges();
    }
    return result;
  }

  int violations() const { return violations_; }

 private:
  int shards() const { return residence_.thread_blocks; }
  int share_of(int length) const { return static_cast<int>(ceil_div(length, shards())); }

  void mark_if_sharded(BlockId block) {
    const Component* component = components_.of(block);
    if (component == nullptr || component->split == Split::none) return;
    const int values = component->split == Split::rows ? share_of(component->rows) * component->columns : 0;
    residence_.placements[block] = {.is_sharded = true, .shard_values = values};
  }

  bool is_sharded(BlockId block) const {
    const auto found = residence_.placements.find(block);
    return found != residence_.placements.end() && found->second.is_sharded;
  }

  Sharding sharding_of(const Command& command) const {
    const Component* component = components_.of(command);
    if (component == nullptr || component->split == Split::none) return {};
    return {shards(), component->split == Split::columns || command.rows == 1};
  }

  // Of a line that is launched as a row.
  Sharding line_sharding(bool is_sharded) const { return is_sharded ? Sharding{shards(), true} : Sharding{}; }

  // Whether each thread block touches only values that it holds.
  bool is_local(const Command& command, Sharding sharding, const Operand& operand) const {
    if (spike_command_of(command) != SpikeCommand::none && !is_elementwise(command, operand)) return true;
    if (!is_sharded(operand.block)) {
      const bool is_only_stored =
          is_recording(command, operand) || (residence_.moves(operand.block) && !read_.contains(operand.block));
      return !operand.writes() || is_only_stored ||
             (sharding.shards == 1 && blocks_[operand.block].size() <= most_copied_values);
    }
    if (sharding.shards == 1) return false;
    if (components_.links(command, operand)) return true;
    const bool is_by_value = command.reduce() != nullptr || is_elementwise(command, operand);
    if (!is_by_value && operand.reach != Reach::own) return false;
    const StridedLayout layout = is_by_value ? element_layout_of(command, operand) : operand.layout;
    if (layout.rank() != 2 || residence_.placements.at(operand.block).shard_values % operand.rotation.period != 0)
      return false;
    const StridedAxis& sharded = layout.axis(sharding.by_columns ? 1 : 0);
    const StridedAxis& inner = layout.axis(sharding.by_columns ? 0 : 1);
    return inner.stride >= 0 && layout.offset + std::int64_t{inner.length - 1} * inner.stride < sharded.stride &&
           residence_.placements.at(operand.block).shard_values ==
               std::int64_t{share_of(sharded.length)} * sharded.stride;
  }

  void shard(Command command, Program& program) {
    if (is_recording(command) && is_sharded(command.operands[0].block)) {
      const Component& home = *components_.of(command.operands[0].block);
      const auto [rows, columns, sharding] = launch_over(home);
      return record_by_element(command, rows, columns, sharding, blocks_, program);
    }
    command.sharding = sharding_of(command);
    // Copies of a ring would each add to its fine cells.
    if (spike_command_of(command) == SpikeCommand::take && command.sharding.shards < shards()) ++violations_;
    if (command.sharding.by_columns && command.launch() != nullptr && !command.is_by_element()) ++violations_;
    std::vector<BlockId> changed;
    for (Operand& operand : command.operands) {
      if (operand.writes()) changed.push_back(operand.block);
      if (is_local(command, command.sharding, operand)) continue;
      if (!operand.writes()) {
        fetch(command, operand, program);
      } else if (command.reduce() == nullptr) {
        ++violations_;
      }
    }
    if (command.reduce() != nullptr) {
      reduce(std::move(command), program);
    } else {
      program.push_back(std::move(command));
    }
    for (const BlockId block : changed) {
      sent_.erase(block);
      gathered_.erase(block);
    }
  }

  struct Space {
    int rows;
    int columns;
    Sharding sharding;
  };

  Space launch_over(const Component& component) const {
    if (component.columns == 1) return {1, component.rows, line_sharding(true)};
    return {component.rows, component.columns, {shards(), component.split == Split::columns}};
  }

  Operand whole(BlockId block, int rows, int columns, Access access) const {
    return element_operand(block, StridedLayout::dense({rows, columns}), access, blocks_);
  }

  BlockId add_block(BlockId after, const char* suffix, std::int64_t size, ElementType type = ElementType::f32) {
    return residence_.add_block({.address = blocks_[after].address + suffix, .type = type, .shape = {size}});
  }

  BlockId add_mailbox(BlockId after, std::int64_t size) {
    if (!residence_.spans_grid && size > most_values_in_a_cluster) ++violations_;
    const BlockId mailbox = add_block(after, " (sent)", size);
    residence_.placements[mailbox].storage = Storage::mailbox;
    return mailbox;
  }

  void forget_exchanges() {
    sent_.clear();
    gathered_.clear();
  }

  // Makes the operand read values that every thread block can get at.
  void fetch(const Command& command, Operand& operand, Program& program) {
    const BlockId block = operand.block;
    const std::int64_t size = blocks_[block].size();
    const auto [rows, columns, sharding] = launch_over(*components_.of(block));
    if (operand.type != ElementType::f32) {
      ++violations_;
      return;
    }
    if (!sent_.contains(block)) {
      sent_[block] = add_mailbox(block, size);
      program.push_back(make_copy(command.task, whole(block, rows, columns, Access::read),
                                  whole(sent_[block], rows, columns, Access::write), rows, columns, sharding));
    }
    operand.block = sent_[block];
    if (size > most_gathered_for_elements && is_elementwise(command, operand)) return;
    if (size > most_copied_values) ++violations_;
    if (!gathered_.contains(block)) {
      gathered_[block] = add_block(block, " (gathered)", size);
      program.push_back(make_copy(command.task, whole(sent_[block], rows, columns, Access::read),
                                  whole(gathered_[block], rows, columns, Access::write), rows, columns));
    }
    operand.block = gathered_[block];
  }

  // A Reduce's results as the own elements of a launch over one row.
  Operand results_of(const Command& command) const {
    const Operand& result = command.operands[1];
    const StridedAxis& line = result.layout.axis(command.reduce()->of_columns ? 1 : 0);
    return element_operand(result.block, affine(result.offset(), 1, 0, line.length, line.stride), result.access,
                           blocks_);
  }

  // Makes all of a block its result. For partial results, the generated code knows the place of each.
  void redirect(Command& command, BlockId block) const {
    const bool of_columns = command.reduce()->of_columns;
    command.operands[1] = {.block = block,
                           .type = blocks_[block].type,
                           .access = Access::write,
                           .layout = affine(0, command.rows, of_columns ? 0 : 1, command.columns, of_columns ? 1 : 0),
                           .is_strided = true,
                           .covers_block = true};
  }

  // Whether thread blocks that share a line of results out so, or that each have all of it, may write it to `results`.
  bool may_write(const Operand& results, bool are_sharded) const {
    const int count = results.layout.axis(-1).length;
    const Command copy = make_copy("", results, results, 1, count);
    return is_local(copy, line_sharding(are_sharded), copy.operands.back());
  }

  void reduce(Command command, Program& program) {
    if (!reduces_over_lanes(command) && command.reduce()->reducer != Reducer::sum) ++violations_;
    if (!reduces_over_lanes(command) && command.sharding.shards > 1)
      return reduce_across_shards(std::move(command), program);
    const Operand results = results_of(command);
    const int count = results.layout.axis(-1).length;
    const bool are_sharded = command.sharding.shards > 1;
    if (may_write(results, are_sharded)) return reduce_in_thread_block(std::move(command), program);

    const std::string task = command.task;
    const BlockId between =
        are_sharded ? add_mailbox(results.block, count) : add_block(results.block, " (whole)", count);
    redirect(command, between);
    reduce_in_thread_block(std::move(command), program);
    if (!may_write(results, is_sharded(results.block))) ++violations_;
    program.push_back(make_copy(task, whole(between, 1, count, Access::read), results, 1, count,
                                line_sharding(is_sharded(results.block))));
  }

  Operand as_table(BlockId block) const {
    return {.block = block, .type = blocks_[block].type, .layout = StridedLayout::dense({blocks_[block].size()})};
  }

  BlockId add_partials(Command& command, std::int64_t size, int shard_values) {
    const BlockId partials = add_block(command.operands[1].block, " (partial)", size,
                                       command.reduce()->reducer == Reducer::sum ? ElementType::f32 : ElementType::i64);
    if (command.sharding.shards > 1)
      residence_.placements[partials] = {.is_sharded = true, .shard_values = shard_values};
    redirect(command, partials);
    return partials;
  }

  // Each result comes from one thread block.
  void reduce_in_thread_block(Command command, Program& program) {
    const int parts = partials_of(command, residence_.threads);
    if (parts == 1) return program.push_back(std::move(command));
    const Operand results = results_of(command);
    const int count = results.layout.axis(-1).length;
    const Reducer reducer = command.reduce()->reducer;
    const BlockId partials = add_partials(command, std::int64_t{count} * parts, share_of(count) * parts);
    const Launch last_stage =
        reducer != Reducer::sum
            ? Launch::of(kernels::TopOfPartials{.count = parts, .gives_index = reducer == Reducer::argmax ? 1 : 0})
        : reduces_over_lanes(command)
            ? Launch::of(kernels::SumPartials{.column_stride = parts, .count = parts, .partial_stride = 1})
            : Launch::of(kernels::SumPartials{.column_stride = 1, .count = parts, .partial_stride = count});
    program.push_back(command);
    program.push_back(make_launch(command.task, last_stage, 1, count, {as_table(partials), results},
                                  line_sharding(command.sharding.shards > 1)));
  }

  // Every thread block has some terms of each result. It sends its sums, and those are reduced like any other matrix.
  void reduce_across_shards(Command command, Program& program) {
    const Operand results = results_of(command);
    const int count = results.layout.axis(-1).length;
    const int parts = partials_of(command, residence_.threads);
    if (count > most_copied_values) {
      ++violations_;
      return;
    }
    const std::int64_t size = std::int64_t{shards()} * count;
    const BlockId mailbox = add_mailbox(results.block, size);
    const BlockId partials = add_partials(command, size * parts, count * parts);
    program.push_back(command);
    const kernels::SumPartials sum{
        .row_stride = parts * count, .column_stride = 1, .count = parts, .partial_stride = count};
    program.push_back(make_launch(command.task, Launch::of(sum), shards(), count,
                                  {as_table(partials), whole(mailbox, shards(), count, Access::write)}, {shards()}));

    const bool scatters = is_sharded(results.block) || (residence_.spans_grid && size > most_gathered_partials);
    const Sharding sharding{scatters && count > 1 ? shards() : 1};
    const BlockId terms = add_block(results.block, " (gathered)", size);
    if (sharding.shards > 1)
      residence_.placements[terms] = {.is_sharded = true, .shard_values = share_of(count) * shards()};
    program.push_back(make_copy(command.task,
                                element_operand(mailbox, affine(0, count, 1, shards(), count), Access::read, blocks_),
                                whole(terms, count, shards(), Access::write), count, shards(), sharding));
    Operand result = results;
    result.reach = Reach::anywhere;
    result.is_strided = true;
    result.layout = affine(results.offset(), count, results.layout.axis(-1).stride, shards(), 0);
    reduce({command.task,
            count,
            shards(),
            {whole(terms, count, shards(), Access::read), result},
            Reduce{Reducer::sum, false},
            sharding},
           program);
  }

  const Components& components_;
  Residence& residence_;
  const std::vector<Block>& blocks_;
  BlockSet read_;
  std::map<BlockId, BlockId> sent_;  // the mailbox that has a block's present values
  std::map<BlockId, BlockId> gathered_;
  int violations_ = 0;
};

}  // namespace

int shard_program(const Program& program, const Components& components, Draft& sharded) {
  Sharder sharder(program, components, sharded.residence);
  sharded.program = sharder.shard(program);
  return sharder.violations();
}

}  // namespace ganglion::resident
