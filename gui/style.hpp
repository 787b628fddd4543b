#pragma once

class QStyle;

namespace ganglion::gui {

// Fusion, with flat controls in the theme's colours where a style sheet would need image files.
QStyle* make_style();

}  // namespace ganglion::gui
