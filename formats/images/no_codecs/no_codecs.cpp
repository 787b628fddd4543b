#include "base/error.hpp"
#include "formats/images/image.hpp"

namespace ganglion {

Pixels decode_png(std::string_view /*content*/) {
  refuse("this Ganglion was built without images, which need libpng and libjpeg");
}

Pixels decode_jpeg(std::string_view content) { return decode_png(content); }

}  // namespace ganglion
