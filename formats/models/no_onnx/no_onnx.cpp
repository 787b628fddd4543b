// Stands in for onnx/ in a build without protobuf or ONNX's schema.
#include "base/error.hpp"
#include "formats/models/onnx.hpp"

namespace ganglion::onnx {
namespace {

[[noreturn]] void refuse_onnx() {
  refuse(
      "this Ganglion was built without ONNX, which needs Debian's libonnx-dev, libprotobuf-dev and protobuf-compiler");
}

}  // namespace

Kind kind_of(std::int64_t /*data_type*/) { refuse_onnx(); }
std::optional<ElementType> element_type_of(std::int64_t /*data_type*/) { refuse_onnx(); }
Model read(const std::filesystem::path& /*path*/) { refuse_onnx(); }
void write(const std::filesystem::path& /*path*/, const Model& /*model*/) { refuse_onnx(); }

}  // namespace ganglion::onnx
