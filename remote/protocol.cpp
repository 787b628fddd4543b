// A struct is a list of its fields, and a variant its index and its value. Text and lists of numbers are binary.
#include "remote/protocol.hpp"

#include <cstring>
#include <nlohmann/json.hpp>

#include "base/error.hpp"
#include "remote/fields.hpp"

namespace ganglion::remote {
namespace {

using Json = nlohmann::json;
using RevisionPointer = std::shared_ptr<const editing::Revision>;

template <class T, template <class...> class Template>
constexpr bool is_a = false;
template <template <class...> class Template, class... Arguments>
constexpr bool is_a<Template<Arguments...>, Template> = true;

template <class T>
concept Binary = std::is_same_v<T, std::string> ||
    (is_a<T, std::vector>&& std::is_trivially_copyable_v<typename T::value_type> &&
     (std::is_scalar_v<typename T::value_type> || std::is_same_v<typename T::value_type, Spike> ||
      std::is_same_v<typename T::value_type, live::History::Stretch>));

template <class T>
auto fields_in(T& value) {
  if constexpr (std::is_empty_v<T>) {
    return std::tuple<>();
  } else if constexpr (is_a<T, std::pair>) {
    return std::tie(value.first, value.second);
  } else {
    return fields_of(value);
  }
}

void require(bool holds, const char* fault) {
  if (!holds) refuse("a message is malformed: {}", fault);
}

// The parser would recurse until the stack ends.
class DepthCheck final : public nlohmann::json_sax<Json> {
 public:
  bool null() override { return true; }
  bool boolean(bool /*value*/) override { return true; }
  bool number_integer(number_integer_t /*value*/) override { return true; }
  bool number_unsigned(number_unsigned_t /*value*/) override { return true; }
  bool number_float(number_float_t /*value*/, const string_t& /*text*/) override { return true; }
  bool string(string_t& /*value*/) override { return false; }
  bool binary(binary_t& /*value*/) override { return true; }
  bool start_object(std::size_t /*size*/) override { return false; }
  bool key(string_t& /*value*/) override { return false; }
  bool end_object() override { return false; }
  bool start_array(std::size_t /*size*/) override { return ++depth_ < deepest; }
  bool end_array() override { return depth_-- > 0; }
  bool parse_error(std::size_t /*at*/, const std::string& /*token*/, const Json::exception& /*error*/) override {
    return false;
  }

 private:
  static constexpr int deepest = 400;
  int depth_ = 0;
};

template <class Wanted>
std::vector<Wanted*> fields_of_type(live::Order& order) {
  std::vector<Wanted*> found;
  const auto note = [&]<class T>(T& field) {
    if constexpr (std::is_same_v<T, std::map<std::string, Wanted>>) {
      for (auto& [name, each] : field) found.push_back(&each);
    }
    if constexpr (std::is_same_v<T, Wanted>) found.push_back(&field);
  };
  std::visit([&](auto& each) { std::apply([&](auto&... fields) { (note(fields), ...); }, fields_in(each)); }, order);
  return found;
}

}  // namespace

// Both ends forget together what a letter with a snapshot has not used.
template <class Key, class Value>
struct Generations {
  std::map<Key, Value> older;
  std::map<Key, Value> newer;

  const Value* find(const Key& key) {
    if (auto old = older.extract(key)) newer.insert(std::move(old));
    const auto found = newer.find(key);
    return found != newer.end() ? &found->second : nullptr;
  }
  void end(const Letter& letter) {
    const auto* update = std::get_if<Update>(&letter);
    if (update != nullptr && update->snapshot) older = std::exchange(newer, {});
  }
};

struct Encoder::Shared {
  // Holding each keeps its address from being used again.
  Generations<const void*, std::pair<std::uint64_t, std::shared_ptr<const void>>> sent;
  std::uint64_t count = 0;

  template <class T>
  Json write(const T& value) {
    if constexpr (std::is_arithmetic_v<T> || std::is_enum_v<T>) {
      return value;
    } else if constexpr (Binary<T>) {
      const auto* bytes = reinterpret_cast<const std::uint8_t*>(value.data());
      return Json::binary({bytes, bytes + value.size() * sizeof(typename T::value_type)});
    } else if constexpr (std::is_same_v<T, std::filesystem::path>) {
      return write(value.string());
    } else if constexpr (std::is_same_v<T, RevisionPointer>) {
      return nullptr;
    } else if constexpr (is_a<T, std::optional>) {
      return value ? write(*value) : Json();
    } else if constexpr (is_a<T, std::shared_ptr>) {
      if (!value) return nullptr;
      if (const auto* known = sent.find(value.get())) return Json::array({known->first});
      const std::uint64_t number = ++count;
      sent.newer[value.get()] = {number, value};
      return Json::array({number, write(*value)});
    } else if constexpr (is_a<T, std::variant>) {
      return Json::array({value.index(), std::visit([&](const auto& each) { return write(each); }, value)});
    } else {
      Json list = Json::array();
      if constexpr (std::ranges::range<T>) {
        for (const auto& item : value) list.push_back(write(item));
      } else {
        std::apply([&](const auto&... fields) { (list.push_back(write(fields)), ...); },
                   fields_in(const_cast<T&>(value)));  // NOLINT(cppcoreguidelines-pro-type-const-cast)
      }
      return list;
    }
  }
};

struct Decoder::Shared {
  Generations<std::uint64_t, std::pair<const std::type_info*, std::shared_ptr<const void>>> received;

  static void require_list(const Json& json, std::size_t size) {
    require(json.is_array() && json.size() == size, "a list has another length");
  }

  template <class T>
  T take(const Json& json) {
    T value{};
    read(json, value);
    return value;
  }

  template <class T>
  void read_shared(const Json& json, std::shared_ptr<const T>& value) {
    require(json.is_array() && !json.empty(), "a shared value has no number");
    const auto number = take<std::uint64_t>(json[0]);
    if (json.size() > 1) received.newer[number] = {&typeid(T), std::make_shared<const T>(take<T>(json[1]))};
    const auto* known = received.find(number);
    require(known != nullptr && *known->first == typeid(T), "it refers to a value that was never sent");
    value = std::static_pointer_cast<const T>(known->second);
  }

  template <class... Choices>
  void read_choice(const Json& json, std::variant<Choices...>& value) {
    require_list(json, 2);
    const auto chosen = take<std::size_t>(json[0]);
    require(chosen < sizeof...(Choices), "it is of an unknown kind");
    std::size_t index = 0;
    ((index++ == chosen ? read(json[1], value.template emplace<Choices>()) : void()), ...);
  }

  template <class T>
  void read_items(const Json& json, T& items) {
    require(json.is_array(), "a list is missing");
    for (const Json& item : json) {
      if constexpr (is_a<T, std::map>) {
        items.insert(take<std::pair<typename T::key_type, typename T::mapped_type>>(item));
      } else {
        items.insert(items.end(), take<typename T::value_type>(item));
      }
    }
  }

  template <class T>
  void read(const Json& json, T& value) {
    if constexpr (std::is_same_v<T, bool> || std::is_floating_point_v<T>) {
      require(std::is_same_v<T, bool> ? json.is_boolean() : json.is_number(), "a number is missing");
      value = json.get<T>();
    } else if constexpr (std::is_integral_v<T>) {
      require(json.is_number_unsigned() ? std::in_range<T>(json.get<std::uint64_t>())
                                        : json.is_number_integer() && std::in_range<T>(json.get<std::int64_t>()),
              "a number is missing or out of range");
      value = json.get<T>();
    } else if constexpr (std::is_enum_v<T>) {
      const auto number = take<unsigned>(json);
      require(number <= static_cast<unsigned>(last_of(T{})), "a choice is unknown");
      value = static_cast<T>(number);
    } else if constexpr (Binary<T>) {
      constexpr std::size_t size = sizeof(typename T::value_type);
      require(json.is_binary() && json.get_binary().size() % size == 0, "bytes are missing");
      value.resize(json.get_binary().size() / size);
      if (!value.empty()) std::memcpy(value.data(), json.get_binary().data(), json.get_binary().size());
    } else if constexpr (std::is_same_v<T, std::filesystem::path>) {
      value = take<std::string>(json);
    } else if constexpr (std::is_same_v<T, RevisionPointer>) {
      require(json.is_null(), "a project is out of place");
    } else if constexpr (is_a<T, std::optional>) {
      if (!json.is_null()) value = take<typename T::value_type>(json);
    } else if constexpr (is_a<T, std::shared_ptr>) {
      if (!json.is_null()) read_shared(json, value);
    } else if constexpr (is_a<T, std::variant>) {
      read_choice(json, value);
    } else if constexpr (std::ranges::range<T>) {
      read_items(json, value);
    } else {
      require_list(json, std::tuple_size_v<decltype(fields_in(value))>);
      auto item = json.begin();
      std::apply([&](auto&... fields) { (read(*item++, fields), ...); }, fields_in(value));
      require(is_sound(value), "its values do not fit together");
    }
  }
};

Encoder::Encoder() : shared_(std::make_unique<Shared>()) {}
Encoder::~Encoder() = default;

std::string Encoder::encode(const Letter& letter) {
  std::string frame;
  Json::to_msgpack(shared_->write(letter), frame);
  shared_->sent.end(letter);
  return frame;
}

Decoder::Decoder() : shared_(std::make_unique<Shared>()) {}
Decoder::~Decoder() = default;

Letter Decoder::decode(std::string_view frame) {
  DepthCheck check;
  require(Json::sax_parse(frame, &check, Json::input_format_t::msgpack), "it is not MessagePack of lists and values");
  auto letter = shared_->take<Letter>(Json::from_msgpack(frame));
  shared_->received.end(letter);
  return letter;
}

std::vector<live::FileToRead*> files_to_read(live::Order& order) { return fields_of_type<live::FileToRead>(order); }
std::vector<live::FileToWrite*> files_to_write(live::Order& order) { return fields_of_type<live::FileToWrite>(order); }

RevisionPointer* revision_in(live::Order& order) {
  const std::vector<RevisionPointer*> found = fields_of_type<RevisionPointer>(order);
  return found.empty() ? nullptr : found.front();
}

}  // namespace ganglion::remote
