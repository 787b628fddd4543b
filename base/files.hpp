#pragma once

#include <cstddef>
#include <filesystem>
#include <span>
#include <string>
#include <string_view>

#include "base/limits.hpp"

namespace ganglion {

// What errno says.
std::string last_error();

// It unpacks a file that is gzipped. Errors give the cause; callers add the file's name.
std::string read_file(const std::filesystem::path& path, std::size_t most_bytes = limits::text_bytes);

// Neither need exist.
bool is_same_file(const std::filesystem::path& first, const std::filesystem::path& second);

// Throws an InputError unless a file can be written at `path`. Changes nothing.
void require_writable(const std::filesystem::path& path);

// Writes beside the file, syncs and renames, so that a failure or a kill leaves the old file whole. With
// `older_versions` the old file becomes version 1, that one version 2, and so on.
void replace_file(const std::filesystem::path& path, std::span<const std::string_view> parts, int older_versions = 0);
void replace_file(const std::filesystem::path& path, std::string_view content);

// "run.old-2.safetensors" for "run.safetensors"
std::filesystem::path older_version(const std::filesystem::path& path, int version);

}  // namespace ganglion
