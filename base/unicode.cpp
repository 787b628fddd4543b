// Defines unicode.hpp, and the part of text.hpp that knows encodings. iconv converts, and utf8proc knows the
// characters. No detector of encodings is used: those of ICU and uchardet judge by the letters of prose, and take a
// table in Windows-1252 for UTF-16 or for a Central European code page.
#include <iconv.h>
#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdlib>
#include <memory>
#include <new>
#include <utility>

#include "base/error.hpp"
#include "base/text.hpp"
#include "base/unicode.hpp"

namespace ganglion {
namespace {

const utf8proc_uint8_t* bytes_of(std::string_view text) {
  return reinterpret_cast<const utf8proc_uint8_t*>(text.data());
}

// It has no early exit, so that the compiler can vectorize it.
bool is_ascii(std::string_view text) {
  unsigned char bits = 0;
  for (const char byte : text) bits |= static_cast<unsigned char>(byte);
  return bits < 0x80;
}

// Takes the first character off the text. If that is not UTF-8, it takes one byte and gives a negative number.
utf8proc_int32_t take_character(std::string_view& text) {
  utf8proc_int32_t character = -1;
  text.remove_prefix(std::max<utf8proc_ssize_t>(utf8proc_iterate(bytes_of(text), std::ssize(text), &character), 1));
  return character;
}

// utf8proc_map of valid UTF-8. `change` is applied to each character first.
std::string mapped(std::string_view text, int options, utf8proc_custom_func change = nullptr) {
  utf8proc_uint8_t* result = nullptr;
  const utf8proc_ssize_t length = utf8proc_map_custom(bytes_of(text), std::ssize(text), &result,
                                                      static_cast<utf8proc_option_t>(options), change, nullptr);
  if (length < 0) throw std::bad_alloc();
  const std::unique_ptr<void, void (*)(void*)> owner(result, std::free);
  return {reinterpret_cast<const char*>(result), static_cast<std::size_t>(length)};
}

// The normal form NFC. macOS spells an accented letter as the letter and a mark, and other systems as one.
std::string composed(std::string_view text) {
  return is_ascii(text) ? std::string(text) : mapped(text, UTF8PROC_COMPOSE);
}

// The plain form of a no-break space, or of a wide letter from an Asian keyboard. NFKC would also equate m² and m2.
utf8proc_int32_t plain_form(utf8proc_int32_t character, void* /*data*/) {
  const int type = utf8proc_get_property(character)->decomp_type;
  if (type != UTF8PROC_DECOMP_TYPE_WIDE && type != UTF8PROC_DECOMP_TYPE_NOBREAK) return character;
  constexpr auto options = static_cast<utf8proc_option_t>(UTF8PROC_DECOMPOSE | UTF8PROC_COMPAT);
  utf8proc_int32_t plain = 0;
  return utf8proc_decompose_char(character, &plain, 1, options, nullptr) == 1 ? plain : character;
}

utf8proc_int32_t plain_lower_form(utf8proc_int32_t character, void* data) {
  return plain_form(utf8proc_tolower(character), data);
}

std::string fold(std::string_view text, bool lowers_case) {
  std::string result;
  if (is_ascii(text) || !is_utf8(text)) {
    result = text;
    for (char& c : result) c = lowers_case && c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  } else {
    result = mapped(composed(text), 0, lowers_case ? plain_lower_form : plain_form);
  }
  result.erase(std::unique(result.begin(), result.end(), [](char a, char b) { return a == ' ' && b == ' '; }),
               result.end());
  return result;
}

// A space of any width, or an invisible mark such as one for the direction of writing.
bool is_blank(utf8proc_int32_t character) {
  if (character < 0x80) return character == ' ' || character == '\t' || character == '\r' || character == '\n';
  const utf8proc_category_t category = utf8proc_category(character);
  return category == UTF8PROC_CATEGORY_ZS || category == UTF8PROC_CATEGORY_CF;
}

std::shared_ptr<void> open_converter(const char* encoding) {
  iconv_t converter = iconv_open("UTF-8", encoding);
  if (reinterpret_cast<std::intptr_t>(converter) == -1)
    refuse("this system cannot read {} text; save it as UTF-8", encoding);
  return {converter, iconv_close};
}

// Takes as much off `bytes` as can be converted. If anything is left, errno says why.
std::string convert(iconv_t converter, std::string& bytes) {
  std::string result(bytes.size() * 3, '\0');
  char* input = bytes.data();
  char* output = result.data();
  std::size_t input_left = bytes.size();
  std::size_t output_left = result.size();
  iconv(converter, &input, &input_left, &output, &output_left);
  bytes.erase(0, bytes.size() - input_left);
  result.resize(result.size() - output_left);
  return result;
}

// By the rule of the YAML specification, section 5.2: a byte order mark, or a zero in the first character.
const char* utf16_encoding(std::string_view start) {
  if (start.starts_with("\xFF\xFE") || (start[0] != 0 && start[1] == 0)) return "UTF-16LE";
  return start.starts_with("\xFE\xFF") || (start[0] == 0 && start[1] != 0) ? "UTF-16BE" : nullptr;
}

[[noreturn]] void refuse_utf16() { refuse("it starts as UTF-16 text, but is damaged or cut short; save it as UTF-8"); }

// False if it has none. A second program may have added another.
bool drop_byte_order_marks(std::string& text) {
  std::string_view rest = text;
  while (rest.starts_with("\uFEFF")) rest.remove_prefix(3);
  const std::size_t length = text.size() - rest.size();
  text.erase(0, length);
  return length > 0;
}

}  // namespace

std::string TextDecoder::decode(std::string bytes) {
  waiting_ = std::move(bytes.insert(0, waiting_));
  if (!has_started_ && waiting_.size() < 2) return "";
  if (!std::exchange(has_started_, true)) {
    if (const char* encoding = utf16_encoding(waiting_)) converter_ = open_converter(encoding);
  }
  if (!converter_) return std::exchange(waiting_, {});
  std::string text = convert(converter_.get(), waiting_);
  if (!waiting_.empty() && errno == EILSEQ) refuse_utf16();
  return text;
}

std::string TextDecoder::finish() {
  if (converter_ && !waiting_.empty()) refuse_utf16();
  return std::exchange(waiting_, {});
}

std::string to_utf8(std::string bytes, const char* encoding) {
  const std::size_t size = bytes.size();
  std::string text = convert(open_converter(encoding).get(), bytes);
  if (!bytes.empty())
    refuse("the text is neither UTF-8 nor {}, at byte {}; save it as UTF-8", encoding, size - bytes.size());
  return text;
}

std::string decode_text(std::string_view bytes) {
  TextDecoder decoder;
  std::string text = decoder.decode(std::string(bytes));
  text += decoder.finish();
  drop_byte_order_marks(text);
  return text;
}

bool ensure_utf8(std::string& text) {
  const bool has_mark = drop_byte_order_marks(text);
  if (is_utf8(text)) return false;
  if (has_mark) refuse("it is marked as UTF-8, but holds text in another encoding too; save all of it as UTF-8");
  text = to_utf8(std::move(text), "WINDOWS-1252");
  return true;
}

bool is_utf8(std::string_view text) {
  if (is_ascii(text)) return true;
  while (!text.empty()) {
    if (take_character(text) < 0) return false;
  }
  return true;
}

std::u32string characters_of(std::string_view text) {
  const std::string whole = is_utf8(text) ? composed(text) : std::string(text);
  std::u32string characters;
  for (std::string_view rest = whole; !rest.empty();) {
    // A text that was converted for Windows twice has two returns before each line feed.
    if (rest.starts_with("\r\r\n")) rest.remove_prefix(1);
    if (rest.starts_with("\r\n")) rest.remove_prefix(1);
    const unsigned byte = static_cast<unsigned char>(rest[0]);
    const utf8proc_int32_t character = take_character(rest);
    if (character <= 0) {
      refuse("it is not UTF-8 text: line {} holds the byte {:#04x}; {}", std::ranges::count(characters, U'\n') + 1,
             byte, byte == 0 ? "it is damaged or no text" : "save it as UTF-8");
    }
    characters += character == '\r' ? U'\n' : static_cast<char32_t>(character);
  }
  return characters;
}

std::string utf8_of(char32_t character) {
  std::array<utf8proc_uint8_t, 4> bytes{};
  return {bytes.data(), bytes.data() + utf8proc_encode_char(static_cast<utf8proc_int32_t>(character), bytes.data())};
}

std::string printable(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    const std::string_view before = text;
    const utf8proc_int32_t character = take_character(text);
    const bool is_spelled = character < 0 || utf8proc_category(character) == UTF8PROC_CATEGORY_CC;
    for (const char byte : before.substr(0, before.size() - text.size()))
      result += is_spelled ? fmt::format("\\x{:02x}", static_cast<unsigned char>(byte)) : std::string(1, byte);
  }
  return result;
}

std::string_view trimmed(std::string_view text) {
  const auto may_be_blank = [](unsigned char c) { return c <= ' ' || c >= 0x80; };
  if (text.empty() || (!may_be_blank(text.front()) && !may_be_blank(text.back()))) return text;
  for (std::string_view rest = text; !rest.empty() && is_blank(take_character(rest));) text = rest;
  std::size_t length = 0;
  for (std::string_view rest = text; !rest.empty();) {
    if (!is_blank(take_character(rest))) length = text.size() - rest.size();
  }
  return text.substr(0, length);
}

std::string folded(std::string_view text) { return fold(text, true); }

std::string folded_keeping_case(std::string_view text) { return fold(text, false); }

std::string casefolded(std::string_view text) {
  if (is_ascii(text) || !is_utf8(text)) return folded(text);
  return mapped(text, UTF8PROC_COMPOSE | UTF8PROC_COMPAT | UTF8PROC_CASEFOLD | UTF8PROC_IGNORE);
}

std::string sort_key(std::string_view text) {
  // These letters are decomposed, so that they sort beside their plain ones. The set is a part of the checkpoint
  // format, because saved models number their classes and categories in this order.
  constexpr std::string_view decomposed = "àèìòùáćéíńóśúýźâêîôûãñõäëïöüÿåůčďěňřšťžçş";
  std::string lower = folded(text);
  if (is_ascii(lower) || !is_utf8(lower)) return lower;
  std::string key;
  for (std::string_view rest = lower; !rest.empty();) {
    const std::string letter = utf8_of(take_character(rest));
    key += decomposed.find(letter) == std::string_view::npos ? letter : mapped(letter, UTF8PROC_DECOMPOSE);
  }
  return key;
}

}  // namespace ganglion
