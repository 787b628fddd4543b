// What each column of a table holds, by the rules of a Dataset. It is known even where a Dataset refuses the table.
#pragma once

#include <filesystem>
#include <memory>

#include "editing/revision.hpp"
#include "formats/table/table.hpp"

namespace ganglion::gui {

enum class FileContent { project, checkpoint, model, images, sounds, arrays, table };

// Throws an InputError for a file that is none of these, such as a workbook.
FileContent content_of(const std::filesystem::path& path);

struct SurveyedColumn {
  enum class Kind { numbers, words, identifiers, maybe_identifiers, dates, free_text, empty };

  std::string title;
  std::string key;  // that names it in a property: its name, or else its number
  Kind kind;
  bool has_words;
  std::int64_t missing;
  std::vector<std::string> classes;  // that it would make as a target; for numbers only if they are few and whole

  bool is_usable() const { return kind == Kind::numbers || kind == Kind::words; }
  // A name such as `class_id` may well be that of the labels.
  bool may_be_target() const { return (is_usable() || kind == Kind::maybe_identifiers) && classes.size() != 1; }
  std::string description() const;
};

struct TableSurvey {
  std::int64_t rows;
  std::vector<SurveyedColumn> columns;

  // Null if there is none of that name or number.
  const SurveyedColumn* find(const std::string& name) const;
  std::set<const SurveyedColumn*> named_in(const Node& node, const std::string& property) const;
  std::vector<std::string> keys() const;
};

// The last one is kept while its file stays the same. Throws an InputError.
std::shared_ptr<const TableSurvey> survey_table(const std::filesystem::path& path, const TableOptions& options = {});

// Null unless the node is a Dataset whose file is a table that can be read on this machine.
std::shared_ptr<const TableSurvey> survey_dataset(const editing::Revision& revision, const std::string& node);

bool is_dataset(const Node* node);
bool has_sounds(const Model& model, const std::string& dataset);
bool names_columns(const Property& property);

}  // namespace ganglion::gui
