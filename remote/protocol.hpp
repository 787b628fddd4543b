// What passes through a link. The window first asks `ganglion serve` for a run, and from then on talks to that run.
// Orders and deliveries are counted, so that each arrives once even if the link drops.
#pragma once

#include <memory>
#include <variant>

#include "live/orders.hpp"
#include "remote/drafts.hpp"
#include "remote/parcel.hpp"
#include "remote/stand_ins.hpp"

namespace ganglion::remote {

struct Request {
  bool starts_a_run;
  std::string name;  // of the project for a new run; or of the run, where an empty one means the only one
  std::string folder;
  std::vector<std::string> plugins;
};

struct Reply {
  std::string run;  // empty if it is refused
  std::string refusal;
  std::vector<std::string> other_runs;
};

// The window's first message to a run.
struct Hello {
  std::uint64_t window;  // the same when it comes back
  std::uint64_t deliveries;
  bool wants_the_project;
};

struct SentOrder {
  std::uint64_t number;  // from 1
  live::Order order;     // without its revision
  std::optional<Parcel> project;
  std::vector<std::vector<SentFile>> files;  // for each FileToRead, itself without a path or those in it
};

// For an update, or a sign of life.
struct Receipt {
  std::uint64_t updates;
  std::uint64_t deliveries;
};

struct Goodbye {
  bool ends_the_run;
};

struct ProjectText {
  std::string path;
  std::string text;
};

struct WrittenFile {
  std::uint64_t order;
  std::uint64_t index;  // among its FileToWrite
  std::string content;
};

// What must not be lost.
struct Delivery {
  std::uint64_t number;  // from 1
  std::vector<live::Message> messages;
  std::vector<WrittenFile> files;
};

struct Update {
  std::uint64_t orders_done;
  bool is_from_command_line;
  std::optional<live::Snapshot> snapshot;  // if there is a new one
  Drafts drafts;
  std::vector<Delivery> deliveries;
  std::shared_ptr<const StandIns> stand_ins;
  std::optional<ProjectText> project;
};

// The run's last message to this window.
struct Dismissal {
  std::string cause;
};

using Letter = std::variant<Request, Reply, Hello, SentOrder, Receipt, Goodbye, Update, Dismissal>;

// Letters as MessagePack. What a shared pointer holds is left out if the snapshot before had it too, and the other side
// then keeps its own pointer. So each end of a link has one of each of these.
class Encoder {
 public:
  Encoder();
  ~Encoder();
  std::string encode(const Letter& letter);

 private:
  struct Shared;
  std::unique_ptr<Shared> shared_;
};

class Decoder {
 public:
  Decoder();
  ~Decoder();

  // Throws an InputError if it is malformed.
  Letter decode(std::string_view frame);

 private:
  struct Shared;
  std::unique_ptr<Shared> shared_;
};

// The files that an order names, in the order of its fields.
std::vector<live::FileToRead*> files_to_read(live::Order& order);
std::vector<live::FileToWrite*> files_to_write(live::Order& order);

// Null unless it is an Open or a Revise.
std::shared_ptr<const editing::Revision>* revision_in(live::Order& order);

}  // namespace ganglion::remote
