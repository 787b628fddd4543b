#include "exchange/typed_options.hpp"

#include <algorithm>
#include <sstream>

#include "base/error.hpp"
#include "base/text.hpp"

namespace ganglion::exchange {

InputShape read_shape(const std::string& typed) {
  const std::size_t equals = typed.rfind('=');
  const bool is_named = equals != std::string::npos;
  std::string text = is_named ? typed.substr(equals + 1) : typed;
  std::ranges::replace_if(
      text, [](char c) { return c == ',' || c == 'x' || c == '[' || c == ']'; }, ' ');
  Shape shape;
  std::istringstream words(text);
  for (std::string word; words >> word;) shape.push_back(parse_integer(word).value_or(0));
  if (shape.empty() || std::ranges::min(shape) < 1)
    refuse("a shape (--shape) needs the sizes of one sample, such as 3,224,224 or image=3,224,224, not '{}'", typed);
  return {is_named ? typed.substr(0, equals) : "", shape};
}

std::optional<double> read_time_step(const std::optional<std::string>& typed) {
  if (typed && !parse_number(*typed))
    refuse("the time step (--dt) needs a number of seconds, such as 0.001, not '{}'", *typed);
  return typed ? parse_number(*typed) : std::nullopt;
}

}  // namespace ganglion::exchange
