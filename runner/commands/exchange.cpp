// The commands import and export.
#include <fmt/ranges.h>

#include <algorithm>

#include "base/text.hpp"
#include "exchange/export.hpp"
#include "exchange/import.hpp"
#include "exchange/typed_options.hpp"
#include "runner/loading.hpp"
#include "runner/output/messages.hpp"

namespace ganglion::runner {

void import_model(const ImportOptions& options) {
  if (options.output.empty()) refuse("-o needs the name of the project to write");
  exchange::ImportRequest request{
      options.model, options.weights, options.output, {}, options.loss, exchange::read_time_step(options.dt)};
  std::ranges::transform(options.shapes, std::back_inserter(request.shapes), exchange::read_shape);
  const exchange::Imported imported = exchange::import_model(request);
  warn(imported.warnings);
  std::vector<std::string> files;
  for (const std::filesystem::path& file : imported.files) files.push_back(printable(file.string()));
  tell("Wrote {}\n", fmt::join(files, ", "));
}

void export_model(const ProjectOptions& project_options, const ExportOptions& options) {
  const bool is_nir = folded(options.output).ends_with(".nir");
  if (!is_nir && (options.dt || !options.inputs.empty()))
    refuse("--dt and --input are for NIR models, whose names end in .nir");
  const Project project = open_project(project_options);
  RunController run(project, registry(), checked_model(project),
                    {.simulation = {.backend = {.device = DeviceKind::cpu}, .observe_outputs = false},
                     .warn = warn_of,
                     .may_be_saved = false},
                    {});
  if (const std::optional<Checkpoint> own = project_weights(project, run.simulation().model())) run.load_quietly(*own);
  if (options.load) {
    const Checkpoint weights(*options.load);
    run.load_quietly(weights);
    warn(weights.left_out(run.simulation().model()));
  }
  warn(is_nir ? exchange::export_nir(run, {options.printed, options.inputs, exchange::read_time_step(options.dt)},
                                     options.output)
              : exchange::export_onnx(run, options.printed, options.output));
  tell("Wrote {}\n", printable(options.output));
}

}  // namespace ganglion::runner
