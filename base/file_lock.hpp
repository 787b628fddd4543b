#pragma once

#include <filesystem>
#include <memory>

namespace ganglion {

// Keeps other processes from writing a file for as long as a copy of the result lives. The file need not exist, and
// may be replaced meanwhile. Throws an InputError if another process holds it.
std::shared_ptr<const void> lock_for_writing(const std::filesystem::path& path);

}  // namespace ganglion
