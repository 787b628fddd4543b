#include "engine/cuda/codegen/resident_bundles.hpp"

#include <algorithm>
#include <tuple>

#include <fmt/format.h>

namespace ganglion::cuda {

using namespace resident;

namespace {

std::string barrier(int threads) { return fmt::format("meet<1, {}>();\n", threads); }

// Whole rows where they fit, since a slot's column is then a constant.
std::int64_t batch_of(int slots, int terms) {
  constexpr int most = 8;
  if (terms > most) return ceil_div(slots, ceil_div(slots, most));
  const int passes = slots / terms;
  return terms * ceil_div(passes, ceil_div(passes, most / terms));
}

struct Held {
  std::string name;
  Operand operand;  // its first use
  bool is_written;
};

// The values of a bundle's own operands, for a few slots at a time.
class Registers {
 public:
  const std::string& hold(const Operand& operand) {
    const auto place = [](const Operand& use) { return std::tuple(use.block, use.offset(), use.stride()); };
    auto held = std::ranges::find_if(held_, [&](const Held& other) { return place(other.operand) == place(operand); });
    if (held == held_.end()) held = held_.insert(held, {fmt::format("v{}", held_.size()), operand, false});
    held->is_written = held->is_written || operand.writes();
    return held->name;
  }

  const std::vector<Held>& all() const { return held_; }

 private:
  std::vector<Held> held_;
};

}  // namespace

BundleWriter::BundleWriter(const Plan& plan, const std::vector<Block>& blocks)
    : residence_(*plan.residence), precision_(plan.precision), blocks_(blocks) {}

std::string BundleWriter::name(BlockId block) const {
  return fmt::format("b{}", std::distance(residence_.homes.begin(), residence_.homes.find(block)));
}

std::string BundleWriter::spread_type(const Spread& spread, bool is_sharded) const {
  return fmt::format("Spread<{}, {}, {}, {}, {}>", spread.rows, spread.columns, spread.lanes, spread.threads,
                     is_sharded ? residence_.ranks : 1);
}

std::string BundleWriter::start(const Operand& operand) const {
  const auto shift = shifts_.find(operand.block);
  return fmt::format("({} + {}{})", name(operand.block), operand.offset(), shift == shifts_.end() ? "" : shift->second);
}

int BundleWriter::pitch(const Operand& operand) const {
  const Home& home = residence_.homes.at(operand.block);
  return operand.stride() / home.row * home.pitch;
}

std::string BundleWriter::view(const Operand& operand) const {
  return fmt::format("{}, {}, 1", start(operand), pitch(operand));
}

std::string BundleWriter::levels(const std::vector<Level>& levels, int threads) {
  std::string code;
  for (const Level& level : levels) {
    if (!code.empty()) code += barrier(threads);
    for (const Bundle& each : level) {
      code += fmt::format("{}{}{{\n{}}}\n", each.waits_for_warp ? "__syncwarp();\n" : "",
                          each.only_in_last_step ? "if (is_last) " : "", bundle(each, threads));
    }
  }
  return code;
}

std::string BundleWriter::bundle(const Bundle& bundle, int threads) {
  switch (method_of(bundle.first(), threads)) {
    case Method::nested: return nested(bundle, threads);
    case Method::elements: return elements(bundle, threads);
    case Method::rows: return rows(bundle.first(), threads);
    default: return product(bundle.first(), threads);
  }
}

std::string BundleWriter::nested(const Bundle& bundle, int threads) {
  const Command& command = bundle.first();
  const std::map<BlockId, std::string> outer = shifts_;
  const std::string turn = fmt::format("turn{}", depth_++);
  std::string code;
  if (const Branch* branch = command.branch()) {
    const bool changes_signal = std::ranges::any_of(
        command.operands, [&](const Operand& operand) { return operand.block == branch->signal && operand.writes(); });
    code = fmt::format("if (is_raised(*{})) {{\n{}{}}}\n", start({.block = branch->signal}),
                       changes_signal ? barrier(threads) : "", levels(bundle.inner, threads));
  } else {
    const Repeat& repeat = *command.repeat();
    for (const auto& [block, shift] : repeat.shifts) {
      shifts_[block] +=
          fmt::format(" + ({}{}) * {}", repeat.reverse ? fmt::format("{} - ", repeat.count - 1) : "", turn, shift);
    }
    code = fmt::format("#pragma unroll 1\nfor (int {0} = 0; {0} < {1}; ++{0}) {{\n{2}{3}}}\n", turn, repeat.count,
                       levels(bundle.inner, threads), barrier(threads));
  }
  --depth_;
  shifts_ = outer;
  return code;
}

// All loads of a few slots come before their stores, since the compiler cannot tell blocks of shared memory apart.
std::string BundleWriter::elements(const Bundle& bundle, int threads) const {
  const Spread spread = spread_of(bundle.first(), threads);
  const bool is_sharded = residence_.is_sharded(bundle);
  bool must_unroll = threads == 1;
  Registers registers;
  std::string body;
  for (const Command& command : bundle.commands) {
    body += kernel_expression(command, [&](const Operand& operand) {
      if (operand.reach != Reach::own) return view(operand);
      if (residence_.homes.at(operand.block).place != Place::slots)
        return fmt::format("&{}[e], 0, 0", registers.hold(operand));
      must_unroll = true;
      return fmt::format("&{}[slot], 0, 0", name(operand.block));
    });
    body += "(row, column);\n";
  }

  const int slots = spread.slots(is_sharded ? residence_.ranks : 1);
  const std::int64_t batch = batch_of(slots, spread.terms());
  const bool is_by_rows = batch % spread.terms() == 0;
  const auto for_each_slot = [&](const std::string& statements) {
    return statements.empty() ? ""
                              : fmt::format(
                                    "#pragma unroll\nfor (int e = 0; e < {}; ++e) {{\nconst int slot = first + e;\n"
                                    "const int pass = {}, term = {};\nif (slot >= S::slots || !S::has_row(pass) || "
                                    "!S::has_column(term)) continue;\n"
                                    "const int row = S::row(pass), column = S::column(term);\n{}}}\n",
                                    batch, is_by_rows ? "first / S::terms + e / S::terms" : "slot / S::terms",
                                    is_by_rows ? "e % S::terms" : "slot % S::terms", statements);
  };
  std::string declarations;
  std::string loads;
  std::string stores;
  std::string last_stores;
  for (const auto& [held, operand, is_written] : registers.all()) {
    const Home& home = residence_.homes.at(operand.block);
    const std::string element = fmt::format("{}[row * {} + column]", start(operand), pitch(operand));
    declarations += fmt::format("{} {}[{}] = {{}};\n", type_of(blocks_[operand.block]), held, batch);
    const bool is_fleeting = home.place == Place::fleeting;
    if (operand.reads() && !is_fleeting) loads += fmt::format("{}[e] = {};\n", held, element);
    // Inside a loop or a branch, it cannot tell which run is its last.
    if (is_written && (!is_fleeting || home.is_lasting))
      (is_fleeting && depth_ == 0 ? last_stores : stores) += fmt::format("{} = {}[e];\n", element, held);
  }
  if (!last_stores.empty()) last_stores = "if (is_last) {\n" + for_each_slot(last_stores) + "}\n";
  return fmt::format(
      "using S = {};\nif (S::has_row(0)) {{\n#pragma unroll{}\n"
      "for (int first = 0; first < S::slots; first += {}) {{\n{}}}\n}}\n",
      spread_type(spread, is_sharded), must_unroll ? "" : " 1", batch,
      declarations + for_each_slot(loads) + for_each_slot(body) + for_each_slot(stores) + last_stores);
}

std::string BundleWriter::rows(const Command& command, int threads) const {
  return fmt::format(
      "using S = {};\n#pragma unroll{}\nfor (int pass = 0; pass < S::passes; ++pass) {{\n"
      "if (S::has_row(pass)) {}(S::team(), {}, {});\n}}\n",
      spread_type(spread_of(command, threads), false), threads == 1 ? "" : " 1",
      kernel_expression(command, [&](const Operand& operand) { return view(operand); }),
      command.rows == 1 ? "0" : "S::row(pass)", command.columns);
}

std::string BundleWriter::factor(const Command& product, int operand) const {
  Command padded = product;
  StridedLayout& layout = padded.operands[operand].layout;
  layout.axes[layout.is_transposed() ? 1 : 0].stride = pitch(product.operands[operand]);
  return fmt::format("{}{{{}}}", matrix_operand_type(padded, operand), start(product.operands[operand]));
}

std::string BundleWriter::product(const Command& command, int threads) {
  const Operand& result = command.product().result;
  const std::string put = fmt::format("Result<{}, {}>{{{}}}", pitch(result), !result.reads(), start(result));
  const Home& matrix = residence_.homes.at(command.product().b.block);
  const Method method = method_of(command, threads);
  if (method == Method::fragments)
    return fmt::format("{}({}, {}, {});\n", fragments(command), factor(command, 0), factor(command, 1), put);
  const std::string spread = spread_type(spread_of(command, threads), matrix.is_sharded);
  if (method == Method::result_by_result)
    return fmt::format("multiply_result_by_result<{}>({}, {}, {});\n", spread, factor(command, 0), factor(command, 1),
                       put);

  const bool in_slots = matrix.place == Place::slots;
  const std::string arguments = fmt::format("{}, [&](int pass, int term) {{ return {}; }}, {}", factor(command, 0),
                                            in_slots ? name(command.product().b.block) + "[pass * S::terms + term]"
                                                     : factor(command, 1) + ".at(S::row(pass), S::column(term))",
                                            put);
  if (!matrix.is_sharded)
    return fmt::format("using S = {};\nmultiply_matrix_by_vector<S, {}>({});\n", spread, in_slots, arguments);
  const int number = exchange_count_++;
  exchanges_ +=
      fmt::format("__shared__ Exchange<{0}> exchange{1};\nexchange{1}.open();\nWord uses{1} = 0;\n", spread, number);
  return fmt::format("using S = {0};\nexchange{1}.multiply(uses{1}++, {2});\n", spread, number, arguments);
}

// The largest tile that still gives every warp one.
std::string BundleWriter::fragments(const Command& command) const {
  constexpr int warps = workers / kernels::warp_lanes;
  constexpr int most_fragments = 8;
  int down = 1;
  int across = 1;
  while (ceil_div(command.rows, 16L * down) * ceil_div(command.columns, 8L * across) > warps &&
         down * across < most_fragments) {
    const bool widen = 16 * down >= command.rows || (8 * across < command.columns && across <= 2 * down);
    (widen ? across : down) *= 2;
  }
  return fmt::format("multiply_fragments<{}, {}, {}, {}>", down, across, !command.product().transpose_b,
                     precision_ != Precision::fp32);
}

}  // namespace ganglion::cuda
