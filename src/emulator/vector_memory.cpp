// LDS, flat, global, scratch and buffer instructions. Lanes access memory one after another, from the lowest.

#include "emulator/vector_memory.h"

#include <cstring>

#include "emulator/routing.h"
#include "emulator/scratch.h"
#include "emulator/semantics.h"
#include "support/error.h"

namespace lanewise::emulator {
namespace {

using Path = Transfer::Path;
using Kind = Transfer::Kind;

u64 join(const Words& words) { return words[0] | u64{words[1]} << 32; }

/// One run of a memory instruction. The constructor reads the operands and issues it.
class Execution : IssuedTransfer {
 public:
  Execution(Wave& running, const isa::Inst& instruction, const Transfer& parsed)
      : IssuedTransfer{running, instruction, parsed}, dwords_(parsed.dwords()) {
    read_address_operands();
    if (transfer.kind != Kind::load) read_data_operands();
    issue();
  }

  void run() {
    if (!transfer_whole_wave(*this)) run_each_lane();
    if (transfer.transposed_width != 0) {
      transpose(wave, {results.data(), dwords_}, transfer.transposed_width, transfer.path == Path::ds);
    }
  }

 private:
  [[gnu::noinline]] void run_each_lane() {
    const unsigned addresses = transfer.addresses();
    for (const unsigned lane : wave.active()) {
      wave.lane = lane;
      // The result may overwrite the address, so it is written only after both accesses.
      std::array<Words, 2> words{};
      for (unsigned nth = 0; nth < addresses; ++nth) access(lane, nth, words[nth]);
      if (transfer.to_lds)
        fill_lds(wave, fill_start() + u64{fill_step()} * lane, bytes_of(words[0], size_t{4} * dwords_));
      for (unsigned nth = 0; nth < addresses && results[0] != nullptr; ++nth) {
        write_result(lane, nth, words[nth]);
      }
    }
    wave.lane.reset();
  }

  bool is_buffer() const { return transfer.path == Path::buffer || transfer.path == Path::tbuffer; }

  void read_vector_address(unsigned dwords) {
    for (unsigned n = 0; n < dwords; ++n) address[n] = wave.read_vgpr(inst.uses[0].reg + n);
  }

  void read_address_operands() {
    const isa::Reg reg = inst.uses[1].reg;
    const bool has_scalar = !reg.is_off() && reg != isa::kNull;
    if (is_buffer()) {
      resource.emplace(wave, reg);
      scalar = wave.read_scalar(inst.uses[2].reg, Type::b32);
      read_vector_address(inst.modifiers.addr64 ? 2 : inst.modifiers.idxen + inst.modifiers.offen);
    } else if (transfer.path == Path::ds) {
      if (transfer.adds_lane) scalar = wave.read_scalar(isa::kM0, Type::b32) & 0xffff;
      if (!transfer.adds_lane) read_vector_address(1);
    } else {
      const bool scratch = transfer.path == Path::scratch;
      if (has_scalar) scalar = wave.read_scalar(reg, scratch ? Type::b32 : Type::b64);
      if (!inst.uses[0].reg.is_off()) read_vector_address(scratch || has_scalar ? 1 : 2);
      checks_swizzle = scratch && wave.behavior.scratch_swizzle_bug && has_scalar && address[0] != nullptr;
    }
  }

  /// LDS has a field for each of two operands; elsewhere the second follows the first.
  void read_data_operands() {
    const bool two =
        transfer.addresses() == 2 || (transfer.atomic != nullptr && transfer.atomic->operands == 2);
    const bool ds = transfer.path == Path::ds;
    const isa::Reg first = inst.uses[ds ? 1 : is_buffer() ? 3 : 2].reg;
    const isa::Reg second = ds ? inst.uses[2].reg : first + dwords_;
    for (unsigned n = 0; n < dwords_; ++n) {
      data[n] = wave.read_vgpr(first + n);
      if (two) data[dwords_ + n] = wave.read_vgpr(second + n);
    }
  }

  void issue() {
    const bool returns = transfer.returns || (transfer.kind == Kind::atomic && transfer.path != Path::ds &&
                                              returns_old_value(inst.modifiers));
    const Queue queue = returns ? Queue::vector_loads : wave.waits.stores();
    if (transfer.path == Path::flat) {
      issue_flat(queue);
    } else {
      wave.waits.issue(transfer.path == Path::ds ? Queue::lds : queue);
    }
    if (!returns || transfer.to_lds) return;
    const unsigned dwords = dwords_ * transfer.addresses();
    for (unsigned n = 0; n < dwords; ++n) {
      const bool keeps_half = transfer.fills_half(n) && !wave.target.may_correct_sram();
      const Halves halves = keeps_half ? (transfer.high ? Half16::high : Half16::low) : kBothHalves;
      results[n] = wave.load_vgpr(inst.defs[0].reg + n, halves);
    }
    // No fetch fails here, so the status is left as it was, but may not be read before the wait.
    if (inst.modifiers.tfe) wave.load_vgpr(inst.defs[0].reg + dwords);
  }

  /// A flat access counts on both the vector memory counter and LDS's, and before gfx10 it may decrement
  /// either out of order. If no lane reaches LDS, its result needs only the first. On processors with no
  /// global instructions, such an access is counted as a global one.
  void issue_flat(Queue queue) {
    const Queues both{queue, Queue::lds};
    bool reaches_lds = false;
    for (const unsigned lane : wave.active()) reaches_lds |= address[1][lane] == kSharedAperture >> 32;
    if (!reaches_lds && !wave.target.has(Feature::global_instructions)) return wave.waits.issue(queue);
    wave.waits.issue(both, wave.behavior.flat_completes_out_of_order ? both : Queues());
    if (!reaches_lds) wave.waits.note_result_only_in(queue);
  }

  u64 vector_address(unsigned lane) const {
    if (address[0] == nullptr) return transfer.adds_lane ? 4 * lane : 0;
    return address[0][lane] | (address[1] == nullptr ? 0 : u64{address[1][lane]} << 32);
  }

  MemoryLocation location(unsigned lane, unsigned nth) const {
    const u64 base = vector_address(lane);
    switch (transfer.path) {
      case Path::ds: {
        const u32 sum = scalar + base + offset(nth);
        if (wave.behavior.lds_needs_alignment_and_m0) check_old_lds(sum);
        return {Space::local, sum};
      }
      case Path::scratch:
        check_flat_scratch(wave);
        if (checks_swizzle && (base & 3) + ((scalar + offset()) & 3) >= 4) {
          fail("the low two bits of the vector and scalar scratch offsets carry, which gfx11 gets wrong");
        }
        if (wave.behavior.scratch_offsets_are_signed)
          return {Space::scratch,
                  static_cast<u64>(sign_extend(scalar, 32) + sign_extend(base, 32) + offset())};
        // Both registers are unsigned, so a negative one is out of range whatever is added to it.
        return {Space::scratch, scalar + base + offset()};
      case Path::flat:
        // The aperture is chosen before the offset is added.
        if (base >> 32 == kSharedAperture >> 32) return {Space::local, base - kSharedAperture + offset()};
        if (base >> 32 == kPrivateAperture >> 32) {
          check_flat_scratch(wave);
          return {Space::scratch, base - kPrivateAperture + offset()};
        }
        [[fallthrough]];
      default: return {Space::global, scalar + base + offset()};
    }
  }

  /// Before gfx9, LDS ignores the low bits of a misaligned address, and drops what lies past M0.
  void check_old_lds(u32 start) const {
    const unsigned alignment = std::bit_ceil(transfer.bytes);
    if (start % alignment != 0) fail("LDS address {:#x} is not aligned to {} bytes", start, alignment);
    const u64 limit = wave.read_scalar(isa::kM0, Type::b32);
    if (u64{start} + transfer.bytes > limit)
      fail("LDS address {:#x} is past the limit of {} bytes in m0", start, limit);
  }

  /// None if these bytes, `at` from the lane's address, are out of the buffer's range.
  std::optional<MemoryLocation> buffer_location(const BufferResource& buffer, unsigned lane, unsigned at,
                                                unsigned size) const {
    if (inst.modifiers.addr64)
      return MemoryLocation{Space::global, buffer.base() + vector_address(lane) + scalar + offset() + at};
    BufferAddress sum{.offset = static_cast<u32>(offset() + at), .scalar_offset = static_cast<u32>(scalar)};
    if (inst.modifiers.idxen) sum.index = address[0][lane];
    if (inst.modifiers.offen) sum.vector_offset = address[inst.modifiers.idxen ? 1 : 0][lane];
    if (at == 0) buffer.check_whole(sum.vector_offset + sum.offset, std::max(size, transfer.bytes));
    return buffer.location(sum, size);
  }

  void read_data(unsigned lane, unsigned nth, Words& words) const {
    for (unsigned n = 0; n < dwords_; ++n) {
      words[n] = data[nth * dwords_ + n][lane] >> (transfer.high ? 16 : 0);
    }
  }

  /// The bytes are `at` from the start of the lane's data registers.
  void move(MemoryLocation where, std::span<u8> bytes, unsigned at = 0) {
    if (transfer.kind == Kind::store) {
      store(wave, where, bytes);
    } else {
      load(wave, where, bytes, is_coherent(inst.modifiers));
    }
    record_register_offset(wave, at);
  }

  /// `words` starts as zeros, carries the data and is left holding the result.
  void access(unsigned lane, unsigned nth, Words& words) {
    if (transfer.kind != Kind::load) read_data(lane, nth, words);
    const unsigned size = transfer.bytes;
    if (transfer.kind == Kind::atomic) {
      Words second{};
      if (transfer.atomic->operands == 2) read_data(lane, 1, second);
      const std::optional<MemoryLocation> where =
          resource ? buffer_location(*resource, lane, 0, size) : location(lane, nth);
      words = where ? update(*where, join(words), join(second)) : Words{};
      if (where) record_register_offset(wave, 4 * dwords_ * nth);
    } else if (resource && transfer.components != 0) {
      words = access_formatted(*resource, lane, words);
    } else if (resource) {
      // Each dword has its own range check.
      const BufferResource& buffer = *resource;
      for (unsigned at = 0; at < size; at += 4) {
        const std::span<u8> piece = bytes_of(words, size).subspan(at, std::min(size, 4U));
        if (const std::optional<MemoryLocation> where = buffer_location(buffer, lane, at, piece.size()))
          move(*where, piece, at);
      }
    } else {
      move(location(lane, nth), bytes_of(words, size), 4 * dwords_ * nth);
    }
    if (transfer.is_signed && size < 4) words[0] = sign_extend(words[0], 8 * size);
  }

  /// Gives the old value.
  Words update(MemoryLocation where, u64 first, u64 second) {
    if (where.space == Space::scratch && transfer.bytes > 4) {
      fail("a 64-bit atomic on scratch memory, which the hardware drops");
    }
    const std::span<u8> bytes = locate_atomic(wave, where, transfer.bytes);
    // In LDS, an f32 add follows the wave's denormal mode. In global memory the processor decides.
    const bool adds_floats = transfer.is_float && transfer.bytes == 4 && transfer.atomic->name == "add";
    const bool keeps = wave.behavior.float_atomic_add_keeps_denormals ||
                       cdna_behavior_of(wave.target).float_atomic_add_keeps_denormals;
    const auto flushed = [&](u64 bits, bool by_mode) {
      const bool flushes = adds_floats && (where.space == Space::global ? !keeps : by_mode);
      return flushes ? flush_denormal(bits, 8 * bytes.size()) : bits;
    };
    const bool inputs = wave.mode.flushes_inputs(true);
    u64 updated = 0;
    const u64 old = update_atomically(bytes, [&](u64 value) {
      const u64 exact = transfer.atomic->update(flushed(value, inputs), flushed(first, inputs), second);
      return updated = flushed(exact, wave.mode.flushes_results(true));
    });
    record_atomic(wave, old, updated);
    return {static_cast<u32>(old), static_cast<u32>(old >> 32)};
  }

  Words access_formatted(const BufferResource& buffer, unsigned lane, const Words& registers) {
    const bool typed = transfer.path == Path::tbuffer, d16 = transfer.d16, packed = d16 && !transfer.unpacked;
    const ElementFormat format(typed ? inst.modifiers.buffer_format : buffer.format(),
                               wave.target.generation());
    Words element{}, result{};
    if (transfer.kind == Kind::store) {
      Words components{};
      for (unsigned n = 0; n < transfer.components; ++n) {
        components[n] = (packed ? registers[n / 2] >> 16 * (n % 2) : registers[n]) & low_bits(d16 ? 16 : 32);
      }
      element = format.pack(components, d16);
    }
    const std::optional<MemoryLocation> where = buffer_location(buffer, lane, 0, format.bytes());
    if (where) move(*where, bytes_of(element, format.bytes()));
    for (unsigned n = 0; n < transfer.components; ++n) {
      const u32 bits = format.unpack(element, typed ? 4 + n : buffer.selector(n), d16);
      result[packed ? n / 2 : n] |= packed ? bits << 16 * (n % 2) : bits;
    }
    return result;
  }

  void write_result(unsigned lane, unsigned nth, const Words& words) {
    for (unsigned n = 0; n < dwords_; ++n) {
      u32& value = results[nth * dwords_ + n][lane];
      value = transfer.fills_half(n) ? HalfFill(wave.target, transfer.high)(value, words[n]) : words[n];
    }
  }

  unsigned dwords_;
};

/// ds_append and ds_consume move a counter by the number of active lanes, and give each its old value.
void count_lanes(Wave& wave, const isa::Inst& inst, int direction) {
  const u64 address = (wave.read_scalar(isa::kM0, Type::b32) & 0xffff) + inst.modifiers.offset;
  wave.waits.issue(Queue::lds);
  u32* results = wave.load_vgpr(inst.defs[0].reg);
  if (wave.active().mask == 0) return;
  const std::span<u8> bytes = locate_atomic(wave, {Space::local, address}, 4);
  u32 counter = 0;
  std::memcpy(&counter, bytes.data(), 4);
  for (const unsigned lane : wave.active()) results[lane] = counter;
  const u32 moved = counter + direction * std::popcount(wave.active().mask);
  std::memcpy(bytes.data(), &moved, 4);
  record_atomic(wave, counter, moved);
}

}  // namespace

Action bind_vector_memory(const isa::Inst& inst, std::string_view name, Target target) {
  if (inst.modifiers.gds) return {};
  // There are no caches, but some of their instructions are counted.
  if (name == "global_inv" || name == "buffer_inv")
    return [](Wave& wave) { wave.waits.issue(Queue::vector_loads); };
  if (name.starts_with("global_wb") || name == "buffer_wbl2")
    return [](Wave& wave) { wave.waits.issue(wave.waits.stores()); };
  if (name.find("inv") != std::string_view::npos || name == "ds_nop") return [](Wave&) {};
  if (name == "ds_append") return [inst](Wave& wave) { count_lanes(wave, inst, 1); };
  if (name == "ds_consume") return [inst](Wave& wave) { count_lanes(wave, inst, -1); };
  std::optional<Transfer> transfer = parse_transfer(name);
  if (!transfer ||
      (transfer->transposed_width != 0 && transfer->path == Path::global && target.wave_size != 32))
    return {};
  transfer->to_lds |= inst.modifiers.lds;
  transfer->unpacked = behavior_of(target).d16_is_unpacked;
  return [inst, transfer = *transfer](Wave& wave) { Execution(wave, inst, transfer).run(); };
}

}  // namespace lanewise::emulator
