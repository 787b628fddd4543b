// In a resident kernel the same threads run every job, each in the thread layout that suits its shape, and find their
// blocks wherever the planner has placed them. A block in registers is an array with a value for each of the thread's
// slots, so every loop that indexes one must unroll.
#include "engine/cuda/codegen/resident_jobs.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace ganglion::cuda {

using resident::Method;
using resident::Storage;

namespace {

// The slots that a thread has in flight together. Whole rows where they fit, since a slot's column is then a constant.
int batch_of(int slots, int terms) {
  constexpr int most = 8;
  if (terms > most) return static_cast<int>(ceil_div(slots, ceil_div(slots, most)));
  const int passes = slots / terms;
  return terms * static_cast<int>(ceil_div(passes, ceil_div(passes, most / terms)));
}

// Of the batch that starts at `first`, in the thread layout `S`.
void for_each_slot(Code& code, int batch, bool has_whole_rows, const Code& statements) {
  if (statements.empty()) return;
  code.for_each({.counter = "e", .end = std::to_string(batch), .unroll = Loop::fully}, [&] {
    code.declare("const int", "slot", "first + e");
    code.declare("const int", "pass", has_whole_rows ? "first / S::terms + e / S::terms" : "slot / S::terms");
    code.declare("const int", "term", has_whole_rows ? "e % S::terms" : "slot % S::terms");
    code.if_divergent("slot < S::slots && S::has_row(pass) && S::has_column(term)", [&] {
      code.declare("const int", "row", "S::row(pass)");
      code.declare("const int", "column", "S::column(term)");
      code.append(statements);
    });
  });
}

}  // namespace

std::string thread_layout_type(const ThreadLayout& layout, int cluster_blocks) {
  return fmt::format("ThreadLayout<{}, {}, {}, {}, {}>", layout.rows, layout.columns, layout.lanes, layout.threads,
                     cluster_blocks);
}

void ResidentJobWriter::write(Code& code, std::span<const Phase> phases) {
  for (const Phase& phase : phases) {
    // Not left to the hazards, since blocks of different phases may have the same room in shared memory.
    if (&phase != phases.data()) code.barrier(ThreadLayout::whole_team(phase.front().threads).scope());
    for (const Job& job : phase) {
      code.comment(tasks_of(job.commands));
      if (job.only_in_last_step) {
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
    case JobKind::rows: return write_rows(code, job);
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
  code.if_uniform(fmt::format("is_raised(*{})", start(signal)), [&] { write(code, job.inner); },
                  {access(command, signal, job.threads)});
}

void ResidentJobWriter::write_repeat(Code& code, const Job& job) {
  const Repeat& repeat = *job.commands.front().repeat();
  const std::map<BlockId, std::string> outer = shifts_;
  const std::string counter = fmt::format("iteration{}", depth_);
  const std::string time = repeat.reverse ? fmt::format("({} - {})", repeat.count - 1, counter) : counter;
  for (const auto& [block, shift] : repeat.shifts) shifts_[block] += fmt::format(" + {} * {}", time, shift);
  code.repeat({.counter = counter, .end = std::to_string(repeat.count)}, [&] { write(code, job.inner); });
  shifts_ = outer;
}

// All loads of a batch come before its stores, since the compiler cannot tell blocks of shared memory apart.
void ResidentJobWriter::write_elements(Code& code, const Job& job) const {
  bool must_unroll = job.threads == 1;
  HeldOperands registers(context_);
  Code work;
  for (const Command& command : job.commands) {
    Accesses direct;
    const std::string kernel = kernel_expression(command, [&](const Operand& operand) {
      const MemoryAccess touch = access(command, operand, job.threads);
      if (operand.reach == Reach::own && placement(operand).storage != Storage::registers)
        return ViewSource::of_register(registers.hold(operand, touch) + "[e]");
      direct.push_back(touch);
      if (operand.reach != Reach::own) return view(operand);
      must_unroll = true;
      return ViewSource::of_register(context_.pointer(operand.block) + "[slot]");
    });
    work.call(kernel, {"row", "column"}, direct);
  }

  const ThreadLayout layout = resident::thread_layout_of(job.commands.front(), job.threads);
  const int cluster_blocks = residence_.is_sharded(job) ? residence_.cluster_blocks : 1;
  const int batch = batch_of(layout.slots(cluster_blocks), layout.terms());
  Code declarations;
  Code loads;
  Code stores;
  Code last_stores;
  for (const HeldOperands::Held& held : registers.all()) {
    const std::string element = fmt::format("{}[row * {} + column]", start(held.operand), pitch(held.operand));
    const bool is_temporary = placement(held.operand).storage == Storage::temporary;
    declarations.declare(context_.type(held.operand.block), fmt::format("{}[{}]", held.name, batch), "{}");
    if (held.operand.reads() && !is_temporary) loads.load(held.name + "[e]", element, held.access);
    // Inside a loop or a branch, it cannot tell which run is its last.
    if (held.is_written && (!is_temporary || placement(held.operand).is_persistent))
      (is_temporary && depth_ == 0 ? last_stores : stores).store(element, held.name + "[e]", held.access);
  }

  const bool has_whole_rows = batch % layout.terms() == 0;
  code.alias("S", thread_layout_type(layout, cluster_blocks));
  code.if_divergent("S::has_row(0)", [&] {
    code.for_each({.counter = "first", .end = "S::slots", .step = batch, .unroll = must_unroll ? Loop::fully : 1}, [&] {
      code.append(declarations);
      for (const Code* part : {&loads, &work, &stores}) for_each_slot(code, batch, has_whole_rows, *part);
      code.if_uniform("is_last", [&] { for_each_slot(code, batch, has_whole_rows, last_stores); });
    });
  });
}

void ResidentJobWriter::write_rows(Code& code, const Job& job) const {
  const Command& command = job.commands.front();
  code.alias("S", thread_layout_type(resident::thread_layout_of(command, job.threads), 1));
  code.for_each({.counter = "pass", .end = "S::passes", .unroll = job.threads == 1 ? Loop::fully : 1}, [&] {
    code.if_divergent("S::has_row(pass)", [&] {
      code.call(kernel_expression(command, [&](const Operand& operand) { return view(operand); }),
                {"S::team()", command.rows == 1 ? "0" : "S::row(pass)", std::to_string(command.columns)},
                accesses(command, job.threads));
    });
  });
}

void ResidentJobWriter::write_product(Code& code, const Job& job) {
  const Command& command = job.commands.front();
  const Operand& matrix = command.product().b;
  const Operand& result = command.product().result;
  const Accesses touched = accesses(command, job.threads);
  const std::string a = matrix_operand(command.product(), command.product().a);
  const std::string b = matrix_operand(command.product(), matrix);
  const std::string put = fmt::format("Result<{}, {}>{{{}}}", pitch(result), !result.reads(), start(result));
  const Method method = resident::method_of(command, job.threads);
  if (method == Method::fragments) return code.call(fragments_function(job), {a, b, put}, touched);

  const bool is_sharded = placement(matrix).is_sharded;
  const std::string layout =
      thread_layout_type(resident::thread_layout_of(command, job.threads), is_sharded ? residence_.cluster_blocks : 1);
  code.alias("S", layout);
  if (method == Method::result_by_result) return code.call("multiply_result_by_result<S>", {a, b, put}, touched);

  const bool in_registers = placement(matrix).storage == Storage::registers;
  code.declare("const auto", "weight",
               fmt::format("[&](int pass, int term) {{ return {}; }}",
                           in_registers ? context_.pointer(matrix.block) + "[pass * S::terms + term]"
                                        : b + ".at(S::row(pass), S::column(term))"));
  if (!is_sharded)
    return code.call(fmt::format("multiply_matrix_by_vector<S, {}>", in_registers), {a, "weight", put}, touched);

  const std::string& address = context_.blocks[result.block].address;
  const std::string gather = context_.symbols.add(Symbols::shared, address + " gather");
  const std::string uses = context_.symbols.add(Symbols::local, address + " gathers");
  setup_.declare(fmt::format("__shared__ AllGather<{}>", layout), gather);
  setup_.call(gather + ".open_barriers");
  setup_.declare("Word", uses, "0");
  code.call(gather + ".multiply", {uses + "++", a, "weight", put}, touched);
}

// The largest tile that still gives every warp one.
std::string ResidentJobWriter::fragments_function(const Job& job) const {
  constexpr int most_fragments = 8;
  const Command& command = job.commands.front();
  const int warps = job.threads / kernels::warp_lanes;
  int down = 1;
  int across = 1;
  while (ceil_div(command.rows, 16L * down) * ceil_div(command.columns, 8L * across) > warps &&
         down * across < most_fragments) {
    const bool widen = 16 * down >= command.rows || (8 * across < command.columns && across <= 2 * down);
    (widen ? across : down) *= 2;
  }
  return fmt::format("multiply_fragments<{}, {}, {}, {}, {}>", down, across, !command.product().transpose_b,
                     context_.precision != Precision::fp32, job.threads);
}

std::string ResidentJobWriter::start(const Operand& operand) const {
  const auto shift = shifts_.find(operand.block);
  return shift == shifts_.end() ? context_.start(operand) : "(" + context_.start(operand) + shift->second + ")";
}

int ResidentJobWriter::pitch(const Operand& operand) const {
  return operand.stride() / placement(operand).row * placement(operand).pitch;
}

std::string ResidentJobWriter::matrix_operand(const MatrixProduct& product, const Operand& operand) const {
  return fmt::format("{}{{{}}}", matrix_operand_type(product, operand, pitch(operand)), start(operand));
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
