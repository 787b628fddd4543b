// The edits of notes and frames.
#include "gui/canvas/canvas_edits.hpp"
#include "gui/canvas/text_popup.hpp"
#include "gui/words.hpp"

namespace ganglion::gui {

void CanvasEdits::add_note(QPointF place) {
  ask_for_text(&view_, global_point(place), "", true, [this, place](const QString& text) {
    if (text.isEmpty()) return;
    edit("Add a note", [&](editing::Draft& draft) {
      editing::set_note(draft, {"", text.toStdString(), focus_.level(), view_.diagram().corner_for_note(text, place)});
    });
  });
}

void CanvasEdits::add_frame() {
  std::string title;
  if (!focus_.selection().empty() &&
      edit("Add a frame", [&](editing::Draft& draft) { title = editing::add_frame(draft, focus_.selection()); }))
    reword({true, title});
}

void CanvasEdits::leave_frames() {
  edit("Take out of the frame", [&](editing::Draft& draft) { editing::put_in_frame(draft, "", focus_.selection()); });
}

void CanvasEdits::reword(const AnnotationName& name) {
  const AnnotationItem* item = view_.diagram().annotation(name);
  if (item == nullptr) return;
  ask_for_text(&view_, global_point(item->pos()), item->text(), !name.is_frame, [this, name](const QString& text) {
    document_.edit(name.is_frame ? "Rename the frame" : "Edit the note", [&](editing::Draft& draft) {
      name.is_frame ? editing::rename_frame(draft, name.key, text.toStdString())
                    : editing::set_note(draft, {name.key, text.toStdString(), focus_.level(), std::nullopt});
    });
  });
}

void CanvasEdits::keep_place(const AnnotationName& name) {
  const AnnotationItem* item = view_.diagram().annotation(name);
  if (name.is_frame || item == nullptr) return keep_positions();
  edit("Move", [&](editing::Draft& draft) {
    editing::set_note(draft, {name.key, item->text().toStdString(), focus_.level(),
                              view_.diagram().corner_for_note(item->text(), item->pos())});
  });
}

void CanvasEdits::remove(const AnnotationName& name) {
  document_.edit("Delete", [&](editing::Draft& draft) {
    name.is_frame ? editing::remove_frame(draft, name.key) : editing::set_note(draft, {name.key, "", "", std::nullopt});
  });
}

void CanvasEdits::drop_in_frame(const std::string& title) {
  edit("Move", [&](editing::Draft& draft) { editing::put_in_frame(draft, title, focus_.selection()); });
}

}  // namespace ganglion::gui
