// What --spikes and --spike-log ask for. The device waits for whoever takes a trace, so a thread writes the file.
#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>

#include "engine/runtime/run_controller.hpp"
#include "formats/spikes/spike_log.hpp"
#include "runner/commands/commands.hpp"

namespace ganglion::runner {

// `where` is a phrase such as "in a sweep".
void refuse_spike_options(const RunOptions& options, const char* where);

class SpikeRecording {
 public:
  // Throws an InputError.
  SpikeRecording(const std::vector<std::string>& addresses, const RunOptions& options, const Model& model);
  ~SpikeRecording();
  SpikeRecording(const SpikeRecording&) = delete;
  SpikeRecording& operator=(const SpikeRecording&) = delete;

  // These must be the last blocks of each trace.
  std::vector<Tracked> tracked() const;

  void claim_file(const RunController& run);
  void open_file(std::int64_t steps_done, std::int64_t steps);

  // If the file cannot be written, one call of these four throws a Halt, and the others then leave the file alone.
  // `add` waits only if the file has fallen far behind, and throws a Halt at a value that is no spike.
  void add(const Trace& trace);
  void wait();
  void secure();  // for a checkpoint
  void close();

  std::vector<std::pair<std::string, std::int64_t>> counts() const;

 private:
  struct Batch {
    std::int64_t first_step = 0;
    std::int64_t steps = 0;
    std::int64_t weight = 0;  // in the queue
    std::vector<std::vector<Spike>> spikes;
  };

  void wait_for_room(std::unique_lock<std::mutex>& lock, std::int64_t most_weight);
  void work();
  void write(const Batch& batch);

  const RunOptions& options_;
  SpikeSubject subject_;
  std::vector<std::int64_t> counts_;
  bool is_npz_ = false;
  std::optional<OutputFile> file_;
  std::unique_ptr<SpikeLog> log_;  // the thread's while a batch is queued
  std::int64_t last_step_ = 0;

  std::mutex mutex_;  // for the members down to the blank line
  std::condition_variable changed_;
  std::deque<Batch> queue_;
  std::vector<Batch> spare_;  // since fresh memory costs more than the copy into it
  std::int64_t queued_weight_ = 0;
  std::exception_ptr failure_;
  bool is_ending_ = false;

  std::thread thread_;
};

}  // namespace ganglion::runner
