#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "engine/runtime/simulation.hpp"

namespace ganglion::test {

// `body` is a project without its `format` line, so its first line is line 2.
Project project_of(const std::string& body);
std::string diagnostics_of(const std::string& body);
Model model_of(const std::string& body);
std::filesystem::path source_path(const std::string& path);
std::filesystem::path sample_path(const std::string& name);

const BackendRequest on_cpu{.device = DeviceKind::cpu};
std::unique_ptr<Simulation> simulate(const std::string& body, SimulationOptions options = {.backend = on_cpu});

std::vector<float> floats(const Array& array);
std::vector<float> floats(Simulation& simulation, const std::string& address);

void expect_near(const std::vector<float>& actual, const std::vector<float>& expected);

// Empty if there is a GPU.
const std::string& why_no_gpu();

// Does nothing if `obstacle` is empty. Otherwise it marks the test as skipped, or as failed under
// GANGLION_REQUIRE_GPU=1.
bool stops_gpu_test(const std::string& obstacle);

// For a test that needs a part of CUDA, such as NVRTC or cuDNN. `obstacle` is empty, or says what is missing.
#define SKIP_WITHOUT_CUDA_PART(obstacle) \
  if (::ganglion::test::stops_gpu_test(obstacle)) return

#define SKIP_WITHOUT_GPU() SKIP_WITHOUT_CUDA_PART(::ganglion::test::why_no_gpu())

// The message of the InputError that `action` throws.
std::string refusal(const std::function<void()>& action);

inline std::string parse_error(const std::string& text) {
  return refusal([&] { Project::from_text(text, "p.yaml"); });
}

testing::AssertionResult contains(const std::string& text, const std::string& part);

class TemporaryFolder {
 public:
  TemporaryFolder();
  ~TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;

  std::filesystem::path operator/(const std::string& name) const { return path_ / name; }
  std::filesystem::path write(const std::string& name, const std::string& content) const;

 private:
  std::filesystem::path path_;
};

}  // namespace ganglion::test
