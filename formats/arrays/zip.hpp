// Reads the members of a ZIP archive, through libzip.
#pragma once

#include <cstdint>
#include <map>

#include "base/readers.hpp"

struct zip;

namespace ganglion {

class ZipArchive {
 public:
  explicit ZipArchive(const std::filesystem::path& path);

  std::vector<std::string> names() const;

  // It must not outlive the archive. Reading past the end verifies the checksum.
  std::unique_ptr<Reader> open(const std::string& name) const;

 private:
  std::unique_ptr<zip, void (*)(zip*)> archive_;
  std::uint64_t file_size_;
  std::map<std::string, std::uint64_t> indices_;
};

}  // namespace ganglion
