#include "tasks/equations/lowering.hpp"

#include <algorithm>
#include <numeric>
#include <set>

namespace ganglion::equations {
namespace {

void record(const Steps& steps, Commands& commands) {
  for (const auto& step : steps) step(commands);
}

bool is_same(const Located& a, const Located& b) {
  return a.view.block == b.view.block && a.view.layout == b.view.layout && a.has_time == b.has_time;
}

// Of the states that hold a sizeable matrix, or more, for each row.
std::optional<Shape> smallest_matrix_state(const Pass& pass) {
  constexpr std::int64_t least_values = 64;
  std::optional<Shape> smallest;
  for (const Carry& carry : pass.carries) {
    const Shape shape = carry.value.shape();
    if (shape.size() >= 3 && carry.value.size() >= least_values * shape[0] &&
        (!smallest || carry.value.size() < element_count(*smallest)))
      smallest = shape;
  }
  return smallest;
}

bool is_as_large(const Term& term, const Shape& matrices) {
  return term.is_timed && term.shape.size() >= 3 && element_count(term.shape) >= element_count(matrices);
}

}  // namespace

void PassSteps::compute(Commands& commands) const {
  record(before, commands);
  if (!loop.empty() || !carrying.empty()) {
    commands.repeat(time_steps, reverse, [&](Commands& turn) {
      record(loop, turn);
      record(carrying, turn);
    });
  }
  record(after, commands);
}

void PassSteps::assign(Commands& commands) const { record(assignments, commands); }

std::vector<bool> Lowering::find_work_on_matrices(const Pass& pass) const {
  std::vector<bool> found(terms_.size());
  const std::optional<Shape> matrices = smallest_matrix_state(pass);
  if (!matrices) return found;
  std::vector<bool> is_barred(terms_.size());  // it needs the end of the loop, or work that is best done after it
  std::vector<bool> needs_loop(terms_.size());
  std::vector<bool> leads_to_next(terms_.size());
  for (const Carry& carry : pass.carries)
    is_barred[carry.last.id] = needs_loop[carry.value.id] = leads_to_next[carry.next.id] = true;
  for (TermId id = terms_.size() - 1; id >= 0; --id) {
    for (const TermId input : terms_[id].inputs) leads_to_next[input] = leads_to_next[input] || leads_to_next[id];
  }
  for (TermId id = 0; id < terms_.size(); ++id) {
    const Term& term = terms_[id];
    const auto any_input = [&](const auto& holds) { return std::ranges::any_of(term.inputs, holds); };
    const bool has_weights = term.op == Op::product && any_input([&](TermId input) { return !terms_[input].is_timed; });
    const bool suits_a_turn = term.is_timed && !has_weights && term.op != Op::take && !term.shape.empty() &&
                              term.shape[0] == matrices->front();
    needs_loop[id] = needs_loop[id] || any_input([&](TermId input) -> bool { return needs_loop[input]; });
    is_barred[id] = is_barred[id] || any_input([&](TermId input) -> bool { return is_barred[input]; }) ||
                    (needs_loop[id] && !leads_to_next[id] && !suits_a_turn);
    if (is_barred[id] || !suits_a_turn || places_.contains(id) || looped_.contains(id)) continue;
    const bool uses_one = any_input([&](TermId input) {
      return is_as_large(terms_[input], *matrices) && (needs_loop[input] || looped_.contains(input));
    });
    const bool makes_one = term.is_computed() && is_as_large(term, *matrices) && !any_input([&](TermId input) {
                             return is_as_large(terms_[input], *matrices) && terms_[input].op != Op::broadcast;
                           });
    found[id] = uses_one || makes_one;
    needs_loop[id] = needs_loop[id] || found[id];
  }
  return found;
}

// Only the states and what is smaller are then saved for the backward pass.
void Lowering::forget_matrices(const Pass& pass) {
  const std::optional<Shape> matrices = smallest_matrix_state(pass);
  for (TermId id = 0; matrices && id < terms_.size(); ++id) {
    const Term& term = terms_[id];
    if (!looped_.contains(id) || !is_as_large(term, *matrices) || (term.op != Op::apply && !term.is_view())) continue;
    looped_.erase(id);
    places_.erase(id);
    preferred_.erase(id);
  }
}

std::vector<Lowering::Section> Lowering::find_sections(const Pass& pass) const {
  std::vector<bool> is_needed(terms_.size());
  std::vector<bool> leads_to_next(terms_.size());
  std::vector<bool> needs_loop(terms_.size());
  for (const Carry& carry : pass.carries) {
    is_needed[carry.first.id] = is_needed[carry.next.id] = leads_to_next[carry.next.id] = true;
    needs_loop[carry.value.id] = needs_loop[carry.last.id] = true;
  }
  for (const Store& store : pass.assignments) is_needed[store.term.id] = true;
  for (const Store& store : pass.additions) {
    // A product adds itself to its target.
    const Term& term = terms_[store.term.id];
    for (const TermId id : term.op == Op::product ? term.inputs : std::vector{store.term.id}) is_needed[id] = true;
  }
  const std::vector<bool> with_matrices = find_work_on_matrices(pass);
  for (TermId id = terms_.size() - 1; id >= 0; --id) {
    is_needed[id] = is_needed[id] && !places_.contains(id) && !looped_.contains(id);
    if (is_needed[id] && with_matrices[id]) needs_loop[id] = leads_to_next[id] = true;
    for (const TermId input : terms_[id].inputs) {
      is_needed[input] = is_needed[input] || is_needed[id];
      leads_to_next[input] = leads_to_next[input] || leads_to_next[id];
    }
  }
  std::vector<Section> sections(terms_.size(), Section::unneeded);
  for (TermId id = 0; id < terms_.size(); ++id) {
    for (const TermId input : terms_[id].inputs) needs_loop[id] = needs_loop[id] || needs_loop[input];
    if (is_needed[id])
      sections[id] = !needs_loop[id] ? Section::before : leads_to_next[id] ? Section::loop : Section::after;
  }
  return sections;
}

std::shared_ptr<const PassSteps> Lowering::lower(const Pass& pass) {
  auto steps = std::make_shared<PassSteps>(PassSteps{storage_.time_steps(), pass.reverse});
  if (!forward_) forward_ = steps;
  if (pass.reverse) forget_matrices(pass);
  for (const Carry& carry : pass.carries) {
    const Located place = storage_.add_scratch(carry.value.shape(), false);
    looped_[carry.value.id] = {steps.get(), place};
    bind(carry.last, place);
  }
  const std::vector<Section> sections = find_sections(pass);
  for (TermId id = 0; id < terms_.size(); ++id) {
    if (sections[id] == Section::loop) looped_[id] = {steps.get()};
    if (sections[id] != Section::unneeded) compute(id, sections[id], *steps);
  }
  std::vector<std::pair<Located, Located>> moves;
  for (const Carry& carry : pass.carries) {
    const Located place = places_.at(carry.last.id);
    Operations(storage_, steps->before).assign(outside(carry.first.id, steps->before), place, Access::write);
    moves.emplace_back(inside(carry.next.id, *steps), place);
  }
  assign_at_once(std::exchange(moves, {}), steps->carrying);
  for (const Store& store : pass.additions) add_to(store, steps->after);
  for (const Store& store : pass.assignments) moves.emplace_back(outside(store.term.id, steps->after), store.target);
  assign_at_once(std::move(moves), steps->assignments);

  for (TermId id = 0; steps != forward_ && id < terms_.size(); ++id) {
    if (sections[id] != Section::unneeded && terms_[id].from_data) places_.erase(id);
  }
  return steps;
}

void Lowering::compute(TermId id, Section section, PassSteps& pass) {
  const Term& term = terms_[id];
  if (term.is_view() || term.op == Op::number || term.op == Op::arange) return;
  // What the backward pass needs of `step` goes into the forward pass, so that a window never has to keep a block of
  // doubles.
  Steps& steps = !term.from_data && pass.reverse ? forward_->after
                 : section == Section::before    ? pass.before
                 : section == Section::loop      ? pass.loop
                                                 : pass.after;
  std::vector<Argument> arguments;
  for (const TermId input : term.inputs) {
    if (term.op == Op::apply && terms_[input].op == Op::number) {
      arguments.push_back({std::nullopt, terms_[input].number, terms_.is_live(terms_[input]) ? input : -1});
    } else {
      arguments.push_back({section == Section::loop ? inside(input, pass) : outside(input, steps)});
    }
  }
  Located result = section == Section::loop ? storage_.add_scratch(term.shape, false) : add_place(id);
  Operations(storage_, steps).compute(term, arguments, result);
  if (section == Section::loop) {
    looped_.at(id).place = result;
  } else {
    places_.emplace(id, result);
  }
}

Located Lowering::add_place(TermId id) {
  const Term& term = terms_[id];
  const auto preferred = preferred_.find(id);
  const bool fits = preferred != preferred_.end() && preferred->second.has_time == term.is_timed;
  return fits ? preferred->second : storage_.add_scratch(term.shape, term.is_timed);
}

Located Lowering::inside(TermId id, PassSteps& pass) {
  const auto found = looped_.find(id);
  if (found == looped_.end() || found->second.pass != &pass) return outside(id, pass.before).now();
  std::optional<Located>& place = found->second.place;
  if (!place) place = view_of(terms_[id], inside(terms_[id].inputs[0], pass), pass.loop);
  return *place;
}

// Views are not remembered, since the copy that one may need is good only for the steps that follow it.
Located Lowering::outside(TermId id, Steps& steps) {
  if (const auto found = places_.find(id); found != places_.end()) return found->second;
  const Term& term = terms_[id];
  if (term.is_view()) return view_of(term, outside(term.inputs[0], steps), steps);
  if (term.op == Op::number || term.op == Op::arange) {
    Array values = Array::zeros(ElementType::f32, storage_.block_shape(term.shape, false));
    const std::span<float> floats = values.values<float>();
    std::ranges::fill(floats, static_cast<float>(term.number));
    if (term.op == Op::arange) std::iota(floats.begin(), floats.end(), 0.0F);
    return places_.emplace(id, storage_.locate(storage_.add_constant(std::move(values)), term.shape, false))
        .first->second;
  }
  const InLoop& looped = looped_.at(id);
  const Located saved = add_place(id);
  Operations(storage_, looped.pass->loop).assign(*looped.place, saved.now(), Access::write);
  return places_.emplace(id, saved).first->second;
}

Located Lowering::view_of(const Term& term, const Located& input, Steps& steps) {
  if (const std::optional<Located> view = viewed(term, input)) return *view;
  // With time as the first axis of the copy, any reshape is a view of it.
  return *viewed(term, {storage_.dense(input.view, steps).reshaped(input.view.shape()), input.has_time});
}

void Lowering::add_to(const Store& store, Steps& steps) {
  const Term& term = terms_[store.term.id];
  Operations operations(storage_, steps);
  if (term.op != Op::product) return operations.assign(outside(store.term.id, steps), store.target, Access::add);
  const Located a = outside(term.inputs[0], steps);
  operations.multiply(term, a, outside(term.inputs[1], steps), store.target, Access::add);
}

void Lowering::assign_at_once(std::vector<std::pair<Located, Located>> moves, Steps& steps) {
  std::erase_if(moves, [](const auto& move) { return is_same(move.first, move.second); });
  std::set<BlockId> targets;
  for (const auto& [from, to] : moves) targets.insert(to.view.block);
  for (auto& [from, to] : moves) {
    if (!targets.contains(from.view.block)) continue;
    const Located spare{storage_.add_scratch(from.view.shape()).reshaped(from.view.shape()), from.has_time};
    Operations(storage_, steps).assign(std::exchange(from, spare), spare, Access::write);
  }
  for (const auto& [from, to] : moves) Operations(storage_, steps).assign(from, to, Access::write);
}

}  // namespace ganglion::equations
