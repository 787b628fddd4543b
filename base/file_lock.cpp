// A lock on the file itself would be lost with each rename, and a lock file would be left behind by a kill. So each
// name stands for one byte of its folder, which is locked. A folder takes only shared locks: a writer takes its own,
// and then asks whether anyone else has one.
#include "base/file_lock.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <map>
#include <mutex>

#include "base/error.hpp"
#include "base/hash.hpp"

namespace ganglion {
namespace {

namespace fs = std::filesystem;

// One descriptor serves all files of a folder, since a sweep writes thousands.
struct Folder {
  int descriptor = -1;
  std::map<off_t, int> holders;  // of each byte
};

struct Folders {
  std::mutex mutex;
  std::map<fs::path, Folder> open;
};

// Never destroyed, since Python may let go of a simulation after the statics are gone.
Folders& folders() {
  static auto* all = new Folders;
  return *all;
}

// Returns the type of the lock that stands in the way, for F_OFD_GETLK.
short control(const Folder& folder, int command, short type, off_t byte) {
  struct flock range = {.l_type = type, .l_whence = SEEK_SET, .l_start = byte, .l_len = 1};
  // Some file systems have no locks, which is no reason to stop.
  return fcntl(folder.descriptor, command, &range) == 0 ? range.l_type : static_cast<short>(F_UNLCK);
}

void release(const fs::path& path, off_t byte) {
  const std::scoped_lock guard(folders().mutex);
  Folder& folder = folders().open.at(path);
  if (--folder.holders.at(byte) > 0) return;
  control(folder, F_OFD_SETLK, F_UNLCK, byte);
  folder.holders.erase(byte);
  if (!folder.holders.empty()) return;
  close(folder.descriptor);
  folders().open.erase(path);
}

}  // namespace

std::shared_ptr<const void> lock_for_writing(const fs::path& path) {
  std::error_code ignored;
  if (fs::is_other(path, ignored)) return nullptr;
  const fs::path real = fs::weakly_canonical(fs::absolute(path), ignored);
  const auto byte = static_cast<off_t>(stable_hash(real.filename().string()) >> 2U);
  bool is_taken = false;
  {
    const std::scoped_lock guard(folders().mutex);
    Folder& folder = folders().open[real.parent_path()];
    if (folder.holders.empty()) folder.descriptor = open(real.parent_path().c_str(), O_RDONLY | O_CLOEXEC);
    ++folder.holders[byte];
    control(folder, F_OFD_SETLK, F_RDLCK, byte);
    is_taken = control(folder, F_OFD_GETLK, F_WRLCK, byte) != F_UNLCK;
  }
  std::shared_ptr<const void> lock(&folders(),
                                   [folder = real.parent_path(), byte](const void*) { release(folder, byte); });
  if (is_taken) refuse("another run is writing {}; wait for it to end, or name another file", path.string());
  return lock;
}

}  // namespace ganglion
