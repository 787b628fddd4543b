#include "gui/observers/observer_edits.hpp"

#include <QMenu>
#include <algorithm>

#include "editing/diagram.hpp"
#include "editing/equation_nodes.hpp"
#include "gui/words.hpp"
#include "live/connection_picture.hpp"

namespace ganglion::gui {
namespace {

bool is_named_after_a_weight(const Model& model, const Block& block) {
  return std::ranges::any_of(model.nodes[model.owner_of(block.address)].blocks, [&](BlockId id) {
    return model.blocks[id].role == Role::weight && block.role != Role::weight &&
           block.address.starts_with(model.blocks[id].address + "_");
  });
}

void offer_joining(QMenu& menu, Document& document, const Block& block) {
  const Model& model = *document.revision()->model;
  for (const yaml::Entry& entry : document.section().observers) {
    Observer observer = read_observer(entry.value, model);
    if (!observer.problem.empty() || observer.blocks.empty() || observer.blocks.size() >= observer.kind->most_blocks ||
        std::ranges::count(observer.blocks, block.address) > 0) {
      continue;
    }
    observer.written.push_back(block.address);
    yaml::Value joined = entry.value;
    joined.set("blocks", editing::list_of(observer.written));
    if (!read_observer(joined, model).problem.empty()) continue;
    menu.addAction(as_menu_text("Add to " + qt(entry.key)), [&document, name = entry.key, blocks = observer.written] {
      document.edit("Add to observer", [&](editing::Draft& draft) {
        observer_entry(draft, name).value.set("blocks", editing::list_of(blocks));
      });
    });
  }
}

}  // namespace

void add_observer(Document& document, const ObserverKind& kind, const std::vector<std::string>& blocks) {
  document.edit("Add observer", [&](editing::Draft& draft) {
    yaml::Value& observers = draft.editor_section().map_at("observers", false);
    if (observers.entries.empty()) observers.flow = false;
    const std::string stem = blocks.empty() ? "Printed text" : blocks[0];
    std::string name = stem;
    for (int number = 2; observers.find(name) != nullptr; ++number) name = fmt::format("{} ({})", stem, number);
    observers.set(name, describe_observer(kind, blocks));
  });
}

void remove_observer(Document& document, const std::string& name) {
  document.edit("Close observer", [&](editing::Draft& draft) {
    yaml::Value& observers = draft.editor_section().map_at("observers", false);
    observers.erase(name);
    draft.let_comments_go();
    if (observers.entries.empty()) draft.editor_section().erase("observers");
  });
}

yaml::Entry& observer_entry(editing::Draft& draft, const std::string& name) {
  std::vector<yaml::Entry>& entries = draft.editor_section().map_at("observers", false).entries;
  const auto entry = std::ranges::find(entries, name, &yaml::Entry::key);
  if (entry == entries.end()) refuse("there is no observer '{}'", name);
  return *entry;
}

// The text keeps the order of keys that stay, so all but the first go and come back.
void order_observers(editing::Draft& draft, const std::vector<std::string>& names) {
  draft.settle();
  const auto observers = [&]() -> yaml::Value& { return draft.editor_section().map_at("observers", false); };
  if (std::ranges::equal(observers().entries, names, {}, &yaml::Entry::key)) return;
  std::vector<yaml::Entry> ordered;
  for (const std::string& name : names) {
    yaml::Entry& entry = ordered.emplace_back(observer_entry(draft, name));
    if (!observers().flow) entry.lines = yaml::lines_of(draft.project().source(), entry);
  }
  observers().entries = {ordered.front()};
  draft.settle();
  observers().entries = ordered;
}

void fill_block_menu(QMenu& menu, Document& document, const std::string& block) {
  const Model& model = *document.revision()->model;
  const Block* found = model.find_block(block);
  if (found == nullptr) return;
  if (live::is_too_large_to_observe(*found))
    return menu.addAction("Too large to show; see 'matrix'")->setEnabled(false);
  for (const ObserverKind& kind : observer_kinds()) {
    if (kind.suits(*found, model))
      menu.addAction(kind.title, [&document, &kind, block] { add_observer(document, kind, {block}); });
  }
  menu.addSeparator();
  offer_joining(menu, document, *found);
  if (!preview_of(block, model).problem.empty()) return;
  const bool is_shown = std::ranges::count(document.section().previews, block) > 0;
  menu.addAction(is_shown ? "Hide from the node" : "Show on the node", [&document, block, is_shown] {
    document.edit("Change preview", [&](editing::Draft& draft) {
      for (const std::string& other : document.section().previews) {
        if (editing::node_of(other) == editing::node_of(block)) editing::set_listed(draft, "previews", other, false);
      }
      editing::set_listed(draft, "previews", block, !is_shown);
    });
  });
}

void fill_node_menu(QMenu& menu, Document& document, const std::string& node) {
  const Model& model = *document.revision()->model;
  for (const Block* block : blocks_of(model, node))
    fill_block_menu(
        *menu.addMenu(as_menu_text(qt(editing::member_of(block->address) + "\t" + editing::shape_label(block->shape)))),
        document, block->address);
  const std::vector<HostRing>& rings = model.nodes[model.graph.by_address.at(node)].io.rings;
  if (std::ranges::count(rings, HostRing::Direction::sink, &HostRing::direction) > 0)
    menu.addAction("Printed text", [&document] { add_observer(document, *find_named(observer_kinds(), "text"), {}); });
}

std::vector<const Block*> blocks_of(const Model& model, const std::string& node) {
  std::vector<const Block*> blocks;
  const std::string prefix = node + ".";
  for (const Block& block : model.blocks) {
    if (block.address.starts_with(prefix) && !editing::is_generated(model, block)) blocks.push_back(&block);
  }
  std::ranges::stable_sort(blocks, {}, [&](const Block* block) {
    // The names in a user's equations come before all that follows from them.
    const bool is_users = editing::has_equations(model.graph.nodes[model.owner_of(block->address)].base_type()) &&
                          block->role != Role::delta && !is_named_after_a_weight(model, *block);
    return (block->role == Role::delta ? 3 : 2 * static_cast<int>(block->role)) + (is_users ? 0 : 100);
  });
  return blocks;
}

}  // namespace ganglion::gui
