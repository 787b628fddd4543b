#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>

#include "engine/compiler/plan.hpp"
#include "engine/model/ranks.hpp"

namespace ganglion {

class Memory;

enum class DeviceKind { cpu, cuda };
enum class ExecutorKind { cpu, stepwise, graph, resident };

struct Member {
  const Plan* plan;
  Memory* memory;
};

class Executor {
 public:
  virtual ~Executor() = default;

  // Returns when the steps are done.
  virtual void run(std::int64_t steps) = 0;

  virtual int threads() const { return 1; }  // of the host
};

// Runs unfused plans that are made on the spot, for the debugger and the profiler.
class Interpreter {
 public:
  virtual ~Interpreter() = default;

  virtual void run(const Plan& plan, const Shifts& shifts) = 0;

  // Runs it too. Returns the seconds that the device worked, without the cost of handing it the work.
  virtual double time(const Plan& plan, const Shifts& shifts) = 0;
};

class Device {
 public:
  virtual ~Device() = default;

  virtual std::string description() const = 0;

  // Zeroed, aligned to 256 bytes, and freed with the device. Null if there is no room.
  virtual std::byte* allocate(std::size_t bytes) = 0;
  virtual void release(std::byte* allocation) = 0;
  virtual std::size_t free_bytes() const = 0;

  // Lets kernels read a table where it lies, for as long as the pointer is held. Null if they cannot.
  virtual std::shared_ptr<std::byte> map_host_table(const SharedArray& table) = 0;
  // The same with a copy in its own memory, which may outlive the device. Null if there is no room.
  virtual std::shared_ptr<std::byte> copy_table(const SharedArray& table) = 0;

  virtual void upload(std::byte* to, std::span<const std::byte> from) = 0;
  virtual void download(std::span<std::byte> to, const std::byte* from) = 0;

  // Of blocks in its own memory, in place.
  virtual void sum_over_ranks(Ranks& ranks, std::span<const std::span<float>> blocks) = 0;

  // Such as "NCCL". Every rank must ask.
  virtual std::string link_to(Ranks& ranks) = 0;

  // Empty if it can run fused plans.
  virtual std::string why_no_fusion() const = 0;

  virtual resident::Chip chip() const = 0;

  virtual bool has_cudnn() const = 0;

  // The plan must outlive the executor, and the executor must go before the device.
  virtual std::unique_ptr<Executor> prepare(const Plan& plan, Memory& memory, ExecutorKind kind) = 0;
  // One executor for several plans, which on a GPU are resident. Their memories may be of other devices of its kind.
  virtual std::unique_ptr<Executor> prepare_together(std::span<const Member> members) = 0;
  virtual std::unique_ptr<Interpreter> interpreter(Memory& memory, Precision precision) = 0;
};

std::unique_ptr<Device> open_cpu();

// Throws an InputError that says why there is none.
std::unique_ptr<Device> open_cuda();

// Before any device is opened. The ranks on one host then take its GPUs in turn, and share out its cores.
void take_share_of_host(RankPlace on_host);
RankPlace place_on_host();

}  // namespace ganglion
