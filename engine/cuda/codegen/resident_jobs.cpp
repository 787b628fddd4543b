// In a resident kernel the same threads run every job, each in the thread layout that suits its shape, and find their
// blocks wherever the planner has placed them. A block in registers is an array with a value for each of the thread's
// slots, so every loop that indexes one must unroll.
#include "engine/cuda/codegen/resident_jobs.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <tuple>

#include "engine/cuda/codegen/spike_route_source.hpp"

namespace ganglion::cuda {

using resident::Placement;
using resident::SpikeCommand;
using resident::Storage;

namespace {

// The slots that a thread has in flight together. Whole rows where they fit, since a slot's column is then a constant.
int batch_of(const ThreadLayout& layout) {
  constexpr int most = 8;
  const int slots = layout.slots();
  const int terms = layout.terms();
  if (terms > most) return static_cast<int>(ceil_div(slots, ceil_div(slots, most)));
  const int passes = slots / terms;
  return terms * static_cast<int>(ceil_div(passes, ceil_div(passes, most / terms)));
}

// Of the batch that starts at `first`, in the thread layout `S`.
void for_each_slot(Code& code, const ThreadLayout& layout, const Code& statements) {
  if (statements.empty()) return;
  const int batch = batch_of(layout);
  const bool has_whole_rows = batch % layout.terms() == 0;
  const std::string within = layout.slots() % batch == 0 ? "" : "slot < S::slots && ";
  code.for_each({.counter = "e", .end = std::to_string(batch), .unroll = Loop::fully}, [&] {
    code.declare("const int", "slot", "first + e");
    code.declare("const int", "pass", has_whole_rows ? "first / S::terms + e / S::terms" : "slot / S::terms");
    code.declare("const int", "term", has_whole_rows ? "e % S::terms" : "slot % S::terms");
    code.if_divergent(within + "S::has_row(pass) && S::has_column(term)", [&] {
      code.declare("const int", layout.is_transposed ? "column" : "row", "top + pass * S::groups");
      code.declare("const int", layout.is_transposed ? "row" : "column", "left + term * S::lanes");
      code.append(statements);
    });
  });
}

}  // namespace

std::string thread_layout_type(const ThreadLayout& layout, bool finds_thread_anew) {
  return fmt::format("ThreadLayout<{}, {}, {}, {}, {}{}>", layout.rows, layout.columns, layout.lanes, layout.threads,
                     layout.shards, finds_thread_anew ? ", true" : "");
}

void ResidentJobWriter::write(Code& code, std::span<const Phase> phases) {
  for (const Phase& phase : phases) {
    // Not left to the hazards, since blocks of different phases may have the same room in shared memory.
    if (&phase != phases.data()) code.barrier(ThreadLayout::whole_team(phase.front().threads).scope());
    const auto delivers = [](const Job& job) {
      return resident::spike_command_of(job.commands.front()) == SpikeCommand::deliver;
    };
    int deliveries = 0;
    for (const Job& job : phase) {
      code.comment(tasks_of(job.commands));
      if (delivers(job)) {
        const Command& command = job.commands.front();
        write_delivery(code, residence_, command, route_of(command), deliveries++,
                       static_cast<int>(std::ranges::count_if(phase, delivers)), accesses(command, job.threads));
      } else if (job.only_in_last_step) {
        code.if_uniform("is_last", [&] { write(code, job); });
      } else {
        code.scope([&] { write(code, job); });
      }
    }
  }
}

void ResidentJobWriter::write(Code& code, const Job& job) {
  switch (job.kind) {
    case JobKind::elements: return write_elements(code, job);
    case JobKind::rows:
      return job.commands.front().reduce() != nullptr ? write_reduction(code, job) : write_rows(code, job);
    case JobKind::product: return write_product(code, job);
    default:
      ++depth_;
      job.commands.front().branch() != nullptr ? write_branch(code, job) : write_repeat(code, job);
      --depth_;
  }
}

void ResidentJobWriter::write_branch(Code& code, const Job& job) {
  const Command& command = job.commands.front();
  const Operand signal{.block = command.branch()->signal};
  const bool outer = is_seldom_run_;
  is_seldom_run_ = outer || command.branch()->period > 1;
  code.if_uniform(fmt::format("is_raised(*{})", start(signal)), [&] { write_body(code, job); },
                  {access(command, signal, job.threads)});
  is_seldom_run_ = outer;
}

void ResidentJobWriter::write_repeat(Code& code, const Job& job) {
  const Repeat& repeat = *job.commands.front().repeat();
  const std::map<BlockId, std::string> outer = shifts_;
  const std::string counter = fmt::format("iteration{}", depth_);
  const std::string time = repeat.reverse ? fmt::format("({} - {})", repeat.count - 1, counter) : counter;
  for (const auto& [block, shift] : repeat.shifts) shifts_[block] += fmt::format(" + {} * {}", time, shift);
  const auto outer_tile = std::pair(slice_, is_in_tile_);
  if (repeat.tiling) std::tie(slice_, is_in_tile_) = std::pair(counter, true);
  code.repeat({.counter = counter, .end = std::to_string(repeat.count)}, [&] { write_body(code, job); });
  std::tie(slice_, is_in_tile_) = outer_tile;
  shifts_ = outer;
}

// Reused room in shared memory, and the mailboxes, count on no thread being a turn ahead of another.
void ResidentJobWriter::write_body(Code& code, const Job& job) {
  if (!job.inner.empty()) code.barrier(ThreadLayout::whole_team(job.threads).scope());
  write(code, job.inner);
}

// The number of an element in the whole launch, of which the command may be a slice.
std::string ResidentJobWriter::in_whole_launch(const Command& command, Slicing axis, const std::string& index) const {
  if (command.slicing != axis) return index;
  return fmt::format("{} * {} + {}", slice_, axis == Slicing::rows ? command.rows : command.columns, index);
}

// All loads of a batch come before its stores, since the compiler cannot tell blocks of shared memory apart.
void ResidentJobWriter::add_elements(Code& before, const Job& job, HeldOperands& registers,
                                     Transfers& transfers) const {
  const Command& first = job.commands.front();
  for (const Command& command : job.commands) {
    if (command.is_product()) continue;
    Accesses direct;
    const auto view_of = [&](const Operand& operand) {
      const MemoryAccess touch = access(first.is_product() ? first : command, operand, job.threads);
      // A kernel may ask whether a view is empty, which the compiler can tell only of a register.
      const bool is_one_value = operand.reach == Reach::single || resident::is_elementwise(command, operand);
      if (is_one_value && !placement(operand).is_in_slots())
        return ViewSource::of_register(registers.hold(operand, touch) + "[e]");
      direct.push_back(touch);

      if (operand.reach != Reach::own) return view(operand);
      transfers.must_unroll = true;
      return ViewSource::of_register(context_.pointer(operand.block) + "[slot]");
    };
    if (resident::spike_command_of(command) != SpikeCommand::none) {
      const auto own = std::ranges::find_if(
          command.operands, [&](const Operand& operand) { return resident::is_elementwise(command, operand); });
      write_spike_element(command, "*" + view_of(*own).pointer, job.threads, transfers);
      continue;
    }
    const std::string kernel = kernel_expression(command, view_of);
    transfers.work.call(
        kernel, {in_whole_launch(command, Slicing::rows, "row"), in_whole_launch(command, Slicing::columns, "column")},
        direct);
  }

  for (const HeldOperands::Held& held : registers.all()) {
    transfers.declarations.declare(context_.type(held.operand.block), fmt::format("{}[{}]", held.name, transfers.batch),
                                   "{}");
    add_transfers(before, held, transfers);
  }
}

void ResidentJobWriter::write_elements(Code& code, const Job& job) const {
  const ThreadLayout layout = resident::thread_layout_of(job.commands.front(), job.threads);
  const int batch = batch_of(layout);
  HeldOperands registers(context_);
  Transfers transfers{.batch = batch, .must_unroll = job.threads == 1};
  add_elements(code, job, registers, transfers);

  code.alias("S", thread_layout_type(layout, is_seldom_run_));
  code.if_divergent("S::has_row(0)", [&] {
    code.declare("const int", "top", "S::row(0)");
    code.declare("const int", "left", "S::column(0)");
    code.for_each(
        {.counter = "first", .end = "S::slots", .step = batch, .unroll = transfers.must_unroll ? Loop::fully : 1}, [&] {
          code.append(transfers.declarations);
          for_each_slot(code, layout, transfers.loads);
          if (!transfers.receipts.empty()) {
            code.declare("bool", "is_missing");
            // A warp that left this loop in pieces would run all that follows once for each piece.
            code.retry_while(residence_.spans_grid ? "__any_sync(__activemask(), is_missing)" : "is_missing", [&] {
              code.assign("is_missing", "false");
              for_each_slot(code, layout, transfers.requests);
              for_each_slot(code, layout, transfers.receipts);
            });
          }
          for_each_slot(code, layout, transfers.work);
          for_each_slot(code, layout, transfers.stores);
          code.if_uniform("is_last", [&] { for_each_slot(code, layout, transfers.last_stores); });
        });
  });
  if (!transfers.receipts.empty() && residence_.spans_grid) code.barrier(SyncScope::warp);
}

std::string ResidentJobWriter::route_of(const Command& command) const {
  return context_.pointer(residence_.routes[residence_.route_number(command)].coarse);
}

void ResidentJobWriter::write_spike_element(const Command& command, const std::string& value, int threads,
                                            Transfers& transfers) const {
  const std::string route = route_of(command);
  if (resident::spike_command_of(command) == SpikeCommand::post)
    return transfers.work.call(route + ".post", {value, "row", "column"}, accesses(command, threads));
  const std::string sums = context_.symbols.add(Symbols::local, "arrivals");
  transfers.declarations.declare("Long", fmt::format("{}[{}]", sums, transfers.batch), "{}");
  transfers.loads.assign(sums + "[e]", route + ".peek(row, column)");
  transfers.work.call(route + ".take", {sums + "[e]", "row", "column", value}, accesses(command, threads));
}

void ResidentJobWriter::add_transfers(Code& before, const HeldOperands::Held& held, Transfers& transfers) const {
  const std::string value = held.name + "[e]";
  if (residence_.is_mailbox(held.operand.block)) {
    const std::string mailbox = context_.pointer(held.operand.block);
    before.call(mailbox + (held.is_written ? ".begin" : ".wait"));
    if (held.is_written) return transfers.stores.call(mailbox + ".send", {index(held.operand), value}, {held.access});
    const std::string letters = context_.variable(Symbols::local, held.operand.block);
    transfers.declarations.declare("Letter", fmt::format("{}[{}]", letters, transfers.batch), "{}");
    transfers.requests.call(mailbox + ".ask", {index(held.operand), letters + "[e]"}, {held.access});
    return transfers.receipts.assign(value, fmt::format("{}.read({}[e], is_missing)", mailbox, letters));
  }
  const Placement& place = placement(held.operand);
  const bool is_temporary = place.storage == Storage::temporary;
  if (held.operand.reads() && !is_temporary) transfers.loads.load(value, element(held.operand), held.access);
  // Inside a loop or a branch, it cannot tell which run is its last.
  if (held.is_written && (!is_temporary || place.is_persistent))
    (is_temporary && depth_ == 0 ? transfers.last_stores : transfers.stores)
        .store(element(held.operand), value, held.access);
}

void ResidentJobWriter::write_rows(Code& code, const Job& job) const {
  const Command& command = job.commands.front();
  const std::string row = command.rows == 1 ? "0" : "S::row(pass)";
  const auto view_of = [&](const Operand& operand) {
    if (command.slicing == Slicing::none || operand.reach != Reach::own) return view(operand);
    return ViewSource{fmt::format("{} + {} * {}", start(operand), row, pitch(operand)), 0, 1};
  };
  code.alias("S", thread_layout_type(resident::thread_layout_of(command, job.threads), is_seldom_run_));
  code.for_each({.counter = "pass", .end = "S::passes", .unroll = job.threads == 1 ? Loop::fully : 1}, [&] {
    code.if_divergent("S::has_row(pass)", [&] {
      code.call(kernel_expression(command, view_of),
                {"S::team()", in_whole_launch(command, Slicing::rows, row), std::to_string(command.columns)},
                accesses(command, job.threads));
    });
  });
}

void ResidentJobWriter::write_reduction(Code& code, const Job& job) const {
  const Command& command = job.commands.front();
  const Reducer reducer = command.reduce()->reducer;
  const Operand& terms = command.operands[0];
  const Operand& result = command.operands[1];
  const ThreadLayout layout = resident::thread_layout_of(command, job.threads);
  const bool in_slots = placement(terms).is_in_slots();
  const std::string term = in_slots ? context_.pointer(terms.block) + "[pass * S::terms + term]" : element(terms);
  const std::string joined = reducer != Reducer::sum ? fmt::format("join(total, RankedValue::of({}, column).key)", term)
                             : command.operands.size() > 2
                                 ? fmt::format("fmaf({}, {}, total)", element(command.operands[2]), term)
                                 : "total + " + term;
  const bool is_last_stage = resident::partials_of(command, job.threads) == 1;
  const std::string total = reducer == Reducer::sum || !is_last_stage ? "total"
                            : reducer == Reducer::max                 ? "RankedValue{total}.value()"
                                                                      : "RankedValue{total}.index()";
  const int stride = result.layout.axis(command.reduce()->of_columns ? 1 : 0).stride;
  std::string put =
      fmt::format("if (copy == 0) {}[i * {}] {} {};", start(result), stride, result.reads() ? "+=" : "=", total);

  code.alias("S", thread_layout_type(layout, is_seldom_run_));
  if (residence_.is_mailbox(result.block)) {
    code.call(context_.pointer(result.block) + ".begin");
    put = fmt::format("{}.send(i, {}, copy, copies);", context_.pointer(result.block), total);
  }
  const char* type = reducer == Reducer::sum ? "float" : "Long";
  code.declare("const auto", "add",
               fmt::format("[&]({} total, int pass, int term, int {}) {{ return {}; }}", type,
                           layout.is_transposed ? "column, int row" : "row, int column", joined));
  code.declare("const auto", "put", fmt::format("[&](int i, {} total, int copy, int copies) {{ {} }}", type, put));
  code.call(
      fmt::format("reduce_{}<S, {}, {}>", resident::reduces_over_lanes(command) ? "rows" : "columns", type, in_slots),
      {"add", "put"}, accesses(command, job.threads));
}

std::string ResidentJobWriter::start(const Operand& operand) const {
  const auto shift = shifts_.find(operand.block);
  return shift == shifts_.end() ? context_.start(operand) : "(" + context_.start(operand) + shift->second + ")";
}

std::string ResidentJobWriter::distance(const Operand& operand) const {
  if (operand.reach == Reach::single) return "0";
  if (!operand.is_strided) return fmt::format("row * {} + column", pitch(operand));
  const std::span<const StridedAxis> axes = operand.layout.axes;
  const std::string rows = axes.size() == 2 ? fmt::format(" + row * {}", axes[0].stride)
                                            : strided_offset(axes.first(axes.size() - 1), "row");
  const std::string plain = fmt::format("column * {}{}", axes.back().stride, rows);
  const auto [period, shift] = operand.rotation;
  return shift == 0 ? plain : fmt::format("rotated({}, {}, {})", plain, period, shift);
}

std::string ResidentJobWriter::index(const Operand& operand) const { return plus(distance(operand), operand.offset()); }

int ResidentJobWriter::pitch(const Operand& operand) const {
  return operand.stride() / placement(operand).row * placement(operand).pitch;
}

MemoryAccess ResidentJobWriter::access(const Command& command, const Operand& operand, int threads) const {
  MemoryAccess access = resident::team_access(command, operand, threads);
  access.moves = shifts_.contains(operand.block);
  return access;
}

Accesses ResidentJobWriter::accesses(const Command& command, int threads) const {
  Accesses all;
  for (const Operand& operand : command.operands) all.push_back(access(command, operand, threads));
  return all;
}

}  // namespace ganglion::cuda
