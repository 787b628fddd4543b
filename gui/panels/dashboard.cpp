#include "gui/panels/dashboard.hpp"

#include <QLabel>

#include "gui/widgets.hpp"
#include "gui/words.hpp"

namespace ganglion::gui {

Dashboard::Dashboard(Document& document) : document_(document), area_(upright_scroll_area()) {
  setObjectName("dashboard");
  QBoxLayout* layout = lay_out_panel(*this, QBoxLayout::TopToBottom, {10, 7, 0, 8}, 6);
  layout->addWidget(plain_label("Dashboard", "strong"));
  layout->addWidget(area_);
  setSizePolicy(QSizePolicy::Preferred, QSizePolicy::Fixed);
  connect(&document, &Document::changed, this, &Dashboard::follow_document);
  connect(&document, &Document::replaced, this, &Dashboard::rebuild);
  rebuild();
}

std::vector<std::pair<std::string, const NodeType*>> Dashboard::pinned() const {
  std::vector<std::pair<std::string, const NodeType*>> found;
  for (const std::string& address : document_.section().pinned) {
    const Node* node = document_.revision()->find_node(editing::node_of(address));
    if (property_at(*document_.revision(), address))
      found.emplace_back(address, node != nullptr ? node->type : nullptr);
  }
  return found;
}

void Dashboard::follow_document() { pinned() == shown_ ? form_->refresh() : rebuild(); }

void Dashboard::rebuild() {
  constexpr int most_height = 210;
  discard(area_->takeWidget());
  shown_ = pinned();
  auto* page = new QWidget;
  QBoxLayout* layout = lay_out_panel(*page, QBoxLayout::TopToBottom, {0, 0, 6, 0}, 0);
  layout->addWidget(form_ = new PropertyForm);
  for (const auto& [address, type] : shown_) {
    const std::optional<Property> property = property_at(*document_.revision(), address);
    const std::string node = split_address(editing::node_of(address)).second;
    form_->add(qt(node.empty() ? property->name : node + "." + property->name), document_, address);
    const std::string remark =
        property->live ? editing::remark_on(*document_.revision(), editing::node_of(address)) : "";
    if (!remark.empty()) form_->add_remark(sentence(remark));
  }
  area_->setWidget(page);
  area_->setFixedHeight(std::min(
      std::max(page->sizeHint().height(), page->heightForWidth(minimumSizeHint().expandedTo({300, 0}).width())),
      most_height));
  setHidden(shown_.empty());
}

}  // namespace ganglion::gui
