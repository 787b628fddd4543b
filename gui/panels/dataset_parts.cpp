#include "gui/panels/dataset_parts.hpp"

#include <fmt/ranges.h>

#include <QPushButton>

#include "base/text.hpp"
#include "formats/samples/data_recipe.hpp"
#include "gui/data/starter.hpp"
#include "gui/panels/following_list.hpp"

namespace ganglion::gui {
namespace {

// Null unless it is built.
const DataSource* built_source(const editing::Revision& revision, const Node& node) {
  const BuiltNode& built = revision.model->nodes[revision.graph().by_address.at(node.address)];
  return built.built && built.source && built.source->recipe ? &*built.source : nullptr;
}

std::string summary_of_data(const editing::Revision& revision, const Node& node) {
  const DataSource* source = built_source(revision, node);
  std::vector<std::string> lines;
  if (const std::shared_ptr<const TableSurvey> table = survey_dataset(revision, node.address))
    lines.push_back(fmt::format("The table has {} and {}.", counted(table->rows, "row"),
                                counted(std::ssize(table->columns), "column")));
  if (source != nullptr) {
    const std::string validation =
        source->validation ? fmt::format(", {} for validation", with_commas(source->validation->count)) : "";
    lines.push_back(fmt::format("{} for training{} and {} for testing, each of the shape {}.",
                                counted(source->rows, "sample"), validation, with_commas(source->test_rows),
                                shape_text(source->recipe->row_shape)));
    if (const std::vector<std::string>& classes = source->recipe->classes; !classes.empty())
      lines.push_back(
          fmt::format("{} {}: {}", classes.size(), classes.size() == 1 ? "class" : "classes", list_text(classes)));
  }
  return fmt::format("{}", fmt::join(lines, "\n"));
}

class DataSummary : public FollowingList {
 public:
  using FollowingList::FollowingList;

 protected:
  void follow(const Node& node) override {
    const std::string summary = summary_of_data(*document().revision(), node);
    const bool offers_network = plan_network(*document().revision(), node.address).has_value();
    if (!start_over(summary + (offers_network ? "+" : "")) || summary.empty()) return;
    QLabel* label = plain_label(qt(summary), "detail");
    label->setObjectName("data summary");
    add_row(label);
    if (!offers_network) return;
    auto* button = new QPushButton("Add a network for these targets");
    button->setObjectName("add a network");
    connect(button, &QPushButton::clicked, this, [this, address = node.address] {
      if (const std::optional<NetworkPlan> plan = plan_network(*document().revision(), address))
        document().edit("Add a network", [&](editing::Draft& draft) { add_network(draft, *plan); });
    });
    add_row(button);
  }
};

// Empty while the Dataset cannot be built.
std::string use_of_column(const Node& node, const DataSource* source, const TableSurvey& table, std::size_t place) {
  if (table.named_in(node, "target_column").contains(&table.columns[place])) return "target";
  if (source == nullptr) return "";
  return std::ranges::count(source->recipe->columns, place, &FeatureColumn::place) > 0 ? "feature" : "left out";
}

class ColumnList : public FollowingList {
 public:
  using FollowingList::FollowingList;

 protected:
  void follow(const Node& node) override {
    constexpr std::size_t most_shown = 60;
    const editing::Revision& revision = *document().revision();
    const std::shared_ptr<const TableSurvey> table = survey_dataset(revision, node.address);
    const std::size_t count = table ? table->columns.size() : 0;
    std::vector<std::array<std::string, 3>> rows;
    for (std::size_t place = 0; place < std::min(count, most_shown); ++place) {
      rows.push_back({table->columns[place].title, table->columns[place].description(),
                      use_of_column(node, built_source(revision, node), *table, place)});
    }
    if (!start_over(count == 0 ? "" : fmt::format("{} {}", count, rows))) return;
    for (const auto& [title, description, use] : rows) add_column(title, description, use);
    if (count > most_shown) add_row(plain_label(QString("and %1 more").arg(count - most_shown), "detail"));
  }

 private:
  void add_column(const std::string& title, const std::string& description, const std::string& use) {
    auto* row = new QWidget;
    QBoxLayout* cells = lay_out_panel(*row, QBoxLayout::LeftToRight, {0, 0, 4, 0}, 6);
    cells->addWidget(new ElidedLabel(qt(title), use == "target"), 1);
    for (const std::string& text : {description, use}) {
      QLabel* cell = plain_label(qt(text), "detail");
      cell->setWordWrap(false);
      cell->setMinimumWidth(std::max(48, cell->sizeHint().width()));
      cell->setAlignment(Qt::AlignRight | Qt::AlignVCenter);
      cells->addWidget(cell);
    }
    row->setObjectName("column " + qt(title));
    add_row(row);
  }
};

}  // namespace

QWidget* make_data_summary(Document& document, const std::string& node) {
  return filled(new DataSummary(document, node, ""));
}

QWidget* make_column_list(Document& document, const std::string& node) {
  return filled(new ColumnList(document, node, "COLUMNS"));
}

}  // namespace ganglion::gui
