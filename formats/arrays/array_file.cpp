#include "formats/arrays/array_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "formats/arrays/npy.hpp"
#include "formats/arrays/zip.hpp"

namespace ganglion {
namespace {

using enum ElementType;
using Names = std::vector<std::string>;

Samples read_idx(Reader& file) {
  const std::map<char, ElementType> types{{8, u8}, {9, i8}, {11, i16}, {12, i32}, {13, f32}, {14, f64}};
  const std::string start = read_header_part(file, 4);
  if (!types.contains(start[2])) refuse("its IDX type code {:#04x} is unknown", static_cast<unsigned char>(start[2]));
  const ElementType type = types.at(start[2]);
  Shape shape(static_cast<unsigned char>(start[3]));
  for (std::int64_t& size : shape) size = read_size(file, 4, true);
  std::vector<std::byte> bytes = read_items(file, shape, element_size(type));
  swap_byte_order(bytes, element_size(type));
  if (shape.size() == 3) shape.insert(shape.begin() + 1, 1);
  return Samples::of(Array{type, shape, std::move(bytes)});
}

class Npz {
 public:
  explicit Npz(const std::filesystem::path& path) : archive_(path) {
    for (const std::string& name : archive_.names()) {
      if (name.ends_with(".npy")) names_.push_back(name.substr(0, name.size() - 4));
    }
    if (names_.empty())
      refuse("it is a ZIP archive without NumPy arrays; unpack it, or if it is a spreadsheet, save that as CSV");
  }

  const Names& names() const { return names_; }

  // By the name that was given, or else by the first usual one. X_train, xtrain and train_x are all the same.
  std::optional<Samples> find(const std::string& given, const Names& stems, const Names& uses) const {
    if (!given.empty() && std::ranges::find(names_, given) == names_.end())
      refuse("it has no array '{}'.{}", given, suggest(given, names_));
    if (!given.empty()) return read(given);
    for (const std::string& use : uses) {
      for (const std::string& stem : stems) {
        for (const std::string& name : names_) {
          std::string plain = folded(name);
          std::erase(plain, '_');
          if (plain == stem + use || plain == use + stem) return read(name);
        }
      }
    }
    return std::nullopt;
  }

  Samples read(const std::string& name) const {
    try {
      const std::unique_ptr<Reader> member = archive_.open(name + ".npy");
      return read_npy_values(*member, read_npy_header(*member));
    } catch (const InputError& error) {
      refuse("array '{}': {}", name, error.what());
    }
  }

 private:
  ZipArchive archive_;
  Names names_;
};

}  // namespace

bool is_array_file(std::string_view start) {
  return start.starts_with(npy_magic.substr(0, 4)) || (start.size() >= 4 && start[0] == 0 && start[1] == 0);
}

bool is_zip_file(std::string_view start) { return start.starts_with("PK\3\4") || start.starts_with("PK\5\6"); }

Samples read_array_file(const std::filesystem::path& path, std::size_t most_held_bytes) {
  FileReader file(path);
  if (FileReader(path).read_text(1) != npy_magic.substr(0, 1)) return read_idx(file);
  const NpyHeader header = read_npy_header(file);
  const bool has_floats = header.kind == 'f' && header.item_bytes == 4 && !header.is_big_endian;
  const bool has_bytes = header.kind == 'u' && header.item_bytes == 1;
  const std::size_t start = file.position();
  if (file.plain_size() > most_held_bytes && (has_floats || has_bytes) && !header.is_column_major && start % 4 == 0) {
    const MappedFile mapped(path);
    const std::size_t size = element_count(header.shape) * header.item_bytes;
    if (mapped.bytes.size() != start + size)
      refuse("its shape {} needs a file of {} bytes, and it has {}", shape_text(header.shape), start + size,
             mapped.bytes.size());
    return Samples::of(
        SharedArray{has_floats ? f32 : u8, header.shape, mapped.bytes.subspan(start), mapped.owner, true});
  }
  return read_npy_values(file, header);
}

SampleSets read_npz(const std::filesystem::path& path, const ArrayNames& names, DataUse use) {
  const Names features{"x", "features", "data", "images", "inputs", "samples", "arr0"};
  const Names targets{"y", "targets", "target", "labels", "label", "outputs", "arr1"};
  const Npz file(path);
  const bool is_test = use == DataUse::test || use == DataUse::test_targets;
  const bool wants_targets = use == DataUse::targets || use == DataUse::test_targets;
  const Names uses = is_test ? Names{"test", ""} : Names{"train", "training", ""};
  // A test file usually names its arrays as the training file does.
  const auto name_of = [&](const std::string& of_training, const std::string& of_test) {
    const bool is_here = std::ranges::find(file.names(), of_training) != file.names().end();
    return !is_test ? of_training : !of_test.empty() ? of_test : is_here ? of_training : "";
  };
  const std::string target_name = name_of(names.targets, names.test_targets);

  SampleSets sets;
  SampleSet& own = sets.training;
  own.features = wants_targets ? file.find(target_name, targets, uses)
                               : file.find(name_of(names.features, names.test_features), features, uses);
  if (!own.features && file.names().size() > 1) {
    refuse("it holds the arrays {}; say with '{}{}array' which is meant", fmt::join(file.names(), ", "),
           is_test ? "test_" : "", wants_targets ? "target_" : "");
  }
  if (!own.features) own.features = file.read(file.names().front());
  if (wants_targets || file.names().size() == 1) return sets;
  own.targets = file.find(target_name, targets, uses);
  if (is_test) return sets;
  sets.test.features = file.find(names.test_features, features, {"test"});
  sets.test.targets = file.find(names.test_targets, targets, {"test"});
  return sets;
}

void write_npy(const std::filesystem::path& path, const Array& floats) {
  const std::string header = npy_header(fmt::format("<f{}", element_size(floats.type)), floats.shape);
  replace_file(path, std::array<std::string_view, 2>{header, as_text(floats.bytes)});
}

}  // namespace ganglion
