// The HDF5 C library, which is loaded on first use: it needs dozens of other libraries, and few runs need it. Every
// system gives it another name and version, so we declare what has stayed the same since 1.10 in place of its headers.
#pragma once

#include <cstddef>
#include <cstdint>

namespace ganglion::hdf5 {

using Id = std::int64_t;
using Size = std::uint64_t;

constexpr Id defaults = 0;  // also for all of a dataset
constexpr int by_name = 0;
constexpr int increasing = 0;
constexpr int group_object = 2;
constexpr int dataset_object = 5;
constexpr int integer_class = 0;
constexpr int float_class = 1;
constexpr int string_class = 3;
constexpr int virtual_layout = 3;
constexpr int utf8 = 1;
constexpr unsigned read_only = 0;
constexpr unsigned truncating = 2;
constexpr std::size_t variable_length = SIZE_MAX;

struct GroupInfo {
  int storage;
  Size links;
  std::int64_t latest_link;
  int is_mounted;
};

class Library {
  Library();

  void* find(const char* name) const;

  void* handle_;

 public:
  // Throws an InputError that says what to install.
  static const Library& get();

// NOLINTBEGIN(bugprone-macro-parentheses, readability-identifier-naming): it declares members with the library's names
#define GANGLION_HDF5(Result, name, Arguments) \
  Result(*name) Arguments = reinterpret_cast<Result(*) Arguments>(find(#name))
  GANGLION_HDF5(int, H5open, ());
  GANGLION_HDF5(int, H5Eset_auto2, (Id, void*, void*));
  GANGLION_HDF5(int, H5Idec_ref, (Id));
  GANGLION_HDF5(int, H5Iget_type, (Id));
  GANGLION_HDF5(Id, H5Fopen, (const char*, unsigned, Id));
  GANGLION_HDF5(Id, H5Fcreate, (const char*, unsigned, Id, Id));
  GANGLION_HDF5(int, H5Fflush, (Id, int));
  GANGLION_HDF5(std::ptrdiff_t, H5Fget_file_image, (Id, void*, std::size_t));
  GANGLION_HDF5(int, H5Gget_info, (Id, GroupInfo*));
  GANGLION_HDF5(std::ptrdiff_t, H5Lget_name_by_idx, (Id, const char*, int, int, Size, char*, std::size_t, Id));
  GANGLION_HDF5(int, H5Lget_val, (Id, const char*, void*, std::size_t, Id));
  GANGLION_HDF5(Id, H5Oopen, (Id, const char*, Id));
  GANGLION_HDF5(Id, H5Dcreate2, (Id, const char*, Id, Id, Id, Id, Id));
  GANGLION_HDF5(Id, H5Dget_space, (Id));
  GANGLION_HDF5(Id, H5Dget_type, (Id));
  GANGLION_HDF5(Id, H5Dget_create_plist, (Id));
  GANGLION_HDF5(int, H5Dget_space_status, (Id, int*));
  GANGLION_HDF5(int, H5Dread, (Id, Id, Id, Id, Id, void*));
  GANGLION_HDF5(int, H5Dwrite, (Id, Id, Id, Id, Id, const void*));
  GANGLION_HDF5(Id, H5Screate_simple, (int, const Size*, const Size*));
  GANGLION_HDF5(int, H5Sget_simple_extent_ndims, (Id));
  GANGLION_HDF5(int, H5Sget_simple_extent_dims, (Id, Size*, Size*));
  GANGLION_HDF5(Id, H5Tcopy, (Id));
  GANGLION_HDF5(int, H5Tget_class, (Id));
  GANGLION_HDF5(std::size_t, H5Tget_size, (Id));
  GANGLION_HDF5(int, H5Tis_variable_str, (Id));
  GANGLION_HDF5(int, H5Tset_size, (Id, std::size_t));
  GANGLION_HDF5(int, H5Tset_cset, (Id, int));
  GANGLION_HDF5(Id, H5Pcreate, (Id));
  GANGLION_HDF5(int, H5Pall_filters_avail, (Id));
  GANGLION_HDF5(int, H5Pget_external_count, (Id));
  GANGLION_HDF5(int, H5Pget_layout, (Id));
  GANGLION_HDF5(int, H5Pset_chunk, (Id, int, const Size*));
  GANGLION_HDF5(int, H5Pset_deflate, (Id, unsigned));
  GANGLION_HDF5(int, H5Pset_create_intermediate_group, (Id, unsigned));
  GANGLION_HDF5(int, H5Pset_fapl_core, (Id, std::size_t, unsigned));
  GANGLION_HDF5(int, H5Pset_obj_track_times, (Id, unsigned));
#undef GANGLION_HDF5
  // NOLINTEND(bugprone-macro-parentheses, readability-identifier-naming)

  // A predefined type or class of properties, such as "H5T_NATIVE_DOUBLE_g".
  Id predefined(const char* name) const { return *static_cast<const Id*>(find(name)); }
};

// Closes what the library has opened.
class Handle {
 public:
  // Throws an InputError if the call that gave the id has failed.
  explicit Handle(Id id);
  // NOLINTNEXTLINE(bugprone-exception-escape): the library was loaded when this was made
  ~Handle() { Library::get().H5Idec_ref(id_); }
  Handle(const Handle&) = delete;
  Handle& operator=(const Handle&) = delete;

  operator Id() const { return id_; }  // NOLINT(google-explicit-constructor)

 private:
  Id id_;
};

// Throws an InputError if a call's result is negative.
std::int64_t checked(std::int64_t result);

}  // namespace ganglion::hdf5
