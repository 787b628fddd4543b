// The statements of a resident kernel's step. They may use `is_last`, and each block by its name.
#pragma once

#include "engine/cuda/codegen/job_source.hpp"

namespace ganglion::cuda {

class BundleWriter {
 public:
  BundleWriter(const Plan& plan, const std::vector<Block>& blocks);

  std::string levels(const std::vector<resident::Level>& levels, int threads);

  // Declares and opens what the sharded products so far need.
  const std::string& exchanges() const { return exchanges_; }

  std::string name(BlockId block) const;
  std::string spread_type(const resident::Spread& spread, bool is_sharded) const;

 private:
  std::string bundle(const resident::Bundle& bundle, int threads);
  std::string nested(const resident::Bundle& bundle, int threads);
  std::string elements(const resident::Bundle& bundle, int threads) const;
  std::string rows(const Command& command, int threads) const;
  std::string product(const Command& command, int threads);
  std::string fragments(const Command& command) const;

  std::string start(const Operand& operand) const;
  int pitch(const Operand& operand) const;
  std::string view(const Operand& operand) const;
  std::string factor(const Command& product, int operand) const;

  const resident::Residence& residence_;
  Precision precision_;
  const std::vector<Block>& blocks_;
  std::map<BlockId, std::string> shifts_;  // by the loops around the current bundle
  int depth_ = 0;
  std::string exchanges_;
  int exchange_count_ = 0;
};

}  // namespace ganglion::cuda
