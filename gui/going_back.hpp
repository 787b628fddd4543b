// A state belongs to the project that it ran under, so going back to it also takes the document there, as an edit.
#pragma once

#include "gui/session.hpp"

namespace ganglion::gui {

// Null if the timeline has none with this id.
const live::Moment* find_moment(const live::Timeline& timeline, std::int64_t id);

void go_to_moment(Document& document, Session& session, std::int64_t id);
void resume_training(Document& document, Session& session, const live::SavedTraining& saved);

// "step 1,200 (2026-03-01 14:05)"
QString saved_training_text(const live::SavedTraining& saved);

}  // namespace ganglion::gui
