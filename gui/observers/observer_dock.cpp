#include "gui/observers/observer_dock.hpp"

#include <QCloseEvent>
#include <QInputDialog>
#include <QMenu>
#include <QPainter>
#include <QPointer>
#include <QRegularExpression>

#include "formats/output_file.hpp"
#include "gui/dialogs.hpp"
#include "gui/observers/observer_edits.hpp"
#include "gui/panels/property_form.hpp"
#include "gui/theme.hpp"
#include "gui/widgets.hpp"
#include "gui/words.hpp"

namespace ganglion::gui {

ObserverDock::ObserverDock(Document& document, Session& session, const std::string& name)
    : QDockWidget(as_menu_text(qt(name))), document_(document), session_(session), name_(name) {
  setObjectName("observer " + qt(name));
  QToolButton* more = small_button(Icon::more, "Settings and export");
  connect(more, &QToolButton::clicked, this, [this, more] { show_menu(more->mapToGlobal(more->rect().bottomLeft())); });
  QBoxLayout* bar = give_title_bar(*this, qt(name));
  bar->insertWidget(1, more);
  bar->insertWidget(1, recorder_ = new Recorder(*pages_, session));
  pages_->addWidget(painted_);
  setWidget(pages_);
  connect(this, &QDockWidget::topLevelChanged, this,
          [this](bool floats) { setContentsMargins(floats ? QMargins(1, 1, 1, 1) : QMargins()); });
  connect(this, &QDockWidget::dockLocationChanged, this, [this](Qt::DockWidgetArea area) {
    pages_->setMinimumWidth(area == Qt::LeftDockWidgetArea || area == Qt::RightDockWidgetArea ? 240 : 0);
  });
}

void ObserverDock::paintEvent(QPaintEvent* /*event*/) {
  QPainter painter(this);
  painter.fillRect(rect(), theme().panel);
  painter.setPen(theme().faint);
  if (isFloating()) painter.drawRect(rect().adjusted(0, 0, -1, -1));
}

void ObserverDock::describe(const yaml::Value& description) {
  const ObserverKind* before = sight_.observer.kind;
  description_ = description;
  sight_.model = document_.revision()->model;
  sight_.observer = read_observer(description, *sight_.model);
  titleBarWidget()->setToolTip(as_tip(qt(yaml::to_flow_text(editing::list_of(sight_.observer.written)))));
  if (const ObserverKind* kind = sight_.observer.kind; kind != before) {
    delete std::exchange(own_, kind != nullptr && kind->make_widget != nullptr ? kind->make_widget() : nullptr);
    if (own_ != nullptr) pages_->addWidget(own_);
    if (own_ != nullptr) own_->attach(session_);
  }
  refresh();
}

void ObserverDock::refresh() {
  sight_.snapshot = session_.snapshot();
  ObserverWidget* page = own_ != nullptr && sight_.why_blank().isEmpty() ? own_ : painted_;
  pages_->setCurrentWidget(page);
  page->show_sight(sight_);
}

void ObserverDock::closeEvent(QCloseEvent* event) {
  event->ignore();
  remove_observer(document_, name_);
}

void ObserverDock::contextMenuEvent(QContextMenuEvent* event) { show_menu(event->globalPos()); }

void ObserverDock::show_menu(QPoint place) {
  QMenu* menu = make_popup_menu(parentWidget());
  menu->addAction("Settings…", this, [this, place] { show_settings(place); });
  menu->addAction("Rename…", this, [this] { rename(); });
  menu->addSeparator();
  menu->addAction("Export PNG…", this, [this] { export_as("png"); });
  menu->addAction("Export CSV…", this, [this] { export_as("csv"); })->setEnabled(sight_.why_blank().isEmpty());
  menu->addAction(recorder_->is_recording() ? "Stop recording" : "Record…", this, [this] {
    recorder_->is_recording() ? recorder_->stop() : recorder_->ask_and_start(proposed_file("gif"));
  });
  menu->popup(place);
}

void ObserverDock::show_settings(QPoint place) {
  std::vector<Property> properties{{.name = "kind",
                                    .type = PropertyType::choice,
                                    .help = "of observer",
                                    .required = true,
                                    .choices = names_of(observer_kinds())},
                                   {.name = "blocks", .help = "an address, or a list of them in brackets"}};
  if (const ObserverKind* kind = sight_.observer.kind)
    properties.insert(properties.end(), kind->options.begin(), kind->options.end());
  auto* popup = new QFrame(this, Qt::Popup);
  auto* form = new PropertyForm;
  lay_out_panel(*popup, QBoxLayout::TopToBottom, {12, 12, 12, 12}, 0)->addWidget(form);
  set_look(*popup, "popup");
  for (const Property& property : properties) {
    const auto read = [this, key = property.name] { return description_.find(key); };
    form->add(qt(property.name), property,
              {read, [this, popup, place, key = property.name](const std::string& text, int /*gesture*/) {
                 document_.edit("Change observer", [&](editing::Draft& draft) {
                   yaml::Value& description = observer_entry(draft, name_).value;
                   description.set(key, parse_setting(text));
                   if (text.empty()) description.erase(key);
                 });
                 if (key != "kind") return;
                 popup->close();
                 QTimer::singleShot(0, this, [this, place] { show_settings(place); });
               }});
  }
  connect(&document_, &Document::changed, form, &PropertyForm::refresh, Qt::QueuedConnection);
  popup->resize(300, popup->sizeHint().height());
  // Above the observer if there is room, so that each change can be seen.
  const int above = mapToGlobal(QPoint()).y() - popup->height() - 4;
  show_popup(*popup, {std::min(place.x(), mapToGlobal(rect().topRight()).x() - popup->width()),
                      above >= 0 ? above : place.y()});
}

// A dialog runs the event loop, in which this dock may go. So these two take what they need first.
void ObserverDock::rename() {
  Document& document = document_;
  const std::string old_name = name_;
  const std::string name =
      QInputDialog::getText(parentWidget(), "Rename observer", "Name", QLineEdit::Normal, qt(name_))
          .trimmed()
          .toStdString();
  if (name.empty() || name == old_name) return;
  document.edit("Rename observer", [&](editing::Draft& draft) {
    if (draft.editor_section().map_at("observers", false).find(name) != nullptr)
      refuse("there is already an observer '{}'", name);
    observer_entry(draft, old_name).key = name;
  });
}

std::filesystem::path ObserverDock::proposed_file(const QString& suffix) const {
  const QString name =
      qt(name_).replace(QRegularExpression("[^\\w-]+", QRegularExpression::UseUnicodePropertiesOption), "-");
  return folder_for(document_) / (name + "." + suffix).toStdString();
}

void ObserverDock::export_as(const QString& suffix) {
  QWidget* window = parentWidget();
  if (suffix != "png" && sight_.snapshot->is_draft) {
    ask(window, "Pause the run first", "While a remote run goes, its pictures come only roughly.", {"Close"});
    return;
  }
  const std::string content = suffix == "png" ? png_of(pages_->grab()) : sight_.observer.kind->csv(sight_);
  const auto path = ask_where_to_save(window, "Export", suffix.toUpper() + " files", suffix, proposed_file(suffix));
  if (!path) return;
  attempt(window, "Cannot export", [&] {
    const OutputFile file(*path, suffix == "png" ? FileKind::picture : FileKind::table,
                          content.substr(0, content.find('\n')));
    for (const std::string& note : file.replace(content)) ask(window, "The earlier file is kept", qt(note), {"Close"});
  });
}

}  // namespace ganglion::gui
