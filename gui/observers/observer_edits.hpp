// Edits of `editor.observers`, and the menus that lead to them.
#pragma once

#include "gui/document.hpp"
#include "gui/observers/observer.hpp"

class QMenu;

namespace ganglion::gui {

// Its name is made from the first block.
void add_observer(Document& document, const ObserverKind& kind, const std::vector<std::string>& blocks);
void remove_observer(Document& document, const std::string& name);

// Throws an InputError if there is none of that name.
yaml::Entry& observer_entry(editing::Draft& draft, const std::string& name);
void order_observers(editing::Draft& draft, const std::vector<std::string>& names);

// Every way to watch one block.
void fill_block_menu(QMenu& menu, Document& document, const std::string& block);

// A submenu for each of a node's blocks.
void fill_node_menu(QMenu& menu, Document& document, const std::string& node);

// In the order that a user would look for them: outputs, weights, gradients, and the rest.
std::vector<const Block*> blocks_of(const Model& model, const std::string& node);

}  // namespace ganglion::gui
