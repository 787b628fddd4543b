// Keeps a dock for each observer of the project, where the project says, and writes back where the user drags them.
#pragma once

#include <QMainWindow>

#include "gui/observers/observer_dock.hpp"

namespace ganglion::gui {

class ObserverDocks : public QObject {
 public:
  ObserverDocks(QMainWindow& window, Document& document, Session& session);

  // Puts them where the project says, whatever has moved them since.
  void place_afresh();

 protected:
  bool eventFilter(QObject* watched, QEvent* event) override;

 private:
  void follow_document();
  // The keys `dock`, `behind`, `size` and `at` of each observer, in their order on the screen.
  yaml::Value wanted_places() const;
  yaml::Value actual_places() const;

  void place_docks(const yaml::Value& places);
  void leave_room_for_canvas();
  void record_places();

  QMainWindow& window_;
  Document& document_;
  Session& session_;
  std::map<std::string, ObserverDock*> docks_;
  std::string placed_;
  std::string places_at_press_;
};

}  // namespace ganglion::gui
