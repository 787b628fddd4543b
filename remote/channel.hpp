// Letters over a link.
#pragma once

#include "base/error.hpp"
#include "remote/link.hpp"
#include "remote/protocol.hpp"

namespace ganglion::remote {

class Channel {
 public:
  Channel(int input, int output) : link_(input, output) {}

  Link& link() { return link_; }

  void send(const Letter& letter) { link_.send(encoder_.encode(letter)); }
  std::optional<Letter> receive() {
    const std::optional<std::string> frame = link_.receive();
    return frame ? std::optional(decoder_.decode(*frame)) : std::nullopt;
  }

  template <class Expected>
  Expected await(const std::function<bool()>& gives_up) {
    Letter letter = decoder_.decode(link_.await_frame(gives_up));
    if (!std::holds_alternative<Expected>(letter)) refuse("a message is malformed: it is out of turn");
    return std::get<Expected>(std::move(letter));
  }

 private:
  Link link_;
  Encoder encoder_;
  Decoder decoder_;
};

}  // namespace ganglion::remote
