#include "gui/data/fixes.hpp"

#include "base/nearest_name.hpp"
#include "base/text.hpp"
#include "gui/data/starter.hpp"

namespace ganglion::gui {
namespace {

std::vector<std::string> names_given(const Node& node, const std::string& property) {
  return node.properties.has(property) ? node.properties.names(property) : std::vector<std::string>{};
}

void mend_column_names(const Node& node, const TableSurvey& table, std::vector<editing::Fix>& fixes) {
  const std::vector<std::string> keys = table.keys();
  for (const Property& property : node.type->properties) {
    if (!names_columns(property)) continue;
    const std::vector<std::string> names = names_given(node, property.name);
    for (const std::string& name : names) {
      const std::string* meant =
          table.find(name) != nullptr || parse_integer(name) ? nullptr : nearest_name(name, keys);
      if (meant == nullptr) continue;
      std::vector<std::string> mended = names;
      std::ranges::replace(mended, name, *meant);
      fixes.push_back(editing::setting_fix(editing::replacement_title(name, *meant), node.address + "." + property.name,
                                           names_text(mended)));
    }
  }
}

void mend_cells(const Node& node, const TableSurvey& table, std::vector<editing::Fix>& fixes) {
  std::set<const SurveyedColumn*> asked_for;
  std::set<const SurveyedColumn*> set_aside;
  for (const char* key : {"columns", "category_columns", "target_column"}) asked_for.merge(table.named_in(node, key));
  for (const char* key : {"skip_columns", "series_column"}) set_aside.merge(table.named_in(node, key));
  bool lacks_values = false;
  for (const SurveyedColumn& column : table.columns) {
    const bool is_asked_for = asked_for.contains(&column);
    if (set_aside.contains(&column) || (node.properties.has("columns") && !is_asked_for)) continue;
    if (column.is_usable() || is_asked_for) {
      lacks_values = lacks_values || column.missing > 0;
      continue;
    }
    std::vector<std::string> skipped = names_given(node, "skip_columns");
    skipped.push_back(column.key);
    fixes.push_back(editing::setting_fix("Skip the column " + quoted_start(column.title),
                                         node.address + ".skip_columns", names_text(skipped)));
  }
  if (!lacks_values || node.properties.was_given("missing")) return;
  fixes.push_back(editing::setting_fix("Fill in missing values with the mean", node.address + ".missing", "mean"));
  fixes.push_back(editing::setting_fix("Drop the rows that lack a value", node.address + ".missing", "drop"));
}

}  // namespace

std::vector<editing::Fix> fixes_for(const editing::Revision& revision, const std::string& node) {
  if (std::ranges::count(revision.problems, node, &Diagnostic::node) == 0) return {};
  std::vector<editing::Fix> fixes = editing::spelling_fixes(revision, node);
  const std::shared_ptr<const TableSurvey> table = survey_dataset(revision, node);
  if (table) mend_column_names(*revision.find_node(node), *table, fixes);
  // A wrong name hides every other problem of its node.
  if (!fixes.empty()) return fixes;
  if (table) mend_cells(*revision.find_node(node), *table, fixes);
  std::ranges::move(editing::learning_fixes(revision, node), std::back_inserter(fixes));
  return fixes;
}

}  // namespace ganglion::gui
