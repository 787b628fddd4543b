// Random edits of every kind, in the whole window.
#include <random>

#include "base/files.hpp"
#include "editing/clipboard.hpp"
#include "editing/node_edits.hpp"
#include "gui/observers/observer_edits.hpp"
#include "nodes/registry.hpp"
#include "tests/gui/user.hpp"

namespace ganglion::test {
namespace {

using namespace editing;

// Each wire as its consumer, its port and its source.
using Wires = std::set<std::tuple<std::string, int, std::string>>;

Wires wires_of(const Graph& graph, const Moves& moves, const std::string& without = "") {
  Wires wires;
  for (const Node& node : graph.nodes) {
    for (int port = 0; port < std::ssize(node.inputs) && node.address != without; ++port) {
      if (const auto& wire = node.inputs[port])
        wires.emplace(moved(node.address, moves), port,
                      moved(graph.nodes[wire->source].address, moves) + "." + wire->block);
    }
  }
  return wires;
}

std::multiset<std::string> comments_in(const std::string& text) {
  std::multiset<std::string> comments;
  for (const yaml::Comment& comment : yaml::comments_of(text)) comments.insert(comment.text);
  return comments;
}

std::string with_a_comment_on_each_line(const std::string& text) {
  std::string result;
  for (const char c : text) result += c == '\n' ? fmt::format("  # at {}\n", result.size()) : std::string(1, c);
  return result;
}

class RandomEditor {
 public:
  RandomEditor(gui::MainWindow& window, unsigned seed) : window_(window), document_(window.document()), random_(seed) {}

  void edit() {
    before_ = document_.revision();
    const std::vector<Node>& nodes = before_->graph().nodes;
    const Node& node = nodes.size() > 1 ? nodes[1 + below(nodes.size() - 1)] : nodes[0];
    const std::string& address = node.address;
    const std::string group = split_address(address).first;
    if (node.type == nullptr || address.empty())
      return change([&](Draft& draft) { add_node(draft, "", any(standard_nodes())); });
    if (below(8) == 0) window_.focus().reveal(address);
    switch (nodes.size() > 30 ? 0 : below(15)) {
      case 0: return void(document_.edit("Delete", [&](Draft& draft) { remove_nodes(draft, {address}); }));
      case 1:
        return change(
            [&](Draft& draft) { add_node(draft, node.is(Nesting::leaf) ? group : address, any(standard_nodes())); });
      case 2: return keep_wires([&](Draft& draft) { rename_node(draft, address, any(names_)); });
      case 3:
        return keep_wires([&](Draft& draft) {
          group_nodes(draft, siblings_of(node),
                      *find_named(standard_nodes(), std::array{"Group", "Network", "Stack"}.at(below(3))));
        });
      case 4:
        return node.is(Nesting::leaf) ? void() : keep_wires([&](Draft& draft) { ungroup(draft, address); }, address);
      case 5:
        return change([&](Draft& draft) {
          paste_nodes(draft, group, copy_nodes(draft, siblings_of(node), document_.section().positions), {10, 20});
        });
      case 6:
        return change([&](Draft& draft) { set_positions(draft, {{address, {static_cast<double>(below(900)), -50}}}); });
      case 7:
      case 8: return rewire(node);
      case 9:
        return node.inputs.empty() ? void() : change([&](Draft& draft) {
          disconnect(draft, {{address, below(node.inputs.size())}});
        });
      case 10:
        return node.type->tasks.empty() ? void() : change([&](Draft& draft) {
          switch_task(draft, address, any(node.type->tasks).name, below(2) == 0);
        });
      case 11: return observe(node);
      default:
        return node.type->properties.empty() ? void() : change([&](Draft& draft) {
          set_property(draft, address + "." + any(node.type->properties).name, any(values_));
        });
    }
  }

 private:
  int below(std::size_t count) { return static_cast<int>(random_() % count); }

  template <class Item>
  const Item& any(const std::vector<Item>& items) {
    return items[below(items.size())];
  }

  std::vector<std::string> siblings_of(const Node& node) {
    std::vector<std::string> chosen;
    for (const Node& other : before_->graph().nodes) {
      if (&other == &node || (!other.address.empty() && other.parent == node.parent && below(4) == 0))
        chosen.push_back(other.address);
    }
    return chosen;
  }

  bool keep_comments(const gui::Change& change) {
    const bool is_made = document_.edit("Edit", change);
    EXPECT_TRUE(std::ranges::includes(comments_in(document_.text()), comments_in(before_->project.source())))
        << before_->project.source() << "\nbecame\n"
        << document_.text();
    return is_made;
  }

  void change(const gui::Change& change) { keep_comments(change); }

  void keep_wires(const gui::Change& change, const std::string& removed = "") {
    Moves moves;
    const bool is_made = keep_comments([&](Draft& draft) {
      change(draft);
      moves = draft.moves();
    });
    const Wires now = wires_of(document_.revision()->graph(), {});
    EXPECT_TRUE(!is_made || std::ranges::includes(now, wires_of(before_->graph(), moves, removed)))
        << before_->project.source() << "\nbecame\n"
        << document_.text();
  }

  void rewire(const Node& node) {
    const std::vector<Socket> inputs = inputs_behind(*before_, {Card::Kind::node, node.address});
    const std::vector<Socket> outputs = outputs_behind(*before_, {Card::Kind::group, ""});
    if (!inputs.empty() && !outputs.empty())
      change([&](Draft& draft) { connect(draft, any(outputs).block, any(inputs).inlets[0]); });
  }

  void observe(const Node& node) {
    const std::vector<const Block*> blocks = gui::blocks_of(*before_->model, node.address);
    if (document_.section().observers.size() > 3)
      return gui::remove_observer(document_, std::string(any(document_.section().observers).key));
    if (!blocks.empty()) gui::add_observer(document_, any(gui::observer_kinds()), {any(blocks)->address});
  }

  gui::MainWindow& window_;
  gui::Document& document_;
  std::mt19937 random_;
  std::shared_ptr<const Revision> before_;
  const std::vector<std::string> names_{"a",         "data",  "out",   "no",   "null", "010",
                                        "two words", "größe", "x: #1", "<b>&", "group"};
  const std::vector<std::string> values_{
      "", "1", "2", "0.5", "true", "[2, 3]", "tanh", "x + 1", "it's # not: a comment", "two\nlines"};
};

TEST_F(User, UndoesAndRedoesAThousandRandomEdits) {
  constexpr int edits = 1000;
  window.files().load(folder.write("xor.yaml", with_a_comment_on_each_line(read_file(sample_path("xor")))));
  QUndoStack& history = window.document().history();
  RandomEditor editor(window, 1 + testing::GTEST_FLAG(random_seed));
  std::vector<std::string> texts{text()};
  while (history.count() < edits && !HasFailure()) {
    editor.edit();
    if (history.count() == std::ssize(texts)) texts.push_back(text());
    if (history.count() % 20 == 0) QTest::qWait(1);
  }
  EXPECT_TRUE(text().starts_with("# The smallest problem that needs a hidden layer."));
  for (int index = history.count() - 1; index >= 0; --index) {
    history.undo();
    ASSERT_EQ(text(), texts[index]);
    if (index % 50 == 0) QTest::qWait(1);
  }
  EXPECT_FALSE(window.document().is_modified());
  for (int index = 1; index <= history.count(); ++index) {
    history.redo();
    ASSERT_EQ(text(), texts[index]);
    if (index % 50 == 0) QTest::qWait(1);
  }
}

}  // namespace
}  // namespace ganglion::test
