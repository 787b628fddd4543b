// Options of an import or an export, as a user types them. Both throw an InputError.
#pragma once

#include "exchange/import.hpp"

namespace ganglion::exchange {

// Such as "3,224,224" or "image=3x224x224".
InputShape read_shape(const std::string& typed);

std::optional<double> read_time_step(const std::optional<std::string>& typed);

}  // namespace ganglion::exchange
