// The kernels as the build embeds them in the program.
#pragma once

#include <span>
#include <string_view>

namespace ganglion::kernels {

struct EmbeddedFile {
  const char* name;
  std::string_view content;  // followed by a zero byte
};

// Every kernel header, for specialising at run time.
std::span<const EmbeddedFile> embedded_headers();

// One fat binary with the PTX and machine code of every kernel.
std::span<const EmbeddedFile> embedded_images();

}  // namespace ganglion::kernels
