// The HDF5 library trusts a file's structure, so a damaged one can crash it or send it round a loop. It is not safe for
// threads either. So it works in a child process, which sends its result through a pipe.
#include "formats/models/hdf5.hpp"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <functional>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "formats/models/hdf5_library.hpp"

namespace ganglion::hdf5 {
namespace {

constexpr int deepest_group = 64;
constexpr std::size_t most_objects = 100'000;

template <class Values>
void append(std::string& message, const Values& values) {
  const std::size_t count = values.size();
  message.append(reinterpret_cast<const char*>(&count), sizeof count);
  if (count > 0) message.append(reinterpret_cast<const char*>(values.data()), count * sizeof values[0]);
}

// The reverse of `append`.
template <class Values>
Values take(std::string_view& message) {
  std::size_t count = 0;
  std::memcpy(&count, message.data(), sizeof count);
  Values values(count, {});
  if (count > 0) std::memcpy(values.data(), message.data() + sizeof count, count * sizeof values[0]);
  message.remove_prefix(sizeof count + count * sizeof values[0]);
  return values;
}

[[noreturn]] void serve(int pipe, const std::function<std::string()>& work, rlim_t seconds) {
  const rlimit time{seconds, seconds};
  const rlimit no_core{};
  setrlimit(RLIMIT_CPU, &time);
  setrlimit(RLIMIT_CORE, &no_core);
  for (const int crash : {SIGSEGV, SIGBUS, SIGFPE, SIGABRT}) static_cast<void>(std::signal(crash, SIG_DFL));
  dup2(open("/dev/null", O_WRONLY | O_CLOEXEC), STDERR_FILENO);
  std::string message;
  try {
    message = work() + '+';
  } catch (const std::exception& error) {
    message = error.what() + std::string("-");
  }
  const std::size_t size = message.size();
  for (std::string_view rest : {std::string_view(reinterpret_cast<const char*>(&size), sizeof size), {message}}) {
    while (!rest.empty()) {
      const ssize_t sent = write(pipe, rest.data(), rest.size());
      if (sent < 0 && errno != EINTR) _exit(1);
      rest.remove_prefix(std::max<ssize_t>(sent, 0));
    }
  }
  _exit(0);
}

// `seconds` limits its processor time.
std::string in_child_process(const std::function<std::string()>& work, rlim_t seconds) {
  Library::get().H5Eset_auto2(defaults, nullptr, nullptr);
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) refuse("cannot open a pipe: {}", last_error());
  const pid_t child = fork();
  const std::string failure = child < 0 ? last_error() : "";
  if (child == 0) {
    close(ends[0]);
    serve(ends[1], work, seconds);
  }
  close(ends[1]);
  std::string message;
  std::array<char, 65536> piece{};
  for (ssize_t got = 0; (got = ::read(ends[0], piece.data(), piece.size())) != 0 && (got > 0 || errno == EINTR);)
    message.append(piece.data(), std::max<ssize_t>(got, 0));
  close(ends[0]);
  if (child < 0) refuse("cannot start a process: {}", failure);
  while (waitpid(child, nullptr, 0) < 0 && errno == EINTR) continue;

  std::size_t size = 0;
  std::memcpy(&size, message.data(), std::min(sizeof size, message.size()));
  if (size == 0 || message.size() - sizeof size != size) refuse("the file is so damaged that the HDF5 library fails");
  const bool has_failed = message.back() == '-';
  message.pop_back();
  message.erase(0, sizeof size);
  if (has_failed) refuse("{}", message);
  return message;
}

class TreeReader {
 public:
  std::string read(const std::filesystem::path& path) {
    const Handle file(h5_.H5Fopen(path.c_str(), read_only, defaults));
    read_group(file, "", 0);
    return std::move(message_);
  }

 private:
  void read_group(Id group, const std::string& prefix, int depth) {
    GroupInfo info{};
    checked(h5_.H5Gget_info(group, &info));
    for (Size index = 0; index < info.links; ++index) {
      if (depth > deepest_group || ++objects_ > most_objects)
        refuse("it has more than {} objects, or groups more than {} deep", with_commas(most_objects), deepest_group);
      std::string name(checked(h5_.H5Lget_name_by_idx(group, ".", by_name, increasing, index, nullptr, 0, defaults)),
                       0);
      checked(h5_.H5Lget_name_by_idx(group, ".", by_name, increasing, index, name.data(), name.size() + 1, defaults));
      // Only a link that may lead into another file has a value.
      if (h5_.H5Lget_val(group, name.c_str(), nullptr, 0, defaults) >= 0)
        refuse("{} is a link; the values must stand in its place", quoted_start(prefix + name));
      const Handle object(h5_.H5Oopen(group, name.c_str(), defaults));
      // Other programs keep anything in their metadata, which has no meaning for the model.
      const bool is_optional = prefix.find("/metadata/") != std::string::npos;
      if (h5_.H5Iget_type(object) == group_object) read_group(object, prefix + name + "/", depth + 1);
      if (h5_.H5Iget_type(object) == dataset_object) read_dataset(object, prefix + name, is_optional);
    }
  }

  void require_plain_storage(Id dataset, const std::string& path, bool is_empty) const {
    const Handle storage(h5_.H5Dget_create_plist(dataset));
    if (h5_.H5Pget_external_count(storage) > 0 || h5_.H5Pget_layout(storage) == virtual_layout)
      refuse("{} keeps its values in another file", quoted_start(path));
    if (h5_.H5Pall_filters_avail(storage) <= 0)
      refuse("{} is compressed in a way that the HDF5 library lacks; write the file with gzip", quoted_start(path));
    // What was never written would be read as zeros.
    int status = 0;
    checked(h5_.H5Dget_space_status(dataset, &status));
    if (status == 0 && !is_empty) refuse("{} has no values", quoted_start(path));
  }

  void read_dataset(Id dataset, const std::string& path, bool is_optional) {
    const Handle space(h5_.H5Dget_space(dataset));
    const Handle type(h5_.H5Dget_type(dataset));
    Shape shape(checked(h5_.H5Sget_simple_extent_ndims(space)));
    checked(h5_.H5Sget_simple_extent_dims(space, reinterpret_cast<Size*>(shape.data()), nullptr));
    const int kind = h5_.H5Tget_class(type);
    if (is_optional && (shape != Shape(shape.size(), 1) || (kind != integer_class && kind != float_class))) return;
    if (kind != integer_class && kind != float_class && kind != string_class)
      refuse("{} holds neither numbers nor text", quoted_start(path));
    const auto count = static_cast<std::size_t>(element_count(shape));
    require_plain_storage(dataset, path, count == 0);
    // The values pass through a few copies.
    limits::require_memory(bytes_ += 4 * count * std::max(h5_.H5Tget_size(type), sizeof(double)), quoted_start(path));

    std::vector<double> numbers(kind == string_class ? 0 : count);
    if (!numbers.empty())
      checked(
          h5_.H5Dread(dataset, h5_.predefined("H5T_NATIVE_DOUBLE_g"), defaults, defaults, defaults, numbers.data()));
    append(message_, path);
    append(message_, shape);
    append(message_, numbers);
    if (numbers.size() < count) read_texts(dataset, type, count);
  }

  // The library's own copies go when the process ends.
  void read_texts(Id dataset, Id type, std::size_t count) {
    if (h5_.H5Tis_variable_str(type) > 0) {
      std::vector<char*> texts(count);
      checked(h5_.H5Dread(dataset, type, defaults, defaults, defaults, static_cast<void*>(texts.data())));
      for (const char* text : texts) append(message_, std::string_view(text != nullptr ? text : ""));
      return;
    }
    const std::size_t width = h5_.H5Tget_size(type);
    std::string all(count * width, 0);
    checked(h5_.H5Dread(dataset, type, defaults, defaults, defaults, all.data()));
    for (std::size_t index = 0; index < count; ++index)
      append(message_, std::string_view(&all[index * width], strnlen(&all[index * width], width)));
  }

  const Library& h5_ = Library::get();
  std::string message_;
  std::size_t objects_ = 0;
  std::size_t bytes_ = 0;
};

void write_dataset(Id file, const std::string& path, const Dataset& dataset) {
  constexpr std::size_t least_compressed = 1024;  // values; the index of a compressed dataset takes 2 kB
  const Library& h5 = Library::get();
  const auto rank = static_cast<int>(dataset.shape.size());
  const auto* sizes = reinterpret_cast<const Size*>(dataset.shape.data());
  const Handle space(h5.H5Screate_simple(rank, sizes, nullptr));
  const Handle links(h5.H5Pcreate(h5.predefined("H5P_CLS_LINK_CREATE_ID_g")));
  const Handle storage(h5.H5Pcreate(h5.predefined("H5P_CLS_DATASET_CREATE_ID_g")));
  checked(h5.H5Pset_create_intermediate_group(links, 1));
  checked(h5.H5Pset_obj_track_times(storage, 0));
  if (dataset.numbers.size() >= least_compressed) {
    checked(h5.H5Pset_chunk(storage, rank, sizes));
    checked(h5.H5Pset_deflate(storage, 1));
  }
  const auto store = [&](Id stored, Id given, const void* values) {
    const Handle made(h5.H5Dcreate2(file, path.c_str(), stored, space, links, storage, defaults));
    checked(h5.H5Dwrite(made, given, defaults, defaults, defaults, values));
  };
  if (dataset.texts.empty()) {
    // A single number, such as a time step, keeps all its digits.
    const char* type = dataset.is_whole ? "H5T_STD_I64LE_g" : rank == 0 ? "H5T_IEEE_F64LE_g" : "H5T_IEEE_F32LE_g";
    return store(h5.predefined(type), h5.predefined("H5T_NATIVE_DOUBLE_g"), dataset.numbers.data());
  }
  const Handle type(h5.H5Tcopy(h5.predefined("H5T_C_S1_g")));
  checked(h5.H5Tset_size(type, variable_length));
  checked(h5.H5Tset_cset(type, utf8));
  std::vector<const char*> texts(dataset.texts.size());
  std::ranges::transform(dataset.texts, texts.begin(), &std::string::c_str);
  store(type, type, static_cast<const void*>(texts.data()));
}

std::string file_image(const Datasets& datasets) {
  const Library& h5 = Library::get();
  const Handle in_memory(h5.H5Pcreate(h5.predefined("H5P_CLS_FILE_ACCESS_ID_g")));
  checked(h5.H5Pset_fapl_core(in_memory, std::size_t{1} << 20U, 0));
  // The library reads a file of that name if there is one.
  const Handle file(h5.H5Fcreate("/dev/null/image", truncating, defaults, in_memory));
  for (const auto& [path, dataset] : datasets) write_dataset(file, path, dataset);
  checked(h5.H5Fflush(file, 0));
  std::string image(checked(h5.H5Fget_file_image(file, nullptr, 0)), 0);
  checked(h5.H5Fget_file_image(file, image.data(), image.size()));
  return image;
}

}  // namespace

Datasets read(const std::filesystem::path& path) {
  // A megabyte of compressed zeros takes seconds to unpack and convert.
  const rlim_t seconds = 5 + std::filesystem::file_size(path) / 100'000;
  const std::string message = in_child_process([&] { return TreeReader().read(path); }, seconds);
  Datasets datasets;
  for (std::string_view rest = message; !rest.empty();) {
    Dataset& dataset = datasets[take<std::string>(rest)] = {};
    dataset.shape = take<Shape>(rest);
    dataset.numbers = take<std::vector<double>>(rest);
    if (dataset.numbers.empty()) dataset.texts.resize(element_count(dataset.shape));
    for (std::string& text : dataset.texts) text = take<std::string>(rest);
  }
  return datasets;
}

std::string to_bytes(const Datasets& datasets) {
  Library::get();
  try {
    return in_child_process([&] { return file_image(datasets); }, RLIM_INFINITY);
  } catch (const InputError&) {
    refuse("the HDF5 library could not write the model; it may be too large for the memory");
  }
}

}  // namespace ganglion::hdf5
