#pragma once

#include <QWidget>

#include "gui/focus.hpp"

namespace ganglion::gui {

// Lists the nodes of all groups at the top of `view`, and reveals the one that the user picks.
void search_nodes(QWidget& view, const editing::Revision& revision, Focus& focus);

}  // namespace ganglion::gui
