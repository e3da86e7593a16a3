#pragma once

// A decoded instruction with the registers that it reads and writes. Only the explicit operands come from the
// instruction table. The checker works out the rest from the mnemonic, so that it can catch a wrong row.

#include <array>
#include <bitset>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "check/generations.h"
#include "isa/codec.h"

namespace lanewise::check {

enum class Property : uint8_t {
  scalar_alu,
  vector_alu,
  scalar_memory,
  /// From gfx9 on, flat instructions have both this and `vector_memory`. Before gfx9 there are no global
  /// instructions, so a flat one is taken to be a global access.
  lds,
  vector_memory,
  scratch,
  sampler,
  atomic,
  float_atomic,
  fills_lds,  ///< A load whose data goes to LDS, not to registers.
  no_access,  ///< In a memory format, but moves no data to or from memory.
  invalidates,
  writes_back,
  barrier,  ///< s_barrier, or gfx12's signal.
  waits,
  low_half,  ///< Its data is this half of a register.
  high_half,
  transcendental,
  matrix,
  dot,
  packed_f32,      ///< A packed add, multiply or FMA.
  partial_result,  ///< Its result is shifted into a part of the register.
  reads_lane,
  selects_lane,  ///< Its second source is a lane's number.
  permutes_lanes,
  wide_multiply,
  wide_shift,
  reversed_shift,
  reversed_subtraction,  ///< Of integers.
  makes_8_bit_floats,
  reads_mask,  ///< Its last use is a lane mask.
  reads_vcc,
  reads_m0,
  writes_m0,
  writes_exec,
  sets_hardware_register,
  returns_message,
};
using Properties = Flags<Property, uint64_t>;

/// Masks of the 16-bit halves of a register.
constexpr uint8_t kLowHalf = 1, kHighHalf = 2, kWhole = 3;

/// Consecutive values of `isa::Reg::code`.
struct Registers {
  uint16_t first = 0;
  uint8_t count = 0;
  uint8_t halves = kWhole;

  unsigned end() const { return first + count; }
  bool is_vector() const { return first >= isa::Reg::kFirstVgpr; }
  bool is_agpr() const { return first >= isa::Reg::kFirstAgpr; }
  bool has(unsigned code) const { return code - first < count; }
  bool operator==(const Registers&) const = default;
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

using RegisterSet = std::bitset<isa::Reg::kEnd>;

inline void insert(RegisterSet& set, Registers registers) {
  for (unsigned code = registers.first; code < registers.end(); ++code) set.set(code);
}

constexpr Registers kVccPair{isa::kVcc.code, 2}, kExecPair{isa::kExec.code, 2};

/// The pipeline that runs an MFMA. XDL is AMD's name for the main one.
enum class MatrixUnit : uint8_t { none, xdl, f32, f64 };

/// One instruction, or one dual-issue pair.
struct Instruction {
  uint64_t address = 0;
  isa::Decoded code;
  Properties properties;
  RegisterList<isa::kMaxUses + 2> reads;  ///< Without SCC and the exec that every vector instruction reads.
  RegisterList<isa::kMaxDefs + 1> writes;
  Registers mask;                    ///< What a vector ALU instruction reads as a lane mask.
  Registers result;                  ///< The first def.
  std::array<Registers, 2> sources;  ///< The first two uses.
  Registers last_source;             ///< The data of a store, or the accumulator of a matrix or dot product.
  MatrixUnit unit = MatrixUnit::none;
  uint8_t passes = 0;  ///< Of an MFMA.

  bool is(isa::Op op) const { return code.inst.op == op; }
  bool has(Property fact) const { return properties.has(fact); }
  const isa::Modifiers& modifiers() const { return code.inst.modifiers; }
  uint64_t next_address() const { return address + uint64_t{4} * code.dwords; }
  bool is_mfma() const { return unit != MatrixUnit::none; }
  /// Whether it reads or writes LDS, whatever its address.
  bool uses_lds() const {
    return has(Property::fills_lds) ||
           (has(Property::lds) && !properties.has_any({Property::vector_memory, Property::no_access}) &&
            !modifiers().gds);
  }
  bool may_write_lds() const;
  /// Whether it is one instruction with no DPP, no SDWA and no modifier but an offset.
  bool is_plain() const;
  bool has_in_name(std::string_view part) const {
    return isa::info(code.inst.op).name.find(part) != std::string_view::npos;
  }
  bool frees_vgprs(Target target) const;

  /// Whether it is an s_waitcnt_depctr that waits for this field to be 0.
  bool waits_for(uint16_t field) const {
    return is(isa::Op::s_waitcnt_depctr) && (modifiers().offset & field) == 0;
  }
};

// The fields of s_waitcnt_depctr. They count the VALU's pending writes of VGPRs, SGPRs and VCC, and the
// SALU's of SGPRs.
constexpr uint16_t kVaVdst = 0xf000, kVaSdst = 0x0e00, kVaVcc = 0x0002, kSaSdst = 0x0001;

/// Empty for what holds no state: constants, null, the apertures and operands that are left out.
Registers use_registers(const isa::Inst& inst, unsigned index, Target target);

/// The use's bits, if it is a literal or an inline integer.
std::optional<uint32_t> integer_constant(const isa::Inst& inst, unsigned index);

std::string register_name(unsigned code);

/// Turns the registers that some operands name into those that an index lets them reach.
struct Reach {
  static constexpr uint8_t kFirstSource = 1, kResult = 8;

  uint8_t operands = 0;  ///< A bit for each of three sources, and one for the result.
  std::function<Registers(Registers)> move;
};

/// Makes an `Instruction` of a decoded one. The mnemonics are matched once, in the constructor.
class Classifier {
 public:
  Classifier();
  Instruction make(uint64_t address, const isa::Decoded& code, Target target, const Reach& reach = {}) const;

 private:
  Properties properties_of(const isa::Inst& inst, Target target) const;
  void add(Instruction& instruction, const isa::Inst& inst, Target target, const Reach& reach) const;

  std::vector<Properties> properties_;  ///< By opcode.
};

}  // namespace lanewise::check
