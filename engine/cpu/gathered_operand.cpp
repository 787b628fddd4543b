#include "engine/cpu/gathered_operand.hpp"

#include <cstring>

#include "engine/runtime/devices/workspace.hpp"

namespace ganglion::cpu {
namespace {

template <std::ptrdiff_t Bytes, bool Scatters>
void copy_strided(const StridedLayout& layout, std::byte* start, Region region, std::byte* dense) {
  const std::span<const StridedAxis> row_axes = std::span(layout.axes).first(layout.axes.size() - 1);
  const std::ptrdiff_t step = layout.axes.back().stride * Bytes;
  for (int row = region.first_row; row < region.end_row; ++row) {
    std::byte* line = start + distance_of(row_axes, row) * Bytes;
    for (int column = region.first_column; column < region.end_column; ++column, dense += Bytes)
      std::memcpy(Scatters ? line + column * step : dense, Scatters ? dense : line + column * step, Bytes);
  }
}

}  // namespace

template <bool Scatters>
void GatheredOperand::copy(std::byte* start, Region region, std::byte* buffer) const {
  switch (element_size(operand_.type)) {
    case 1: return copy_strided<1, Scatters>(operand_.layout, start, region, buffer);
    case 2: return copy_strided<2, Scatters>(operand_.layout, start, region, buffer);
    case 4: return copy_strided<4, Scatters>(operand_.layout, start, region, buffer);
    default: return copy_strided<8, Scatters>(operand_.layout, start, region, buffer);
  }
}

void GatheredOperand::gather(std::byte* start, Region region, std::vector<std::byte>& buffer,
                             std::span<std::byte> arguments) const {
  const int width = region.end_column - region.first_column;
  const auto row_bytes = static_cast<std::ptrdiff_t>(width * element_size(operand_.type));
  const std::size_t bytes = (region.end_row - region.first_row) * row_bytes;
  if (buffer.size() < bytes) buffer.resize(bytes);
  if (operand_.reads()) copy<false>(start, region, buffer.data());
  // Where the rows would start, for the region's corner to fall on the buffer's.
  std::byte* origin = buffer.data() - region.first_row * row_bytes - region.first_column * element_size(operand_.type);
  set_view(arguments, operand_, origin, width);
}

void GatheredOperand::scatter(std::byte* start, Region region, std::vector<std::byte>& buffer) const {
  if (operand_.writes()) copy<true>(start, region, buffer.data());
}

}  // namespace ganglion::cpu
