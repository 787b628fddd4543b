#include <fmt/core.h>

#include "runner/loading.hpp"
#include "runner/output/summary.hpp"

namespace ganglion::runner {

void check(const ProjectOptions& project) {
  const Project opened = open_project(project);
  const Model model = checked_model(opened);
  project_weights(opened, model);
  fmt::print("{}No errors.\n", summary_text(model));
}

}  // namespace ganglion::runner
