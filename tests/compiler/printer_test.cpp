#include "engine/cuda/codegen/printer.hpp"

#include <sstream>

#include "tests/support/support.hpp"

namespace ganglion::test {
namespace {

using cuda::Reader;

// Doubles the values of a block.
cuda::Kernel doubling(const std::string& block) {
  cuda::Kernel kernel{.name = "twice", .comments = {block}, .workers = 64};
  const std::string values = kernel.symbols.add(cuda::Symbols::global, block);
  kernel.parameters = {"float* " + values};
  cuda::Code code;
  code.for_each({.counter = "i", .end = "100", .step = 64, .unroll = cuda::Loop::fully}, [&] {
    code.declare("const int", "at", "i + threadIdx.x");
    code.if_divergent("at < 100", [&] { code.store(values + "[at]", "2 * " + values + "[at]", {0}); });
    code.if_divergent("nothing", [] {});
  });
  code.barrier(SyncScope::workers);
  kernel.body = code.take();
  return kernel;
}

TEST(Printer, IndentsAndNamesForAPerson) {
  EXPECT_EQ(print(doubling("net/out.bias"), Reader::person), R"(// net/out.bias
extern "C" __global__ void __launch_bounds__(64)
twice(float* g_net_out_bias) {
  #pragma unroll
  for (int i = 0; i < 100; i += 64) {
    const int at = i + threadIdx.x;
    if (at < 100) {
      g_net_out_bias[at] = 2 * g_net_out_bias[at];
    }
  }
  __syncthreads();
}
)");
}

TEST(Printer, TheCompilerSeesNoName) {
  const std::string source = print(doubling("secret.output"), Reader::compiler);
  EXPECT_EQ(source, print(doubling("other.weights"), Reader::compiler));
  EXPECT_TRUE(contains(source, "g0[at] = 2 * g0[at];"));
}

TEST(Printer, ANameStaysText) {
  const std::string source = print(doubling("a\n#error */ $7 \"\xff\r\\"), Reader::person);
  EXPECT_TRUE(source.starts_with("// a%x0a#error * / $7 \"%xff%x0d%\nextern")) << source;
  EXPECT_TRUE(contains(source, "twice(float* g_a_error_7) {"));
}

TEST(Printer, NamesThatComeOutAlikeAreNumbered) {
  cuda::Kernel kernel{.name = "k", .workers = 32};
  for (const char* hint : {"a.b", "a b", "a/b_2", "入力", "出力"})
    kernel.parameters.push_back("int " + kernel.symbols.add(cuda::Symbols::local, hint));
  EXPECT_TRUE(contains(print(kernel, Reader::person), "k(int r_a_b, int r_a_b_2, int r_a_b_2_2, int r_, int r__2)"));
}

TEST(Printer, LongLinesBreakBetweenArguments) {
  cuda::Code code;
  code.call("f", std::vector<std::string>(30, "{first, second + third}"));
  std::istringstream lines(print({.name = "k", .body = code.take(), .workers = 32}, Reader::person));
  int continued = 0;
  for (std::string line; std::getline(lines, line);) {
    EXPECT_LE(line.size(), 120);
    continued +=
        line.starts_with("      {first, ") && (line.ends_with("third},") || line.ends_with("third});")) ? 1 : 0;
  }
  EXPECT_EQ(continued, 7);
}

TEST(Printer, WorkersAndProducersHaveNamedBarriers) {
  cuda::Code code;
  for (const SyncScope scope : {SyncScope::thread, SyncScope::warp, SyncScope::workers, SyncScope::block})
    code.barrier(scope);
  const cuda::Kernel kernel{.name = "k", .body = code.take(), .workers = 128, .producers = 32};
  EXPECT_TRUE(contains(print(kernel, Reader::compiler),
                       "(160)\nk() {\n  __syncwarp();\n  sync_workers<128>();\n  sync_with_producers<160>();\n}"));
}

}  // namespace
}  // namespace ganglion::test
