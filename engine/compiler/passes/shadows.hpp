// A shadow holds a block's values in another layout or type, for commands that work faster on that. Users, checkpoints
// and all other commands keep the block itself. Values are copied between the two only where they are needed, and each
// block is brought up to date at the end, which `drop_unread` removes unless somebody looks.
#pragma once

#include <map>

#include "engine/compiler/plan.hpp"
#include "engine/ir/tensor_view.hpp"

namespace ganglion {

struct ShadowForm {
  StridedLayout source;  // the block's values, in the order in which the shadow has them
  ElementType type = ElementType::f32;
  int multiple = 1;  // its last axis is padded with zeros to a multiple of this

  int pitch() const { return static_cast<int>(multiple * ceil_div(source.axis(-1).length, multiple)); }
  bool operator==(const ShadowForm&) const = default;
};

class Shadows {
 public:
  // `note` follows a block's address in those of its shadows.
  Shadows(std::vector<Block>& blocks, const char* note) : blocks_(blocks), note_(note) {}

  using Forms = std::vector<std::optional<ShadowForm>>;

  // Moves each operand that has a form to that shadow. Its layout must already be the one that it has there.
  void append(Command command, const Forms& forms = {});

  Program finish();

 private:
  struct Shadow {
    ShadowForm form;
    BlockId block;
    bool is_current = false;
  };

  struct Versions {
    std::vector<Shadow> shadows;
    bool is_current = true;  // the block itself
    std::string writer;      // the task that last wrote any of them
  };

  bool is_plain(BlockId block, const ShadowForm& form) const;
  Shadow& shadow_of(BlockId block, const ShadowForm& form);
  void bring_back(BlockId block);
  void copy(const std::string& task, const TensorView& from, const TensorView& to);

  std::vector<Block>& blocks_;
  const char* note_;
  std::map<BlockId, Versions> versions_;
  Program program_;
};

}  // namespace ganglion
