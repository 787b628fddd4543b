// The first nodes for a user's data: a Dataset that reads it, and a small network that fits its targets.
#pragma once

#include "editing/draft.hpp"
#include "gui/data/table_survey.hpp"

namespace ganglion::gui {

using NodeSettings = std::vector<std::pair<std::string, std::string>>;

// As a property of the type `names` takes them.
std::string names_text(const std::vector<std::string>& names);

// Null if no column can be one.
const SurveyedColumn* likely_target(const TableSurvey& table);
bool looks_like_classes(const SurveyedColumn& column, std::int64_t rows);

// The target may be null.
NodeSettings table_settings(const TableSurvey& table, const SurveyedColumn* target, bool as_classes);

// A spectrogram whose windows last about as long at any sample rate.
NodeSettings sound_settings(const std::filesystem::path& folder);

// At the top of the project. Returns its address.
std::string add_dataset(editing::Draft& draft, const std::filesystem::path& file, const NodeSettings& settings);

struct NetworkPlan {
  std::string dataset;
  enum class Input { rows, images, sounds } input;
  bool picks_a_class;
  std::int64_t outputs;
  std::int64_t rows;
  bool has_test_rows;
};

// Empty unless the Dataset is built, has vectors, images or sounds with targets, and feeds no node yet.
std::optional<NetworkPlan> plan_network(const editing::Revision& revision, const std::string& dataset);

// Also prepares the Dataset's rows where it does not say otherwise, and opens a plot of the loss.
void add_network(editing::Draft& draft, const NetworkPlan& plan);

}  // namespace ganglion::gui
