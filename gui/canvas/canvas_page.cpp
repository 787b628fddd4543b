#include "gui/canvas/canvas_page.hpp"

#include <QBoxLayout>

#include "editing/local_group.hpp"
#include "editing/stack_edits.hpp"
#include "gui/canvas/node_search.hpp"
#include "gui/observers/observer_edits.hpp"
#include "gui/widgets.hpp"
#include "gui/words.hpp"

namespace ganglion::gui {

CanvasPage::CanvasPage(Document& document, Session& session, Focus& focus)
    : document_(document),
      focus_(focus),
      canvas_(new Canvas(document, session, focus)),
      instructions_(new Instructions(document)),
      bar_(new QHBoxLayout),
      crumbs_(new QHBoxLayout),
      notice_(plain_label("")) {
  make_actions();
  make_graph_actions();
  QBoxLayout* layout = lay_out_panel(*this, QBoxLayout::TopToBottom, {}, 0);
  layout->addLayout(bar_);
  layout->addWidget(instructions_);
  layout->addWidget(canvas_, 1);
  bar_->setContentsMargins(4, 2, 4, 2);
  bar_->setSpacing(2);
  bar_->addLayout(crumbs_);
  bar_->addStretch();
  bar_->addWidget(make_local_button_ = button_for(make_local_, Qt::ToolButtonTextOnly));
  make_local_button_->setObjectName(make_local_->text());
  set_look(*make_local_button_, "link");
  bar_->addSpacing(8);
  bar_->addWidget(button_for(find_));
  for (QAction* action : {add_, arrange_, fit_}) bar_->addWidget(labelled_buttons_.emplace_back(button_for(action)));

  notice_->setParent(this);
  notice_->setObjectName("notice");
  notice_->setAttribute(Qt::WA_TransparentForMouseEvents);
  notice_->hide();
  notice_timer_.setSingleShot(true);
  connect(&notice_timer_, &QTimer::timeout, notice_, &QWidget::hide);
  connect(&document, &Document::replaced, notice_, &QWidget::hide);
  connect(&document, &Document::changed, notice_, &QWidget::hide);
  connect(&document, &Document::refused, this, [this](const QString& cause) { show_notice(cause, true); });
  connect(&canvas_->edits(), &CanvasEdits::remarked, this, &CanvasPage::show_notice);
  connect(canvas_, &Canvas::menu_asked, this, &CanvasPage::show_menu);
  connect(canvas_, &Canvas::part_selected, this, &CanvasPage::follow_focus);
  connect(&focus, &Focus::selection_changed, this, &CanvasPage::follow_focus);
  connect(&document, &Document::changed, this, &CanvasPage::follow_focus);
  connect(&document, &Document::replaced, this, &CanvasPage::follow_focus);
  follow_focus();
}

// Its keys work only while the canvas has the focus, so that they stay free for text fields.
QAction* CanvasPage::add_action(const QString& text, const QList<QKeySequence>& shortcuts,
                                const std::function<void()>& act) {
  QAction* action = make_action(this, text, shortcuts, act);
  action->setShortcutContext(Qt::WidgetShortcut);
  canvas_->addAction(action);
  return action;
}

void CanvasPage::make_actions() {
  using Key = QKeySequence;
  CanvasEdits& edits = canvas_->edits();
  add_ = add_action("Add node", {Key("Shift+A")}, [this] { canvas_->add_node(); });
  paste_ = add_action("Paste", {Key::Paste}, [this, &edits] { edits.paste(canvas_->place_of_interest()); });
  rename_ = add_action("Rename", {Key("F2")}, [this, &edits] {
    if (canvas_->selected_annotation()) return edits.reword(*canvas_->selected_annotation());
    Q_EMIT canvas_->rename_asked();
  });
  remove_ = add_action("Delete", {Key::Delete, Key("Backspace")}, [this] { canvas_->remove_selection(); });
  on_nodes_ = {add_action("Cut", {Key::Cut},
                          [&edits] {
                            edits.copy();
                            edits.remove();
                          }),
               add_action("Copy", {Key::Copy}, [&edits] { edits.copy(); }),
               add_action("Duplicate", {Key("Ctrl+D")}, [&edits] { edits.duplicate(); }),
               add_action("Group…", {Key("Ctrl+G")}, [this, &edits] { edits.group(canvas_->place_of_interest()); })};
  on_group_ = {add_action("Go into the group", {Key("Return")}, [this] { focus_.open(focus_.subject()); }),
               add_action("Ungroup", {Key("Ctrl+Shift+G")}, [&edits] { edits.ungroup(); })};
  QAction* select_all = add_action("Select all", {Key::SelectAll}, [this] { canvas_->select_all(); });
  edit_actions_ = {on_nodes_[0], on_nodes_[1], paste_,  on_nodes_[2], remove_,     select_all,
                   nullptr,      add_,         rename_, on_nodes_[3], on_group_[1]};

  arrange_ = add_action("Arrange", {Key("Ctrl+L")}, [&edits] { edits.arrange(); });
  fit_ = add_action("Fit", {Key("Home"), Key("F")}, [this] { canvas_->fit(); });
  leave_ = add_action("Go out of the group\tEsc", {}, [this] { focus_.leave(); });
  const auto zoom = [this](double factor) {
    return [this, factor] { canvas_->zoom_by(factor, canvas_->rect().center()); };
  };
  view_actions_ = {fit_,
                   add_action("Zoom in", {Key::ZoomIn, Key("Ctrl+=")}, zoom(1.25)),
                   add_action("Zoom out", {Key::ZoomOut}, zoom(0.8)),
                   arrange_,
                   nullptr,
                   on_group_[0],
                   leave_,
                   add_action("Open the project at this group", {}, [this] {
                     document_.edit("Set the first view", [&](editing::Draft& draft) {
                       draft.editor_section().set("view", yaml::Value::scalar(focus_.level()));
                       if (focus_.level().empty()) draft.editor_section().erase("view");
                     });
                   })};
  add_->setIcon(icon(Icon::add));
  arrange_->setIcon(icon(Icon::arrange));
  fit_->setIcon(icon(Icon::fit));
}

// Those that help with a large graph.
void CanvasPage::make_graph_actions() {
  using Key = QKeySequence;
  CanvasEdits& edits = canvas_->edits();
  find_ = add_action("Find a node…", {Key::Find}, [this] {
    if (isVisible()) search_nodes(*canvas_, *document_.revision(), focus_);
  });
  find_->setShortcutContext(Qt::WindowShortcut);
  find_->setIcon(icon(Icon::search));
  note_ = add_action("Add a note", {Key("Shift+N")}, [this, &edits] { edits.add_note(canvas_->place_of_interest()); });
  QAction* frame = add_action("Put in a frame", {Key("Ctrl+J")}, [&edits] { edits.add_frame(); });
  unframe_ = add_action("Take out of the frame", {Key("Ctrl+Shift+J")}, [&edits] { edits.leave_frames(); });
  QAction* rejoin = add_action("Delete and rejoin", {Key("Ctrl+Del"), Key("Ctrl+Backspace")},
                               [&edits] { edits.remove_and_rejoin(); });
  make_local_ = add_action("Make the group local", {}, [this, &edits] { edits.make_local(subject_from_a_file()); });
  make_local_->setToolTip("These nodes come from a file. Copy them into the project, where you can change them all.");
  on_nodes_ += QList{frame, rejoin};
  edit_actions_.insert(edit_actions_.indexOf(remove_) + 1, rejoin);
  edit_actions_ += QList<QAction*>{make_local_, nullptr, find_, note_, frame, unframe_};
  view_actions_ += instructions_->toggle_action();
}

std::string CanvasPage::subject_from_a_file() const {
  return editing::group_from_a_file(*document_.revision(),
                                    focus_.selection().size() == 1 ? focus_.subject() : focus_.level());
}

void CanvasPage::follow_focus() {
  const std::size_t selected = focus_.selection().size();
  const Node* node = selected == 1 ? document_.revision()->find_node(focus_.subject()) : nullptr;
  for (QAction* action : on_nodes_) action->setEnabled(selected > 0);
  const bool is_leaf = node != nullptr && node->is(Nesting::leaf);
  on_group_[0]->setEnabled(node != nullptr && focus_.can_open(node->address));
  on_group_[0]->setText(is_leaf && on_group_[0]->isEnabled() ? "Show the equations" : "Go into the group");
  on_group_[1]->setEnabled(on_group_[0]->isEnabled() && !is_leaf);
  rename_->setEnabled(node != nullptr || canvas_->selected_annotation());
  unframe_->setEnabled(std::ranges::any_of(
      focus_.selection(), [this](const std::string& each) { return canvas_->diagram().frame_of(each) != nullptr; }));
  make_local_->setEnabled(!subject_from_a_file().empty());
  make_local_button_->setVisible(!editing::group_from_a_file(*document_.revision(), focus_.level()).empty());
  leave_->setEnabled(!focus_.level().empty());

  const QStringList crumbs =
      QStringList{qt(document_.revision()->graph().name)} + qt(focus_.level()).split('/', Qt::SkipEmptyParts);
  if (std::exchange(shown_crumbs_, crumbs) == crumbs) return fit_bar();
  clear_layout(*crumbs_);
  for (int depth = 0; depth < crumbs.size(); ++depth) {
    // The body of a Stack is its first copy, and goes by the stack's name.
    const auto is_body = [&](int at) {
      return editing::is_copy(document_.revision()->graph(), crumbs.mid(1, at).join('/').toStdString());
    };
    if (is_body(depth)) continue;
    auto* crumb = new QToolButton;
    crumb->setObjectName(QString("crumb %1").arg(depth));
    crumb->setAccessibleName(crumbs[depth].simplified());
    crumb->setFocusPolicy(Qt::NoFocus);
    crumb->setSizePolicy(QSizePolicy::Maximum, QSizePolicy::Fixed);
    crumb->setMinimumWidth(24);
    set_look(*crumb, depth + (is_body(depth + 1) ? 2 : 1) >= crumbs.size() ? "here" : "");
    connect(crumb, &QToolButton::clicked, this,
            [this, group = crumbs.mid(1, depth).join('/').toStdString()] { focus_.enter(group); });
    if (depth > 0) crumbs_->addWidget(plain_label("›", "faint"));
    crumbs_->addWidget(crumb);
  }
  fit_bar();
}

// Where room is short, the buttons lose their words first, and then the longest crumbs are shortened.
void CanvasPage::fit_bar() {
  const auto fits = [this](Qt::ToolButtonStyle style, int longest) {
    for (QToolButton* button : labelled_buttons_) button->setToolButtonStyle(style);
    for (int index = 0; index < crumbs_->count(); ++index) {
      QWidget* part = crumbs_->itemAt(index)->widget();
      if (auto* crumb = qobject_cast<QToolButton*>(part))
        crumb->setText(as_menu_text(fontMetrics().elidedText(crumb->accessibleName(), Qt::ElideRight, longest)));
      part->show();  // or a new one would not count yet
    }
    crumbs_->invalidate();
    bar_->invalidate();
    return bar_->sizeHint().width() <= width();
  };
  int longest = 280;
  if (fits(Qt::ToolButtonTextBesideIcon, longest)) return;
  while (!fits(Qt::ToolButtonIconOnly, longest) && longest > 40) longest -= 20;
}

void CanvasPage::show_menu(QPoint place, bool is_on_something) {
  QMenu menu(this);
  if (!is_on_something) menu.addActions({add_, note_, paste_, find_, arrange_, fit_});
  if (canvas_->has_selected_wire()) menu.addAction(add_);
  if (focus_.selection().size() == 1) {
    QMenu* observe = menu.addMenu("Observe");
    fill_node_menu(*observe, document_, focus_.subject());
    observe->setEnabled(!observe->isEmpty());
    menu.addSeparator();
  }
  for (QAction* action : on_group_ + QList{make_local_} + on_nodes_ + QList{unframe_, rename_, remove_}) {
    if (is_on_something && action->isEnabled()) menu.addAction(action);
  }
  menu.exec(place);
}

void CanvasPage::show_notice(const QString& text, bool is_wrong) {
  notice_->setText(text.size() > 600 ? text.left(600) + "…" : text);
  set_look(*notice_, is_wrong ? "alarm" : "notice");
  notice_->setContentsMargins(13, 9, 13, 9);
  place_notice();
  notice_->show();
  notice_->raise();
  notice_timer_.start(4000 + 50 * static_cast<int>(notice_->text().size()));
}

void CanvasPage::place_notice() {
  const int wide = std::min({notice_->fontMetrics().horizontalAdvance(notice_->text()) + 44, width() - 40, 680});
  const int tall = notice_->heightForWidth(wide);
  notice_->setGeometry((width() - wide) / 2, height() - tall - 12, wide, tall);
}

void CanvasPage::resizeEvent(QResizeEvent* /*event*/) {
  place_notice();
  fit_bar();
}

}  // namespace ganglion::gui
