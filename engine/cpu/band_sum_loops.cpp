// Sums down the columns of one band, a few vectors of columns at a time.
#include <cstring>

#include "engine/cpu/kernel_loops.hpp"
#include "engine/cpu/loop_arguments.hpp"

namespace ganglion::cpu {
namespace {

struct BandSumLoops {
  template <int Lanes, class Term>
  GANGLION_INLINE static std::array<float, Lanes> sum_down(Region band, Term term) {
    std::array<float, Lanes> totals{};
    for (int row = band.first_row; row < band.end_row; ++row) {
#pragma omp simd
      for (int i = 0; i < Lanes; ++i) totals[i] += term(row, i);
    }
    return totals;
  }

  template <int Lanes>
  GANGLION_INLINE static void sum_columns(const LoopArguments<BandSum>& arguments, Region band, int& first) {
    const kernels::ChannelTerm term = arguments.action.term;
    const std::ptrdiff_t bands = (arguments.rows + arguments.action.band - 1) / arguments.action.band;
    const auto size = static_cast<float>(band.end_row - band.first_row);
    const std::ptrdiff_t stride = arguments.views[0].stride;
    const std::ptrdiff_t other_stride = arguments.views[1].stride;
    float* parts = arguments.views[arguments.operands - 1].data;
    for (; first + Lanes <= arguments.columns; first += Lanes) {
      const float* values = arguments.views[0].data + first;
      std::array<float, Lanes> centres{};
      std::array<float, Lanes> totals{};
      if (term == kernels::ChannelTerm::product) {
        const float* other = arguments.views[1].data + first;
        if (arguments.operands == 4) std::memcpy(centres.data(), arguments.views[2].data + first, sizeof centres);
        totals = sum_down<Lanes>(band, [&](int row, int i) {
          return values[row * stride + i] * (other[row * other_stride + i] - centres[i]);
        });
      } else {
        totals = sum_down<Lanes>(band, [&](int row, int i) { return values[row * stride + i]; });
      }
      const std::ptrdiff_t place = first * bands + band.first_row / arguments.action.band;
      if (term != kernels::ChannelTerm::moments) {
        for (int i = 0; i < Lanes; ++i) parts[place + i * bands] = totals[i];
        continue;
      }
      for (int i = 0; i < Lanes; ++i) centres[i] = totals[i] / size;
      totals = sum_down<Lanes>(band, [&](int row, int i) {
        return (values[row * stride + i] - centres[i]) * (values[row * stride + i] - centres[i]);
      });
      for (int i = 0; i < Lanes; ++i) {
        float* moments = parts + (place + i * bands) * kernels::moment_count;
        moments[0] = size;
        moments[1] = centres[i];
        moments[2] = totals[i];
      }
    }
  }

  GANGLION_INLINE static void run(const std::byte* bytes, Region band) {
    LoopArguments<BandSum> arguments;  // NOLINT(cppcoreguidelines-pro-type-member-init)
    std::memcpy(&arguments, bytes, sizeof arguments);
    int first = 0;
    sum_columns<32>(arguments, band, first);
    sum_columns<16>(arguments, band, first);
    sum_columns<4>(arguments, band, first);
    sum_columns<1>(arguments, band, first);
  }
};

}  // namespace

CpuLoops band_sum_loops() { return best_loops<BandSumLoops>(); }

}  // namespace ganglion::cpu
