// How a Workbench writes predictions and models, with the code of the commands `predict` and `export`.
#include <fmt/format.h>

#include "base/text.hpp"
#include "exchange/export.hpp"
#include "exchange/prediction_file.hpp"
#include "exchange/run_prediction.hpp"
#include "live/workbench.hpp"

namespace ganglion::live {

void Workbench::predict(const order::Predict& wanted) {
  between_steps();
  exchange::PredictionRequest request{.answer = wanted.answer};
  for (const auto& [dataset, file] : wanted.inputs)
    request.inputs.push_back({exchange::choose_dataset(built_->graph(), dataset), file.path, {}});
  exchange::Predictor predictor = exchange::predictor_of_run(*run_, *built_->registry, std::move(request));
  tell_written("the predictions", wanted.file, exchange::write_prediction(predictor, wanted.file.path, wanted.carried));
}

void Workbench::export_model(const order::ExportOnnx& wanted) {
  between_steps();
  tell_written("the ONNX model", wanted.file, exchange::export_onnx(*run_, {}, wanted.file.path));
}

void Workbench::export_model(const order::ExportNir& wanted) {
  between_steps();
  tell_written("the NIR model", wanted.file, exchange::export_nir(*run_, {.dt = wanted.dt}, wanted.file.path));
}

void Workbench::tell_written(const std::string& what, const FileToWrite& file,
                             const std::vector<std::string>& warnings) {
  for (const std::string& text : warnings) tell_({Message::Kind::warning, text});
  tell_({Message::Kind::result,
         fmt::format("Wrote {} of step {} to {}", what, with_commas(steps_done()), file.path.string())});
}

}  // namespace ganglion::live
