// A live run on each device, and the edits that a front would send it.
#pragma once

#include "editing/node_edits.hpp"
#include "live/live_run.hpp"
#include "nodes/registry.hpp"
#include "tests/support/support.hpp"

namespace ganglion::test {

using live::Message;
using RevisionPointer = std::shared_ptr<const editing::Revision>;

inline RevisionPointer revision_of(Project project) {
  return editing::make_revision(std::move(project), standard_nodes());
}

class Live : public testing::TestWithParam<DeviceKind> {
 protected:
  void SetUp() override {
    if (GetParam() == DeviceKind::cuda) {
      SKIP_WITHOUT_GPU();
    }
    run.set_device(GetParam());
  }

  void open(Project project) {
    revision = revision_of(std::move(project));
    ASSERT_FALSE(revision->has_errors()) << revision->problems[0].cause;
    run.open(revision);
  }

  template <class Change>
  void edit(Change change) {
    editing::Draft draft(revision->project, standard_nodes());
    change(draft);
    revision = revision_of(draft.project());
    run.revise(revision, draft.moves());
  }
  void set(const std::string& address, const std::string& text) {
    edit([&](editing::Draft& draft) { editing::set_property(draft, address, text); });
  }

  std::shared_ptr<const live::Snapshot> settled() {
    run.wait();
    return run.snapshot();
  }
  void advance(std::int64_t steps) {
    run.run(steps);
    run.wait();
  }
  std::vector<float> values(const std::string& address) {
    run.watch({.blocks = {address}});
    return floats(settled()->blocks.at(address));
  }
  std::string told(Message::Kind kind) {
    run.wait();
    std::string text;
    for (const Message& message : run.take_messages()) text += message.kind == kind ? message.text + "\n" : "";
    return text;
  }

  // Every weight and all state, beside those of a run that nothing has watched.
  void expect_as_headless(std::int64_t steps) {
    EXPECT_EQ(told(Message::Kind::error), "");
    Simulation headless(
        *revision->model,
        {.backend = {.device = GetParam()}, .observe_outputs = false, .print = [](std::string_view) {}});
    headless.run(steps);
    live::Watch carried;
    for (const Block& block : revision->model->blocks) {
      if (block.is_carried()) carried.blocks.insert(block.address);
    }
    run.watch(carried);
    const auto snapshot = settled();
    EXPECT_EQ(snapshot->steps, steps);
    for (const std::string& address : carried.blocks)
      EXPECT_TRUE(snapshot->blocks.at(address) == headless.read(address)) << revision->graph().name << ": " << address;
  }

  RevisionPointer revision;
  live::LiveRun run;
};

}  // namespace ganglion::test
