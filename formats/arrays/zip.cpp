#include "formats/arrays/zip.hpp"

#include <zip.h>

#include "base/error.hpp"
#include "base/files.hpp"

namespace ganglion {
namespace {

[[noreturn]] void refuse_archive(int zip_error) {
  switch (zip_error) {
    case ZIP_ER_MEMORY: throw std::bad_alloc();
    case ZIP_ER_OPEN: refuse("cannot open it: {}", last_error());
    case ZIP_ER_NOPASSWD:
    case ZIP_ER_ENCRNOTSUPP: refuse("it is encrypted");
    case ZIP_ER_COMPNOTSUPP: refuse("it is packed by a method that cannot be read; save it again with NumPy");
    default: refuse("its ZIP archive is damaged or cut short");
  }
}

class MemberReader : public Reader {
 public:
  MemberReader(zip_t* archive, std::uint64_t index, std::size_t packed_size)
      : file_(zip_fopen_index(archive, index, 0)), packed_size_(packed_size) {
    if (file_ == nullptr) refuse_archive(zip_error_code_zip(zip_get_error(archive)));
  }
  ~MemberReader() override { zip_fclose(file_); }

 private:
  // Numbers seldom shrink further. For those that do, the memory grows as they are unpacked.
  std::size_t plausible_size() const override { return 8 * packed_size_; }

  std::size_t fill(std::span<std::byte> bytes) override {
    std::size_t filled = 0;
    while (filled < bytes.size()) {
      const zip_int64_t count = zip_fread(file_, &bytes[filled], bytes.size() - filled);
      if (count < 0) refuse_archive(zip_error_code_zip(zip_file_get_error(file_)));
      if (count == 0) break;
      filled += count;
    }
    return filled;
  }

  zip_file_t* file_;
  std::size_t packed_size_;
};

}  // namespace

ZipArchive::ZipArchive(const std::filesystem::path& path)
    : archive_(nullptr, zip_discard), file_size_(std::filesystem::file_size(path)) {
  int error = ZIP_ER_OK;
  archive_.reset(zip_open(path.c_str(), ZIP_RDONLY | ZIP_CHECKCONS, &error));
  if (!archive_) refuse_archive(error);
  for (zip_int64_t index = 0; index < zip_get_num_entries(archive_.get(), 0); ++index) {
    if (const char* name = zip_get_name(archive_.get(), index, 0)) indices_[name] = index;
  }
}

std::vector<std::string> ZipArchive::names() const {
  std::vector<std::string> names;
  for (const auto& [name, index] : indices_) names.push_back(name);
  return names;
}

std::unique_ptr<Reader> ZipArchive::open(const std::string& name) const {
  const std::uint64_t index = indices_.at(name);
  zip_stat_t member{};
  if (zip_stat_index(archive_.get(), index, 0, &member) != 0 || member.comp_size > file_size_)
    refuse_archive(ZIP_ER_INCONS);
  return std::make_unique<MemberReader>(archive_.get(), index, member.comp_size);
}

}  // namespace ganglion
