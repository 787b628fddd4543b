// Which commands can be one job, and of which kind.
#pragma once

#include <optional>
#include <set>
#include <vector>

#include "engine/compiler/passes/passes.hpp"

namespace ganglion::fusion {

struct Use {
  int command;
  const Operand* operand;
};

struct Dependency {
  int job;
  bool within_element;
  bool within_row;
  int slabs = 1;             // on the CPU
  bool within_slot = false;  // of a band's tile
  Use earlier{};
  Use later{};
};

struct Draft {
  JobKind kind;
  int phase;
  std::vector<int> commands;
  bool is_awaited = false;
  int slabs = 1;  // on the CPU
};

// Jobs are indices of `drafts`, which the caller goes on changing.
class Rules {
 public:
  Rules(const Program& program, LargeProducts large, const std::vector<Draft>& drafts)
      : program_(program), large_(large), drafts_(drafts) {}

  bool is_for_cpu() const { return large_ == LargeProducts::fuse_like_small_ones; }
  JobKind own_kind(const Command& command) const;
  // Empty if the command cannot join the jobs that it waits for.
  std::optional<JobKind> joint_kind(const Command& command, const std::vector<Dependency>& waits,
                                    const std::set<int>& jobs) const;
  int joint_slabs(const Command& command, const std::vector<Dependency>& waits) const;
  bool can_share_bands(const Command& command, const std::set<int>& jobs) const;

 private:
  bool is_next_epilogue(const Command& command, const Draft& draft) const;
  bool reads_planes_of(const Command& command, const Draft& draft) const;
  bool suits_slabs(const Command& command, const std::set<int>& jobs, int slabs) const;
  bool crowds_few_teams(const Command& command, const std::set<int>& jobs) const;
  std::vector<const Command*> commands_for_bands(const std::set<int>& jobs) const;
  bool can_share_columns(const Command& command, const std::vector<Dependency>& waits, const std::set<int>& jobs) const;

  const Program& program_;
  LargeProducts large_;
  const std::vector<Draft>& drafts_;
};

}  // namespace ganglion::fusion
