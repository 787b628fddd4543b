// Where a sweep keeps its results, and all that it needs to go on.
#pragma once

#include <filesystem>
#include <map>

#include "engine/project/project.hpp"
#include "runner/sweep/outcome.hpp"

namespace ganglion::runner {

class SweepFolder {
 public:
  explicit SweepFolder(std::filesystem::path path);

  const std::filesystem::path& path() const { return path_; }

  // `identity` is all that decides the results. Throws an InputError if the folder holds another sweep.
  void check(const std::map<std::string, std::string>& identity) const;
  void claim(const std::map<std::string, std::string>& identity) const;

  // Until the process ends. Throws an InputError if another has it.
  void lock() const;

  std::filesystem::path checkpoint_of(std::size_t member) const { return file_of(member, "safetensors"); }
  std::optional<Outcome> outcome_of(std::size_t member) const;
  void keep(const Outcome& outcome) const;

  // As best.yaml, with best.safetensors as its weights.
  void write_result(const char* name, std::string_view content) const;
  void keep_best(std::size_t member, Project project) const;

 private:
  std::filesystem::path file_of(std::size_t member, const char* ending) const;

  std::filesystem::path path_;
};

}  // namespace ganglion::runner
