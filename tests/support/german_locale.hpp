#pragma once

#include <locale>

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/lsan_interface.h>
#endif

#include "tests/support/support.hpp"

namespace ganglion::test {

// While it lives, C and C++ write 1234.5 as 1.234,5. It compiles the locale, which few machines have installed.
class GermanLocale {
 public:
  GermanLocale() {
    const std::string command = "localedef -i de_DE -f ISO-8859-1 '" + (folder_ / "test_DE").string() + "' 2>/dev/null";
    if (std::system(command.c_str()) != 0) return;  // NOLINT(bugprone-command-processor)
    setenv("LOCPATH", (folder_ / "").c_str(), 1);
#ifdef __SANITIZE_ADDRESS__
    // glibc's newlocale never frees its copy of LOCPATH.
    const __lsan::ScopedDisabler glibc_leaks;
#endif
    std::locale::global(std::locale("test_DE"));
  }
  ~GermanLocale() {
    std::locale::global(before_);
    unsetenv("LOCPATH");
  }
  GermanLocale(const GermanLocale&) = delete;
  GermanLocale& operator=(const GermanLocale&) = delete;

  static bool is_in_force() { return std::to_string(0.5).starts_with("0,5"); }

 private:
  TemporaryFolder folder_;
  std::locale before_;
};

}  // namespace ganglion::test
