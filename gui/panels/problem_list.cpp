#include "gui/panels/problem_list.hpp"

#include <QPushButton>

#include "gui/data/fixes.hpp"
#include "gui/widgets.hpp"
#include "gui/words.hpp"

namespace ganglion::gui {
namespace {

class ElidingButton : public QPushButton {
 public:
  explicit ElidingButton(const QString& title) : QPushButton(as_menu_text(title)) {
    setAccessibleName(title);
    setToolTip(as_tip(title));
    setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
  }

 protected:
  void resizeEvent(QResizeEvent* event) override {
    QPushButton::resizeEvent(event);
    setText(as_menu_text(fontMetrics().elidedText(accessibleName(), Qt::ElideRight, width() - 18)));
  }
};

}  // namespace

QWidget* fix_button(Document& document, const editing::Fix& fix) {
  const QString title = sentence(fix.title);
  auto* button = new ElidingButton(title);
  button->setObjectName("fix");
  set_look(*button, "fix");
  // Later, since the edit takes the button away.
  QObject::connect(
      button, &QPushButton::clicked, &document,
      [&document, title, change = fix.change, offered_for = std::weak_ptr(document.revision()->model)] {
        if (offered_for.lock() == document.revision()->model) document.edit(title, change);
      },
      Qt::QueuedConnection);
  return button;
}

void ProblemList::refresh() {
  constexpr int most_nodes_with_fixes = 20;  // each searches the graph
  std::vector<Diagnostic> problems = document_.revision()->problems;
  std::ranges::stable_sort(problems, std::greater(), &Diagnostic::severity);
  problem_count_ = problems.size();
  std::map<std::string, const Diagnostic*> last;
  for (const Diagnostic& problem : problems) last[problem.node] = &problem;
  clear();
  for (int nodes = 0; const Diagnostic& problem : problems) {
    add({problem.severity == Severity::error ? live::Message::Kind::error : live::Message::Kind::warning,
         (problem.node.empty() ? "" : problem.node + ": ") + problem.cause, problem.node});
    if (last[problem.node] == &problem && ++nodes <= most_nodes_with_fixes) add_fixes(problem.node);
  }
}

void ProblemList::add_fixes(const std::string& node) {
  for (const editing::Fix& fix : fixes_for(*document_.revision(), node)) {
    auto* row = new QWidget;
    lay_out_panel(*row, QBoxLayout::LeftToRight, {20, 0, 4, 0}, 0)->addWidget(fix_button(document_, fix));
    auto* item = new QListWidgetItem(this);
    item->setSizeHint({1, 26});
    setItemWidget(item, row);
  }
}

}  // namespace ganglion::gui
