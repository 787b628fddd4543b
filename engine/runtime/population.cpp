#include "engine/runtime/population.hpp"

#include "base/error.hpp"

namespace ganglion {
namespace {

OnTrace for_member(const Population::Listener& listener, std::size_t member) {
  return listener ? [&listener, member](const Trace& trace) { listener(member, trace); } : OnTrace();
}

}  // namespace

Population::Population(std::vector<Simulation*> members) : members_(std::move(members)), halts_(members_.size()) {
  for (std::size_t index = 0; index < members_.size(); ++index) {
    const Simulation& member = *members_[index];
    // A plug-in's function on the host need not be safe on several threads.
    const bool shares_cores = member.backend().device_kind == DeviceKind::cpu && member.plan().round_trips.empty();
    (member.plan().residence ? resident_.members : shares_cores ? on_cpu_.members : loners_).push_back(index);
  }
  for (const std::size_t index : loners_) members_[index]->prepare();
  for (Simulation* member : members_) member->trace_nan_from_here();
  prepare(on_cpu_);
  prepare(resident_);
}

void Population::prepare(Band& band) {
  std::vector<Member> together;
  for (const std::size_t index : band.members)
    together.push_back({&members_[index]->plan(), &members_[index]->memory()});
  band.executor = together.empty() ? nullptr : members_[band.members[0]]->backend().device->prepare_together(together);
}

void Population::attempt(std::size_t member, const std::function<void(Simulation&)>& action) {
  try {
    if (!halts_[member]) action(*members_[member]);
  } catch (const Halt&) {
    halts_[member] = std::current_exception();
  }
}

void Population::run(std::int64_t steps, const Listener& listener) {
  for (const std::size_t index : loners_)
    attempt(index, [&](Simulation& member) { member.run(steps, for_member(listener, index)); });
  run(on_cpu_, steps, listener);
  run(resident_, steps, listener);
}

void Population::run(Band& band, std::int64_t steps, const Listener& listener) {
  for (std::int64_t count = 0; steps > 0; steps -= count) {
    count = steps;
    for (const std::size_t index : band.members)
      attempt(index, [&](Simulation& member) { count = member.begin_steps(count); });
    if (std::erase_if(band.members, [&](std::size_t index) { return halts_[index] != nullptr; }) > 0) prepare(band);
    if (!band.executor) return;
    band.executor->run(count);
    for (const std::size_t index : band.members)
      attempt(index, [&](Simulation& member) { member.end_steps(count, for_member(listener, index)); });
  }
}

}  // namespace ganglion
