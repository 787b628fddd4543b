#include "base/hash.hpp"

#include <zlib.h>

namespace ganglion {

std::uint32_t checksum(std::string_view bytes, std::uint32_t so_far) {
  return bytes.empty() ? so_far : crc32_z(so_far, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
}

}  // namespace ganglion
