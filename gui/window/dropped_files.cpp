#include "base/text.hpp"
#include "engine/runtime/checkpoints/checkpoint.hpp"
#include "gui/data/table_survey.hpp"
#include "gui/dialogs.hpp"
#include "gui/training_guard.hpp"
#include "gui/window/file_jobs.hpp"
#include "gui/window/main_window.hpp"
#include "gui/words.hpp"

namespace ganglion::gui {
namespace {

bool has_nodes(const Document& document) { return document.revision()->graph().nodes.size() > 1; }

// The editor proposes a checkpoint's name after its project's.
bool open_project_of(MainWindow& window, const std::filesystem::path& checkpoint) {
  std::optional<std::filesystem::path> project = std::filesystem::path(checkpoint).replace_extension("yaml");
  if (!std::filesystem::is_regular_file(*project)) {
    project = ask_what_to_open(&window, "Open the project of " + qt(checkpoint.filename().string()),
                               "Projects (*.yaml *.yml)", checkpoint.parent_path());
  }
  return project && window.files().open(*project);
}

void take_checkpoint(MainWindow& window, const std::filesystem::path& path) {
  std::optional<std::int64_t> steps;
  if (const Checkpoint checkpoint(path); checkpoint.is_ours()) steps = checkpoint.record().steps;
  const bool needs_project = !has_nodes(window.document());
  if ((needs_project && !open_project_of(window, path)) || !window.run_bar().may_run()) return;
  int answer = steps ? 0 : 1;
  if (steps && !needs_project) {
    answer = ask(&window, "Go on from " + qt(path.filename().string()) + "?",
                 QString("It holds a run at step %1. Loading takes only its weights.").arg(qt(with_commas(*steps))),
                 {"Resume the run", "Load the weights", "Cancel"});
  }
  if (answer == 2 || (!needs_project && !may_drop_training(&window, window.document(), window.session()))) return;
  answer == 0 ? window.session().run().resume(path) : window.session().run().load_weights(path);
}

void take_data(MainWindow& window, const std::filesystem::path& path) {
  if (!has_nodes(window.document())) return start_from_data(window, path);
  const std::vector<Node>& nodes = window.document().revision()->graph().nodes;
  if (std::ranges::none_of(nodes, [](const Node& node) { return is_dataset(&node); }))
    return add_data_to_project(window, path);
  const int answer = ask(&window, "What is " + qt(path.filename().string()) + " for?",
                         "The network can predict its samples, with the weights that it has now.",
                         {"Predict…", "Add a Dataset", "New project", "Cancel"});
  if (answer == 0) order_prediction(window, path);
  if (answer == 1) add_data_to_project(window, path);
  if (answer == 2) start_from_data(window, path);
}

}  // namespace

void take_file(MainWindow& window, const std::filesystem::path& path) {
  switch (content_of(path)) {
    case FileContent::project: window.files().open(path); return;
    case FileContent::checkpoint: return take_checkpoint(window, path);
    case FileContent::model: return import_and_open(window, path);
    default: return take_data(window, path);
  }
}

}  // namespace ganglion::gui
