#include "formats/arrays/zip.hpp"

#include <zip.h>

#include <deque>
#include <tuple>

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

class MemberSource {
 public:
  explicit MemberSource(const ZipMember& member) : member_(member), part_(member.first_part), left_(member.size) {}

  // For zip_source_function.
  static zip_int64_t serve(void* source, void* data, zip_uint64_t size, zip_source_cmd_t command) {
    auto& self = *static_cast<MemberSource*>(source);
    switch (command) {
      case ZIP_SOURCE_READ: return self.read(static_cast<char*>(data), size);
      case ZIP_SOURCE_STAT: return self.describe(*static_cast<zip_stat_t*>(data));
      case ZIP_SOURCE_ERROR: return zip_error_to_data(&cut_short, data, size);
      case ZIP_SOURCE_SUPPORTS: return ZIP_SOURCE_SUPPORTS_READABLE;
      default: return 0;
    }
  }

 private:
  static constexpr zip_error_t cut_short{ZIP_ER_EOF, 0, nullptr};

  zip_int64_t read(char* bytes, std::size_t most) {
    try {
      if (part_.empty() && left_ > 0) part_ = member_.next_part();
    } catch (const std::exception&) {
      return -1;  // no exception may pass through libzip
    }
    if (part_.empty() && left_ > 0) return -1;
    const std::size_t count = part_.copy(bytes, std::min(most, left_));
    part_.remove_prefix(count);
    left_ -= count;
    return static_cast<zip_int64_t>(count);
  }

  zip_int64_t describe(zip_stat_t& status) const {
    constexpr time_t day_in_1980 = 315'619'200;  // fixed, so that the same members give the same file
    zip_stat_init(&status);
    status.valid = ZIP_STAT_SIZE | ZIP_STAT_MTIME;
    status.size = member_.size;
    status.mtime = day_in_1980;
    return sizeof status;
  }

  const ZipMember& member_;
  std::string_view part_;
  std::size_t left_;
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

std::string ZipArchive::comment() const {
  const char* text = zip_get_archive_comment(archive_.get(), nullptr, 0);
  return text != nullptr ? text : "";
}

std::unique_ptr<Reader> ZipArchive::open(const std::string& name) const {
  const std::uint64_t index = indices_.at(name);
  zip_stat_t member{};
  if (zip_stat_index(archive_.get(), index, 0, &member) != 0 || member.comp_size > file_size_)
    refuse_archive(ZIP_ER_INCONS);
  return std::make_unique<MemberReader>(archive_.get(), index, member.comp_size);
}

void write_zip(const std::filesystem::path& path, const std::vector<ZipMember>& members, const std::string& comment) {
  std::deque<MemberSource> sources;
  std::unique_ptr<zip, void (*)(zip*)> archive(
      zip_open(std::filesystem::weakly_canonical(path).c_str(), ZIP_CREATE | ZIP_TRUNCATE, nullptr), zip_discard);
  const auto require = [&](bool is_done) {
    if (is_done) return;
    throw std::runtime_error(
        fmt::format("cannot write {}: {}", path.string(), archive ? zip_strerror(archive.get()) : last_error()));
  };
  require(archive != nullptr);
  for (const ZipMember& member : members) {
    zip_source_t* source = zip_source_function(archive.get(), MemberSource::serve, &sources.emplace_back(member));
    const zip_int64_t index = zip_file_add(archive.get(), member.name.c_str(), source, 0);
    if (index < 0) zip_source_free(source);
    require(index >= 0 && zip_set_file_compression(archive.get(), index, ZIP_CM_STORE, 0) == 0);
  }
  require(zip_set_archive_comment(archive.get(), comment.data(), comment.size()) == 0);
  require(zip_close(archive.get()) == 0);
  std::ignore = archive.release();  // which closing has freed
}

}  // namespace ganglion
