// Writes a loop nest as AVX2 code. Every length is known, so the end of a row is written out and needs no test.
#include <algorithm>

#include "engine/cpu/gemm/vectors.hpp"
#include "engine/cpu/jit/x86/arithmetic.hpp"
#include "engine/cpu/jit/x86/library_calls.hpp"
#include "engine/cpu/jit/x86/streams.hpp"

namespace ganglion::cpu {
namespace x86 {
namespace {

class LoopWriter {
 public:
  // The function's prologue has been written.
  LoopWriter(Assembler& code, const Loops& loops)
      : code_(code),
        loops_(loops),
        call_area_(code.reserve(2 * vector_bytes)),
        streams_(code, loops, std::ranges::any_of(loops.body, &tracing::Instruction::calls)) {
    for (const Loops::Pointer& pointer : loops.pointers) is_broadcast_.push_back(pointer.strides.back() == 0);
    for (const tracing::Instruction& instruction : loops.body) {
      if (!instruction.reduces()) continue;
      const Xbyak::Ymm reg(spare_register - 1 - static_cast<int>(totals_.size()));
      totals_.emplace(instruction.immediate, Total{instruction, reg, code.reserve(vector_bytes)});
    }
  }

  void write_loop(std::size_t loop) {
    if (loop + 1 == loops_.lengths.size()) return write_row();
    const Xbyak::Address turns_left = code_.qword[code_.rsp + code_.reserve(8)];
    code_.mov(turns_left, loops_.lengths[loop]);
    const Xbyak::Label top = code_.L();
    write_loop(loop + 1);
    streams_.advance(loop);
    code_.dec(turns_left);
    code_.jnz(top, Assembler::T_NEAR);
  }

 private:
  // Of a reduction, with a partial result in each lane.
  struct Total {
    tracing::Instruction reduction;
    Xbyak::Ymm reg;
    int slot;  // during a call
  };

  void write_row() {
    const std::int64_t columns = loops_.lengths.back();
    const int width = chunk_width_of(loops_.body);
    for (const auto& [stream, total] : totals_) code_.vmovups(total.reg, code_.constant(identity_of(total.reduction)));
    code_.xor_(code_.ebx, code_.ebx);
    if (columns >= width) {
      const Xbyak::Label top = code_.L();
      write_chunk(width);
      code_.add(code_.rbx, 4 * width);
      if (columns >= 2 * width) {
        code_.compare_constant(code_.rbx, columns / width * width * 4);
        code_.jne(top, Assembler::T_NEAR);
      }
    }
    if (columns % width != 0) write_chunk(static_cast<int>(columns % width));
    streams_.forget_address();
    for (const auto& [stream, total] : totals_) write_total(total, columns);
  }

  void write_chunk(int columns) {
    const std::vector<VectorInstruction> instructions = unroll(loops_.body, columns, is_broadcast_);
    VectorRegisters registers(code_, instructions, spare_register - static_cast<int>(totals_.size()));
    streams_.forget_address();
    for (const VectorInstruction& instruction : instructions) {
      if (instruction.opcode == tracing::Opcode::load) {
        streams_.load(registers.result(), instruction);
      } else if (instruction.opcode == tracing::Opcode::store) {
        streams_.store(instruction, registers.in_register(instruction.inputs[0]));
      } else if (instruction.reduces()) {
        const Xbyak::Ymm total = totals_.at(instruction.immediate).reg;
        write_binary(code_, {join_of(instruction)}, total, total, registers.anywhere(instruction.inputs[0]));
      } else if (instruction.calls()) {
        write_call(instruction, registers);
      } else {
        write_arithmetic(code_, instruction, registers);
      }
      registers.advance();
    }
  }

  void write_call(const VectorInstruction& call, VectorRegisters& registers) {
    for (int argument = 0; call.inputs.at(argument) >= 0; ++argument) {
      const Xbyak::Ymm value = registers.in_register(call.inputs.at(argument));
      code_.vmovaps(code_.ptr[code_.rsp + call_area_ + argument * vector_bytes], value);
    }
    registers.spill_all();
    for (const auto& [stream, total] : totals_) code_.vmovaps(code_.ptr[code_.rsp + total.slot], total.reg);
    code_.vzeroupper();
    code_.lea(code_.rdi, code_.ptr[code_.rsp + call_area_]);
    code_.mov(code_.esi, call.used_lanes);
    code_.mov(code_.rax, reinterpret_cast<std::uint64_t>(library_call_of(call.opcode)));
    code_.call(code_.rax);
    streams_.forget_address();
    for (const auto& [stream, total] : totals_) code_.vmovaps(total.reg, code_.ptr[code_.rsp + total.slot]);
    code_.vmovaps(registers.result_apart(), code_.ptr[code_.rsp + call_area_]);
  }

  // Folds the upper half of the lanes in use onto the lower one, until one is left.
  void write_total(const Total& total, std::int64_t columns) {
    const Xbyak::Ymm& upper = code_.ymm0;
    for (int half = lanes / 2; half > 0; half /= 2) {
      if (half >= columns) continue;
      half == lanes / 2 ? code_.vextractf128(code_.xmm0, total.reg, 1) : code_.vpsrldq(upper, total.reg, 4 * half);
      write_binary(code_, {join_of(total.reduction)}, total.reg, total.reg, upper);
    }
    streams_.store({total.reduction, 0, 1}, total.reg);
  }

  Assembler& code_;
  const Loops& loops_;
  int call_area_;
  Streams streams_;
  std::vector<bool> is_broadcast_;
  std::map<std::uint32_t, Total> totals_;  // by their streams
};

bool may_run_generated_code() {
  try {
    Assembler code;
    code.enter();
    code.finish();
    return true;
  } catch (const Xbyak::Error&) {
    return false;
  }
}

}  // namespace
}  // namespace x86

bool can_generate_loops() {
  static const bool can = widest_vectors() != Vectors::baseline && x86::may_run_generated_code();
  return can;
}

MachineCode generate(const Loops& loops) {
  const auto code = std::make_shared<x86::Assembler>();
  code->enter();
  x86::LoopWriter(*code, loops).write_loop(0);
  code->finish();
  return {code->getCode<MachineLoops>(), code};
}

}  // namespace ganglion::cpu
