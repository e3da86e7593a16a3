#pragma once

// Which bytes of a register an instruction reads and writes, as its row and its modifiers say.

#include "mir/function.h"

namespace lanewise::mir {

/// A run of bytes within one register.
struct Part {
  uint8_t byte = 0;
  uint8_t bytes = kRegisterBytes;

  Part() = default;
  Part(unsigned first, unsigned count) : byte(first), bytes(count) {}

  bool operator==(const Part&) const = default;
  unsigned end() const { return byte + bytes; }
  /// A bit for each byte.
  unsigned mask() const { return low_bits(bytes) << byte; }
  bool is_whole() const { return bytes == kRegisterBytes; }
};

/// What an allocated operand takes of its register.
inline Part part_of(const Function& fn, const Operand& operand) {
  return {operand.byte, operand.is_values() ? fn.values[operand.value()].bytes : kRegisterBytes};
}

Part part_of(isa::Select select);
isa::Select select_of(Part part);

/// A load or store of a byte or a half, with its D16 forms. Those that do not exist are `Op::count`.
struct NarrowAccess {
  isa::Op plain;
  isa::Op low;  ///< Of a load: it keeps the other half.
  isa::Op high;
  uint8_t bytes;
  bool is_signed = false;
};

/// The entry that has `op` in any form, or null.
const NarrowAccess* narrow_access(isa::Op op);
/// The store, or the load that extends with zeros.
const NarrowAccess& narrow_access(isa::Format format, bool store, unsigned bytes);

/// Whether a load has D16 forms that keep the other half. With SRAM ECC they write the whole register.
bool can_load_half(const Function& fn, const NarrowAccess& load);
/// Whether two such loads can be under way to one register. Where loads may finish out of order, the second
/// has to wait for the first.
bool can_load_both_halves(const Function& fn, const NarrowAccess& load);

/// The four conversions that each read one byte, by that byte.
constexpr std::array kByteConversions{isa::Op::v_cvt_f32_ubyte0, isa::Op::v_cvt_f32_ubyte1,
                                      isa::Op::v_cvt_f32_ubyte2, isa::Op::v_cvt_f32_ubyte3};

/// What the selector of a v_perm_b32 reads of its use number `index`.
Part permuted_bytes(uint32_t selector, unsigned index);

/// From the first to the last byte that a machine instruction reads through its use number `index`.
Part bytes_read(const Function& fn, const Inst& inst, unsigned index);

/// The bytes of its first def's register that a machine instruction may change. Its result starts at the
/// first of them.
Part bytes_written(const Function& fn, const Inst& inst);

/// Gives an allocated instruction that writes only a part of its result's register a use of that register,
/// so that later passes see that the rest passes through it.
void keep_rest(Function& fn, Inst& inst);

}  // namespace lanewise::mir
