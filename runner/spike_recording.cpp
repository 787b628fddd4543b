#include "runner/spike_recording.hpp"

#include <algorithm>
#include <utility>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "runner/loading.hpp"
#include "runner/output/messages.hpp"
#include "runner/output/table.hpp"
#include "runner/stepping.hpp"

namespace ganglion::runner {

void refuse_spike_options(const RunOptions& options, const char* where) {
  if (!options.spikes.empty() || options.spike_log)
    refuse("spikes cannot be recorded {}; use 'ganglion run' in one process, or --track a FiringRate", where);
}

SpikeRecording::SpikeRecording(const std::vector<std::string>& addresses, const RunOptions& options, const Model& model)
    : options_(options), counts_(addresses.size()) {
  if (options.spike_log) {
    const std::string suffix = folded(std::filesystem::path(*options.spike_log).extension().string());
    if (addresses.empty()) refuse("--spike-log needs --spikes ADDRESS, which names the block to record");
    if (suffix != ".npz" && suffix != ".csv")
      refuse("--spike-log needs a name that ends in .npz or .csv, not '{}'", *options.spike_log);
    is_npz_ = suffix == ".npz";
  }
  subject_.seed = model.graph.seed;
  for (const std::string& address : addresses) {
    const Block& block = model.blocks[model.block_at(address)];
    const std::int32_t neurons = neurons_in_a_row(block.shape);
    subject_.blocks.push_back({address, static_cast<std::int32_t>(block.size() / neurons), neurons});
  }
}

SpikeRecording::~SpikeRecording() {
  if (!thread_.joinable()) return;
  {
    const std::scoped_lock lock(mutex_);
    is_ending_ = true;
  }
  changed_.notify_all();
  thread_.join();
}

std::vector<Tracked> SpikeRecording::tracked() const {
  std::vector<Tracked> blocks;
  for (const SpikeSubject::Block& block : subject_.blocks) blocks.emplace_back(block.address).as_spikes = true;
  return blocks;
}

void SpikeRecording::claim_file(const RunController& run) {
  if (!options_.spike_log) return;
  const std::string& path = *options_.spike_log;
  for (const std::optional<std::string>& other : {options_.log, options_.save}) {
    if (other && (is_same_file(path, *other) || (is_npz_ && is_same_file(spool_of(path), *other))))
      refuse("--spike-log needs a file of its own, but the run also writes {}", *other);
  }
  if (std::error_code ignored; std::filesystem::is_other(path, ignored))
    refuse("--spike-log needs a file, and {} is a pipe or a device", path);
  file_ = run.claim(path, FileKind::spikes, SpikeLog::first_columns);
}

void SpikeRecording::open_file(std::int64_t steps_done, std::int64_t steps) {
  if (!file_) return;
  const bool finishes_a_killed_run = is_npz_ && steps_done > 0 && std::filesystem::exists(spool_of(file_->path()));
  if (steps == 0 && !finishes_a_killed_run && std::filesystem::exists(file_->path())) return;
  log_ = (is_npz_ ? open_spike_npz : open_spike_csv)(*file_, subject_, steps_done, warn_of);
  last_step_ = steps_done;
  thread_ = std::thread([this] { work(); });
}

void SpikeRecording::wait_for_room(std::unique_lock<std::mutex>& lock, std::int64_t most_weight) {
  changed_.wait(lock, [&] { return queued_weight_ <= most_weight || failure_; });
  if (!failure_) return;
  log_.reset();
  std::rethrow_exception(failure_);
}

void SpikeRecording::add(const Trace& trace) {
  // 64 MB of spikes, which bridges a sixth of a second in which the disk stalls at 50 million spikes a second.
  constexpr std::int64_t most_weight = 8'000'000;
  constexpr std::int64_t weight_of_a_batch = 64;
  if (counts_.empty()) return;
  const std::span<const std::vector<Spike>> spikes = std::span(trace.spikes).last(counts_.size());
  for (std::size_t block = 0; block < spikes.size(); ++block)
    require_only_spikes(subject_.blocks[block].address, std::span(trace.bad_steps).last(spikes.size())[block]);
  std::int64_t weight = weight_of_a_batch;
  for (std::size_t block = 0; block < spikes.size(); ++block) {
    counts_[block] += std::ssize(spikes[block]);
    weight += std::ssize(spikes[block]);
  }
  if (!log_) return;

  std::unique_lock lock(mutex_);
  wait_for_room(lock, most_weight);
  if (spare_.empty()) spare_.emplace_back();
  Batch& batch = queue_.emplace_back(std::move(spare_.back()));
  spare_.pop_back();
  batch.first_step = trace.first_step;
  batch.steps = trace.steps;
  batch.weight = weight;
  batch.spikes.assign(spikes.begin(), spikes.end());
  queued_weight_ += weight;
  last_step_ = trace.first_step + trace.steps - 1;
  changed_.notify_all();
}

void SpikeRecording::wait() {
  std::unique_lock lock(mutex_);
  if (log_) wait_for_room(lock, 0);
}

void SpikeRecording::secure() {
  wait();
  std::unique_ptr<SpikeLog> log = std::move(log_);
  if (log) log->secure(last_step_);
  log_ = std::move(log);
}

void SpikeRecording::close() {
  wait();
  const std::unique_ptr<SpikeLog> log = std::move(log_);
  if (!log) return;
  const std::chrono::duration<double> spent = time_of([&] { log->close(last_step_); });
  tell("Wrote the spikes up to step {} to {}{}\n", with_commas(last_step_), printable(file_->path().string()),
       is_npz_ ? ", which took another " + duration_text(spent.count()) : "");
}

std::vector<std::pair<std::string, std::int64_t>> SpikeRecording::counts() const {
  std::vector<std::pair<std::string, std::int64_t>> counts;
  for (std::size_t block = 0; block < counts_.size(); ++block)
    counts.emplace_back(subject_.blocks[block].address, counts_[block]);
  return counts;
}

void SpikeRecording::work() {
  constexpr std::size_t most_spare = 4;  // each stays as large as the largest batch that it has held
  std::unique_lock lock(mutex_);
  while (!failure_) {
    changed_.wait(lock, [&] { return !queue_.empty() || is_ending_; });
    if (is_ending_) return;
    Batch batch = std::move(queue_.front());
    queue_.pop_front();
    lock.unlock();
    std::exception_ptr failure;
    try {
      write(batch);
    } catch (...) {
      failure = std::current_exception();
    }
    lock.lock();
    failure_ = failure;
    queued_weight_ -= batch.weight;
    if (spare_.size() < most_spare) spare_.push_back(std::move(batch));
    changed_.notify_all();
  }
}

// In the order of steps, and within a step in that of the blocks.
void SpikeRecording::write(const Batch& batch) {
  std::vector<const Spike*> next;
  for (const std::vector<Spike>& spikes : batch.spikes) next.push_back(spikes.data());
  std::vector<std::int32_t> indices;
  for (std::int64_t step = 0; step < batch.steps; ++step) {
    for (std::size_t block = 0; block < next.size(); ++block) {
      const Spike* first = next[block];
      const Spike* end = batch.spikes[block].data() + batch.spikes[block].size();
      next[block] = std::find_if(first, end, [&](const Spike& spike) { return spike.step != step; });
      indices.resize(next[block] - first);
      std::transform(first, next[block], indices.begin(), [](const Spike& spike) { return spike.index; });
      if (!indices.empty()) log_->write(batch.first_step + step, static_cast<std::int32_t>(block), indices);
    }
  }
}

}  // namespace ganglion::runner
