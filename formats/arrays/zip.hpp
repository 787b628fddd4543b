// The members of a ZIP archive, stored or deflated, as NumPy writes them.
#pragma once

#include <map>

#include "base/readers.hpp"

namespace ganglion {

class ZipArchive {
 public:
  explicit ZipArchive(const std::filesystem::path& path);

  std::vector<std::string> names() const;

  // It must not outlive the archive. Reading past the end verifies the checksum.
  std::unique_ptr<Reader> open(const std::string& name) const;

  struct Member {
    std::uint64_t flags;
    std::uint64_t method;
    std::uint64_t checksum;
    std::uint64_t packed_size;
    std::uint64_t size;
    std::uint64_t position;
  };

 private:
  std::uint64_t read_member(std::uint64_t position);
  std::span<const std::byte> part(std::uint64_t position, std::uint64_t size) const;
  std::uint64_t number(std::uint64_t position, std::size_t size) const;

  MappedFile file_;
  std::map<std::string, Member> members_;
};

}  // namespace ganglion
