#include "runner/distributed/job.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <filesystem>

#include "base/error.hpp"
#include "base/text.hpp"
#include "engine/project/data_paths.hpp"
#include "engine/runtime/divergence.hpp"
#include "runner/output/messages.hpp"

namespace ganglion::runner {
namespace {

namespace fs = std::filesystem;

// Not owned, since leaving at an early exit would wait for the other ranks.
Ranks*& job() {
  static Ranks* ranks = nullptr;
  return ranks;
}

// A batch script's own process has Slurm's count of tasks too, but not that of a step.
std::int64_t launched_ranks() {
  if (environment_variable("GANGLION_MPI") == "off") return 0;
  if (const auto count = parse_integer(environment_variable("OMPI_COMM_WORLD_SIZE"))) return *count;
  for (const char* name : {"PMI_SIZE", "SLURM_STEP_NUM_TASKS"}) {
    if (const auto count = parse_integer(environment_variable(name)); count > 1) return *count;
  }
  return 0;
}

Ranks* load_mpi() {
  const fs::path library = GANGLION_MPI_LIBRARY;
  const char* const remedy = "GANGLION_MPI=off runs each process on its own";
  if (library.empty()) refuse("it was started as a rank of an MPI job, and was built without MPI; {}", remedy);
  const fs::path module = fs::read_symlink("/proc/self/exe").parent_path().parent_path() / "lib/ganglion/mpi.so";
  const bool has_mpi = dlopen(library.filename().c_str(), RTLD_NOW | RTLD_GLOBAL) != nullptr ||
                       dlopen(library.c_str(), RTLD_NOW | RTLD_GLOBAL) != nullptr;
  void* handle = has_mpi ? dlopen(module.c_str(), RTLD_NOW | RTLD_LOCAL) : nullptr;
  void* join = handle != nullptr ? dlsym(handle, "ganglion_join_ranks") : nullptr;
  if (join == nullptr) refuse("cannot load MPI: {}; {}", dlerror(), remedy);  // NOLINT(concurrency-mt-unsafe)
  return reinterpret_cast<Ranks* (*)()>(join)();
}

JobError::Kind kind_of(const std::exception& error) {
  using enum JobError::Kind;
  return dynamic_cast<const InputError*>(&error) != nullptr ? input
         : dynamic_cast<const Diverged*>(&error) != nullptr ? divergence
         : dynamic_cast<const Halt*>(&error) != nullptr     ? halt
                                                            : other;
}

template <class Caught>
void agree(Ranks& ranks, const std::function<void()>& action) {
  std::string failure;
  take_untold();
  try {
    action();
  } catch (const Caught& error) {
    const int rank = ranks.in_job().rank;
    const std::string untold(trimmed(take_untold()));
    failure = static_cast<char>(kind_of(error)) + (rank > 0 ? fmt::format("rank {}: ", rank) : "") + error.what() +
              (untold.empty() ? "" : ": " + untold);
  }
  for (const std::string& first : ranks.exchange(failure)) {
    if (!first.empty()) throw JobError(static_cast<JobError::Kind>(first[0]), first.substr(1));
  }
}

}  // namespace

Ranks* join_job() {
  const std::int64_t launched = launched_ranks();
  if (launched == 0) return nullptr;
  Ranks& ranks = *(job() = load_mpi());
  if (ranks.in_job().count != launched) {
    refuse(
        "{} processes were started, and MPI sees {}; start them with the mpirun of the MPI that Ganglion was built "
        "with, or with srun --mpi=pmix",
        launched, ranks.in_job().count);
  }
  take_share_of_host(ranks.on_host());
  if (ranks.in_job().rank > 0) keep_quiet();
  return &ranks;
}

Ranks* joined_job() { return job(); }

void leave_job() { delete std::exchange(job(), nullptr); }

void together(Ranks* ranks, const std::function<void()>& action) {
  ranks != nullptr ? agree<std::runtime_error>(*ranks, action) : action();
}

void step_together(Ranks& ranks, const std::function<void()>& action) { agree<Halt>(ranks, action); }

}  // namespace ganglion::runner
