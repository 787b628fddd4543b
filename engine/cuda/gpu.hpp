// One GPU through the Driver API: its context, one stream, and the modules loaded on it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "engine/cuda/driver.hpp"
#include "kernels/core/team.hpp"

namespace ganglion::cuda {

// Puts some work on the stream.
using Action = std::function<void()>;

class Gpu {
 public:
  // Throws an InputError that says why there is none.
  Gpu();
  ~Gpu();
  Gpu(const Gpu&) = delete;
  Gpu& operator=(const Gpu&) = delete;

  const std::string& name() const { return name_; }
  int architecture() const { return architecture_; }  // 90 for compute capability 9.0
  int multiprocessors() const { return multiprocessors_; }
  int shared_bytes() const { return shared_bytes_; }  // that a thread block can ask for
  int largest_cluster() const { return largest_cluster_; }
  CUcontext context() const { return context_; }
  CUstream stream() const { return stream_; }

  void make_current() const;
  std::size_t free_bytes() const;
  void wait() const;

  // Zeroed. Null if there is no room.
  std::byte* allocate(std::size_t bytes);
  void release(std::byte* allocation);
  void clear(std::span<std::byte> bytes) const;
  void upload(std::byte* to, std::span<const std::byte> from) const;

  CUmodule load_module(const void* image);
  void unload_module(CUmodule module);
  static CUfunction function(CUmodule module, const std::string& name, int dynamic_shared_bytes = 0);
  // A plug-in's kernels are compiled when one is first asked for.
  CUfunction precompiled(const std::string& kernel);
  void launch(CUfunction function, std::int64_t blocks, void** parameters, int threads = kernels::block_threads,
              int shared_bytes = 0) const;
  // All thread blocks run at once, so they may wait for each other.
  void launch_cooperatively(CUfunction function, std::int64_t blocks, void** parameters, int threads,
                            int shared_bytes) const;

 private:
  std::string name_;
  int architecture_ = 0;
  int multiprocessors_ = 0;
  int shared_bytes_ = 0;
  int largest_cluster_ = 1;
  CUcontext context_ = nullptr;
  CUstream stream_ = nullptr;
  std::vector<CUdeviceptr> allocations_;
  std::vector<CUmodule> modules_;
  CUmodule precompiled_ = nullptr;
  CUmodule of_plugins_ = nullptr;
};

}  // namespace ganglion::cuda
