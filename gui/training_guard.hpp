// Learned weights are in no project file, so dropping them takes a question of its own.
#pragma once

#include <QWidget>

#include "gui/session.hpp"

namespace ganglion::gui {

// Asks for the file. Returns whether the checkpoint was ordered.
bool order_checkpoint(QWidget* parent, const Document& document, Session& session);

// Asks only if much time has gone into the weights since they were saved.
bool may_drop_training(QWidget* parent, const Document& document, Session& session);

}  // namespace ganglion::gui
