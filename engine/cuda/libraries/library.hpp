// CUDA's libraries are loaded on first use, so that one program serves machines with and without them.
#pragma once

#include <string>

namespace ganglion::cuda {

class Library {
 public:
  // All throw an InputError with the loader's reason. A library stays loaded.
  explicit Library(const std::string& file);
  void* symbol(const char* name) const;

  // Another library, which is first looked for in the folder of this one.
  Library companion(const std::string& file) const;

 private:
  std::string file_;
  void* handle_;
};

// Declares a member for a function of `library`. The name is expanded first, as CUDA's headers version theirs by macro.
#define GANGLION_QUOTE(name) #name
// NOLINTBEGIN(bugprone-macro-parentheses): the argument is declared
#define GANGLION_IMPORT(name) \
  decltype(&::name) name = reinterpret_cast<decltype(&::name)>(library.symbol(GANGLION_QUOTE(name)))
// NOLINTEND(bugprone-macro-parentheses)

}  // namespace ganglion::cuda
