// For libFuzzer. $GANGLION_FUZZ_TARGET names the target.
#include <cstdint>
#include <cstdlib>

#include "base/error.hpp"
#include "tests/fuzz/targets.hpp"

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const ganglion::test::FuzzTarget target =
      ganglion::test::fuzz_targets().at(std::getenv("GANGLION_FUZZ_TARGET"));
  try {
    target({reinterpret_cast<const char*>(data), size});
  } catch (const ganglion::InputError&) {
    // A refusal is a right answer.
  }
  return 0;
}
