#include "engine/project/property.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include <fmt/format.h>

#include "base/error.hpp"
#include "base/text.hpp"
#include "engine/project/precise_values.hpp"
#include "formats/formula.hpp"

namespace ganglion {
namespace {

// Kernels take sizes and counts as 32-bit values, unless a property says that it may be larger.
constexpr double largest_int = std::numeric_limits<int>::max();

std::string range_text(const Property& property) {
  const std::string lower = fmt::format("{} {}", property.excludes_least ? "above" : "at least", property.least);
  const std::string upper = fmt::format("{} {}", property.excludes_most ? "below" : "at most", property.most);
  const bool has_lower = std::isfinite(property.least);
  const bool has_upper = std::isfinite(property.most) && property.most < 0x1p62;
  if (has_lower && has_upper) return fmt::format(", {} and {}", lower, upper);
  return has_lower ? ", " + lower : has_upper ? ", " + upper : "";
}

[[noreturn]] void refuse_value(const Property& property, const yaml::Value& value) {
  const std::string found = value.is_list()   ? "a list"
                            : value.is_map()  ? "a map"
                            : value.is_null() ? "nothing"
                                              : fmt::format("'{}'", value.text);
  std::string with_point = value.text;
  std::ranges::replace(with_point, ',', '.');
  const bool has_decimal_comma =
      property.type == PropertyType::number && with_point != value.text && parse_number(with_point);
  refuse("'{}' must be {}, not {}{}", property.name, property.expectation(), found,
         has_decimal_comma ? "; a project's numbers have a decimal point" : "");
}

bool in_range(const Property& property, double number) {
  return (property.excludes_least ? number > property.least : number >= property.least) &&
         (property.excludes_most ? number < property.most : number <= property.most);
}

std::int64_t parse_whole(const Property& property, const yaml::Value& value) {
  const auto number = value.is_scalar() ? parse_integer(value.text) : std::nullopt;
  if (!number || !in_range(property, static_cast<double>(*number))) refuse_value(property, value);
  if (!std::isfinite(property.most) && std::abs(static_cast<double>(*number)) > largest_int) {
    refuse("'{}' is too large: {} is beyond {}", property.name, value.text, largest_int);
  }
  return *number;
}

double parse_real(const Property& property, const yaml::Value& value) {
  const auto number = value.is_scalar() ? parse_number(value.text) : std::nullopt;
  if (!number || !std::isfinite(static_cast<float>(*number)) || !in_range(property, *number)) {
    refuse_value(property, value);
  }
  return *number;
}

std::int64_t parse_choice(const Property& property, const yaml::Value& value) {
  if (!value.is_scalar()) refuse_value(property, value);
  const auto found = std::ranges::find(property.choices, folded(value.text), folded);
  if (found == property.choices.end()) {
    refuse("unknown {} '{}'.{}", property.name, value.text, suggest(value.text, property.choices));
  }
  return found - property.choices.begin();
}

Shape parse_sizes(const Property& property, const yaml::Value& value) {
  if (!value.is_list()) return {parse_whole(property, value)};
  if (value.items.empty()) refuse("'{}' is an empty list", property.name);
  Shape sizes;
  for (const yaml::Value& item : value.items) sizes.push_back(parse_whole(property, item));
  return sizes;
}

std::vector<std::string> parse_names(const Property& property, const yaml::Value& value) {
  if (value.is_list() && value.items.empty()) refuse("'{}' is an empty list", property.name);
  std::vector<std::string> names;
  std::set<std::string> seen;
  for (const yaml::Value& item : value.is_list() ? value.items : std::vector{value}) {
    if (trimmed(item.text).empty()) refuse_value(property, item);
    if (!seen.insert(names.emplace_back(trimmed(item.text))).second)
      refuse("'{}' has '{}' twice", property.name, item.text);
  }
  return names;
}

void flatten(const Property& property, const yaml::Value& value, std::span<const std::int64_t> shape,
             std::vector<double>& numbers) {
  const auto fail = [&](const std::string& cause) {
    throw LineError(value.line, fmt::format("'{}' {}", property.name, cause));
  };
  if (value.is_list() != !shape.empty() || (value.is_list() && std::ssize(value.items) != shape[0])) {
    fail(shape.empty() ? "has a list where the first row has a number"
                       : fmt::format("has rows of different lengths: this one should hold {} values", shape[0]));
  }
  for (const yaml::Value& item : value.items) flatten(property, item, shape.subspan(1), numbers);
  if (value.is_list()) return;
  const auto number = value.is_scalar() ? parse_number(value.text) : std::nullopt;
  if (!number) fail(fmt::format("holds {}, which is not a number", yaml::to_flow_text(value)));
  if (std::isfinite(*number) && std::isinf(static_cast<float>(*number)))
    fail(fmt::format("holds {}, which is too large", value.text));
  numbers.push_back(*number);
}

// The floats that nodes take, with the numbers that they were rounded from.
struct ParsedValues : Array {
  Array doubles;
  std::vector<std::string> column_names;
};

// A table as a map from each column's name to its numbers.
std::shared_ptr<const Array> parse_columns(const Property& property, const yaml::Value& value) {
  const Shape rows{std::ssize(value.entries.front().value.items)};
  Array doubles = Array::zeros(ElementType::f64, {rows[0], std::ssize(value.entries)});
  std::vector<std::string> names;
  for (const yaml::Entry& column : value.entries) {
    const std::string name = fmt::format("{}.{}", property.name, column.key);
    if (rows[0] == 0 || std::ssize(column.value.items) != rows[0])
      refuse("'{}' must be a list with a number for each row", name);
    std::vector<double> numbers;
    flatten({.name = name}, column.value, rows, numbers);
    for (std::size_t row = 0; row < numbers.size(); ++row)
      doubles.values<double>()[row * value.entries.size() + names.size()] = numbers[row];
    names.push_back(column.key);
  }
  const Array floats = to_float32(doubles);
  return std::make_shared<ParsedValues>(ParsedValues{floats, std::move(doubles), std::move(names)});
}

std::shared_ptr<const Array> parse_values(const Property& property, const yaml::Value& value) {
  if (!value.entries.empty()) return parse_columns(property, value);
  Shape shape;
  for (const yaml::Value* level = &value; level->is_list(); level = level->items.data()) {
    if (level->items.empty()) refuse("'{}' holds an empty list", property.name);
    shape.push_back(std::ssize(level->items));
  }
  std::vector<double> numbers;
  flatten(property, value, shape, numbers);
  Array doubles = Array::zeros(ElementType::f64, shape);
  std::ranges::copy(numbers, doubles.values<double>().begin());
  return std::make_shared<ParsedValues>(ParsedValues{to_float32(doubles), std::move(doubles)});
}

}  // namespace

const Array& precise_values(const Properties& properties, const std::string& name) {
  return static_cast<const ParsedValues&>(properties.values(name)).doubles;
}

const std::vector<std::string>& column_names(const Properties& properties, const std::string& name) {
  return static_cast<const ParsedValues&>(properties.values(name)).column_names;
}

std::string Property::expectation() const {
  switch (type) {
    case PropertyType::boolean: return "true or false";
    case PropertyType::integer: return "a whole number" + range_text(*this);
    case PropertyType::number: return "a number" + range_text(*this);
    case PropertyType::choice: return fmt::format("one of {}", fmt::join(choices, ", "));
    case PropertyType::path: return "the path of a file";
    case PropertyType::node: return "the name of a node";
    case PropertyType::sizes: return "a whole number or a list of them" + range_text(*this);
    case PropertyType::values: return "a number or nested lists of numbers";
    case PropertyType::names: return "a name or a list of them";
    case PropertyType::map:
      return choices.empty() ? "a map from names to values"
                             : fmt::format("a map from names to values, a list, or {}", fmt::join(choices, " or "));
    case PropertyType::code:
    case PropertyType::text: break;
  }
  return "text";
}

PropertyValue Property::parse(const yaml::Value& value) const {
  switch (type) {
    case PropertyType::integer: return parse_whole(*this, value);
    case PropertyType::number: return parse_real(*this, value);
    case PropertyType::choice: return parse_choice(*this, value);
    case PropertyType::sizes: return parse_sizes(*this, value);
    case PropertyType::values: return parse_values(*this, value);
    case PropertyType::names: return parse_names(*this, value);
    case PropertyType::boolean:
      if (const auto truth = parse_boolean(value.text)) return *truth;
      break;
    case PropertyType::text:
      if (value.is_scalar() || value.is_null()) return value.text;
      break;
    case PropertyType::code:
      if (value.is_scalar() || value.is_null()) return without_comments(value.text);
      break;
    case PropertyType::map:
      if (value.is_map() || value.is_null()) return yaml::to_flow_text(value);
      // With choices, the node also reads one of those, or the values without their names.
      if (!choices.empty() && value.is_list()) return yaml::to_flow_text(value);
      if (std::ranges::count(choices, value.text) > 0) return value.text;
      break;
    default:
      if (!value.text.empty()) return value.text;
  }
  refuse_value(*this, value);
}

std::string Properties::exact_text(const std::string& name) const {
  const auto text_of = []<class Value>(const Value& value) -> std::string {
    if constexpr (std::is_same_v<Value, std::shared_ptr<const Array>>) {
      return shape_text(value->shape);
    } else if constexpr (std::is_same_v<Value, Shape> || std::is_same_v<Value, std::vector<std::string>>) {
      return fmt::format("{}", fmt::join(value, "\x1F"));
    } else {
      return fmt::format("{}", value);
    }
  };
  return std::visit(text_of, entries_.at(name).value);
}

void Properties::set(const std::string& name, PropertyValue value, bool given, int line) {
  entries_.insert_or_assign(name, Entry{std::move(value), given, line});
}

}  // namespace ganglion
