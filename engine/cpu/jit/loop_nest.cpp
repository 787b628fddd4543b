// Commands are placed from the last to the first, each in the latest nest that can take it. So a value is made where it
// is used, and a broadcast never reaches memory.
#include "engine/cpu/jit/loop_nest.hpp"

#include <algorithm>
#include <functional>
#include <unordered_map>

namespace ganglion::cpu {
namespace {

using tracing::Instruction;
using tracing::Opcode;
using tracing::Stream;
using tracing::Trace;

using Periods = std::set<int>;

void add_periods(const Trace& trace, Periods& periods) {
  periods.insert({1, trace.rows});
  for (const Stream& stream : trace.streams) {
    int rows = 1;
    for (auto axis = stream.rows.rbegin(); axis != stream.rows.rend(); ++axis) periods.insert(rows *= axis->length);
  }
}

bool nest_evenly(const Periods& periods) {
  return std::ranges::adjacent_find(periods, [](int inner, int outer) { return outer % inner != 0; }) == periods.end();
}

// One trace of a command, or all of a command that has none.
struct Item {
  const Command* command;
  std::optional<Trace> trace;
};

struct Touch {
  int group;
  bool writes;
  const Stream* stream;  // null if it is not traced
  int columns;
};

// As the slices of one matrix's columns are.
bool are_side_by_side(const Touch& first, const Touch& second) {
  const Stream& one = *first.stream;
  const Stream& other = *second.stream;
  if (one.rows != other.rows || one.rows.size() > 1 || one.step != 1 || other.step != 1) return false;
  const auto [left, right] = std::minmax(first, second, [](const Touch& a, const Touch& b) {
    return a.stream->operand->offset() < b.stream->operand->offset();
  });
  const int gap = right.stream->operand->offset() - left.stream->operand->offset();
  return gap >= left.columns && (one.rows.empty() || gap + right.columns <= one.rows.front().stride);
}

// Groups are numbered from the last.
class Grouper {
 public:
  struct Group {
    std::vector<const Item*> items;  // the last first
    Periods periods;
    std::ptrdiff_t reductions = 0;
  };

  const std::vector<Group>& groups() const { return groups_; }

  void place(const Item& item) {
    std::vector<std::pair<BlockId, Touch>> touches = touches_of(item);
    int least = -1;
    for (const auto& [block, touch] : touches) {
      const Touches& later = later_[block];
      for (const Touch& other : later.writes) least = std::max(least, least_group(touch, other));
      if (!touch.writes) continue;
      for (const Touch& other : later.reads) least = std::max(least, least_group(touch, other));
    }
    // What nothing waits for stays near its place in the program, where its inputs are most likely made.
    const int count = static_cast<int>(groups_.size());
    int group = least < 0 ? count - 1 : least;
    while (group >= 0 && group < count && !joins(item, groups_[group])) group += least < 0 ? -1 : 1;
    if (group < 0 || group == count) {
      group = count;
      joins(item, groups_.emplace_back());
    }
    for (auto& [block, touch] : touches) {
      touch.group = group;
      (touch.writes ? later_[block].writes : later_[block].reads).push_back(touch);
    }
  }

 private:
  struct Touches {
    std::vector<Touch> reads;
    std::vector<Touch> writes;
  };

  static std::vector<std::pair<BlockId, Touch>> touches_of(const Item& item) {
    std::vector<std::pair<BlockId, Touch>> touches;
    if (!item.trace) {
      for (const Operand& operand : item.command->operands)
        touches.emplace_back(operand.block, Touch{0, operand.writes(), nullptr, 0});
      return touches;
    }
    for (const Instruction& instruction : item.trace->instructions) {
      if (!instruction.has_stream()) continue;
      const Stream& stream = item.trace->streams[instruction.immediate];
      touches.emplace_back(stream.operand->block, Touch{0, instruction.writes(), &stream, item.trace->columns});
    }
    return touches;
  }

  // -1 if their order does not matter. Only items of one shape share a nest, so equal streams mean the same element.
  static int least_group(const Touch& touch, const Touch& later) {
    if (touch.stream == nullptr || later.stream == nullptr || touch.stream->is_total || later.stream->is_total)
      return later.group + 1;
    if (touch.stream->is_same(*later.stream)) return later.group;
    return are_side_by_side(touch, later) ? -1 : later.group + 1;
  }

  static bool joins(const Item& item, Group& group) {
    if (!group.items.empty()) {
      const std::optional<Trace>& other = group.items.front()->trace;
      if (!item.trace || !other || other->rows != item.trace->rows || other->columns != item.trace->columns)
        return false;
    }
    if (item.trace) {
      Periods periods = group.periods;
      add_periods(*item.trace, periods);
      const auto reductions = group.reductions + std::ranges::count_if(item.trace->instructions, &Instruction::reduces);
      if (!nest_evenly(periods) || reductions > most_reductions) return false;
      group.periods = std::move(periods);
      group.reductions = reductions;
    }
    group.items.push_back(&item);
    return true;
  }

  std::vector<Group> groups_;
  std::unordered_map<BlockId, Touches> later_;
};

// Joins traces of one shape. A stream is loaded once at most, and stored once at most.
class NestBuilder {
 public:
  void append(const Trace& trace) {
    std::vector<int> values;
    for (Instruction instruction : trace.instructions) {
      for (int& input : instruction.inputs) input = input < 0 ? input : values[input];
      values.push_back(instruction.has_stream() ? access(instruction, trace.streams[instruction.immediate])
                                                : value_of(instruction));
    }
  }

  // Each store follows its value at once, so that the value needs no register for long.
  Trace finish(int rows, int columns, const std::function<bool(BlockId)>& is_wanted) const {
    std::vector<bool> is_needed(values_.size());
    std::multimap<int, Instruction> stores;
    for (const Slot& slot : slots_) {
      if (!slot.store || !is_wanted(slot.stream.operand->block)) continue;
      is_needed[slot.store->inputs[0]] = true;
      stores.emplace(std::max(slot.store->inputs[0], slot.load), *slot.store);
    }
    for (std::size_t value = values_.size(); value-- > 0;) {
      for (const int input : values_[value].inputs) {
        if (input >= 0 && is_needed[value]) is_needed[input] = true;
      }
    }
    Trace nest{rows, columns};
    std::vector<int> numbers(values_.size());
    std::map<std::uint32_t, std::uint32_t> stream_numbers;
    const auto keep = [&](Instruction instruction) {
      for (int& input : instruction.inputs) input = input < 0 ? input : numbers[input];
      if (instruction.has_stream()) {
        const auto [entry, is_new] = stream_numbers.emplace(instruction.immediate, nest.streams.size());
        if (is_new) nest.streams.push_back(slots_[instruction.immediate].stream);
        instruction.immediate = entry->second;
      }
      nest.instructions.push_back(instruction);
    };
    auto store = stores.begin();
    for (int value = 0; value < std::ssize(values_); ++value) {
      numbers[value] = static_cast<int>(nest.instructions.size());
      if (is_needed[value]) keep(values_[value]);
      for (; store != stores.end() && store->first == value; ++store) keep(store->second);
    }
    return nest;
  }

 private:
  struct Slot {
    Stream stream;
    int load = -1;
    std::optional<Instruction> store;  // the last
  };

  int value_of(const Instruction& instruction) {
    const auto [entry, is_new] = known_.emplace(instruction, values_.size());
    if (is_new) values_.push_back(instruction);
    return entry->second;
  }

  int access(Instruction instruction, const Stream& stream) {
    std::vector<std::uint32_t>& numbers = slots_of_block_[stream.operand->block];
    const auto same =
        std::ranges::find_if(numbers, [&](std::uint32_t each) { return slots_[each].stream.is_same(stream); });
    instruction.immediate = same != numbers.end() ? *same : numbers.emplace_back(slots_.size());
    if (instruction.immediate == slots_.size()) slots_.push_back({stream});
    Slot& slot = slots_[instruction.immediate];
    if (instruction.writes()) slot.store = instruction;
    if (slot.store) return slot.store->inputs[0];
    return slot.load = value_of(instruction);
  }

  std::vector<Instruction> values_;
  std::map<Instruction, int> known_;
  std::vector<Slot> slots_;
  std::unordered_map<BlockId, std::vector<std::uint32_t>> slots_of_block_;
};

std::vector<Item> items_of(const Job& job, bool traces) {
  std::vector<Item> items;
  for (const Command& command : job.commands) {
    std::vector<Trace> all = traces ? tracing::traces_of(command) : std::vector<Trace>{};
    const auto has_nest = [](const Trace& trace) {
      Periods periods;
      add_periods(trace, periods);
      return nest_evenly(periods);
    };
    if (all.empty() || !std::ranges::all_of(all, has_nest)) {
      items.push_back({&command});
      continue;
    }
    for (Trace& trace : all) items.push_back({&command, std::move(trace)});
  }
  return items;
}

}  // namespace

std::vector<Stage> stages_of(const Job& job, bool traces) {
  const std::vector<Item> items = items_of(job, traces);
  Grouper grouper;
  for (auto item = items.rbegin(); item != items.rend(); ++item) grouper.place(*item);

  std::vector<Stage> stages;
  std::set<BlockId> read_later;
  for (const Grouper::Group& group : grouper.groups()) {
    const Item& last = *group.items.front();
    if (!last.trace) {
      stages.push_back({last.command});
      for (const Operand& operand : last.command->operands) read_later.insert(operand.block);
      continue;
    }
    NestBuilder builder;
    for (auto item = group.items.rbegin(); item != group.items.rend(); ++item) builder.append(*(*item)->trace);
    Trace nest = builder.finish(last.trace->rows, last.trace->columns, [&](BlockId block) {
      return !job.unstored.contains(block) || read_later.contains(block);
    });
    for (const Instruction& instruction : nest.instructions) {
      if (instruction.opcode == Opcode::load) read_later.insert(nest.streams[instruction.immediate].operand->block);
    }
    if (!nest.instructions.empty()) stages.push_back({nullptr, std::move(nest)});
  }
  std::ranges::reverse(stages);
  return stages;
}

std::vector<int> periods_of(const Trace& nest) {
  Periods periods;
  add_periods(nest, periods);
  return {periods.begin(), periods.end()};
}

}  // namespace ganglion::cpu
