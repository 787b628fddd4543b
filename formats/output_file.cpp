#include "formats/output_file.hpp"

#include <sys/stat.h>
#include <sys/xattr.h>

#include <algorithm>
#include <array>

#include "base/error.hpp"
#include "base/file_lock.hpp"
#include "base/files.hpp"
#include "base/hash.hpp"
#include "base/readers.hpp"
#include "base/text.hpp"
#include "formats/arrays/safetensors.hpp"
#include "formats/arrays/zip.hpp"
#include "formats/models/hdf5.hpp"
#include "formats/yaml/yaml.hpp"

namespace ganglion {
namespace {

namespace fs = std::filesystem;
using enum FileKind;

// Content cannot tell our predictions from a user's labels, so a result is marked as ours. A file that has lost its
// mark, as on a file system without attributes, is kept.
constexpr const char* mark_name = "user.ganglion.result";

constexpr std::array kind_names{
    "a checkpoint",        "a file of weights alone",          "a project",           "a project",
    "a log of Ganglion's", "an earlier table of such results", "an array of results", "an ONNX model",
    "a PNG picture",       "a file of recorded spikes",        "a NIR model",         "a result of a sweep",
    "an SVG picture"};

std::string start_of(const fs::path& path) { return FileReader(path).read_text(std::size_t{1} << 20U); }

std::string first_line(const std::string& text) { return text.substr(0, text.find_first_of("\r\n")); }

bool is_project(const fs::path& path) {
  const std::string text = decode_text(read_file(path, limits::project_bytes));
  try {
    const yaml::Value tree = yaml::parse(text);
    return tree.find("format") != nullptr || tree.find("nodes") != nullptr || tree.find("Format") != nullptr;
  } catch (const LineError&) {
    return path.extension() == ".yaml" || path.extension() == ".yml";  // in the middle of an edit
  }
}

// After the step come addresses of blocks.
bool is_log_header(const std::string& line) {
  return line.starts_with("step,") && std::ranges::count(line, '.') >= std::ranges::count(line, ',');
}

// Its version comes first, and then another field of a model.
bool is_onnx(std::string_view start) {
  return start.size() > 2 && start[0] == '\x08' && std::string_view("\x12\x1A\x22\x28\x32\x3A\x42").find(start[2]) < 7;
}

// The header of a recording is its format's signature, which in an MP4 file follows a length of four bytes.
bool is_picture(std::string_view start, const std::string& signature) {
  return signature.empty() ? start.starts_with("\x89PNG") : start.find(signature) <= 4;
}

bool have_same_bytes(const fs::path& first, const fs::path& second) {
  return fs::file_size(first) == fs::file_size(second) &&
         as_text(MappedFile(first).bytes) == as_text(MappedFile(second).bytes);
}

// Either no file has that name, or it holds the same.
fs::path name_for_copy(const fs::path& path, const std::string& label) {
  for (int number = 1;; ++number) {
    fs::path name =
        path.parent_path() / fmt::format("{}.{}{}{}", path.stem().string(), label,
                                         number > 1 ? fmt::format("-{}", number) : "", path.extension().string());
    if (!fs::exists(fs::symlink_status(name)) ||
        (fs::is_regular_file(name) && have_same_bytes(name, path) && fs::canonical(name) != fs::canonical(path)))
      return name;
  }
}

}  // namespace

FileVersion FileVersion::of(const fs::path& path) {
  struct stat status {};
  if (stat(path.c_str(), &status) != 0) return {};
  return {status.st_ino, status.st_size, status.st_mtim.tv_sec * 1'000'000'000 + status.st_mtim.tv_nsec};
}

OutputFile::OutputFile(fs::path path, FileKind kind, std::string header)
    : path_(std::move(path)), kind_(kind), header_(std::move(header)) {
  if (path_.empty()) refuse("the file to write needs a name");
  require_writable(path_);
  lock_ = lock_for_writing(path_);
  inspect();
}

// A log grows after it is marked.
std::string OutputFile::mark() const {
  if (kind_ == log) return fmt::format("log {}", checksum(first_line(start_of(path_))));
  const FileVersion version = FileVersion::of(path_);
  return fmt::format("{} {} {}", static_cast<int>(kind_), version.bytes, version.nanoseconds);
}

bool OutputFile::is_marked() const {
  std::array<char, 64> value{};
  const ssize_t size = getxattr(path_.c_str(), mark_name, value.data(), value.size());
  return size > 0 && std::string_view(value.data(), size) == mark();
}

std::optional<std::string> OutputFile::inspect() const {
  if (!fs::is_regular_file(path_) || fs::is_empty(path_)) return std::nullopt;
  try {
    if (is_marked()) return std::nullopt;
    if (kind_ == sweep_result) return "kept";
    const std::string start = start_of(path_);
    const bool has_our_header = !header_.empty() && first_line(start) == header_.substr(0, start.size());
    if (kind_ == log && has_our_header) return std::nullopt;
    if (kind_ == checkpoint || kind_ == weights) {
      const std::map<std::string, std::string> metadata = read_safetensors_metadata(path_);
      const auto steps = metadata.find("ganglion.steps");
      if (kind_ == weights && steps == metadata.end()) return "kept";
      if (kind_ == checkpoint && steps != metadata.end())
        return fmt::format("step-{}", parse_integer(steps->second).value_or(0));
    }
    if (((kind_ == project || kind_ == generated_project) && is_project(path_)) ||
        (kind_ == log && is_log_header(first_line(start))) || (kind_ == table && has_our_header) ||
        (kind_ == array && start.starts_with("\x93NUMPY")) || (kind_ == onnx && is_onnx(start)) ||
        (kind_ == spikes && (start.starts_with("PK") ? ZipArchive(path_).comment() : start).starts_with(header_)) ||
        (kind_ == FileKind::nir && hdf5::has_signature(start)) || (kind_ == picture && is_picture(start, header_)) ||
        (kind_ == chart && start.find("<svg") != std::string::npos))
      return "kept";
  } catch (const InputError&) {
    // What cannot be read is not ours to replace either.
  }
  refuse("will not replace {}, since it is not {}; name another file, or remove that one", path_.string(),
         kind_ == picture && !header_.empty() ? "a recording in that format"
                                              : kind_names.at(static_cast<std::size_t>(kind_)));
}

std::vector<std::string> OutputFile::replace(const std::function<void()>& write, const FileVersion& own) const {
  const std::optional<std::string> label = FileVersion::of(path_) == own ? std::nullopt : inspect();
  const fs::path copy = label ? name_for_copy(path_, *label) : fs::path();
  const bool makes_copy = label && !fs::exists(copy);
  std::error_code error;
  // The file stays in its place all the while.
  if (makes_copy && kind_ != log) fs::create_hard_link(fs::canonical(path_), copy, error);
  if (makes_copy && (error || kind_ == log)) replace_file(copy, as_text(MappedFile(path_).bytes));
  const FileVersion before = FileVersion::of(path_);
  try {
    write();
  } catch (...) {
    if (makes_copy && FileVersion::of(path_) == before) fs::remove(copy, error);
    throw;
  }
  // A checkpoint or a project is someone's work, which no later result may replace unasked.
  if (kind_ != checkpoint && kind_ != project && fs::is_regular_file(path_)) {
    const std::string value = mark();
    setxattr(path_.c_str(), mark_name, value.data(), value.size(), 0);
  }
  if (!label) return {};
  if (fs::exists(path_) && have_same_bytes(copy, path_)) {
    if (makes_copy) fs::remove(copy, error);
    return {};
  }
  return {fmt::format("{} held {}, which is kept as {}", path_.string(),
                      kind_ == checkpoint ? "another run" : "something else", copy.string())};
}

std::vector<std::string> OutputFile::replace(std::string_view content, const FileVersion& own) const {
  return replace([&] { replace_file(path_, content); }, own);
}

}  // namespace ganglion
