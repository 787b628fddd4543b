// Offers the last good state of a run that has diverged, and the saved training of a project that has just been opened.
// It is no dialog, so that the run can be looked at first.
#pragma once

#include <QToolBar>

#include "gui/session.hpp"

namespace ganglion::gui {

class OfferBar : public QToolBar {
 public:
  OfferBar(Document& document, Session& session);

 private:
  struct Offer {
    QString text;
    QStringList answers;
    std::vector<std::function<void()>> acts;
  };

  Offer offer() const;
  void refresh();

  Document& document_;
  Session& session_;
  QStringList shown_;  // the text and the answers
};

}  // namespace ganglion::gui
