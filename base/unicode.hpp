// Turns a file's bytes into UTF-8, and compares the different spellings of one text.
#pragma once

#include <memory>
#include <string>
#include <string_view>

namespace ganglion {

// Takes a text in pieces of any size. It converts UTF-16 to UTF-8, and passes all other bytes on.
class TextDecoder {
 public:
  // A character that is cut off at the end waits for the next piece. Throws an InputError.
  std::string decode(std::string bytes);

  // At the end of the text, gives what is still waiting. Throws an InputError if that is half a character.
  std::string finish();

 private:
  bool has_started_ = false;
  std::shared_ptr<void> converter_;  // iconv's, or null
  std::string waiting_;
};

// Drops byte order marks. Text that is not UTF-8 is converted from Windows-1252, and then the result is true. Throws an
// InputError if it is neither.
bool ensure_utf8(std::string& text);

// As `folded`, but each letter keeps its case.
std::string folded_keeping_case(std::string_view text);

// Unicode's NFKC_Casefold. It equates more than `folded` does, such as ß and SS, so it suits names but not values.
std::string casefolded(std::string_view text);

// The bytes by which texts are put in alphabetical order.
std::string sort_key(std::string_view text);

}  // namespace ganglion
