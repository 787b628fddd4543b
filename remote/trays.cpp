#include "remote/trays.hpp"

#include "base/error.hpp"
#include "base/files.hpp"
#include "remote/mirror.hpp"

namespace ganglion::remote {

namespace fs = std::filesystem;

std::vector<std::vector<SentFile>> read_files_of(live::Order& order) {
  std::vector<std::vector<SentFile>> all;
  for (const live::FileToRead* input : files_to_read(order)) {
    std::vector<SentFile>& files = all.emplace_back();
    if (!fs::is_directory(input->path)) {
      files.push_back({"", content_of(input->path)});
      continue;
    }
    for (const fs::directory_entry& entry :
         fs::recursive_directory_iterator(input->path, fs::directory_options::follow_directory_symlink)) {
      if (entry.is_regular_file())
        files.push_back({entry.path().lexically_relative(input->path).string(), content_of(entry.path())});
    }
  }
  return all;
}

Tray::Tray(fs::path folder, SentOrder& sent) : folder_(std::move(folder)), order_(sent.number) {
  const std::vector<live::FileToRead*> inputs = files_to_read(sent.order);
  if (inputs.size() != sent.files.size()) refuse("a message is malformed: an order lacks its files");
  for (std::size_t index = 0; index < inputs.size(); ++index) {
    const fs::path place = place_for(inputs[index]->path);
    for (const SentFile& file : sent.files[index])
      write_sent_file(
          file.path.empty() ? place : place / ("/" / fs::path(file.path)).lexically_normal().relative_path(),
          file.content);
  }
  for (live::FileToWrite* output : files_to_write(sent.order)) to_write_.push_back(place_for(output->path));
}

Tray::~Tray() {
  std::error_code ignored;
  fs::remove_all(folder_, ignored);
}

// The name stays, since it tells the file's kind.
fs::path Tray::place_for(fs::path& window_path) {
  const fs::path own = folder_ / std::to_string(paths_.size());
  fs::create_directories(own);
  const fs::path name = window_path.filename();
  const fs::path place = own / (name.empty() || name == "." || name == ".." ? "files" : name);
  paths_.emplace_back(place.string(), std::exchange(window_path, place).string());
  return place;
}

std::vector<WrittenFile> Tray::written_files() const {
  std::vector<WrittenFile> files;
  for (std::size_t index = 0; index < to_write_.size(); ++index) {
    if (fs::exists(to_write_[index])) files.push_back({order_, index, content_of(to_write_[index])});
  }
  return files;
}

std::string Tray::with_window_paths(std::string text) const {
  for (const auto& [here, there] : paths_) text = replaced(std::move(text), here, there);
  return text;
}

std::vector<std::string> write_result(const live::Order& order, const fs::path& path, const std::string& content) {
  using namespace live::order;
  if (std::holds_alternative<Predict>(order) && path.extension() != ".npy")
    return OutputFile(path, FileKind::table, content.substr(0, content.find('\n'))).replace(content);
  const FileKind kind = std::holds_alternative<Predict>(order)      ? FileKind::array
                        : std::holds_alternative<ExportOnnx>(order) ? FileKind::onnx
                        : std::holds_alternative<ExportNir>(order)  ? FileKind::nir
                                                                    : FileKind::checkpoint;
  return OutputFile(path, kind).replace(content);
}

}  // namespace ganglion::remote
