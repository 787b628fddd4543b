// Reads and writes the members of a ZIP archive, through libzip.
#pragma once

#include <cstdint>
#include <functional>
#include <map>

#include "base/readers.hpp"

struct zip;

namespace ganglion {

class ZipArchive {
 public:
  explicit ZipArchive(const std::filesystem::path& path);

  std::vector<std::string> names() const;
  std::string comment() const;

  // It must not outlive the archive. Reading past the end verifies the checksum.
  std::unique_ptr<Reader> open(const std::string& name) const;

 private:
  std::unique_ptr<zip, void (*)(zip*)> archive_;
  std::uint64_t file_size_;
  std::map<std::string, std::uint64_t> indices_;
};

// Its bytes come in parts, so it may be larger than the memory.
struct ZipMember {
  std::string name;
  std::uint64_t size;
  std::string first_part;
  std::function<std::string_view()> next_part;  // empty at the end
};

// Without compression. It writes beside the file and renames, so a failure leaves the old file whole.
void write_zip(const std::filesystem::path& path, const std::vector<ZipMember>& members, const std::string& comment);

}  // namespace ganglion
