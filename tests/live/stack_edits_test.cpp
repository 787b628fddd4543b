#include "editing/clipboard.hpp"
#include "editing/diagram.hpp"
#include "editing/node_edits.hpp"
#include "nodes/registry.hpp"
#include "tests/support/support.hpp"

namespace ganglion::test {
namespace {

class StackEdits : public testing::Test {
 protected:
  std::shared_ptr<const editing::Revision> revision() {
    return editing::make_revision(draft.project(), standard_nodes());
  }

  bool has(const std::string& text) { return contains(draft.project().source(), text); }

  std::string source(const std::string& node) {
    const std::optional<Wire>& wire = draft.node(node).inputs.at(0);
    return wire ? draft.graph().nodes[wire->source].address : "";
  }

  static const NodeType& type_named(const char* name) { return *find_named(standard_nodes(), name); }

  editing::Draft draft{project_of(R"(nodes:
  data: {type: Random, shape: [2, 3]}
  blocks:
    type: Stack
    count: 3
    inputs: {x: data}
    nodes:
      wide: {type: Dense, units: 8, inputs: x}
      narrow: {type: Dense, units: 3, inputs: wide}
      2: {nodes: {wide: {units: 9}}}
  out: {type: Activation, inputs: blocks}
)"),
                       standard_nodes()};
};

TEST_F(StackEdits, ItIsOneCardThatOpensToItsBody) {
  const editing::Diagram outer = editing::diagram_of(*revision(), "");
  ASSERT_EQ(outer.cards.size(), 3U);
  EXPECT_EQ(outer.cards[1].summary, "count 3");
  EXPECT_EQ(outer.links.size(), 2U);
  const editing::Diagram inner = editing::diagram_of(*revision(), "blocks");
  ASSERT_EQ(inner.cards.size(), 4U);
  EXPECT_EQ(inner.cards[0].outputs[0].label, "x");
  std::multiset<Shape> shapes;
  for (const editing::Link& link : inner.links) shapes.insert(link.shape);
  EXPECT_EQ(shapes, (std::multiset<Shape>{{2, 3}, {2, 3}, {2, 8}}));
}

TEST_F(StackEdits, APropertyChangesInAllCopies) {
  editing::set_property(draft, "blocks/1/narrow.units", "5");
  EXPECT_TRUE(has("narrow: {type: Dense, units: 5, inputs: wide}"));
  EXPECT_EQ(draft.node("blocks/3/narrow").properties.integer("units"), 5);
}

TEST_F(StackEdits, RenamingMovesEveryCopyWithItsChanges) {
  editing::rename_node(draft, "blocks/1/wide", "first");
  EXPECT_EQ(editing::moved("blocks/3/wide.bias", draft.moves()), "blocks/3/first.bias");
  EXPECT_EQ(draft.node("blocks/2/first").properties.integer("units"), 9);
  editing::rename_node(draft, "blocks/1/narrow", "second");
  editing::rename_node(draft, "blocks", "deep");
  EXPECT_TRUE(has("out: {type: Activation, inputs: deep}"));
  EXPECT_FALSE(has("outputs"));
  EXPECT_EQ(source("deep/2/first"), "deep/1/second");
  EXPECT_FALSE(revision()->has_errors());
}

TEST_F(StackEdits, NewWiresHoldForEveryCopyAndCount) {
  const std::string added = editing::add_node(draft, "blocks", type_named("Activation"));
  editing::connect(draft, "data.output", {added, 0});
  EXPECT_EQ(source("blocks/3/activation"), "blocks/2/activation");
  editing::connect(draft, "blocks/1/narrow.output", {"blocks/1", 0});
  EXPECT_EQ(source("out"), "blocks/3/narrow");
  editing::disconnect(draft, {{"out", 0}});
  editing::connect(draft, "blocks/3/narrow.output", {"out", 0});
  editing::set_property(draft, "blocks.count", "4");
  EXPECT_EQ(source("out"), "blocks/4/narrow");
}

TEST_F(StackEdits, GroupingPastingAndRemovingInTheBodyKeepItWhole) {
  editing::group_nodes(draft, {"blocks/1/wide", "blocks/1/narrow"}, type_named("Group"));
  EXPECT_EQ(source("out"), "blocks/3/group/narrow");
  EXPECT_FALSE(revision()->has_errors());
  editing::ungroup(draft, "blocks/1/group");
  EXPECT_EQ(source("blocks/2/wide"), "blocks/1/narrow");
  EXPECT_EQ(draft.node("blocks/2/wide").properties.integer("units"), 9);
  const std::string clipping = editing::copy_nodes(draft, {"blocks/1/wide"}, {});
  const std::vector<std::string> pasted = editing::paste_nodes(draft, "blocks/1", clipping, {0, 0});
  EXPECT_EQ(source("blocks/3/wide_2"), "blocks/2/narrow");
  editing::remove_nodes(draft, pasted);
  EXPECT_FALSE(revision()->has_errors());
  EXPECT_TRUE(contains(refusal([&] { editing::ungroup(draft, "blocks"); }), "repeats its nodes"));
}

TEST_F(StackEdits, NodesThatArePutInAStackCanBeRepeated) {
  const std::string stack = editing::group_nodes(draft, {"blocks"}, type_named("Stack"));
  editing::set_property(draft, stack + ".count", "2");
  EXPECT_EQ(source("stack/1/blocks/1/wide"), "data");
  EXPECT_EQ(source("stack/2/blocks/1/wide"), "stack/1/blocks/3/narrow");
  EXPECT_EQ(source("out"), "stack/2/blocks/3/narrow");
  EXPECT_FALSE(revision()->has_errors());
}

}  // namespace
}  // namespace ganglion::test
