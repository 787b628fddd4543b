#include "gui/training_guard.hpp"

#include "base/text.hpp"
#include "gui/dialogs.hpp"
#include "gui/words.hpp"

namespace ganglion::gui {

bool order_checkpoint(QWidget* parent, const Document& document, Session& session) {
  const auto path = ask_where_to_save(parent, "Save a checkpoint", "Checkpoints", "safetensors",
                                      folder_for(document) / (document.path().stem().string() + ".safetensors"));
  if (path) session.run().save_checkpoint(*path);
  return path.has_value();
}

bool may_drop_training(QWidget* parent, const Document& document, Session& session) {
  if (!session.has_training_to_lose()) return true;
  const int answer =
      ask(parent, QString("Save what %1 has learned?").arg(document.name()),
          QString("It is at step %1. The editor keeps its latest runs for a while, but only a checkpoint lasts.")
              .arg(qt(with_commas(session.snapshot()->steps))),
          {"Save a checkpoint…", "Discard", "Cancel"});
  if (answer != 0) return answer == 1;
  session.run().pause();
  if (!order_checkpoint(parent, document, session)) return false;
  session.wait();
  return !session.has_training_to_lose();
}

}  // namespace ganglion::gui
