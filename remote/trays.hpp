// The files that an order names are the window's. So the run gets copies in a tray, and what it writes there goes back.
#pragma once

#include "remote/protocol.hpp"

namespace ganglion::remote {

// On the window's side. Throws an InputError.
std::vector<std::vector<SentFile>> read_files_of(live::Order& order);

// On the run's side. It removes its folder when it goes.
class Tray {
 public:
  // Puts the order's files into the folder, and points the order at them. Throws an InputError.
  Tray(std::filesystem::path folder, SentOrder& sent);
  ~Tray();
  Tray(const Tray&) = delete;
  Tray& operator=(const Tray&) = delete;

  std::vector<WrittenFile> written_files() const;
  std::string with_window_paths(std::string text) const;

 private:
  std::filesystem::path place_for(std::filesystem::path& window_path);

  std::filesystem::path folder_;
  std::uint64_t order_;
  std::vector<std::pair<std::string, std::string>> paths_;  // here, and at the window
  std::vector<std::filesystem::path> to_write_;
};

// On the window's side, with the rules of any other result. Returns what to tell the user, and throws an InputError.
std::vector<std::string> write_result(const live::Order& order, const std::filesystem::path& path,
                                      const std::string& content);

}  // namespace ganglion::remote
