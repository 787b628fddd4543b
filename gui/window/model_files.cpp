// The questions of a prediction, an import and an export.
#include <QComboBox>
#include <QLineEdit>

#include "base/files.hpp"
#include "base/text.hpp"
#include "exchange/prediction_file.hpp"
#include "exchange/typed_options.hpp"
#include "gui/data/table_survey.hpp"
#include "gui/dialogs.hpp"
#include "gui/window/dialog_fields.hpp"
#include "gui/window/file_jobs.hpp"
#include "gui/window/main_window.hpp"

namespace ganglion::gui {
namespace {

std::optional<std::string> typed_in(const QLineEdit& field) {
  return field.text().trimmed().isEmpty() ? std::nullopt : std::optional(field.text().trimmed().toStdString());
}

// False if the user cancels.
bool ask_for_answer(QWidget* parent, const Model& model, std::optional<std::string>& answer) {
  std::vector<BlockId> blocks = exchange::predictions_of(model);
  if (blocks.empty()) blocks = exchange::results_of(model);
  if (blocks.size() == 1) answer = model.blocks[blocks[0]].address;
  if (blocks.size() <= 1) return true;
  DialogFields fields;
  auto* choice = fields.add<QComboBox>("Block");
  for (const BlockId id : blocks) choice->addItem(qt(model.blocks[id].address));
  if (ask(parent, "What is to be predicted?", "The project has several answers.", {"Go on", "Cancel"}, &fields) != 0)
    return false;
  answer = choice->currentText().toStdString();
  return true;
}

// The window's model may be incomplete, if the data lies on another machine.
std::vector<std::string> datasets_to_feed(const editing::Revision& revision, const std::optional<std::string>& answer) {
  const Model& model = *revision.model;
  std::vector<std::string> datasets;
  if (answer && !revision.has_errors()) {
    for (const BlockId id : exchange::dependencies_of(model, std::vector{model.block_at(*answer)}).inputs) {
      const Node& node = exchange::node_of(model, id);
      if (is_dataset(&node) && std::ranges::count(datasets, node.address) == 0) datasets.push_back(node.address);
    }
  }
  if (datasets.empty()) datasets.push_back(exchange::choose_dataset(model.graph, std::nullopt));
  return datasets;
}

std::optional<std::filesystem::path> ask_for_input(MainWindow& window, const std::string& dataset) {
  const Document& document = window.document();
  const QString title = "New samples for " + qt(dataset);
  const Block* features = document.revision()->model->find_block(dataset + ".features");
  const int answer =
      features != nullptr && !features->holds_images() && !has_sounds(*document.revision()->model, dataset)
          ? 1
          : ask(&window, title, "They can be a folder of images or sounds, or one file.",
                {"A folder…", "A file…", "Cancel"});
  if (answer == 2) return std::nullopt;
  return answer == 0 ? ask_for_folder(&window, title, folder_for(document))
                     : ask_what_to_open(&window, title, "", folder_for(document));
}

// So that each answer can be matched with its row.
std::vector<std::string> identifiers_in(const std::filesystem::path& input) {
  std::vector<std::string> keys;
  try {
    if (content_of(input) != FileContent::table) return keys;
    const std::shared_ptr<const TableSurvey> table = survey_table(input);
    for (const SurveyedColumn& column : table->columns) {
      if (column.kind == SurveyedColumn::Kind::identifiers && column.key == column.title) keys.push_back(column.key);
    }
  } catch (const InputError&) {
    // The Dataset knows more of its layout, and says so if it cannot read it either.
  }
  return keys;
}

std::optional<std::filesystem::path> ask_for_model_file(MainWindow& window, const QString& format) {
  const Document& document = window.document();
  const std::string name = document.path().stem().string() + "." + format.toLower().toStdString();
  return ask_where_to_save(&window, "Export as " + format, format + " models", format.toLower(),
                           folder_for(document) / name);
}

}  // namespace

void order_prediction(MainWindow& window, const std::optional<std::filesystem::path>& input) {
  if (!window.run_bar().may_run()) return;
  const std::shared_ptr<const editing::Revision> revision = window.document().revision();
  live::order::Predict order;
  if (!ask_for_answer(&window, *revision->model, order.answer)) return;
  const std::vector<std::string> datasets = datasets_to_feed(*revision, order.answer);
  for (const std::string& dataset : datasets) {
    const auto path = input && datasets.size() == 1 ? input : ask_for_input(window, dataset);
    if (!path) return;
    order.inputs[dataset] = {*path};
  }
  const std::filesystem::path first = order.inputs.at(datasets[0]).path;
  const auto file = ask_where_to_save(&window, "Save the predictions", "Tables", "csv",
                                      first.parent_path() / (first.stem().string() + "-predictions.csv"));
  if (!file) return;
  // A run on another machine has only copies of them.
  for (const auto& [dataset, each] : order.inputs) {
    if (is_same_file(*file, each.path)) refuse("writing {} would replace the input", file->string());
  }
  if (!exchange::names_an_array(*file)) order.carried = identifiers_in(first);
  order.file = {*file};
  window.session().run().send(std::move(order));
}

void order_onnx_export(MainWindow& window) {
  if (!window.run_bar().may_run()) return;
  if (const auto file = ask_for_model_file(window, "ONNX"))
    window.session().run().send(live::order::ExportOnnx{{*file}});
}

void order_nir_export(MainWindow& window) {
  if (!window.run_bar().may_run()) return;
  DialogFields fields;
  auto* step = fields.add<QLineEdit>("Seconds a step");
  step->setPlaceholderText("the nodes' own dt");
  if (ask(&window, "Export as NIR", "NIR describes a spiking network in continuous time.", {"Export…", "Cancel"},
          &fields) != 0)
    return;
  const std::optional<double> dt = exchange::read_time_step(typed_in(*step));
  if (const auto file = ask_for_model_file(window, "NIR"))
    window.session().run().send(live::order::ExportNir{{*file}, dt});
}

void import_and_open(MainWindow& window, const std::filesystem::path& model) {
  exchange::ImportRequest request{.model = model, .project = std::filesystem::path(model).replace_extension("yaml")};
  const std::string ending = folded(model.extension().string());
  if (ending == ".cfg") {
    request.weights = std::filesystem::path(model).replace_extension("weights");
    if (!std::filesystem::exists(*request.weights))
      request.weights =
          ask_what_to_open(&window, "Its weights, if it has any", "Weights (*.weights)", model.parent_path());
  }
  DialogFields fields;
  auto* loss = fields.add<QComboBox>("Loss");
  loss->addItem("None, to predict only", "");
  for (const char* kind : {"softmax_cross_entropy", "sigmoid_cross_entropy", "squared"}) loss->addItem(kind, kind);
  auto* shapes = fields.add<QLineEdit>("Shape of a sample");
  shapes->setPlaceholderText("as in the model, or such as 3,224,224");
  QLineEdit* step = ending == ".nir" ? fields.add<QLineEdit>("Seconds a step") : nullptr;
  QLabel* complaint = fields.add_remark();
  set_look(*complaint, "wrong");
  complaint->hide();

  std::optional<exchange::Imported> imported;
  while (!imported) {
    if (ask(&window, "Import " + qt(model.filename().string()) + "?",
            "It becomes a project, with its weights in a file beside that. With a loss it can be trained further.",
            {"Import…", "Cancel"}, &fields) != 0)
      return;
    const auto project = ask_where_to_save(&window, "Save the imported project", "Projects", "yaml", request.project);
    if (!project) return;
    try {
      request.project = *project;
      request.loss = loss->currentIndex() > 0 ? std::optional(loss->currentText().toStdString()) : std::nullopt;
      request.dt = step != nullptr ? exchange::read_time_step(typed_in(*step)) : std::nullopt;
      request.shapes.clear();
      for (const QString& shape : shapes->text().split(';', Qt::SkipEmptyParts))
        request.shapes.push_back(exchange::read_shape(shape.trimmed().toStdString()));
      imported = exchange::import_model(request);
    } catch (const InputError& error) {
      complaint->setText(sentence(error.what()));
      complaint->show();
    }
  }
  window.files().open(request.project);
  for (const std::string& text : imported->warnings) Q_EMIT window.session().told({live::Message::Kind::warning, text});
}

}  // namespace ganglion::gui
