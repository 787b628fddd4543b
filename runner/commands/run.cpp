#include <system_error>

#include "base/error.hpp"
#include "base/interruptible_reader.hpp"
#include "remote/attachable_run.hpp"
#include "runner/interrupt.hpp"
#include "runner/loading.hpp"
#include "runner/output/messages.hpp"
#include "runner/output/progress.hpp"
#include "runner/output/summary.hpp"
#include "runner/single_run.hpp"
#include "runner/stepping.hpp"

namespace ganglion::runner {
namespace {

// Adds the time of the steps and of recording their spikes to `stepping`.
void train(SingleRun& run, Clock::duration& stepping) {
  Simulation& simulation = run.simulation();
  const std::int64_t last_step = simulation.steps_done() + run.steps();
  Progress progress(simulation.model(), run.tracked(), simulation.steps_done(), last_step);
  UnsavedNotice notice = run.unsaved_notice();
  remote::AttachableRun watchers(run.controller(), registry());
  const OnTrace report = [&](const Trace& trace) {
    stepping -= time_of([&] {
      run.log(trace);
      progress.add(trace);
      notice.note(trace.steps);
      watchers->record(trace);
    });
    run.spikes().add(trace);
  };
  while (simulation.steps_done() < last_step && !is_interrupted() && !run.has_stopped_early()) {
    const std::int64_t most =
        watchers->await_turn(run.steps_until_pause(last_step - simulation.steps_done()), is_interrupted);
    if (most == 0) break;
    const Clock::duration spent = time_of([&] { run.controller().launch(most, report); });
    stepping += spent;
    if (run.is_validation_due()) progress.interject(run.validate());
    if (!run.is_save_due()) continue;
    stepping += time_of([&] { run.spikes().wait(); });
    run.write_checkpoint();
  }
  stepping += time_of([&] { run.spikes().wait(); });
}

// Returns the microseconds of a step.
double train_and_save(SingleRun& whole) {
  const Simulation& simulation = whole.simulation();
  catch_interrupts();
  const std::int64_t first = simulation.steps_done();
  Clock::duration stepping{};
  // Ctrl-C must not wait for a quiet pipe.
  interrupt_waits_if(is_interrupted);
  try {
    train(whole, stepping);
  } catch (const WaitInterrupted&) {
    // It is saved like any run that is interrupted.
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
  const double each = tell_speed(simulation.steps_done() - first, stepping);
  whole.save();
  return each;
}

}  // namespace

void run(const ProjectOptions& project, const BackendOptions& backend, const RunOptions& options) {
  const BackendRequest request = read_backend(backend);
  SingleRun whole(project, options);
  // A program that reads only the JSON is spared the cost of the losses.
  whole.start(whole.lengthened(checked_model(whole.project())), request, has_terminal() || !options.json);
  whole.claim_files();
  Simulation& simulation = whole.simulation();
  tell("{}{}\n{}", summary_text(simulation.model()), describe(simulation.backend()), simulation.streaming_note());
  if (whole.steps() > 0) simulation.prepare();
  whole.spikes().open_file(simulation.steps_done(), whole.steps());
  whole.open_log();

  double each = 0;
  try {
    each = train_and_save(whole);
  } catch (...) {
    // The spikes and the curves so far may well show what went wrong.
    try {
      whole.spikes().close();
      whole.write_plot();
    } catch (const std::runtime_error& error) {
      warn_of(error.what());
    }
    throw;
  }
  whole.spikes().close();
  whole.write_plot();
  // A world's episodes may take any time.
  if (options.evaluate && !is_interrupted()) stop_catching_interrupts();
  const Report report = whole.report(each);
  fmt::print("{}", options.json ? json_text(report) + "\n" : plain_text(report));
}

}  // namespace ganglion::runner
