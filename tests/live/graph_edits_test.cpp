// The edits and the layout that a large graph needs.
#include "editing/annotations.hpp"
#include "editing/arrange.hpp"
#include "editing/clipboard.hpp"
#include "editing/local_group.hpp"
#include "editing/splice.hpp"
#include "engine/model/node_patterns.hpp"
#include "tests/live/live_fixture.hpp"

namespace ganglion::test {
namespace {

class GraphEdits : public testing::Test {
 protected:
  // A network with the keys `settings`, and then the `rest` of the project.
  void start(const std::string& settings, const std::string& rest = "") {
    open(project_of(R"(nodes:
  data: {type: Dataset, values: [[0, 1], [1, 0]], target_values: [0, 1]}
  net:
    type: Network
    )" + settings + R"(
    nodes:
      layer1: {type: Dense, units: 2, inputs: data}
      layer2: {type: Dense, units: 2, inputs: layer1}
      head: {type: Dense, units: 1, inputs: layer2}
      loss: {type: Loss, kind: squared, inputs: [head, data.targets]}
)" + rest));
  }
  void open(Project project) { draft_.emplace(std::move(project), standard_nodes()); }
  editing::Draft& draft() { return *draft_; }
  const std::string& text() { return draft().project().source(); }
  static const NodeType& named(const char* name) { return *find_named(standard_nodes(), name); }

  std::string errors() {
    std::string all;
    const RevisionPointer revision = revision_of(draft().project());
    for (const Diagnostic& problem : revision->problems)
      all += problem.severity == Severity::error ? problem.cause : "";
    return all;
  }
  std::string frozen() {
    std::string all = errors();
    for (const Node& node : draft().graph().nodes) {
      if (is_frozen_by_network(draft().graph(), draft().id_of(node.address))) all += node.address + " ";
    }
    return all;
  }
  std::string feeder(const std::string& node) {
    const std::optional<Wire>& wire = draft().node(node).inputs.at(0);
    return wire ? draft().graph().nodes[wire->source].address : "";
  }
  void rejoin(const std::string& level, const std::vector<std::string>& nodes) {
    editing::remove_and_rejoin(draft(), editing::diagram_of(*revision_of(draft().project()), level), nodes);
  }
  std::vector<Array> weights_after(int steps) {
    const RevisionPointer revision = revision_of(draft().project());
    if (revision->has_errors()) throw std::runtime_error(revision->problems[0].cause);
    Simulation simulation(*revision->model, {.backend = on_cpu});
    simulation.run(steps);
    std::vector<Array> weights;
    for (const Block& block : revision->model->blocks) {
      if (block.role == Role::weight) weights.push_back(simulation.read(block.address));
    }
    return weights;
  }

 private:
  std::optional<editing::Draft> draft_;
};

TEST_F(GraphEdits, FrozenNodesAndRatesFollowRenamingAndGrouping) {
  start("freeze: [layer1, net/layer2]\n    train: layer2\n    rate_factors: {layer2: 0.1, head: 2}");
  editing::rename_node(draft(), "net/layer1", "stem");
  editing::rename_node(draft(), "net", "model");
  editing::group_nodes(draft(), {"model/stem", "model/layer2"}, named("Group"));
  EXPECT_TRUE(contains(text(), "freeze: [group/stem, model/group/layer2]\n    train: group/layer2\n"));
  EXPECT_TRUE(contains(text(), "{group/layer2: 0.1, head: 2}"));
  EXPECT_EQ(frozen(), "model/group/stem ");
}

TEST_F(GraphEdits, APatternPicksTheSameNodesAfterAnEdit) {
  start("freeze: layer*");
  editing::rename_node(draft(), "net/layer1", "layer0");
  editing::paste_nodes(draft(), "net", "layer9: {type: Dense, units: 1, inputs: data}", {0, 0});
  EXPECT_TRUE(contains(text(), "freeze: layer*"));
  editing::remove_nodes(draft(), {"net/layer9"});
  editing::rename_node(draft(), "net/head", "layer3");
  EXPECT_EQ(frozen(), "net/layer0 net/layer2 ");
  editing::rename_node(draft(), "net/layer0", "l*");
  EXPECT_EQ(frozen(), "net/l* net/layer2 ");

  start("freeze: layer*\n    rate_factors: {\"*2\": 0.5}");
  editing::group_nodes(draft(), {"net/layer1", "net/layer2"}, named("Group"));
  EXPECT_TRUE(contains(text(), "freeze: group\n"));
  editing::ungroup(draft(), "net/group");
  EXPECT_EQ(frozen(), "net/layer1 net/layer2 ");
}

TEST_F(GraphEdits, RemovingANodeNeverLetsOthersLearn) {
  start("freeze: [layer1, layer2]\n    rate_factors: {layer2: 0.5}");
  rejoin("net", {"net/layer2"});
  EXPECT_EQ(frozen(), "net/layer1 ");
  start("train: layer2");
  rejoin("net", {"net/layer2"});
  EXPECT_TRUE(contains(errors(), "'layer2' in 'train' fits no node"));
}

TEST_F(GraphEdits, FramesAndNotesFollowTheirNodes) {
  start("rate: 0.1",
        "editor:\n  frames:\n    Body: [net/layer1, net/layer2]\n  notes:\n    a: {text: Hi, group: net}\n");
  const auto framed = [&] { return editing::read_frames(draft().project().tree()).at(0).nodes; };
  using Names = std::vector<std::string>;
  editing::rename_node(draft(), "net", "m");
  EXPECT_EQ(editing::read_notes(draft().project().tree()).at(0).group, "m");
  editing::group_nodes(draft(), {"m/layer1"}, named("Group"));
  EXPECT_EQ(framed(), (Names{"m/group", "m/layer2"}));
  editing::ungroup(draft(), "m/group");
  EXPECT_EQ(framed(), (Names{"m/layer1", "m/layer2"}));
  editing::group_nodes(draft(), {"m/layer1", "m/layer2"}, named("Group"));
  EXPECT_EQ(framed(), (Names{"m/group/layer1", "m/group/layer2"}));
  editing::ungroup(draft(), "m");
  EXPECT_EQ(editing::read_notes(draft().project().tree()).at(0).group, "");
  editing::remove_nodes(draft(), {"group"});
  EXPECT_FALSE(contains(text(), "frames"));
}

TEST_F(GraphEdits, OddNotesAndFramesArePassedOver) {
  start("rate: 0.1",
        "editor:\n  frames: {A: 3, B: [[x]], C: {d: e}}\n  notes: {a: [1], b: {at: x}, c: Plain, d: {text: T, at: "
        "[1e99, 0]}}\n");
  editing::rename_node(draft(), "net", "m");
  const std::vector<editing::Note> notes = editing::read_notes(draft().project().tree());
  ASSERT_EQ(notes.size(), 2);
  EXPECT_EQ(notes[0].text, "Plain");
  EXPECT_FALSE(notes[1].corner);
  EXPECT_TRUE(contains(text(), "{A: 3, B: [[x]], C: {d: e}}"));
}

TEST_F(GraphEdits, ATypeOfNodesIsInsertedUnderItsOwnNameAndTakenOutAgain) {
  start("rate: 0.1");
  const std::string node = editing::add_node(draft(), "net", named("MLP"), true);
  editing::insert_on_wire(draft(), node, "net/layer2.output", {{"net/head", 0}});
  EXPECT_EQ(errors(), "");
  EXPECT_TRUE(contains(text(), "units: 1, inputs: mlp}"));
  rejoin("net", {node, "net/layer2"});
  EXPECT_EQ(feeder("net/head"), "net/layer1");
  rejoin("net", {"net/layer1"});
  EXPECT_EQ(feeder("net/head"), "data");
}

TEST_F(GraphEdits, EveryTypeThatIsOfferedOnAWireCanBeInserted) {
  for (const NodeType& type : standard_nodes()) {
    if (!editing::can_stand_on_a_wire(&type)) continue;
    SCOPED_TRACE(type.name);
    start("rate: 0.1");
    const std::string node = editing::add_node(draft(), "net", type, true);
    EXPECT_NO_THROW(editing::insert_on_wire(draft(), node, "net/layer2.output", {{"net/head", 0}}));
    EXPECT_EQ(feeder(node), "net/layer2");
    EXPECT_TRUE(editing::is_within(feeder("net/head"), node));
  }
}

TEST_F(GraphEdits, AShippedGroupThatIsMadeLocalLearnsTheSameBits) {
  for (const auto& [sample, group, steps] : {std::tuple{"cartpole-ppo", "agent", 70},
                                             {"cartpole-dqn", "agent", 1100},
                                             {"cartpole-memory", "agent", 2},
                                             {"cartpole-traces", "agent", 20},
                                             {"cartpole-evolution", "agent", 2},
                                             {"text-gpt", "net/blocks/1/block", 1}}) {
    SCOPED_TRACE(sample);
    open(Project::open(sample_path(sample)));
    const std::vector<Array> before = weights_after(steps);
    editing::make_group_local(draft(), group);
    EXPECT_EQ(draft().node(group).type->name, "Group");
    EXPECT_FALSE(before.empty());
    EXPECT_TRUE(weights_after(steps) == before);
  }
}

TEST_F(GraphEdits, AGroupsFileIsMadeLocalWithItsChangesAndPaths) {
  const TemporaryFolder folder;
  std::filesystem::create_directory(folder / "parts");
  folder.write("parts/rows.csv", "1,2\n3,4\n");
  folder.write("parts/twice.yaml", "format: 1\nports: x\noutputs: y\ncode: y = 2 * x\n");
  folder.write("parts/eye.yaml", R"(format: 1
nodes:
  rows: {type: Dataset, file: rows.csv}
  twice: {type: twice.yaml, inputs: rows}
  hidden: {type: Dense, units: 4, inputs: twice}
)");
  open(
      Project::from_text("format: 1\nnodes:\n  eye: {type: Group, file: parts/eye.yaml, outputs: {y: hidden}, nodes: "
                         "{hidden: {units: 3}}}\n"
                         "  after: {type: Activation, inputs: eye}\n",
                         folder / "p.yaml"));
  const std::vector<Array> before = weights_after(1);
  editing::make_group_local(draft(), "eye");
  std::filesystem::remove(folder / "parts/eye.yaml");
  editing::rename_node(draft(), "eye/hidden", "last");
  EXPECT_EQ(feeder("after"), "eye/last");
  editing::rename_node(draft(), "eye/last", "hidden");
  EXPECT_TRUE(weights_after(1) == before);
  EXPECT_TRUE(contains(text(), "file: parts/rows.csv"));
}

TEST_F(GraphEdits, AGroupThatWouldBreakStaysInItsFile) {
  Project project = Project::open(sample_path("text-gpt"));
  project.set("net/blocks/2/block.hidden", "64");
  open(Project::from_text(project.text(), project.path()));
  ASSERT_EQ(errors(), "");
  EXPECT_TRUE(contains(refusal([&] { editing::make_group_local(draft(), "net/blocks/1/block"); }), "would not work"));
}

TEST_F(GraphEdits, ALongChainIsWrappedButNotThroughAFrame) {
  std::string body = "nodes:\n  n0: {type: Constant, value: 1}\n";
  for (int index = 1; index < 60; ++index)
    body += fmt::format("  n{}: {{type: Activation, inputs: n{}}}\n", index, index - 1);
  const editing::Diagram diagram = editing::diagram_of(*revision_of(project_of(body)), "");
  std::vector<editing::Box> boxes(60, {160, 90});
  for (int index = 5; index < 11; ++index) boxes[index].frame = 0;
  editing::arrange(diagram, boxes);
  for (int index = 1; index < 60; ++index) {
    const editing::Point now = *boxes[index].corner;
    const editing::Point last = *boxes[index - 1].corner;
    EXPECT_TRUE((now.y == last.y && now.x > last.x + 160) || (now.x == 0 && now.y > last.y + 90)) << index;
    EXPECT_LT(now.x, 2400);
    EXPECT_LT(now.y, 1500);
  }
  EXPECT_EQ(boxes[5].corner->y, boxes[10].corner->y);
}

}  // namespace
}  // namespace ganglion::test
