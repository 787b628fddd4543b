#include "nodes/equations/row_analysis.hpp"

#include <algorithm>
#include <cmath>
#include <tuple>

namespace ganglion::equations {
namespace {

constexpr const char* needs_size = "it depends on the number of rows in the batch";
constexpr const char* needs_place = "it depends on the places of the rows in the batch";
constexpr const char* mixes_rows = "it computes across the rows of the batch";

// A prime of which no size and no number in the terms is a multiple. Equal terms are made once, so a coincidence would
// give two probes different terms.
std::int64_t unused_prime(const Terms& terms, std::int64_t above) {
  for (std::int64_t prime = above + 1;; ++prime) {
    const auto is_multiple = [&](auto value) {
      return value != 0 && std::fmod(static_cast<double>(value), static_cast<double>(prime)) == 0;
    };
    bool fits = true;
    for (std::int64_t divisor = 2; fits && divisor * divisor <= prime; ++divisor) fits = prime % divisor != 0;
    for (TermId id = 0; fits && id < terms.size(); ++id)
      fits = !is_multiple(terms[id].number) && std::ranges::none_of(terms[id].shape, is_multiple);
    if (fits) return prime;
  }
}

std::int64_t size_before(const Shape& shape, int axis) { return element_count({shape.begin(), shape.begin() + axis}); }

}  // namespace

bool runs_a_rule(const Model& model, NodeId id) {
  return find_named(model.nodes[id].tasks, "rule") != nullptr && !model.graph.nodes[id].tasks_off.contains("rule");
}

Rebatched::Rebatched(Model model, NodeId id, const Batch& batch, std::int64_t rows)
    : model_(std::move(model)), rows_(rows) {
  const Node& node = model_.graph.nodes[id];
  for (std::size_t port = 0; port < node.inputs.size(); ++port) {
    if (!batch.inputs[port]) continue;
    const Wire& wire = *node.inputs[port];
    const BlockId input = model_.block_at(model_.graph.nodes[wire.source].address + "." + wire.block);
    model_.blocks[input].shape[0] = rows;
  }
  for (const BlockId own : std::exchange(model_.nodes[id], {}).blocks) {
    if (model_.blocks[own].role != Role::weight) model_.block_ids.erase(model_.blocks[own].address);
  }
  model_.share = BatchShare{0, static_cast<int>(rows), static_cast<int>(batch.rows)};
  model_.training.assign(model_.training.size(), {});  // an optimiser is shared with the real model
  Diagnostics warnings("");
  NodeBuilder builder(model_, id, warnings, true);
  node.type->build(builder);
  system_ = model_.nodes[id].equations;
}

RowAnalysis::RowAnalysis(const Model& model, NodeId id, const Batch& batch) {
  const Terms& own = model.nodes[id].equations->terms;
  try {
    // Above the real batch, since x[:8] picks rows only from more than 8.
    probe_ = std::make_unique<Rebatched>(model, id, batch, unused_prime(own, batch.rows));
    const Rebatched other(model, id, batch, unused_prime(own, probe_->rows()));
    const int count = probe_->system().terms.size();
    if (other.system().terms.size() != count) failure_ = needs_size;
    axes_.assign(count, no_axis);
    for (TermId term = 0; failure_.empty() && term < count; ++term) {
      const char* difference = compare(term, other);
      const char* obstacle = check_operation(term);
      obstacles_.push_back(obstacle != nullptr ? obstacle : difference);
    }
  } catch (const InputError&) {
    failure_ = fmt::format("its shapes fit only a batch of {}", batch.rows);
  }
}

// It also finds the axis of the rows.
const char* RowAnalysis::compare(TermId id, const Rebatched& other) {
  const Term& a = probe_->system().terms[id];
  const Term& b = other.system().terms[id];
  const bool has_same_number = a.number == b.number || (std::isnan(a.number) && std::isnan(b.number));
  if (std::tie(a.op, a.inputs, a.function) != std::tie(b.op, b.inputs, b.function) || !has_same_number ||
      a.shape.size() != b.shape.size())
    return needs_size;
  for (int axis = 0; axis < std::ssize(a.shape); ++axis) {
    if (a.shape[axis] == b.shape[axis]) continue;
    if (std::exchange(axes_[id], axis) != no_axis) return mixes_rows;
    if (a.shape[axis] * other.rows() != b.shape[axis] * probe_->rows()) return needs_place;
  }
  return a.parameters == b.parameters ? nullptr : needs_place;
}

// An axis may hold several values for each row, as that of a sequence of matrices does once it is flattened for a
// product. They then stand together.
const char* RowAnalysis::check_operation(TermId id) const {
  const Terms& terms = probe_->system().terms;
  const Term& term = terms[id];
  if (term.op == Op::arange && axes_[id] != no_axis) return needs_place;
  for (const TermId input : term.inputs) {
    const int axis = axes_[input];
    if (axis == no_axis) continue;
    if ((term.op == Op::slice || term.op == Op::assemble) && term.parameters[0] == axis) return needs_place;
    if (axes_[id] == no_axis || (term.op == Op::cumsum && term.parameters[0] == axis) ||
        (term.op == Op::take && input == term.inputs[0] && axis == 0))
      return mixes_rows;
    if (term.op == Op::reshape && size_before(terms[input].shape, axis) != size_before(term.shape, axes_[id]))
      return "it reshapes a value so that the rows of the batch do not stay apart";
  }
  return nullptr;
}

bool RowAnalysis::has_rows_first(Tensor term) const {
  return axes_[term.id] == no_axis || (axes_[term.id] == 0 && term.shape()[0] == probe_->rows());
}

std::string RowAnalysis::obstacle_among(const NeededTerms& needed) const {
  for (TermId id = 0; id < std::ssize(obstacles_); ++id) {
    if (needed.contains(id) && obstacles_[id] != nullptr) return obstacles_[id];
  }
  const auto is_misplaced = [&](const State& state) {
    return needed.contains(state.value) && !has_rows_first(state.value);
  };
  return std::ranges::any_of(probe_->system().states, is_misplaced) ? needs_size : "";
}

std::string RowAnalysis::obstacle_to(const std::vector<std::string>& results, bool in_inference) const {
  if (!failure_.empty()) return failure_;
  const System& system = probe_->system();
  for (const std::string& name : results) {
    if (const std::string cause = obstacle_among({system, {name}, in_inference}); !cause.empty())
      return fmt::format("{} for '{}'", cause, name);
    if (!has_rows_first(system.results.at(name))) return fmt::format("it does not keep the batch first in '{}'", name);
  }
  return "";
}

std::string RowAnalysis::obstacle_on_ranks(bool runs_rule) const {
  if (!failure_.empty()) return failure_;
  const System& system = probe_->system();
  std::vector<std::string> names;
  for (const auto& [name, value] : system.results) names.push_back(name);
  // The earliest is the one to blame.
  std::ranges::sort(names, {}, [&](const std::string& name) { return system.results.at(name).id; });
  for (const std::string& name : names) {
    if (const std::string cause = obstacle_among({system, {name}, false}); !cause.empty())
      return fmt::format("{} for '{}'", cause, name);
  }
  for (TermId id = 0; id < system.terms.size(); ++id) {
    const Op op = system.terms[id].op;
    if ((op == Op::uniform || op == Op::normal) && axes_[id] > 0)
      return "it draws random numbers for a value whose first axis is not the batch";
    // Whatever is left belongs to the rule.
    if (runs_rule && obstacles_[id] != nullptr)
      return "its rule learns from the whole batch, and a rank has only a share";
  }
  return "";
}

}  // namespace ganglion::equations
