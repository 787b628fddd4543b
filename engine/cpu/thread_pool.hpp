// The threads that help one thread through a phase. OpenMP's barrier would wait for each of them, which slows a run a
// hundredfold once another program wants a core. Here whoever runs takes the pieces of whoever does not.
#pragma once

#include <atomic>
#include <cstdint>

#include <functional>
#include <span>
#include <thread>
#include <vector>

namespace ganglion::cpu {

// As many as OpenMP would use, so that OMP_NUM_THREADS sets it.
int most_threads();

// The `ends` that give each thread about as many of `count` pieces.
std::vector<int> even_shares(int count, int threads);

class ThreadPool {
 public:
  using Work = std::function<void(int piece)>;

  ThreadPool() = default;
  ~ThreadPool();
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;

  // Thread t starts with the pieces from ends[t - 1] to ends[t]. Inside another call, all are left to the caller.
  static void share(std::span<const int> ends, const Work& work);

 private:
  struct alignas(128) Queue {
    std::atomic<std::uint64_t> range = 0;  // the next piece, and in the upper half the end
  };

  void run(std::span<const int> ends, const Work& work);
  void help(std::size_t own);
  void take_pieces(std::size_t own);

  std::vector<Queue> queues_ = std::vector<Queue>(most_threads());
  std::vector<std::thread> helpers_;
  const Work* work_ = nullptr;
  std::atomic<std::size_t> queues_in_use_ = 0;
  alignas(128) std::atomic<int> unfinished_ = 0;
  alignas(128) std::atomic<int> sleepers_ = 0;
  std::atomic<unsigned> alarms_ = 0;
  std::atomic<bool> is_closing_ = false;
};

}  // namespace ganglion::cpu
