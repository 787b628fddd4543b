#pragma once

#include <cstdint>
#include <string_view>

namespace ganglion {

// FNV-1a. Unlike std::hash it is the same in every build, so seeds and cached files stay valid.
constexpr std::uint64_t stable_hash(std::string_view bytes) {
  std::uint64_t hash = 0xCBF29CE484222325;
  for (const char byte : bytes) hash = (hash ^ static_cast<unsigned char>(byte)) * 0x100000001B3;
  return hash;
}

// CRC-32, as in zlib. It can go on from the sum of earlier bytes.
std::uint32_t checksum(std::string_view bytes, std::uint32_t so_far = 0);

}  // namespace ganglion
