#include "editing/node_text.hpp"

#include "editing/equation_nodes.hpp"
#include "editing/node_edits.hpp"
#include "editing/wiring.hpp"
#include "tests/live/live_fixture.hpp"

namespace ganglion::test {
namespace {

const std::string above_the_cell = "format: 1\nnodes:\n  y: {type: Random, shape: [1, 4]}\n  # Above.\n";
const std::string below_the_cell = "\n  # The next one's.\n  last: {type: Constant}\n";
const std::string the_cell = R"(  cell:  # beside
    # First.
    type: Equations
    inputs: {x: y}  # its wire

    code: |
      # Twice.
      y = 2 * x
    outputs: [y]
    # Last.
)";

editing::Draft draft_from(const std::string& source) {
  return {Project::from_text(source, "p.yaml"), standard_nodes()};
}

std::string cell_text(const editing::Draft& draft) {
  return editing::text_of_node(*revision_of(draft.project()), "cell").text;
}

TEST(NodeText, GoesIntoTheProjectAsItWasTyped) {
  const std::string source = above_the_cell + the_cell + below_the_cell;
  editing::Draft draft = draft_from(source);
  EXPECT_EQ(
      cell_text(draft),
      "# First.\ntype: Equations\ninputs: {x: y}  # its wire\n\ncode: |\n  # Twice.\n  y = 2 * x\noutputs: [y]\n# "
      "Last.\n");
  const editing::TextPlace place = editing::set_node_text(draft, "cell", cell_text(draft));
  EXPECT_EQ(draft.text_after(source), source);
  EXPECT_EQ(std::pair(place.first_line, place.indent), std::pair(6, 4));
  editing::set_node_text(draft, "cell", "type: Equations\ncode: |\n  y = 1  # one\n\n  z = y\n\n");
  EXPECT_EQ(draft.text_after(source),
            above_the_cell +
                "  cell:  # beside\n    type: Equations\n    code: |\n      y = 1  # one\n\n      z = y\n" +
                below_the_cell);
}

TEST(NodeText, IsSpelledOutForANodeInBracesAndKeepsTheLineEnds) {
  const std::string source = "format: 1\r\nnodes:\r\n  cell: {type: Equations, code: y = 1}  # mine\r\n";
  editing::Draft draft = draft_from(source);
  editing::set_node_text(draft, "cell", cell_text(draft) + "outputs: [y]");
  EXPECT_EQ(draft.text_after(source),
            "format: 1\r\nnodes:\r\n  cell:  # mine\r\n    type: Equations\r\n    code: \"y = 1\"\r\n    outputs: "
            "[y]\r\n");
  editing::Draft all_in_braces = draft_from("{format: 1, nodes: {cell: {type: Equations}}}");
  editing::set_node_text(all_in_braces, "cell", "type: Equations\ncode: |\n  y = 1\n  z = y\n");
  EXPECT_EQ(all_in_braces.node("cell").properties.text("code"), "y = 1\nz = y\n");
}

TEST(NodeText, CannotReachBeyondItsNodeOrChangeItsType) {
  editing::Draft draft = draft_from(above_the_cell + the_cell + below_the_cell);
  const auto refused = [&](const std::string& text) {
    return refusal([&] { editing::set_node_text(draft, "cell", text); });
  };
  EXPECT_TRUE(contains(refused("type: Equations\ncode: \"y = 1"), "quote"));
  EXPECT_TRUE(contains(refused("type: Dense"), "type: Equations"));
  EXPECT_TRUE(contains(refused(""), "type: Equations"));
}

TEST(NodeText, TakesInAChangeOfAKeyThatWasNotTypedOver) {
  EXPECT_EQ(editing::merged_by_key("a: 1\nb:\n  c: 2\nd: 3\ne: 4\n", "a: 1\nb:\n  c: [\nd: 3\n",
                                   "a: 5\nb:\n  c: 6\ne: 4\nf: 7\n"),
            "a: 5\nb:\n  c: [\nf: 7\n");
}

TEST(NodeText, KeepsItsBlockScalarWhenOnlyThePropertyIsSet) {
  const std::string source = above_the_cell + the_cell + below_the_cell;
  editing::Draft draft = draft_from(source);
  editing::set_property(draft, "cell.code", "# Twice.\ny = 2 * x\n");
  EXPECT_EQ(draft.text_after(source), source);
  for (const std::string code : {"y = x\nz = y  # more\n", "y = x\n\n  z: y", " y = x\n", "y = x \nz = y\n\n"}) {
    editing::set_property(draft, "cell.code", code);
    EXPECT_EQ(draft.description("cell").find("code")->text, code);
    EXPECT_TRUE(draft.project().source().ends_with("    outputs: [y]\n    # Last.\n" + below_the_cell));
  }
  editing::set_property(draft, "cell.inputs", "a\nb");
  editing::set_property(draft, "cell.inputs", "c\nd");
  EXPECT_TRUE(contains(draft.text_after(source), "Equations\n    inputs: |-  # its wire\n      c\n      d\n\n"));
  editing::set_property(draft, "cell.code", "y = x\nz = y\n");
  EXPECT_TRUE(contains(draft.project().source(), "    code: |\n      y = x\n      z = y\n    outputs"));
}

TEST(NodeText, NamesANewInputApartFromItsOwnNames) {
  editing::Draft draft = draft_from(above_the_cell + the_cell + below_the_cell);
  editing::connect(draft, "last.output", {"cell", 1});
  editing::connect(draft, "y.output", {"cell", 2});
  EXPECT_TRUE(contains(cell_text(draft), "inputs: {x: y, last: last, y_: y}  # its wire"));
}

TEST(NodeText, OfEveryShippedTypeCanBeMadeLocalAndComputesTheSame) {
  int made_local = 0;
  for (const NodeType& type : standard_nodes()) {
    if (!type.file || !editing::has_equations(&type)) continue;
    SCOPED_TRACE(type.name);
    editing::Draft draft = draft_from(
        "format: 1\nnodes:\n  noise: {type: Random, shape: [1, 4]}\n"
        "  signal: {type: Random, distribution: bernoulli, shape: [1, 1]}\n");
    const std::string node = editing::add_node(draft, "", type);
    if (type.traits.is_world) {
      editing::set_property(draft, "noise.shape", type.name == "TwoJointArm" ? "[1, 2]" : "[1, 1]");
      editing::set_property(draft, "noise.distribution", "bernoulli");
    }
    for (const Property& property : type.properties) {
      if (property.required) editing::set_property(draft, node + "." + property.name, "3");
    }
    for (int port = 0; port < std::ssize(type.ports); ++port) {
      // An episode's start is one value for each row.
      const char* source = type.ports[port].name == std::string("start") ? "signal.output" : "noise.output";
      if (!type.ports[port].optional) editing::connect(draft, source, {node, port});
    }
    if (type.category == "Synapses") {
      editing::set_property(draft, node + ".units", "4");
      editing::set_property(draft, node + ".probability", "1");
      if (type.name.ends_with("STDP")) editing::connect(draft, "noise.output", {node, 1});
      if (type.name == "RewardSTDP") editing::connect(draft, "signal.output", {node, 2});
    }
    const auto result = [&] {
      const RevisionPointer revision = revision_of(draft.project());
      if (revision->has_errors()) throw std::runtime_error(revision->problems[0].cause);
      Simulation simulation(*revision->model, {.backend = on_cpu});
      simulation.run(3);
      return simulation.read(node + "." + type.blocks.at(0).name);
    };
    const Array of_the_type = result();
    editing::make_local(draft, node);
    EXPECT_EQ(draft.node(node).type->name, type.traits.is_world          ? "World"
                                           : type.category == "Synapses" ? "Synapses"
                                                                         : "Equations");
    EXPECT_TRUE(result() == of_the_type);
    ++made_local;
  }
  EXPECT_GE(made_local, 10);
}

TEST(NodeText, IsReadAnewWhenOnlyTheOrderOfItsConstantsChanges) {
  const auto with = [](const std::string& constants) {
    return project_of("nodes:\n  cell: {type: Equations, code: y = a, constants: " + constants + "}\n");
  };
  const RevisionPointer wrong = revision_of(with("{a: b, b: 1}"));
  EXPECT_TRUE(wrong->has_errors());
  EXPECT_FALSE(editing::make_revision(with("{b: 1, a: b}"), standard_nodes(), wrong.get())->has_errors());
}

}  // namespace
}  // namespace ganglion::test
