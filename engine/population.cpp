#include "engine/population.hpp"

#include "formats/error.hpp"

namespace ganglion {

Population::Population(std::vector<Simulation*> members) : members_(std::move(members)), halts_(members_.size()) {
  for (Simulation* member : members_) {
    if (!member->plan().residence) member->prepare();
  }
  gather_residents();
}

void Population::gather_residents() {
  std::vector<std::size_t> residents;
  std::vector<Member> together;
  for (std::size_t index = 0; index < members_.size(); ++index) {
    if (halts_[index] || !members_[index]->plan().residence) continue;
    residents.push_back(index);
    together.push_back({&members_[index]->plan(), &members_[index]->memory()});
  }
  if (residents == residents_) return;
  residents_ = std::move(residents);
  executor_ = together.empty() ? nullptr : members_[residents_.front()]->backend().device->prepare_together(together);
}

void Population::attempt(std::size_t member, const std::function<void(Simulation&)>& action) {
  try {
    if (!halts_[member]) action(*members_[member]);
  } catch (const Halt&) {
    halts_[member] = std::current_exception();
  }
}

void Population::run(std::int64_t steps, const std::function<void(std::size_t, const Trace&)>& on_trace) {
  const auto listener = [&](std::size_t index) -> OnTrace {
    return [&on_trace, index](const Trace& trace) {
      if (on_trace) on_trace(index, trace);
    };
  };
  for (std::size_t index = 0; index < members_.size(); ++index) {
    if (!members_[index]->plan().residence)
      attempt(index, [&](Simulation& member) { member.run(steps, listener(index)); });
  }
  for (std::int64_t count = 0; steps > 0; steps -= count) {
    count = steps;
    for (const std::size_t index : residents_)
      attempt(index, [&](Simulation& member) { count = member.begin_steps(count); });
    gather_residents();
    if (!executor_) return;
    executor_->run(count);
    for (const std::size_t index : residents_)
      attempt(index, [&](Simulation& member) { member.end_steps(count, listener(index)); });
  }
}

}  // namespace ganglion
