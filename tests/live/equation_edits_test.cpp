// What a run keeps when its equations are edited.
#include "editing/equation_nodes.hpp"
#include "editing/node_text.hpp"
#include "tests/live/live_fixture.hpp"

namespace ganglion::test {
namespace {

const std::string cell_in_a_window = R"(seed: 5
precision: fp32
nodes:
  data: {type: Dataset, random_rows: 12, shape: [3], random_targets: [2], batch: 2}
  net:
    type: Network
    optimizer: adam
    window: 4
    nodes:
      cell:
        type: Equations
        inputs: {x: data}
        constants: {n: 5}
        weights:
          W: {shape: [3, n]}
          V: {shape: [n, 2]}
          b: {shape: [2]}
        state:
          h: {shape: [n]}
          total: {shape: [2]}
        code: |
          h = tanh(h) * sin(x @ W) + 0.1
          y = h @ V + b
          total = stop_gradient(total + y)
        outputs: [y]
      loss: {type: Loss, kind: squared, inputs: [cell, data.targets]}
)";

class EditedEquations : public Live {
 protected:
  void retype(const std::vector<std::pair<std::string, std::string>>& changes, const std::string& node = "net/cell") {
    std::string text = editing::text_of_node(*revision, node).text;
    for (const auto& [old, now] : changes) text.replace(text.find(old), old.size(), now);
    edit([&](editing::Draft& draft) { editing::set_node_text(draft, node, text); });
    ASSERT_FALSE(revision->has_errors()) << revision->problems[0].cause;
    run.wait();
  }

  using Blocks = std::map<std::string, Array>;

  Blocks read(const std::function<bool(const Block&)>& is_wanted) {
    live::Watch watch;
    for (const Block& block : revision->model->blocks) {
      if (is_wanted(block)) watch.blocks.insert(block.address);
    }
    run.watch(watch);
    return settled()->blocks;
  }

  // The weights and their moments.
  Blocks learned() {
    return read([&](const Block& block) {
      return block.role == Role::weight ||
             (block.role == Role::state && editing::weight_served_by(*revision->model, block) != nullptr);
    });
  }

  std::int64_t count_at(const std::string& address) {
    run.watch({.blocks = {address}});
    return settled()->blocks.at(address).values<std::int64_t>()[0];
  }
};

TEST_P(EditedEquations, KeepTheirWeightsMomentsAndState) {
  open(project_of(cell_in_a_window));
  advance(8);
  const Blocks before = learned();
  ASSERT_EQ(before.size(), 9);
  const std::vector<float> state = values("net/cell.h");
  run.take_messages();
  retype({{"y = h @ V + b", "y = exp(-h * h) @ V + b + mean(x)"}, {"state:\n", "state:\n  more: {shape: [7]}\n"}});
  EXPECT_EQ(told(Message::Kind::note), "");
  EXPECT_TRUE(learned() == before);
  EXPECT_EQ(values("net/cell.h"), state);
  EXPECT_EQ(count_at("net.updates"), 2);
  advance(4);
  EXPECT_EQ(settled()->steps, 12);
  EXPECT_FALSE(learned() == before);
}

TEST_P(EditedEquations, SayWhatTheyCannotKeepAndGetItBack) {
  open(project_of(cell_in_a_window));
  advance(8);
  const Blocks before = learned();
  const std::vector<float> total = values("net/cell.total");
  run.take_messages();
  retype({{"n: 5", "n: 1"}});
  EXPECT_EQ(told(Message::Kind::note),
            "These weights start anew: net/cell.W, net/cell.V\nThis state starts anew: net/cell.h\n");
  EXPECT_EQ(values("net/cell.total"), total);
  retype({{"n: 1", "n: 12"}});
  run.take_messages();
  retype({{"n: 12", "n: 5"}, {"  b: {shape: [2]}\n", ""}, {" + b", ""}});
  EXPECT_TRUE(contains(told(Message::Kind::note), "set aside until an edit brings them back: net/cell.b\n"));
  retype({{"weights:\n", "weights:\n  b: {shape: [2]}\n"}, {"@ V", "@ V + b"}});
  EXPECT_TRUE(learned() == before);
}

TEST_P(EditedEquations, GetBackWeightsThatWereAwayWhileTheRunWentOn) {
  open(project_of(cell_in_a_window));
  advance(8);
  const Blocks before = learned();
  retype({{"n: 5", "n: 1"}});
  advance(8);
  retype({{"n: 1", "n: 5"}});
  for (const auto& [address, now] : learned()) {
    // Only b had a shape in which it could go on learning.
    EXPECT_EQ(now == before.at(address), !address.starts_with("net/cell.b")) << address;
  }
}

// Both texts have working blocks of the same names and shapes, which hold different terms.
TEST_P(EditedEquations, NeverLearnFromTheStepsOfAnEarlierText) {
  open(project_of(cell_in_a_window));
  advance(6);
  retype({{"tanh(h) * sin(", "sin(h) * tanh("}});
  EXPECT_EQ(count_at("net.window_filled"), 0);
  const Blocks tape = read([](const Block& block) { return block.address.starts_with("net.past/"); });
  ASSERT_FALSE(tape.empty());
  for (const auto& [address, past] : tape) EXPECT_TRUE(past == Array::zeros(past.type, past.shape)) << address;
  advance(3);
  EXPECT_EQ(count_at("net.updates"), 1);
  advance(1);
  EXPECT_EQ(count_at("net.updates"), 2);
}

TEST_P(EditedEquations, InheritNoWorkingBlock) {
  open(
      project_of("nodes:\n  one: {type: Constant, value: 3}\n  f: {type: Equations, inputs: {x: one}, code: y = "
                 "exp(x) + sin(x), outputs: [y]}\n"));
  const auto is_working = [&](const Block& block) {
    return block.role == Role::scratch && editing::is_generated(*revision->model, block);
  };
  ASSERT_FALSE(read(is_working).empty());
  advance(1);
  for (const auto& [address, block] : read(is_working)) ASSERT_NE(floats(block)[0], 0) << address;
  retype({{"exp(x) + sin(x)", "sin(x) + exp(x)"}}, "f");
  for (const auto& [address, block] : read(is_working)) EXPECT_EQ(floats(block)[0], 0) << address;
}

TEST_P(EditedEquations, GoOnExactlyInTheMiddleOfAWindowIfOnlyACommentOrAnotherNodeChanges) {
  open(project_of(cell_in_a_window));
  advance(6);
  retype({{"@ V + b", "@ V + b  # the readout"}});
  advance(1);
  edit([](editing::Draft& draft) { editing::add_node(draft, "", *find_named(standard_nodes(), "Constant")); });
  advance(6);
  expect_as_headless(13);
}

TEST_P(EditedEquations, TakeAConstantThatSizesNothingInTheMiddleOfAWindow) {
  open(project_of(cell_in_a_window));
  retype({{"{n: 5}", "{n: 5, lift: 0.1}"}, {"+ 0.1", "+ lift"}});
  advance(6);
  set("net/cell.constants.lift", "100");
  advance(1);
  EXPECT_GT(values("net/cell.h")[0], 90);
  edit([](editing::Draft& draft) { editing::add_node(draft, "", *find_named(standard_nodes(), "Constant")); });
  EXPECT_EQ(count_at("net.window_filled"), 3);
}

TEST_P(EditedEquations, GiveTheSameResultsWhicheverNameIsWatched) {
  open(project_of(cell_in_a_window));
  std::int64_t steps = 0;
  for (const char* name : {"h", "y", "total", "W", "W_delta"}) {
    const std::string address = std::string("net/cell.") + name;
    run.watch({.blocks = {address}, .histories = {{address, 2}}});
    advance(3);
    steps += 3;
  }
  expect_as_headless(steps);
}

TEST(EditedProject, FindsItsDataOnTheGpu) {
  SKIP_WITHOUT_GPU();
  const auto on_gpu = [](const Model& model, TableCopies copies) {
    return std::make_unique<Simulation>(
        model, SimulationOptions{.backend = {.device = DeviceKind::cuda}, .table_copies = std::move(copies)});
  };
  const TemporaryFolder folder;
  const std::string body = fmt::format("nodes:\n  data: {{type: Dataset, file: {}, batch: 2}}\n",
                                       folder.write("rows.csv", "1,5\n7,2\n3,9\n").string());
  const Model first = model_of(body);
  const Model edited = model_of(body + "  more: {type: Constant}\n");
  auto simulation = on_gpu(first, {});
  simulation->run(1);
  const TableCopies copies = simulation->memory().table_copies_for(edited.blocks);
  EXPECT_FALSE(copies.empty());
  simulation = on_gpu(edited, copies);
  simulation->run(8);
  EXPECT_EQ(simulation->memory().table_copies_for(edited.blocks), copies);
  const auto afresh = on_gpu(edited, {});
  afresh->run(8);
  EXPECT_TRUE(simulation->read("data.features") == afresh->read("data.features"));
}

INSTANTIATE_TEST_SUITE_P(On, EditedEquations, testing::Values(DeviceKind::cpu, DeviceKind::cuda),
                         [](const auto& each) { return name_of(each.param); });

}  // namespace
}  // namespace ganglion::test
