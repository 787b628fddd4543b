// Where a project that was sent finds its files. The mirror has the sent ones, and links to all else that lies around
// the project's folder on this machine. So the project's text stays as it is, and no file of the user's is replaced.
#pragma once

#include "remote/descriptor.hpp"
#include "remote/parcel.hpp"

namespace ganglion::remote {

class Mirror {
 public:
  Mirror() = default;
  ~Mirror() { leave(); }
  Mirror(const Mirror&) = delete;
  Mirror& operator=(const Mirror&) = delete;

  // It also enters the real folder. Throws an InputError.
  std::shared_ptr<const editing::Revision> unpack(const Parcel& parcel, const Registry& registry);

 private:
  std::filesystem::path mirrored(const std::filesystem::path& real) const;
  void move_to_place_of(const std::filesystem::path& project);
  void leave();
  void lay_out(const SentFiles& sent, const std::filesystem::path& folder);
  void link_the_rest();

  Descriptor lock_;
  std::filesystem::path project_;
  std::filesystem::path root_;
  std::filesystem::path folder_;                  // the project's real one
  std::set<std::filesystem::path> open_folders_;  // real ones whose mirrors get links
  std::shared_ptr<const editing::Revision> last_;
};

// With this machine's own paths for those in any mirror.
std::string without_mirror(const std::string& text);

// From the home folder, unless it is absolute.
std::filesystem::path folder_on_this_machine(const std::string& folder);

// With the folders above it. Throws an InputError.
void write_sent_file(const std::filesystem::path& path, const std::string& content);

// Everywhere in the text.
std::string replaced(std::string text, const std::string& old_part, const std::string& new_part);

}  // namespace ganglion::remote
