#include <system_error>

#include "formats/error.hpp"
#include "runner/interrupt.hpp"
#include "runner/loading.hpp"
#include "runner/messages.hpp"
#include "runner/progress.hpp"
#include "runner/single_run.hpp"
#include "runner/stepping.hpp"
#include "runner/summary.hpp"

namespace ganglion::runner {
namespace {

// Returns the microseconds of all steps.
double train(SingleRun& run) {
  Simulation& simulation = run.simulation();
  Progress progress(simulation.model(), run.tracked(), simulation.steps_done(), simulation.steps_done() + run.steps());
  return advance(run.steps(), std::chrono::milliseconds(7), [&](std::int64_t count) {
    Clock::duration reporting{};
    for (std::int64_t steps = 0; count > 0 && !is_interrupted(); count -= steps) {
      steps = run.steps_until_save(count);
      simulation.run(steps, [&](const Trace& trace) {
        reporting += time_of([&] {
          run.log(trace);
          progress.add(trace);
        });
      });
      reporting += time_of([&] {
        if (run.is_save_due()) run.write_checkpoint();
      });
    }
    return reporting;
  });
}

}  // namespace

void run(const ProjectOptions& project, const BackendOptions& backend, const RunOptions& options) {
  const BackendRequest request = read_backend(backend);
  SingleRun whole(project, options);
  // A program that reads only the JSON is spared the cost of the losses.
  whole.start(checked_model(whole.project()), request, has_terminal() || !options.json);
  Simulation& simulation = whole.simulation();
  tell("{}{}\n{}", summary_text(simulation.model()), describe(simulation.backend()), simulation.streaming_note());
  if (whole.steps() > 0) simulation.prepare();
  whole.open_log();

  catch_interrupts();
  const std::int64_t first = simulation.steps_done();
  double microseconds = 0;
  try {
    microseconds = train(whole);
  } catch (const Diverged&) {
    throw;
  } catch (const Halt& halt) {
    try {
      whole.save();
    } catch (const std::runtime_error& error) {
      throw std::runtime_error(fmt::format("{}; and then {}", halt.what(), error.what()));
    }
    throw;
  } catch (const std::system_error&) {
    // A node cannot print once its reader has gone.
    whole.save();
    throw;
  }
  const double each = tell_speed(simulation.steps_done() - first, microseconds);
  whole.save();
  const Report report = whole.report(each);
  fmt::print("{}", options.json ? json_text(report) + "\n" : plain_text(report));
}

}  // namespace ganglion::runner
