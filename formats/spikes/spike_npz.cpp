// An NPZ file holds its columns one after another, so it cannot grow. The spikes wait in a spool beside it, which takes
// four bytes for each, and which a resumed run finds if this one is killed. Closing makes the columns from the spool.
#include <algorithm>
#include <cstring>
#include <fstream>
#include <limits>

#include "base/error.hpp"
#include "base/files.hpp"
#include "formats/arrays/npy.hpp"
#include "formats/arrays/zip.hpp"
#include "formats/spikes/growing_file.hpp"
#include "formats/spikes/spike_log.hpp"

namespace ganglion {
namespace {

namespace fs = std::filesystem;

// A spool has this line, the subject's text, and then groups.
constexpr std::string_view spool_title = "The spikes of an unfinished run of Ganglion, which --resume goes on with\n";

// Its flat indices follow it. One without any says that the spool is complete up to its step.
struct SpikeGroup {
  std::int64_t step;
  std::int32_t block;
  std::int32_t count;
};

class SpoolReader {
 public:
  explicit SpoolReader(const fs::path& path) {
    file_.rdbuf()->pubsetbuf(buffer_.data(), std::ssize(buffer_));
    file_.open(path, std::ios::binary);
    std::string line;
    for (int lines = 0; lines < 3 && std::getline(file_, line); ++lines) start_ += line + '\n';
  }

  const std::string& start() const { return start_; }

  // False at the end, and at a group that is cut short or damaged.
  bool next(const SpikeSubject& subject) {
    if (!file_.read(reinterpret_cast<char*>(&group), sizeof group)) return false;
    if (group.block < 0 || group.block >= std::ssize(subject.blocks) || group.count < 0) return false;
    if (group.count > subject.blocks[group.block].rows * subject.blocks[group.block].neurons) return false;
    indices.resize(group.count);
    return file_.read(reinterpret_cast<char*>(indices.data()), 4 * std::ssize(indices)).good();
  }

  SpikeGroup group{};
  std::vector<std::int32_t> indices;

 private:
  std::vector<char> buffer_ = std::vector<char>(1U << 16U);
  std::ifstream file_;
  std::string start_;
};

template <class Number>
ZipMember column_from_spool(const fs::path& spool, const SpikeSubject& subject, const std::string& name,
                            std::int64_t spikes) {
  const std::string header = npy_header(fmt::format("<i{}", sizeof(Number)), {spikes});
  const auto next_part = [&subject, column = name[0], reader = std::make_shared<SpoolReader>(spool),
                          values = std::vector<Number>()]() mutable {
    constexpr std::size_t values_at_once = 1U << 14U;
    values.clear();
    while (values.size() < values_at_once && reader->next(subject)) {
      const SpikeGroup& group = reader->group;
      const SpikeSubject::Block& block = subject.blocks[group.block];
      if (column == 's' || column == 'b') {
        values.insert(values.end(), group.count, static_cast<Number>(column == 's' ? group.step : group.block));
      } else if (column == 'n' && block.rows == 1) {
        values.insert(values.end(), reader->indices.begin(), reader->indices.end());
      } else {
        for (const std::int32_t index : reader->indices)
          values.push_back(column == 'n' ? index % block.neurons : index / block.neurons);
      }
    }
    return as_text(std::as_bytes(std::span(values)));
  };
  return {name + ".npy", header.size() + spikes * sizeof(Number), header, next_part};
}

// One column of an earlier NPZ file.
class ColumnReader {
 public:
  ColumnReader(const ZipArchive& archive, const std::string& name) {
    if (std::ranges::count(archive.names(), name + ".npy") == 0) refuse("it has no array '{}'", name);
    file_ = archive.open(name + ".npy");
    header_ = read_npy_header(*file_);
    if (header_.kind != 'i' || header_.item_bytes < 4 || header_.is_big_endian || header_.shape.size() != 1)
      refuse("its array '{}' is not as Ganglion wrote it", name);
  }

  std::int64_t length() const { return header_.shape[0]; }

  std::int64_t next() {
    if (place_ == part_.size()) {
      part_ = file_->read_up_to(1U << 16U);
      place_ = 0;
    }
    if (place_ + header_.item_bytes > part_.size()) refuse("it is cut short");
    std::int64_t value = 0;
    const std::byte* bytes = &part_[std::exchange(place_, place_ + header_.item_bytes)];
    header_.item_bytes == 4 ? std::memcpy(&value, bytes, 4) : std::memcpy(&value, bytes, 8);
    return value;
  }

  void verify_checksum() { file_->read_up_to(1); }

 private:
  std::unique_ptr<Reader> file_;
  NpyHeader header_{};
  std::vector<std::byte> part_;
  std::size_t place_ = 0;
};

class SpikeNpz : public SpikeLog {
 public:
  SpikeNpz(OutputFile file, SpikeSubject subject, std::int64_t steps_done, Warn warn)
      : file_(std::move(file)), subject_(std::move(subject)), warn_(std::move(warn)) {
    const bool has_spool = FileVersion::of(spool_path_).bytes > 0;
    const bool has_npz = FileVersion::of(file_.path()).bytes > 0;
    require_writable(spool_path_);
    if (has_spool && !SpoolReader(spool_path_).start().starts_with(spool_title))
      refuse("will not replace {}, where the spikes are to wait; remove it, or name another file",
             spool_path_.string());
    if (steps_done > 0 && has_spool && go_on_with_spool(steps_done, has_npz)) return;
    if (steps_done > 0 && has_npz) {
      go_on_with_npz(steps_done);
    } else {
      start_spool();
    }
  }

  void write(std::int64_t step, std::int32_t block, std::span<const std::int32_t> indices) override {
    append(step, block, indices);
  }

  void secure(std::int64_t last_step) override {
    append(last_step, 0, {});
    spool_->sync();
  }

  void close(std::int64_t last_step) override {
    append(last_step, 0, {});
    spool_->flush();
    std::vector<ZipMember> members;
    for (const std::string& name : subject_.columns()) {
      const bool is_wide = name == "step" && last_step > std::numeric_limits<std::int32_t>::max();
      members.push_back(is_wide ? column_from_spool<std::int64_t>(spool_path_, subject_, name, spikes_)
                                : column_from_spool<std::int32_t>(spool_path_, subject_, name, spikes_));
    }
    const auto pack = [&] { write_zip(file_.path(), members, spike_stamp(subject_, last_step)); };
    try {
      std::ranges::for_each(file_.replace(pack, continued_), warn_);
    } catch (const std::runtime_error& error) {
      throw Halt(fmt::format("{}. The spikes stay in {}", error.what(), spool_path_.string()));
    }
    fs::remove(spool_path_);
  }

 private:
  void append(std::int64_t step, std::int32_t block, std::span<const std::int32_t> indices) {
    const SpikeGroup group{step, block, static_cast<std::int32_t>(indices.size())};
    spool_->append(as_text(std::as_bytes(std::span(&group, 1))));
    spool_->append(as_text(std::as_bytes(indices)));
    spool_->end_record();
    spikes_ += group.count;
  }

  void start_spool() {
    spool_.emplace(spool_path_, 0);
    spool_->append(spool_title);
    spool_->append(subject_.text());
    spool_->flush();
  }

  // A run that was killed as it unpacked the NPZ file has left a spool that ends too soon.
  bool go_on_with_spool(std::int64_t steps_done, bool has_npz) {
    SpoolReader reader(spool_path_);
    std::uint64_t kept = reader.start().size();
    std::int64_t spikes = 0;
    std::int64_t complete_to = 0;
    while (complete_to < steps_done && reader.next(subject_)) {
      const SpikeGroup& group = reader.group;
      complete_to = group.count == 0 ? group.step : group.step - 1;
      if (group.step > steps_done) break;
      kept += sizeof group + 4 * reader.indices.size();
      spikes += group.count;
    }
    const std::string subject = reader.start().substr(spool_title.size());
    if (has_npz && subject == subject_.text() && complete_to < steps_done) return false;
    require_stamp_reaches(spool_path_, subject + std::to_string(complete_to), subject_, steps_done);
    spool_.emplace(spool_path_, kept);
    spikes_ = spikes;
    append(steps_done, 0, {});
    spool_->flush();
    return true;
  }

  void go_on_with_npz(std::int64_t steps_done) {
    const ZipArchive archive(file_.path());
    require_stamp_reaches(file_.path(), archive.comment(), subject_, steps_done);
    continued_ = FileVersion::of(file_.path());
    start_spool();
    try {
      unpack(archive, steps_done);
    } catch (const InputError& error) {
      fs::remove(spool_path_);
      refuse("{}: {}", file_.path().string(), error.what());
    }
  }

  void unpack(const ZipArchive& archive, std::int64_t steps_done) {
    std::vector<ColumnReader> columns;
    for (const std::string& name : subject_.columns()) columns.emplace_back(archive, name);
    const bool has_rows = subject_.has_rows();
    std::pair<std::int64_t, std::int64_t> group;  // its step and its block
    std::vector<std::int32_t> indices;
    const auto end_group = [&] {
      if (!indices.empty()) append(group.first, static_cast<std::int32_t>(group.second), indices);
      indices.clear();
    };
    for (std::int64_t spike = 0; spike < columns[0].length(); ++spike) {
      const std::int64_t step = columns[0].next();
      const std::int64_t neuron = columns[1].next();
      const std::int64_t row = has_rows ? columns[2].next() : 0;
      const std::int64_t block = subject_.blocks.size() > 1 ? columns.back().next() : 0;
      if (std::min({neuron, row, block}) < 0 || block >= std::ssize(subject_.blocks) ||
          row >= subject_.blocks[block].rows || neuron >= subject_.blocks[block].neurons)
        refuse("its spike {} is of no neuron that this run records", spike + 1);
      if (group != std::pair(step, block)) end_group();
      group = {step, block};
      if (step <= steps_done)
        indices.push_back(static_cast<std::int32_t>(row * subject_.blocks[block].neurons + neuron));
    }
    end_group();
    for (ColumnReader& column : columns) column.verify_checksum();
  }

  OutputFile file_;
  SpikeSubject subject_;
  Warn warn_;
  fs::path spool_path_ = spool_of(file_.path());
  std::optional<GrowingFile> spool_;
  std::int64_t spikes_ = 0;
  FileVersion continued_;  // the NPZ file whose spikes the spool took over
};

}  // namespace

fs::path spool_of(const fs::path& npz) { return npz.string() + ".part"; }

std::unique_ptr<SpikeLog> open_spike_npz(const OutputFile& file, const SpikeSubject& subject, std::int64_t steps_done,
                                         const Warn& warn) {
  return std::make_unique<SpikeNpz>(file, subject, steps_done, warn);
}

}  // namespace ganglion
