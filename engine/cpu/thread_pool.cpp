#include "engine/cpu/thread_pool.hpp"

#include <chrono>

#include "engine/cpu/denormals.hpp"
#include "engine/runtime/devices/thread_count.hpp"

namespace ganglion::cpu {
namespace {

bool& is_at_work() {
  thread_local bool flag = false;
  return flag;
}

bool is_empty(std::uint64_t range) { return static_cast<std::uint32_t>(range) >= range >> 32U; }

// Spins for a few microseconds, and then lets others have the core in between. False if it lost patience.
template <class Test>
bool spin_until(Test holds, std::chrono::steady_clock::duration patience) {
  for (int turn = 0; turn < 200; ++turn) {
    if (holds()) return true;
#ifdef __x86_64__
    __builtin_ia32_pause();
#endif
  }
  for (const auto start = std::chrono::steady_clock::now(); std::chrono::steady_clock::now() - start < patience;) {
    if (holds()) return true;
    std::this_thread::yield();
  }
  return false;
}

}  // namespace

int most_threads() {
  static const int count = own_cores();
  return count;
}

std::vector<int> even_shares(int count, int threads) {
  std::vector<int> ends;
  for (int thread = 1; thread <= threads; ++thread) ends.push_back(count * thread / threads);
  return ends;
}

ThreadPool::~ThreadPool() {
  is_closing_ = true;
  ++alarms_;
  alarms_.notify_all();
  for (std::thread& helper : helpers_) helper.join();
}

void ThreadPool::share(std::span<const int> ends, const Work& work) {
  if (is_at_work() || ends.size() == 1) {
    for (int piece = 0; piece < ends.back(); ++piece) work(piece);
    return;
  }
  thread_local ThreadPool pool;
  is_at_work() = true;
  pool.run(ends, work);
  is_at_work() = false;
}

void ThreadPool::run(std::span<const int> ends, const Work& work) {
  while (helpers_.size() + 1 < ends.size()) helpers_.emplace_back([this, own = helpers_.size() + 1] { help(own); });
  work_ = &work;
  unfinished_.store(ends.back(), std::memory_order_relaxed);
  queues_in_use_.store(ends.size(), std::memory_order_relaxed);
  for (std::size_t thread = ends.size(); thread-- > 0;) {
    const std::uint64_t first = thread == 0 ? 0 : ends[thread - 1];
    queues_[thread].range.store(static_cast<std::uint64_t>(ends[thread]) << 32U | first, std::memory_order_release);
  }
  // A helper that falls asleep just now only misses this phase.
  if (sleepers_.load(std::memory_order_relaxed) > 0) {
    ++alarms_;
    alarms_.notify_all();
  }
  take_pieces(0);
  spin_until([&] { return unfinished_.load(std::memory_order_acquire) == 0; },
             std::chrono::steady_clock::duration::max());
}

void ThreadPool::take_pieces(std::size_t own) {
  const std::size_t count = queues_in_use_.load(std::memory_order_relaxed);
  for (std::size_t turn = 0; turn < count; ++turn) {
    std::atomic<std::uint64_t>& queue = queues_[(own + turn) % count].range;
    for (std::uint64_t range = queue.load(std::memory_order_relaxed); !is_empty(range);) {
      // From its own front, and from another's back, so that most pieces find their data where they left it.
      const std::uint64_t rest = turn == 0 ? range + 1 : range - (std::uint64_t{1} << 32U);
      if (!queue.compare_exchange_weak(range, rest, std::memory_order_acquire, std::memory_order_relaxed)) continue;
      (*work_)(static_cast<int>(turn == 0 ? static_cast<std::uint32_t>(range) : rest >> 32U));
      unfinished_.fetch_sub(1, std::memory_order_release);
      range = rest;
    }
  }
}

void ThreadPool::help(std::size_t own) {
  [[maybe_unused]] const FlushDenormals flush;
  is_at_work() = true;
  const auto has_work = [&] { return !is_empty(queues_[own].range.load(std::memory_order_acquire)); };
  for (unsigned alarms = alarms_; !is_closing_; alarms = alarms_) {
    if (spin_until(has_work, std::chrono::milliseconds(1))) {
      take_pieces(own);
      continue;
    }
    ++sleepers_;
    alarms_.wait(alarms);
    --sleepers_;
  }
}

}  // namespace ganglion::cpu
