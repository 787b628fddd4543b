// The lists of a node's tasks and of its memory blocks.
#pragma once

#include <QWidget>

#include "gui/document.hpp"

namespace ganglion::gui {

// Both follow the document's edits, and hide while they are empty.
QWidget* make_task_list(Document& document, const std::string& node);
QWidget* make_block_list(Document& document, const std::string& node);

}  // namespace ganglion::gui
