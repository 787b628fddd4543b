// CRC-32 sums in a checkpoint's metadata, so that damage is told and not loaded.
#pragma once

#include "formats/arrays/safetensors.hpp"

namespace ganglion {

// After all other metadata.
void add_checksums(TensorFile& file);

// Throws an InputError that names the damaged block. A file without sums passes.
void verify_checksums(const TensorFile& file);

}  // namespace ganglion
