// Barrier insertion, as a forward data-flow analysis. It carries the accesses that have been made so far, each with the
// widest barrier that has followed it on every path. A statement gets a barrier if it has a hazard with one of those
// that needs a wider one. Placing each barrier as late as possible gives the fewest for a given order of statements.
#include <algorithm>
#include <map>
#include <stdexcept>

#include "engine/cuda/codegen/kernel_ir.hpp"

namespace ganglion::cuda {
namespace {

using AccessList = std::vector<const MemoryAccess*>;

void collect_accesses(const Statement& statement, bool is_divergent, AccessList& accesses) {
  if (is_divergent && std::holds_alternative<Barrier>(statement.what))
    throw std::logic_error("a barrier stands where threads diverge");
  for (const MemoryAccess& access : statement.accesses) accesses.push_back(&access);
  for (const Statement& inner : statement.body) collect_accesses(inner, is_divergent, accesses);
}

// A divergent statement acts as one, with all the accesses of its body.
AccessList accesses_in(const Statement& statement) {
  AccessList accesses;
  if (statement.is_divergent) {
    collect_accesses(statement, true, accesses);
  } else {
    for (const MemoryAccess& access : statement.accesses) accesses.push_back(&access);
  }
  return accesses;
}

class PendingAccesses {
 public:
  // No hazard needs more than `widest`.
  explicit PendingAccesses(SyncScope widest) : widest_(widest) {}

  void add(const AccessList& accesses) {
    for (const MemoryAccess* access : accesses) pending_[{access->buffer, access}] = {};
  }

  void pass_barrier(SyncScope scope) {
    if (scope >= widest_) pending_.clear();
    for (auto& [key, state] : pending_) state.synced = std::max(state.synced, scope);
  }

  // On the way into a loop, round it or out of it.
  void change_iteration() {
    for (auto& [key, state] : pending_) state.is_of_other_iteration = true;
  }

  // Where two paths join.
  void merge(const PendingAccesses& other) {
    for (const auto& [key, state] : other.pending_) {
      State& own = pending_.try_emplace(key, state).first->second;
      own = {std::min(own.synced, state.synced), own.is_of_other_iteration || state.is_of_other_iteration};
    }
  }

  SyncScope missing_barrier(const AccessList& accesses) const {
    SyncScope missing = SyncScope::none;
    for (const MemoryAccess* later : accesses) {
      for (auto entry = pending_.lower_bound({later->buffer, nullptr});
           entry != pending_.end() && entry->first.first == later->buffer; ++entry) {
        MemoryAccess earlier = *entry->first.second;
        if (entry->second.is_of_other_iteration && (earlier.moves || later->moves))
          earlier.thread_of_value = earlier.warp_of_row = std::nullopt;
        if (const SyncScope needed = barrier_between(earlier, *later); needed > entry->second.synced)
          missing = std::max(missing, needed);
      }
    }
    return missing;
  }

 private:
  struct State {
    SyncScope synced = SyncScope::thread;
    bool is_of_other_iteration = false;
  };

  SyncScope widest_;
  std::map<std::pair<BlockId, const MemoryAccess*>, State> pending_;
};

// What the pending accesses lack for statements whose own hazards are already settled.
SyncScope missing_barrier(const Statements& statements, PendingAccesses& pending) {
  SyncScope missing = SyncScope::none;
  for (const Statement& statement : statements) {
    if (const auto* barrier = std::get_if<Barrier>(&statement.what)) pending.pass_barrier(barrier->scope);
    missing = std::max(missing, pending.missing_barrier(accesses_in(statement)));
    if (statement.is_divergent || statement.body.empty()) continue;
    PendingAccesses inside = pending;
    missing = std::max(missing, missing_barrier(statement.body, inside));
    if (std::holds_alternative<Scope>(statement.what)) pending = std::move(inside);
  }
  return missing;
}

void place_barriers(Statements& statements, PendingAccesses& pending);

void place_in_loop(Statements& body, PendingAccesses& pending) {
  pending.change_iteration();
  PendingAccesses at_end = pending;
  place_barriers(body, at_end);
  at_end.change_iteration();
  PendingAccesses next_iteration = at_end;
  if (const SyncScope missing = missing_barrier(body, next_iteration); missing != SyncScope::none) {
    body.push_back({Barrier{missing}});
    at_end.pass_barrier(missing);
  }
  pending.merge(at_end);
}

void place_in_body(Statement& statement, PendingAccesses& pending) {
  if (std::holds_alternative<Scope>(statement.what)) return place_barriers(statement.body, pending);
  if (std::holds_alternative<Loop>(statement.what)) return place_in_loop(statement.body, pending);
  PendingAccesses taken = pending;
  place_barriers(statement.body, taken);
  if (!std::holds_alternative<Return>(statement.body.back().what)) pending.merge(taken);
}

// Moving a statement leaves its accesses where they are, so `pending` can point to them.
void place_barriers(Statements& statements, PendingAccesses& pending) {
  for (auto next = statements.begin(); next != statements.end(); ++next) {
    if (const auto* barrier = std::get_if<Barrier>(&next->what)) pending.pass_barrier(barrier->scope);
    const AccessList accesses = accesses_in(*next);
    if (const SyncScope missing = pending.missing_barrier(accesses); missing != SyncScope::none) {
      const int comments = next != statements.begin() && std::holds_alternative<Comment>(next[-1].what) ? 1 : 0;
      next = statements.insert(next - comments, {Barrier{missing}}) + 1 + comments;
      pending.pass_barrier(missing);
    }
    pending.add(accesses);
    if (!next->is_divergent && !next->body.empty()) place_in_body(*next, pending);
  }
}

}  // namespace

void insert_barriers(Statements& statements) {
  static_assert(std::is_nothrow_move_constructible_v<Statement>);
  AccessList all;
  for (const Statement& statement : statements) collect_accesses(statement, false, all);
  SyncScope widest = SyncScope::thread;
  for (const MemoryAccess* access : all) widest = std::max(widest, access->scope);
  PendingAccesses pending(widest);
  place_barriers(statements, pending);
}

}  // namespace ganglion::cuda
