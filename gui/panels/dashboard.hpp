// The pinned properties. It hides while there are none.
#pragma once

#include <QScrollArea>

#include "gui/panels/property_form.hpp"

namespace ganglion::gui {

class Dashboard : public QWidget {
 public:
  explicit Dashboard(Document& document);

 private:
  void rebuild();
  void follow_document();
  std::vector<std::pair<std::string, const NodeType*>> pinned() const;

  Document& document_;
  QScrollArea* area_;
  PropertyForm* form_ = nullptr;
  std::vector<std::pair<std::string, const NodeType*>> shown_;
};

}  // namespace ganglion::gui
