// A property is declared once, with its type, range, default and help. Every front follows the declaration.
#pragma once

#include <cstdint>
#include <limits>
#include <map>
#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "formats/arrays/array.hpp"
#include "formats/yaml/yaml.hpp"

namespace ganglion {

enum class PropertyType {
  boolean,
  integer,
  number,
  choice,
  text,
  path,
  node,    // the name of another node, looked up like a wire's
  sizes,   // a whole number or a list of them
  values,  // a number or nested lists of them
  names,   // a text or a list of them
  code,    // lines of formulas; its value is their text without comments
  map,     // which the node reads for itself; its value is its text
};

using PropertyValue = std::variant<bool, std::int64_t, double, std::string, Shape, std::shared_ptr<const Array>,
                                   std::vector<std::string>>;

struct Property {
  std::string name;
  PropertyType type = PropertyType::text;
  std::string help;
  std::string fallback;  // as YAML; without one the property is optional or required
  bool required = false;
  double least = -std::numeric_limits<double>::infinity();
  double most = std::numeric_limits<double>::infinity();
  bool excludes_least = false;
  bool excludes_most = false;
  std::vector<std::string> choices;
  bool live = false;          // it sets only constant blocks, so a running simulation takes a change without a new plan
  bool binds_weights = true;  // weights that were trained under one value give wrong results under another

  bool is_text() const { return type == PropertyType::text || type == PropertyType::code; }

  // Such as "a whole number from 1 to 10".
  std::string expectation() const;

  // Throws an InputError.
  PropertyValue parse(const yaml::Value& value) const;
};

// The checked values of a node's properties, defaults included.
class Properties {
 public:
  void set(const std::string& name, PropertyValue value, bool given, int line);

  bool has(const std::string& name) const { return entries_.contains(name); }
  bool was_given(const std::string& name) const { return has(name) && entries_.at(name).given; }
  int line(const std::string& name) const { return has(name) ? entries_.at(name).line : 0; }

  bool boolean(const std::string& name) const { return get<bool>(name); }
  std::int64_t long_integer(const std::string& name) const { return get<std::int64_t>(name); }
  int integer(const std::string& name) const { return static_cast<int>(long_integer(name)); }
  double precise_number(const std::string& name) const { return get<double>(name); }
  float number(const std::string& name) const { return static_cast<float>(precise_number(name)); }
  const std::string& text(const std::string& name) const { return get<std::string>(name); }
  const Shape& sizes(const std::string& name) const { return get<Shape>(name); }
  const Array& values(const std::string& name) const { return *get<std::shared_ptr<const Array>>(name); }

  const std::vector<std::string>& names(const std::string& name) const { return get<std::vector<std::string>>(name); }

  // Of code or a map, as the project has it.
  const yaml::Value& written(const std::string& name) const { return *entries_.at(name).written; }
  void set_written(const std::string& name, const yaml::Value& value) {
    entries_.at(name).written = std::make_shared<const yaml::Value>(value);
  }

  // Differs for any two values, other than lists of numbers.
  std::string exact_text(const std::string& name) const;

  // For an enum listed in the order of the choices.
  template <class Enum>
  Enum choice(const std::string& name) const {
    return static_cast<Enum>(long_integer(name));
  }

 private:
  struct Entry {
    PropertyValue value;
    bool given;
    int line;
    std::shared_ptr<const yaml::Value> written;
  };

  template <class T>
  const T& get(const std::string& name) const {
    return std::get<T>(entries_.at(name).value);
  }

  std::map<std::string, Entry> entries_;
};

}  // namespace ganglion
