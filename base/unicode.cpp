// The part of text.hpp that knows encodings, and unicode.hpp.
#include <iconv.h>
#include <utf8proc.h>

#include <algorithm>
#include <array>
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

bool is_ascii(std::string_view text) {
  return std::ranges::all_of(text, [](unsigned char c) { return c < 0x80; });
}

// Takes the first character off the text. If that is not UTF-8, it takes one byte and gives a negative number.
utf8proc_int32_t take_character(std::string_view& text) {
  utf8proc_int32_t character = -1;
  text.remove_prefix(std::max<utf8proc_ssize_t>(utf8proc_iterate(bytes_of(text), std::ssize(text), &character), 1));
  return character;
}

// UTF-8 in the normal form NFC. macOS spells an accented letter as the letter and a mark, and other systems as one.
std::string composed(std::string_view text) {
  if (is_ascii(text)) return std::string(text);
  utf8proc_uint8_t* result = nullptr;
  const utf8proc_ssize_t length = utf8proc_map(bytes_of(text), std::ssize(text), &result, UTF8PROC_COMPOSE);
  if (length < 0) throw std::bad_alloc();
  const std::unique_ptr<void, void (*)(void*)> owner(result, std::free);
  return {reinterpret_cast<const char*>(result), static_cast<std::size_t>(length)};
}

// Asian keyboards have wide forms of ASCII.
std::string plain_form(char32_t character) {
  // These sort beside their plain letters. Saved models number their classes by that order, so the list is fixed.
  constexpr std::u32string_view accented = U"àèìòùáćéíńóśúýźâêîôûãñõäëïöüÿåůčďěňřšťžçş";
  if (character >= U'！' && character <= U'～') return utf8_of(character - U'！' + U'!');
  if (accented.find(character) == std::u32string_view::npos) return utf8_of(character == 0xA0 ? U' ' : character);
  std::array<utf8proc_int32_t, 2> parts{};
  utf8proc_decompose_char(static_cast<utf8proc_int32_t>(character), parts.data(), parts.size(), UTF8PROC_DECOMPOSE,
                          nullptr);
  return utf8_of(parts[0]) + utf8_of(parts[1]);
}

std::string fold(std::string_view text, bool lowers_case) {
  std::string result;
  if (is_ascii(text) || !is_utf8(text)) {
    result = text;
    for (char& c : result) c = lowers_case && c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  } else {
    const std::string whole = composed(text);
    for (std::string_view rest = whole; !rest.empty();) {
      const utf8proc_int32_t character = take_character(rest);
      result += plain_form(lowers_case ? utf8proc_tolower(character) : character);
    }
  }
  result.erase(std::unique(result.begin(), result.end(), [](char a, char b) { return a == ' ' && b == ' '; }),
               result.end());
  return result;
}

}  // namespace

std::string to_utf8(std::string bytes, const char* encoding) {
  std::string result(bytes.size() * 3, '\0');
  char* input = bytes.data();
  char* output = result.data();
  std::size_t input_left = bytes.size();
  std::size_t output_left = result.size();
  iconv_t converter = iconv_open("UTF-8", encoding);
  if (reinterpret_cast<std::intptr_t>(converter) == -1)
    refuse("this system cannot read {} text; save it as UTF-8", encoding);
  iconv(converter, &input, &input_left, &output, &output_left);
  iconv_close(converter);
  if (input_left != 0)
    refuse("the text is neither UTF-8 nor whole {}, at byte {}; save it as UTF-8", encoding, bytes.size() - input_left);
  result.resize(result.size() - output_left);
  return result;
}

const char* utf16_encoding(std::string_view start) {
  if (start.size() < 2) return nullptr;
  if (start.starts_with("\xFF\xFE") || (start[0] != 0 && start[1] == 0)) return "UTF-16LE";
  return start.starts_with("\xFE\xFF") || (start[0] == 0 && start[1] != 0) ? "UTF-16BE" : nullptr;
}

std::string decode_text(std::string_view bytes) {
  const char* encoding = utf16_encoding(bytes);
  std::string text = encoding != nullptr ? to_utf8(std::string(bytes), encoding) : std::string(bytes);
  // A second program may have added another mark.
  std::string_view rest = text;
  while (rest.starts_with("\uFEFF")) rest.remove_prefix(3);
  text.erase(0, text.size() - rest.size());
  return text;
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
  for (std::size_t before = 0; !text.empty() && (may_be_blank(text.front()) || may_be_blank(text.back())) &&
                               std::exchange(before, text.size()) != text.size();) {
    for (const std::string_view blank :
         {" ", "\t", "\r", "\n", "\u00A0", "\u2009", "\u202F", "\u200B", "\u200E", "\u3000", "\uFEFF"}) {
      if (text.starts_with(blank)) text.remove_prefix(blank.size());
      if (text.ends_with(blank)) text.remove_suffix(blank.size());
    }
  }
  return text;
}

std::string folded(std::string_view text) { return fold(text, true); }

std::string folded_keeping_case(std::string_view text) { return fold(text, false); }

}  // namespace ganglion
