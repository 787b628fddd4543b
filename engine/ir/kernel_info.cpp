#include "engine/ir/kernel_info.hpp"

namespace ganglion {

// GCC writes "... [with auto Field = (& sample<Copy>.Copy::input)]".
std::string field_name(std::string_view signature, std::size_t number) {
  const std::size_t scope = signature.rfind("::");
  if (scope == std::string_view::npos) return "arg" + std::to_string(number);
  const std::string_view rest = signature.substr(scope + 2);
  return std::string(rest.substr(0, rest.find_first_of(")];")));
}

}  // namespace ganglion
