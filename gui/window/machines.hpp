// Asks on which machine the simulation should run.
#pragma once

#include <QWidget>

#include "gui/session.hpp"

namespace ganglion::gui {

// The run moves there with its weights.
void choose_machine(QWidget* parent, Session& session);

// Empty if the user cancels.
std::optional<remote::Destination> ask_for_run(QWidget* parent);

// A few words, or none if the run is at hand.
QString link_trouble(Session& session);

// Before the window closes. Returns false if the user cancels.
bool ask_to_leave_running(QWidget* parent, Session& session);

}  // namespace ganglion::gui
