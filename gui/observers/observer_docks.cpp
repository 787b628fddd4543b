#include "gui/observers/observer_docks.hpp"

#include <QEvent>
#include <QGuiApplication>
#include <algorithm>
#include <array>

#include "base/text.hpp"
#include "gui/observers/observer_edits.hpp"
#include "gui/widgets.hpp"

namespace ganglion::gui {
namespace {

constexpr std::array place_keys{"dock", "behind", "size", "at"};
constexpr std::array<std::pair<const char*, Qt::DockWidgetArea>, 4> areas{{{"bottom", Qt::BottomDockWidgetArea},
                                                                           {"left", Qt::LeftDockWidgetArea},
                                                                           {"right", Qt::RightDockWidgetArea},
                                                                           {"top", Qt::TopDockWidgetArea}}};

std::string text_at(const yaml::Value& map, const char* key) {
  return map.find(key) != nullptr ? map.find(key)->text : "";
}

QPoint pair_at(const yaml::Value& map, const char* key, QPoint fallback) {
  const std::vector<std::string> words = editing::words_of(map.find(key));
  if (words.size() != 2) return fallback;
  const auto read = [](const std::string& word, int otherwise) {
    return static_cast<int>(std::clamp<std::int64_t>(parse_integer(word).value_or(otherwise), 0, 10'000));
  };
  return {read(words[0], fallback.x()), read(words[1], fallback.y())};
}

yaml::Value pair_of(int first, int second) { return editing::list_of({std::to_string(first), std::to_string(second)}); }

}  // namespace

ObserverDocks::ObserverDocks(QMainWindow& window, Document& document, Session& session)
    : QObject(&window), window_(window), document_(document), session_(session) {
  window.installEventFilter(this);
  connect(&document, &Document::changed, this, &ObserverDocks::follow_document);
  connect(&document, &Document::replaced, this, [this] {
    placed_.clear();
    follow_document();
  });
  connect(&session, &Session::refreshed, this, [this] {
    for (const auto& [name, dock] : docks_) dock->refresh();
  });
}

void ObserverDocks::place_afresh() { place_docks(wanted_places()); }

void ObserverDocks::follow_document() {
  std::map<std::string, ObserverDock*> old = std::exchange(docks_, {});
  live::Watch watch;
  for (const yaml::Entry& entry : document_.section().observers) {
    const auto kept = old.extract(entry.key);
    ObserverDock* dock = docks_[entry.key] = kept ? kept.mapped() : new ObserverDock(document_, session_, entry.key);
    dock->installEventFilter(this);
    dock->describe(entry.value);
    watch.include(dock->watch());
  }
  for (const auto& [name, dock] : old) {
    dock->recorder().stop();
    window_.removeDockWidget(dock);
    discard(dock);
  }
  session_.set_watch(this, watch);
  const yaml::Value places = wanted_places();
  if (std::exchange(placed_, yaml::to_flow_text(places)) != yaml::to_flow_text(places)) place_docks(places);
}

yaml::Value ObserverDocks::wanted_places() const {
  yaml::Value places = yaml::Value::map();
  for (const yaml::Entry& entry : document_.section().observers) {
    yaml::Value& place = places.set(entry.key, yaml::Value::map());
    for (const char* key : place_keys) {
      if (const yaml::Value* value = entry.value.find(key)) place.set(key, *value);
    }
  }
  return places;
}

void ObserverDocks::place_docks(const yaml::Value& places) {
  constexpr QPoint usual_size(320, 290);
  for (const auto& [name, dock] : docks_) {
    if (dock->parent() != nullptr) window_.removeDockWidget(dock);
  }
  QList<QDockWidget*> docked;
  QList<int> widths;
  QList<int> heights;
  for (const yaml::Entry& entry : places.entries) {
    ObserverDock* dock = docks_.at(entry.key);
    const std::string where = text_at(entry.value, "dock");
    const auto* const area = std::ranges::find(areas, where, [](const auto& each) { return std::string(each.first); });
    const QPoint size = pair_at(entry.value, "size", usual_size);
    window_.addDockWidget(area != areas.end() ? area->second : Qt::BottomDockWidgetArea, dock);
    dock->setFloating(where == "floating");
    dock->show();
    const auto front = docks_.find(text_at(entry.value, "behind"));
    if (dock->isFloating()) {
      const QPoint corner = pair_at(entry.value, "at", {});
      const bool is_on_a_screen = !corner.isNull() && QGuiApplication::screenAt(corner) != nullptr;
      dock->setGeometry({is_on_a_screen ? corner : window_.geometry().center(), QSize(size.x(), size.y())});
    } else if (front != docks_.end() && docked.contains(front->second)) {
      window_.tabifyDockWidget(front->second, dock);
    } else {
      docked.append(dock);
      widths.append(size.x());
      heights.append(size.y());
    }
  }
  // A row's widths are shares of the room that it has, and it is as tall as the tallest in it.
  const auto is_in_bottom_row = [&](qsizetype index) {
    return window_.dockWidgetArea(docked[index]) == Qt::BottomDockWidgetArea;
  };
  int total = 0;
  int tallest = 0;
  for (qsizetype index = 0; index < docked.size(); ++index) {
    if (!is_in_bottom_row(index)) continue;
    total += widths[index];
    tallest = std::max(tallest, heights[index]);
  }
  for (qsizetype index = 0; index < docked.size(); ++index) {
    if (is_in_bottom_row(index)) {
      widths[index] = std::max(1, widths[index] * window_.centralWidget()->width() / std::max(total, 1));
      heights[index] = tallest;
    }
    heights[index] = std::clamp(heights[index], 1, std::max(1, window_.height() / 2));
    docked[index]->raise();
  }
  window_.resizeDocks(docked, widths, Qt::Horizontal);
  window_.resizeDocks(docked, heights, Qt::Vertical);
}

yaml::Value ObserverDocks::actual_places() const {
  std::vector<ObserverDock*> docks;
  for (const auto& [name, dock] : docks_) docks.push_back(dock);
  // Qt parks a dock that is behind another's tab off the window.
  const auto is_behind = [](const QDockWidget* dock) { return !dock->isFloating() && dock->geometry().right() < 0; };
  std::ranges::stable_sort(docks, {},
                           [&](const ObserverDock* dock) { return std::pair(is_behind(dock), dock->x() + dock->y()); });
  yaml::Value places = yaml::Value::map();
  for (ObserverDock* dock : docks) {
    yaml::Value& place = places.set(dock->name(), yaml::Value::map());
    const auto* const area =
        std::ranges::find(areas, window_.dockWidgetArea(dock), [](const auto& each) { return each.second; });
    place.set("dock", yaml::Value::scalar(dock->isFloating() || area == areas.end() ? "floating" : area->first));
    for (const QDockWidget* other : window_.tabifiedDockWidgets(dock)) {
      const auto* front = dynamic_cast<const ObserverDock*>(other);
      if (is_behind(dock) && front != nullptr && !is_behind(front))
        place.set("behind", yaml::Value::scalar(front->name()));
    }
    if (!is_behind(dock)) place.set("size", pair_of(dock->width(), dock->height()));
    if (dock->isFloating()) place.set("at", pair_of(dock->x(), dock->y()));
  }
  return places;
}

// Only a drag counts. Qt moves docks for many other reasons, and those must not modify the project.
bool ObserverDocks::eventFilter(QObject* watched, QEvent* event) {
  if (watched == &window_ && event->type() == QEvent::Resize)
    QTimer::singleShot(0, this, &ObserverDocks::leave_room_for_canvas);
  if (event->type() == QEvent::MouseButtonPress) places_at_press_ = yaml::to_flow_text(actual_places());
  if (event->type() == QEvent::MouseButtonRelease) QTimer::singleShot(50, this, &ObserverDocks::record_places);
  return false;
}

void ObserverDocks::leave_room_for_canvas() {
  const int most = window_.height() * 2 / 5;
  for (const auto& [name, dock] : docks_) {
    if (!dock->isFloating() && window_.dockWidgetArea(dock) == Qt::BottomDockWidgetArea && dock->height() > most)
      window_.resizeDocks({dock}, {most}, Qt::Vertical);
  }
}

void ObserverDocks::record_places() {
  const yaml::Value places = actual_places();
  const std::string before = std::exchange(places_at_press_, "");
  if (before.empty() || before == yaml::to_flow_text(places)) return;
  placed_ = yaml::to_flow_text(places);
  document_.edit("Arrange observers", [&](editing::Draft& draft) {
    std::vector<std::string> order;
    for (const yaml::Entry& place : places.entries) {
      yaml::Value& description = observer_entry(draft, order.emplace_back(place.key)).value;
      for (const char* key : place_keys) {
        const yaml::Value* value = place.value.find(key);
        value != nullptr ? void(description.set(key, *value)) : description.erase(key);
      }
    }
    order_observers(draft, order);
  });
}

}  // namespace ganglion::gui
