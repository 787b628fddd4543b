#include "gui/panels/node_parts.hpp"

#include <fmt/ranges.h>

#include <QBoxLayout>
#include <QCheckBox>
#include <QLabel>
#include <QLocale>
#include <QMenu>
#include <QToolButton>

#include "editing/diagram.hpp"
#include "editing/node_edits.hpp"
#include "gui/observers/observer_edits.hpp"
#include "gui/panels/following_list.hpp"
#include "gui/widgets.hpp"
#include "gui/words.hpp"

namespace ganglion::gui {
namespace {

// Until the node is built, all that its type may have. One that is switched off is always listed.
std::vector<std::string> tasks_of(const Model& model, const Node& node) {
  const BuiltNode& built = model.nodes[model.graph.by_address.at(node.address)];
  std::vector<std::string> names;
  if (node.type == nullptr) return names;
  for (const Described& task : node.type->tasks) {
    if (!built.built || node.tasks_off.contains(task.name) || find_named(built.tasks, task.name) != nullptr)
      names.push_back(task.name);
  }
  return names;
}

class TaskList : public FollowingList {
 public:
  using FollowingList::FollowingList;

 protected:
  void follow(const Node& node) override {
    const std::vector<std::string> tasks = tasks_of(*document().revision()->model, node);
    if (start_over(fmt::format("{}", fmt::join(tasks, " ")))) {
      boxes_.clear();
      for (const std::string& task : tasks) add_box(node, task);
    }
    for (const auto& [task, box] : boxes_) box->setChecked(!node.tasks_off.contains(task));
  }

 private:
  void add_box(const Node& node, const std::string& task) {
    auto* box = new QCheckBox(as_menu_text(QString("%1. %2").arg(boxes_.size() + 1).arg(qt(task))));
    box->setObjectName("task " + qt(task));
    box->setToolTip(as_tip(sentence(find_named(node.type->tasks, task)->help)));
    connect(box, &QCheckBox::clicked, this, [this, address = node.address, task](bool on) {
      if (!document().edit(qt((on ? "Switch on " : "Switch off ") + task),
                           [&](editing::Draft& draft) { editing::switch_task(draft, address, task, on); }))
        follow_document();
    });
    add_row(boxes_[task] = box);
  }

  std::map<std::string, QCheckBox*> boxes_;
};

class BlockList : public FollowingList {
 public:
  using FollowingList::FollowingList;

 protected:
  void follow(const Node& node) override {
    const std::vector<const Block*> blocks = blocks_of(*document().revision()->model, node.address);
    std::string description;
    for (const Block* block : blocks) description += block->address + shape_text(block->shape);
    if (!start_over(description)) return;
    for (const Block* block : blocks) add_block(node, *block);
  }

 private:
  void add_block(const Node& node, const Block& block) {
    const std::string name = editing::member_of(block.address);
    auto* row = new QWidget;
    QBoxLayout* cells = lay_out_panel(*row, QBoxLayout::LeftToRight, {}, 6);
    cells->addWidget(new ElidedLabel(qt(name)), 1);
    for (const QString& text : {qt(editing::shape_label(block.shape)),
                                QLocale::c()
                                    .formattedDataSize(static_cast<qint64>(block.bytes()), 1, QLocale::DataSizeSIFormat)
                                    .replace("bytes", "B")}) {
      QLabel* cell = plain_label(text, "detail");
      cell->setWordWrap(false);
      cell->setMinimumWidth(std::max(54, cell->sizeHint().width()));
      cell->setAlignment(Qt::AlignRight | Qt::AlignVCenter);
      cells->addWidget(cell);
    }
    const Described* declared = find_named(node.type->blocks, name);
    row->setToolTip(as_tip(qt(declared != nullptr ? block.address + ": " + declared->help : block.address)));
    QToolButton* eye = small_button(Icon::eye, "Observe");
    eye->setObjectName("observe " + qt(name));
    connect(eye, &QToolButton::clicked, this, [this, eye, address = block.address] {
      QMenu* menu = make_popup_menu(window());
      fill_block_menu(*menu, document(), address);
      menu->popup(eye->mapToGlobal(eye->rect().bottomLeft()));
    });
    cells->addWidget(eye);
    add_row(row);
  }
};

}  // namespace

QWidget* make_task_list(Document& document, const std::string& node) {
  return filled(new TaskList(document, node, "TASKS"));
}

QWidget* make_block_list(Document& document, const std::string& node) {
  return filled(new BlockList(document, node, "MEMORY BLOCKS"));
}

}  // namespace ganglion::gui
