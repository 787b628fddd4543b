#include "tests/support/support.hpp"

#include <cstdlib>

#include "base/error.hpp"
#include "base/files.hpp"
#include "nodes/registry.hpp"

namespace ganglion::test {

Project project_of(const std::string& body) { return Project::from_text("format: 1\n" + body, "test.yaml"); }

std::string diagnostics_of(const std::string& body) {
  Diagnostics diagnostics("test.yaml");
  build_model(project_of(body), standard_nodes(), diagnostics);
  return diagnostics.text();
}

std::filesystem::path source_path(const std::string& path) { return GANGLION_SOURCE "/" + path; }
std::filesystem::path sample_path(const std::string& name) { return source_path("projects/" + name + ".yaml"); }

Model model_of(const std::string& body) {
  Diagnostics diagnostics("test.yaml");
  Model model = build_model(project_of(body), standard_nodes(), diagnostics);
  if (diagnostics.has_errors()) throw std::logic_error(diagnostics.text() + body);
  return model;
}

std::unique_ptr<Simulation> simulate(const std::string& body, SimulationOptions options) {
  options.guard_blocks = true;
  return std::make_unique<Simulation>(model_of(body), options);
}

std::vector<float> floats(const Array& array) {
  const Array converted = to_float32(array);
  return {converted.values<float>().begin(), converted.values<float>().end()};
}

std::vector<float> floats(Simulation& simulation, const std::string& address) {
  return floats(simulation.read(address));
}

void expect_near(const std::vector<float>& actual, const std::vector<float>& expected) {
  ASSERT_EQ(actual.size(), expected.size());
  for (std::size_t i = 0; i < actual.size(); ++i) EXPECT_NEAR(actual[i], expected[i], 1e-6) << "at " << i;
}

const std::string& why_no_gpu() {
  static const std::string reason = []() -> std::string {
    try {
      open_cuda();
      return "";
    } catch (const InputError& error) {
      return error.what();
    }
  }();
  return reason;
}

bool stops_gpu_test(const std::string& obstacle) {
  if (obstacle.empty()) return false;
  // GoogleTest's macros return from the function that they stand in.
  [&] {
    const char* required = std::getenv("GANGLION_REQUIRE_GPU");
    if (required != nullptr && std::string_view(required) == "1") FAIL() << "GANGLION_REQUIRE_GPU is set: " << obstacle;
    GTEST_SKIP() << obstacle;
  }();
  return true;
}

std::string refusal(const std::function<void()>& action) {
  try {
    action();
  } catch (const InputError& error) {
    return error.what();
  }
  return "nothing was refused";
}

testing::AssertionResult contains(const std::string& text, const std::string& part) {
  if (text.find(part) != std::string::npos) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "\n" << text << "\ndoes not contain\n" << part;
}

TemporaryFolder::TemporaryFolder() {
  std::string name = std::filesystem::temp_directory_path() / "ganglion-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) throw std::runtime_error("cannot make " + name);
  path_ = name;
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::filesystem::path TemporaryFolder::write(const std::string& name, const std::string& content) const {
  replace_file(path_ / name, content);
  return path_ / name;
}

}  // namespace ganglion::test
