#include "base/files.hpp"
#include "tests/fuzz/targets.hpp"
#include "tests/support/support.hpp"

namespace ganglion::test {
namespace {

// A file named good-* must be read. Any other may be refused, and so may the files cut short.
TEST(FuzzCorpus, IsReadOrRefused) {
  for (const auto& [name, target] : fuzz_targets()) {
    int good = 0;
    for (const auto& entry : std::filesystem::directory_iterator(source_path("tests/fuzz/corpus") / name)) {
      SCOPED_TRACE(entry.path());
      const std::string bytes = read_file(entry.path());
      const auto outcome = [&, target = target](std::size_t length) {
        return refusal([&] { target(bytes.substr(0, length)); });
      };
      const std::string whole = outcome(bytes.size());
      if (entry.path().filename().string().starts_with("good-")) {
        EXPECT_TRUE(whole == "nothing was refused" || contains(whole, "built without") ||
                    contains(whole, "need libsndfile"))
            << whole;
        ++good;
      }
      for (std::size_t length = 0; length < bytes.size(); length += 1 + bytes.size() / 50) outcome(length);
    }
    EXPECT_GT(good, 0) << name;
  }
}

}  // namespace
}  // namespace ganglion::test
