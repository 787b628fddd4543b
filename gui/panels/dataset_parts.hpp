// What the inspector tells of a Dataset's data. Each part follows the document, and is empty where nothing is known.
#pragma once

#include <QWidget>

#include "gui/document.hpp"

namespace ganglion::gui {

// Its rows and classes, and the offer of a network.
QWidget* make_data_summary(Document& document, const std::string& node);
QWidget* make_column_list(Document& document, const std::string& node);

}  // namespace ganglion::gui
