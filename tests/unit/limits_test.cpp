#include "base/limits.hpp"

#include <fmt/core.h>

#include "formats/arrays/array_file.hpp"
#include "formats/arrays/safetensors.hpp"
#include "tests/support/support.hpp"

namespace ganglion::test {
namespace {

using namespace std::string_literals;

TEST(Limits, AProjectFileIsNotReadPastItsLimit) {
  const TemporaryFolder folder;
  std::filesystem::resize_file(folder.write("sparse.yaml", "format: 1\n"), std::size_t{1} << 40U);
  EXPECT_TRUE(contains(refusal([&] { Project::open(folder / "sparse.yaml"); }), "larger than 32 MB"));
  EXPECT_TRUE(contains(refusal([&] { Project::open("/dev/zero"); }), "larger than 32 MB"));
}

TEST(Limits, AliasesCannotMultiplyValuesOrText) {
  std::string values = "a0: &a0 [1, 1]\n";
  for (int level = 1; level < 40; ++level) values += fmt::format("a{0}: &a{0} [*a{1}, *a{1}]\n", level, level - 1);
  EXPECT_TRUE(contains(parse_error(values), "aliases repeat more than"));
  std::string text = "a: &a " + std::string(100'000, 'x') + "\nb: [*a";
  for (int copy = 0; copy < 1000; ++copy) text += ", *a";
  EXPECT_TRUE(contains(parse_error(text + "]"), "aliases repeat more than"));
}

TEST(Limits, NodesAreCountedBeforeAnyIsRead) {
  Project project = project_of("nodes: {}");
  project.node_at("").map_at("nodes", true).entries.resize(limits::nodes + 1);
  Diagnostics diagnostics("p.yaml");
  read_graph(project, {}, diagnostics);
  EXPECT_EQ(diagnostics.count(Severity::error), 1);
  EXPECT_TRUE(contains(diagnostics.text(), "at most 200,000 nodes"));
}

TEST(Limits, AClaimInAHeaderAllocatesNothing) {
  const TemporaryFolder folder;
  const auto array_error = [&](const std::string& bytes) {
    return refusal([&] { read_array_file(folder.write("a", bytes), 0); });
  };
  EXPECT_TRUE(contains(array_error("\0\0\x08\2\x7F\xFF\xFF\xFF\0\1\0\0"s), "and this machine has"));
  EXPECT_TRUE(contains(array_error("\x93NUMPY\2\0\xFF\xFF\xFF\x7F"s), "header is longer than"));
  folder.write("deep", "\x10\x27\0\0\0\0\0\0"s + std::string(5'000, '[') + std::string(5'000, ']'));
  EXPECT_TRUE(contains(refusal([&] { read_safetensors(folder / "deep"); }), "nests more than 200"));
  EXPECT_TRUE(contains(diagnostics_of("nodes: {a: {type: Dataset, random_rows: 1e9, shape: [1000]}}"),
                       "a block holds at most"));
}

}  // namespace
}  // namespace ganglion::test
