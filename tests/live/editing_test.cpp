#include "editing/arrange.hpp"
#include "editing/clipboard.hpp"
#include "editing/node_edits.hpp"
#include "editing/own_types.hpp"
#include "editing/relocate.hpp"
#include "nodes/registry.hpp"
#include "tests/support/support.hpp"

namespace ganglion::test {
namespace {

using namespace editing;

const std::string classifier = R"(# A title.
nodes:
  # Where it starts.
  data: {type: Dataset, values: [[0, 1], [1, 0]], target_values: [0, 1]}
  net:
    type: Network
    rate: 0.1  # small
    nodes:
      hidden: {type: Dense, units: 3, inputs: data}  # the first layer
      out: {type: Dense, units: 1, inputs: hidden}
      loss: {type: Loss, kind: squared, inputs: {target: data.targets, input: out}}
)";

Draft draft_of(const std::string& body) { return {project_of(body), standard_nodes()}; }

std::string body_of(const Draft& draft) { return draft.project().source().substr(std::string("format: 1\n").size()); }

std::string replaced(std::string text, const std::string& old, const std::string& now) {
  return text.replace(text.find(old), old.size(), now);
}

std::string source_of(Draft& draft, const std::string& node, int port) {
  const std::optional<Wire>& wire = draft.node(node).inputs.at(port);
  return wire ? draft.graph().nodes[wire->source].address + "." + wire->block : "";
}

const NodeType& type(const char* name) { return *find_named(standard_nodes(), name); }

TEST(Editing, APropertyChangesItsOwnBytes) {
  Draft draft = draft_of(classifier);
  set_property(draft, "net.rate", "0.25");
  EXPECT_EQ(body_of(draft), replaced(classifier, "0.1", "0.25"));
}

TEST(Editing, MovingChangesOnlyTheEditorSection) {
  Draft draft = draft_of(classifier);
  set_positions(draft, {{"net/out", {10, -20}}});
  draft.settle();
  EXPECT_EQ(body_of(draft), classifier + "editor:\n  positions:\n    net/out: [10, -20]\n");
}

TEST(Editing, RenamingKeepsWiresCommentsAndTheEditorSection) {
  const std::string section = "editor:\n  previews: [net/hidden.weights]\n";
  Draft draft = draft_of(classifier + section);
  rename_node(draft, "net/hidden", "first");
  EXPECT_EQ(body_of(draft), replaced(replaced(classifier, "hidden", "first"), "hidden", "first") +
                                replaced(section, "hidden", "first"));
}

TEST(Editing, ANameThatWouldHideAnotherIsRefusedOrSpelledAround) {
  Draft draft = draft_of(classifier);
  EXPECT_TRUE(contains(refusal([&] { rename_node(draft, "net/out", "hidden"); }), "already a node"));
  EXPECT_TRUE(contains(refusal([&] { rename_node(draft, "net/out", "a.b"); }), "without '.'"));
  EXPECT_TRUE(contains(refusal([&] { rename_node(draft, "net/out", "data"); }), "would hide it"));
}

TEST(Editing, GroupingAndUngroupingGiveTheTextBack) {
  Draft draft = draft_of(classifier);
  const std::string group = group_nodes(draft, {"net/hidden", "net/out"}, type("Group"));
  EXPECT_EQ(source_of(draft, "net/loss", 0), "net/group/out.output");
  EXPECT_TRUE(contains(body_of(draft), "# the first layer"));
  ungroup(draft, group);
  EXPECT_EQ(body_of(draft), classifier);
}

TEST(Editing, RemovingANodeOpensThePortsThatItFed) {
  Draft draft = draft_of(classifier);
  remove_nodes(draft, {"net/out"});
  EXPECT_EQ(source_of(draft, "net/loss", 0), "");
  EXPECT_EQ(source_of(draft, "net/loss", 1), "data.targets");
}

TEST(Editing, ClosingACycleInsertsADelayOfTheRightShape) {
  Draft draft = draft_of(
      "nodes:\n  one: {type: Constant, value: 1, shape: [2, 3]}\n  sum: {type: Join, operation: add, inputs: [one]}\n");
  connect(draft, "sum.output", {"sum", 1});
  const auto simulation = simulate(body_of(draft));
  simulation->run(4);
  EXPECT_EQ(floats(*simulation, "sum.output"), std::vector<float>(6, 4));
}

TEST(Editing, PastedNodesAreWiredToEachOtherAndToTheOldSources) {
  Draft draft = draft_of(classifier);
  const std::string text =
      copy_nodes(draft, {"net/hidden", "net/out"}, {{"net/hidden", {100, 0}}, {"net/out", {300, 50}}});
  EXPECT_EQ(paste_nodes(draft, "net", text, {0, 200}), (std::vector<std::string>{"net/hidden_2", "net/out_2"}));
  EXPECT_EQ(source_of(draft, "net/hidden_2", 0), "data.features");
  EXPECT_EQ(source_of(draft, "net/out_2", 0), "net/hidden_2.output");
  EXPECT_EQ(source_of(draft, "net/loss", 0), "net/out.output");
  EXPECT_EQ(read_editor_section(draft.project().tree()).positions.at("net/out_2").y, 250);
  EXPECT_TRUE(contains(refusal([&] { paste_nodes(draft, "", "Dear diary: [", {}); }), "holds no nodes"));
}

TEST(Editing, WiresThatCrossABorderAreItsPorts) {
  const auto revision = make_revision(project_of(classifier), standard_nodes());
  const Diagram outside = diagram_of(*revision, "");
  EXPECT_EQ(outside.links.size(), 2);
  const Diagram inside = diagram_of(*revision, "net");
  ASSERT_EQ(inside.cards[0].kind, Card::Kind::inputs);
  EXPECT_EQ(inside.cards[0].outputs[0].block, "data.features");
  EXPECT_EQ(inside.cards[0].outputs[1].block, "data.targets");
  EXPECT_EQ(inside.links[1].shape, (Shape{1, 3}));
}

TEST(Editing, AWireThatCannotWorkCarriesItsCause) {
  const auto revision = make_revision(project_of(replaced(classifier, "units: 1", "units: 5")), standard_nodes());
  EXPECT_TRUE(contains(diagram_of(*revision, "net").cards.back().inputs[1].problem, "[1, 5]"));
}

TEST(Editing, ArrangedCardsNeverOverlap) {
  for (const char* sample : {"pendulum-pid", "pong-dqn", "text-generate"}) {
    const Diagram diagram = diagram_of(*make_revision(Project::open(sample_path(sample)), standard_nodes()), "");
    std::vector<Box> boxes(diagram.cards.size(), {180, 130});
    arrange(diagram, boxes);
    for (const Box& box : boxes) {
      const auto overlaps = [&](const Box& other) {
        return std::abs(box.corner->x - other.corner->x) < 180 && std::abs(box.corner->y - other.corner->y) < 130;
      };
      EXPECT_EQ(std::ranges::count_if(boxes, overlaps), 1) << sample;
    }
  }
}

TEST(Editing, AProjectSavedElsewhereStillFindsItsFiles) {
  const TemporaryFolder folder;
  Project agent = Project::open(sample_path("pong-dqn"));
  agent.set("agent.layers", "{type: ../library/layers/mlp.yaml}");
  for (const Project& sample : {Project::open(sample_path("text-lstm")), agent})
    EXPECT_FALSE(
        make_revision(relocated(sample, standard_nodes(), folder / "moved.yaml"), standard_nodes())->has_errors())
        << sample.path();
}

TEST(Editing, TypesFromFilesAreListedAddedAndSavedElsewhere) {
  Draft draft(Project::open(source_path("tests/fixtures/types-format-1.yaml")), standard_nodes());
  const auto types = own_types(draft.graph(), standard_nodes());
  ASSERT_EQ(types.size(), 2);
  EXPECT_EQ(types[1]->name, "types/leaky.yaml");
  EXPECT_EQ(add_node(draft, "", *types[1]), "leaky");
  set_property(draft, "leaky.inputs", "data");
  set_property(draft, "net/second.scale", "3");
  set_property(draft, "net/first/middle.leak", "0.1");
  rename_node(draft, "net/first", "owner");
  EXPECT_EQ(draft.node("net/second").properties.text("share"), "owner");
  EXPECT_EQ(draft.node("net/second").properties.number("scale"), 3);
  const TemporaryFolder folder;
  const Project moved = relocated(draft.project(), standard_nodes(), folder / "moved.yaml");
  EXPECT_FALSE(make_revision(moved, standard_nodes())->has_errors()) << moved.text();
}

TEST(Editing, OnlyAConstantThatSizesSomethingOrAChangedFileNeedsANewSimulation) {
  const TemporaryFolder folder;
  const std::string cell = "format: 1\nconstants: {n: 2, gain: 1}\noutputs: y\ncode: y = gain * arange(n)";
  folder.write("cell.yaml", cell);
  const Project project = Project::from_text("format: 1\nnodes: {cell: {type: cell.yaml}}", folder / "project.yaml");
  const auto before = make_revision(project, standard_nodes());
  const auto keeps_its_plan = [&](const char* address, const char* value) {
    Project changed = project;
    changed.set(address, value);
    return make_revision(changed, standard_nodes(), before.get())->structure == before->structure;
  };
  EXPECT_TRUE(keeps_its_plan("cell.gain", "0"));
  EXPECT_FALSE(keeps_its_plan("cell.n", "3"));
  folder.write("cell.yaml", cell + " + 1");
  EXPECT_NE(make_revision(project, standard_nodes(), before.get())->structure, before->structure);
}

}  // namespace
}  // namespace ganglion::test
