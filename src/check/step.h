#pragma once

// What one issue does, by the checker's own account: the instruction table gives only explicit operands.

#include <array>
#include <span>
#include <vector>

#include "isa/codec.h"

namespace lanewise::check {

enum class Fact : uint8_t {
  scalar_alu,
  vector_alu,
  scalar_memory,
  lds,  ///< Flat instructions have both this and `vector_memory`.
  vector_memory,
  scratch,
  sampler,
  atomic,
  no_access,  ///< In a memory format, but moves no data to or from memory.
  invalidates,
  low_half,  ///< Its data is this half of a register.
  high_half,
  transcendental,
  matrix,
  permutes_lanes,
  wide_multiply,
  reads_mask,  ///< Its last use is a lane mask.
  reads_vcc,
  reads_m0,
  writes_exec,
  returns_message,
};
using Facts = Flags<Fact, uint32_t>;

constexpr uint8_t kLowHalf = 1, kHighHalf = 2, kWhole = 3;

/// Consecutive values of `isa::Reg::code`.
struct Registers {
  uint16_t first = 0;
  uint8_t count = 0;
  uint8_t halves = kWhole;

  unsigned end() const { return first + count; }
  bool is_vector() const { return first >= isa::Reg::kFirstVgpr; }
  bool has(unsigned code) const { return code - first < count; }
  bool overlaps(Registers other) const {
    return count != 0 && (has(other.first) ? other.count != 0 : other.has(first));
  }
};

template <size_t Capacity>
class RegisterList {
 public:
  void add(Registers registers) {
    if (registers.count != 0) items_.at(size_++) = registers;
  }
  const Registers* begin() const { return items_.data(); }
  const Registers* end() const { return items_.data() + size_; }
  bool empty() const { return size_ == 0; }

  bool overlaps(Registers other) const {
    for (const Registers registers : *this) {
      if (registers.overlaps(other)) return true;
    }
    return false;
  }
  bool has(uint16_t code) const { return overlaps({code, 1}); }

 private:
  std::array<Registers, Capacity> items_;
  uint8_t size_ = 0;
};

struct Step {
  uint64_t address = 0;
  isa::Decoded code;
  Facts facts;
  RegisterList<isa::kMaxUses + 2> reads;  ///< Without SCC and the exec that every vector instruction reads.
  RegisterList<isa::kMaxDefs + 1> writes;
  Registers mask;  ///< What a vector ALU instruction reads as a lane mask.

  bool is(isa::Op op) const { return code.inst.op == op; }
  bool has(Fact fact) const { return facts.has(fact); }
  const isa::Modifiers& modifiers() const { return code.inst.modifiers; }
  uint64_t next_address() const { return address + uint64_t{4} * code.dwords; }
  bool frees_vgprs() const;
};

/// Empty for what holds no state: constants, null, the apertures and operands that are left out.
Registers def_registers(const isa::Inst& inst, unsigned index, Target target);
Registers use_registers(const isa::Inst& inst, unsigned index, Target target);

std::string register_name(unsigned code);

class StepMaker {
 public:
  StepMaker();
  Step make(uint64_t address, const isa::Decoded& code, Target target) const;

 private:
  void add(Step& step, const isa::Inst& inst, Target target) const;

  std::vector<Facts> facts_;  ///< By opcode.
};

}  // namespace lanewise::check
