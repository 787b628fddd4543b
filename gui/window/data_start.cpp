// From a file of data to a project that is ready to train.
#include <fmt/ranges.h>

#include <QComboBox>

#include "base/text.hpp"
#include "gui/data/starter.hpp"
#include "gui/dialogs.hpp"
#include "gui/window/dialog_fields.hpp"
#include "gui/window/file_jobs.hpp"
#include "gui/window/main_window.hpp"

namespace ganglion::gui {
namespace {

struct DataChoice {
  NodeSettings settings;
  std::optional<bool> wants_network;  // empty if the user has not been asked
};

const QStringList network_answers{"Add a network", "Only the Dataset", "Cancel"};

QString remarks_on(const TableSurvey& table) {
  std::vector<std::string> skipped;
  std::int64_t missing = 0;
  for (const SurveyedColumn& column : table.columns) {
    if (column.is_usable()) missing += column.missing;
    if (!column.is_usable()) skipped.push_back(fmt::format("{} ({})", column.title, column.description()));
  }
  std::string text =
      fmt::format("It has {} and {}.", counted(table.rows, "row"), counted(std::ssize(table.columns), "column"));
  if (const std::string list = list_text(skipped); !skipped.empty())
    text += fmt::format(" The {} {} will be left out.", skipped.size() > 1 ? "columns" : "column",
                        list.substr(1, list.size() - 2));
  if (missing > 0)
    text += fmt::format(" It lacks {}. A missing feature becomes its column's mean.", counted(missing, "value"));
  return qt(text);
}

std::optional<DataChoice> ask_about_table(QWidget* parent, const QString& name, const TableSurvey& table) {
  const SurveyedColumn* target = likely_target(table);
  if (target == nullptr || std::ranges::count_if(table.columns, &SurveyedColumn::may_be_target) < 2)
    return DataChoice{table_settings(table, nullptr, false), false};
  DialogFields fields;
  auto* columns = fields.add<QComboBox>("Column to predict");
  auto* tasks = fields.add<QComboBox>("Predict it as");
  columns->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
  for (int index = 0; index < std::ssize(table.columns); ++index) {
    if (table.columns[index].may_be_target()) columns->addItem(qt(table.columns[index].title), index);
  }
  columns->setCurrentIndex(columns->findData(static_cast<int>(target - table.columns.data())));
  const auto offer_tasks = [&] {
    target = &table.columns[columns->currentData().toInt()];
    tasks->clear();
    if (!target->has_words) tasks->addItem("A number", false);
    if (target->has_words || target->classes.size() > 1)
      tasks->addItem(QString("One of %1 classes").arg(target->classes.size()), true);
    tasks->setCurrentIndex(tasks->findData(looks_like_classes(*target, table.rows)));
  };
  offer_tasks();
  QObject::connect(columns, &QComboBox::currentIndexChanged, tasks, offer_tasks);
  const int answer = ask(parent, "Learn from " + name + "?", remarks_on(table), network_answers, &fields);
  if (answer == 2) return std::nullopt;
  return DataChoice{table_settings(table, target, tasks->currentData().toBool()), answer == 0};
}

std::optional<DataChoice> choose_settings(QWidget* parent, const std::filesystem::path& path) {
  const QString name = qt(path.filename().string());
  const FileContent content = content_of(path);
  if (content == FileContent::images && !std::filesystem::is_directory(path))
    refuse("one image is too little to learn from; give a folder that has a subfolder of images for each class");
  if (content == FileContent::images) return DataChoice{{{"shape", "[3, 32, 32]"}}};
  if (content == FileContent::sounds && !std::filesystem::is_directory(path))
    refuse("one sound is too little to learn from; give a folder that has a subfolder of sounds for each class");
  if (content == FileContent::sounds) return DataChoice{sound_settings(path)};
  if (content == FileContent::arrays) return DataChoice{};
  if (content != FileContent::table) refuse("it is no table, array, or folder of images or sounds");
  std::shared_ptr<const TableSurvey> table;
  try {
    table = survey_table(path);
  } catch (const InputError& error) {
    // A property such as `separator` may be all that it lacks.
    const bool adds_it =
        ask(parent, "Cannot read " + name, sentence(error.what()), {"Add a Dataset anyway", "Cancel"}) == 0;
    return adds_it ? std::optional(DataChoice{{}, false}) : std::nullopt;
  }
  return ask_about_table(parent, name, *table);
}

struct Start {
  Change change;
  std::string dataset;
  bool has_network;
  std::shared_ptr<const editing::Revision> trial;  // keeps the rows in memory
};

std::optional<Start> plan_start(MainWindow& window, const Project& project, const std::filesystem::path& path) {
  const std::optional<DataChoice> choice = choose_settings(&window, path);
  if (!choice) return std::nullopt;
  editing::Draft draft(project, window.document().registry());
  const std::string dataset = add_dataset(draft, path, choice->settings);
  const auto trial = editing::make_revision(draft.project(), draft.registry());
  std::optional<NetworkPlan> plan = plan_network(*trial, dataset);
  if (plan && !choice->wants_network) {
    static const std::array nouns{"row", "image", "sound"};
    const std::string targets = plan->picks_a_class ? fmt::format("in {} classes", plan->outputs) : "with targets";
    const int answer =
        ask(&window, "Learn from " + qt(path.filename().string()) + "?",
            qt(fmt::format("It has {} {}.", counted(plan->rows, nouns.at(static_cast<int>(plan->input))), targets)),
            network_answers);
    if (answer == 2) return std::nullopt;
    if (answer == 1) plan.reset();
  }
  if (choice->wants_network == false) plan.reset();
  const auto change = [path, settings = choice->settings, plan](editing::Draft& own) {
    add_dataset(own, path, settings);
    if (plan) add_network(own, *plan);
  };
  return Start{change, dataset, plan.has_value(), trial};
}

void show_start(MainWindow& window, const Start& start) {
  window.focus().reveal(start.dataset);
  if (start.has_network && !window.document().revision()->has_errors())
    Q_EMIT window.session().told(
        {live::Message::Kind::result, "Press Ctrl+F5 to train the network, and then F6 to evaluate it."});
}

}  // namespace

void add_data_to_project(MainWindow& window, const std::filesystem::path& path) {
  const Project project = window.document().revision()->project;
  const std::optional<Start> start = plan_start(window, project, path);
  if (start && window.document().edit("Add " + qt(path.filename().string()), start->change)) show_start(window, *start);
}

void start_from_data(MainWindow& window, const std::filesystem::path& path) {
  Document& document = window.document();
  if (document.has_file() && document.revision()->graph().nodes.size() == 1) return add_data_to_project(window, path);
  const Project empty = empty_project(std::filesystem::path(path).replace_extension("yaml"));
  const std::optional<Start> start = plan_start(window, empty, path);
  if (!start || !window.files().may_discard()) return;
  editing::Draft draft(empty, document.registry());
  start->change(draft);
  document.start_with(draft.project(), false);
  show_start(window, *start);
}

}  // namespace ganglion::gui
