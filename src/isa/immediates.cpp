#include "isa/immediates.h"

#include <algorithm>
#include <bit>

#include "isa/rules.h"
#include "isa/waits.h"
#include "support/bits.h"
#include "support/format.h"
#include "target/model/delay_alu.h"
#include "target/model/system_codes.h"

namespace lanewise::isa {

LW_KNOWS_GENERATIONS_TO(gfx12);

namespace {

using enum Generation;

constexpr int kLargestImmediate = 0xffff;

/// A field that is written `name(value)`.
struct Part {
  std::string_view name;
  uint16_t mask;
  std::span<const std::string_view> value_names;

  unsigned largest() const { return low_bits(std::popcount(mask)); }
  unsigned placed(unsigned field) const { return deposit_bits(field, mask); }
  unsigned of(unsigned value) const { return extract_bits(value, mask); }
};

std::array<Part, 3> counters_of(Generation generation) {
  const model::WaitcntFields fields = model::kWaitcntFields[generation];
  return {Part{"vmcnt", fields.vmcnt}, Part{"expcnt", fields.expcnt}, Part{"lgkmcnt", fields.lgkmcnt}};
}

constexpr std::array kDependencies{
    Part{"depctr_hold_cnt", model::depctr::kHoldCnt}, Part{"depctr_sa_sdst", model::depctr::kSaSdst},
    Part{"depctr_va_vdst", model::depctr::kVaVdst},   Part{"depctr_va_sdst", model::depctr::kVaSdst},
    Part{"depctr_va_ssrc", model::depctr::kVaSsrc},   Part{"depctr_va_vcc", model::depctr::kVaVcc},
    Part{"depctr_vm_vsrc", model::depctr::kVmVsrc},
};

namespace delay = model::delay_alu;

constexpr std::array<std::string_view, 12> kDelayCauses{
    "NO_DEP",        "VALU_DEP_1",    "VALU_DEP_2",        "VALU_DEP_3",   "VALU_DEP_4",   "TRANS32_DEP_1",
    "TRANS32_DEP_2", "TRANS32_DEP_3", "FMA_ACCUM_CYCLE_1", "SALU_CYCLE_1", "SALU_CYCLE_2", "SALU_CYCLE_3"};
constexpr std::array<std::string_view, delay::kMaxSkip + 1> kDelaySkips{"SAME",   "NEXT",   "SKIP_1",
                                                                        "SKIP_2", "SKIP_3", "SKIP_4"};
constexpr std::array kDelays{
    Part{"instid0", low_bits(delay::kIdBits), kDelayCauses},
    Part{"instskip", low_bits(delay::kSkipBits) << delay::kSkipShift, kDelaySkips},
    Part{"instid1", low_bits(delay::kIdBits) << delay::kSecondIdShift, kDelayCauses}};
static_assert(kDelayCauses[delay::kValuIds.first] == "VALU_DEP_1" &&
              kDelayCauses[delay::kTranscendentalIds.first] == "TRANS32_DEP_1" &&
              kDelayCauses[delay::kSaluIds.first] == "SALU_CYCLE_1");

/// A row names both of its generations, or neither if all have it.
struct NamedNumber {
  std::string_view name;
  unsigned number;
  Generation first = gfx7;
  Generation last = gfx12;
  bool only_cdna3 = false;

  bool exists_on(Target target) const {
    return target.in_range(first, last) &&
           (!only_cdna3 || target.processor->matrix_core >= MatrixCore::cdna3);
  }
};

constexpr auto kMessages = std::to_array<NamedNumber>({
    {"MSG_INTERRUPT", model::kMessageInterrupt},
    {"MSG_HS_TESSFACTOR", 2, gfx11, gfx12},
    {"MSG_DEALLOC_VGPRS", model::kMessageDeallocVgprs, gfx11, gfx12},
    {"MSG_SAVEWAVE", 4, gfx8, gfx10},
    {"MSG_STALL_WAVE_GEN", 5, gfx9, gfx11},
    {"MSG_HALT_WAVES", 6, gfx9, gfx11},
    {"MSG_ORDERED_PS_DONE", 7, gfx9, gfx10},
    {"MSG_EARLY_PRIM_DEALLOC", 8, gfx9, gfx10},
    {"MSG_GS_ALLOC_REQ", 9, gfx9, gfx12},
    {"MSG_GET_DOORBELL", 10, gfx9, gfx10},
    {"MSG_GET_DDID", 11, gfx10, gfx10},
    {"MSG_RTN_GET_DOORBELL", model::kMessageGetDoorbell, gfx11, gfx12},
    {"MSG_RTN_GET_DDID", 129, gfx11, gfx12},
    {"MSG_RTN_GET_TMA", 130, gfx11, gfx12},
    {"MSG_RTN_GET_REALTIME", model::kMessageGetRealTime, gfx11, gfx12},
    {"MSG_RTN_SAVE_WAVE", 132, gfx11, gfx12},
    {"MSG_RTN_GET_TBA", 133, gfx11, gfx12},
    {"MSG_RTN_GET_TBA_TO_PC", 134, gfx11, gfx12},
    {"MSG_RTN_GET_SE_AID_ID", 135, gfx12, gfx12},
});

/// Each name follows HW_REG_. Of two for one number, the first is printed.
constexpr auto kHardwareRegisters = std::to_array<NamedNumber>({
    {"WAVE_MODE", model::kHwRegMode, gfx12, gfx12},
    {"WAVE_STATUS", 2, gfx12, gfx12},
    {"WAVE_STATE_PRIV", 4, gfx12, gfx12},
    {"WAVE_GPR_ALLOC", 5, gfx12, gfx12},
    {"WAVE_LDS_ALLOC", 6, gfx12, gfx12},
    {"PERF_SNAPSHOT_DATA", 10, gfx12, gfx12},
    {"PERF_SNAPSHOT_PC_LO", 11, gfx12, gfx12},
    {"PERF_SNAPSHOT_PC_HI", 12, gfx12, gfx12},
    {"PERF_SNAPSHOT_DATA1", 15, gfx12, gfx12},
    {"PERF_SNAPSHOT_DATA2", 16, gfx12, gfx12},
    {"WAVE_EXCP_FLAG_PRIV", 17, gfx12, gfx12},
    {"WAVE_EXCP_FLAG_USER", 18, gfx12, gfx12},
    {"WAVE_TRAP_CTRL", 19, gfx12, gfx12},
    {"WAVE_SCRATCH_BASE_LO", 20, gfx12, gfx12},
    {"WAVE_SCRATCH_BASE_HI", 21, gfx12, gfx12},
    {"WAVE_HW_ID1", 23, gfx12, gfx12},
    {"WAVE_HW_ID2", 24, gfx12, gfx12},
    {"WAVE_SCHED_MODE", 26, gfx12, gfx12},
    {"SHADER_CYCLES_LO", model::kHwRegShaderCycles, gfx12, gfx12},
    {"SHADER_CYCLES_HI", model::kHwRegShaderCyclesHigh, gfx12, gfx12},
    {"WAVE_DVGPR_ALLOC_LO", 31, gfx12, gfx12},
    {"WAVE_DVGPR_ALLOC_HI", 32, gfx12, gfx12},
    {"MODE", model::kHwRegMode},
    {"STATUS", 2},
    {"TRAPSTS", 3, gfx7, gfx11},
    {"HW_ID", 4, gfx7, gfx9},
    {"GPR_ALLOC", 5},
    {"LDS_ALLOC", 6},
    {"IB_STS", 7},
    {"SH_MEM_BASES", 15, gfx9, gfx11},
    {"TBA_LO", 16, gfx9, gfx10},
    {"TBA_HI", 17, gfx9, gfx10},
    {"TMA_LO", 18, gfx9, gfx10},
    {"TMA_HI", 19, gfx9, gfx10},
    {"PERF_SNAPSHOT_PC_LO", 18, gfx11, gfx11},
    {"PERF_SNAPSHOT_PC_HI", 19, gfx11, gfx11},
    {"FLAT_SCR_LO", model::kHwRegFlatScratchLow, gfx10, gfx11},
    {"FLAT_SCR_HI", model::kHwRegFlatScratchLow + 1, gfx10, gfx11},
    {"HW_ID1", 23, gfx10, gfx12},
    {"HW_ID2", 24, gfx10, gfx12},
    {"POPS_PACKER", 25, gfx10, gfx10},
    {"PERF_SNAPSHOT_DATA", 27, gfx11, gfx11},
    {"SHADER_CYCLES", model::kHwRegShaderCycles, gfx10, gfx11},
    {"XCC_ID", 20, gfx9, gfx9, true},
    {"SQ_PERF_SNAPSHOT_DATA", 21, gfx9, gfx9, true},
    {"SQ_PERF_SNAPSHOT_DATA1", 22, gfx9, gfx9, true},
    {"SQ_PERF_SNAPSHOT_PC_LO", 23, gfx9, gfx9, true},
    {"SQ_PERF_SNAPSHOT_PC_HI", 24, gfx9, gfx9, true},
});

constexpr std::array<std::string_view, 4> kIndexedOperands{"SRC0", "SRC1", "SRC2", "DST"};

std::string_view name_of(std::span<const NamedNumber> names, unsigned number, Target target) {
  const auto found = std::ranges::find_if(
      names, [&](const NamedNumber& entry) { return entry.number == number && entry.exists_on(target); });
  return found == names.end() ? "" : found->name;
}

unsigned parse_named(std::string_view prefix, std::span<const NamedNumber> names, unsigned largest,
                     Scanner& scanner, Target target) {
  for (const NamedNumber& entry : names) {
    if (entry.exists_on(target) && scanner.accept_word(std::string(prefix).append(entry.name)))
      return entry.number;
  }
  return scanner.integer(0, largest);
}

std::string print_index_mode(unsigned value) {
  if (value >> kIndexedOperands.size() != 0) return format_text("{:#x}", value);
  std::string names;
  for (unsigned index = 0; index < kIndexedOperands.size(); ++index) {
    if ((value >> index & 1) != 0)
      names += format_text("{}{}", names.empty() ? "" : ",", kIndexedOperands[index]);
  }
  return format_text("gpr_idx({})", names);
}

unsigned parse_index_mode(Scanner& scanner) {
  scanner.expect("gpr_idx(");
  unsigned value = 0;
  while (!scanner.accept(")")) {
    if (value != 0) scanner.expect(",");
    const Scanner before = scanner;
    const unsigned bit = 1 << scanner.one_of(kIndexedOperands);
    if ((value & bit) != 0) before.expected("an operand that is not named yet");
    value |= bit;
  }
  return value;
}

unsigned mask_of(std::span<const Part> parts) {
  unsigned mask = 0;
  for (const Part& part : parts) mask |= part.mask;
  return mask;
}

/// A counter at its largest waits for nothing, and is written only if all are.
std::string print_waits(std::span<const Part> parts, unsigned value) {
  if ((value & ~mask_of(parts)) != 0) return format_text("{:#x}", value);
  std::string text;
  for (const Part& part : parts) {
    if (part.of(value) == part.largest() && value != mask_of(parts)) continue;
    text += format_text("{}{}({})", text.empty() ? "" : " ", part.name, part.of(value));
  }
  return text;
}

std::string print_delay(unsigned value) {
  const auto is_named = [&](const Part& part) { return part.of(value) < part.value_names.size(); };
  if (value == 0 || (value & ~mask_of(kDelays)) != 0 || !std::ranges::all_of(kDelays, is_named)) {
    return std::to_string(value);
  }
  std::string text;
  for (const Part& part : kDelays) {
    if (part.of(value) == 0) continue;
    text += format_text("{}{}({})", text.empty() ? "" : " | ", part.name, part.value_names[part.of(value)]);
  }
  return text;
}

/// A bar must come between the fields of a delay. Those of a wait may have an ampersand or a comma.
bool has_another_part(Immediate kind, Scanner& scanner) {
  if (kind == Immediate::delay) return scanner.accept("|");
  return scanner.accept("&") || scanner.accept(",") || !scanner.at_end();
}

unsigned parse_parts(Immediate kind, std::span<const Part> parts, Scanner& scanner) {
  unsigned value = kind == Immediate::delay ? 0 : mask_of(parts);
  unsigned named = 0;
  do {
    constexpr std::string_view kSaturating = "_sat";
    std::string_view name = scanner.peek_word();
    const bool saturates = kind == Immediate::counters && name.ends_with(kSaturating);
    if (saturates) name.remove_suffix(kSaturating.size());
    const auto part = std::ranges::find(parts, name, &Part::name);
    if (part == parts.end()) scanner.expected(format_text("a field such as {}", parts.front().name));
    // A counter may be named twice, and then the later count stands. Other fields may not.
    if ((named & part->mask) != 0 && kind != Immediate::counters)
      scanner.expected("a field that is not named yet");
    named |= part->mask;
    scanner.word();
    scanner.expect("(");
    const unsigned field = saturates ? std::min<uint64_t>(scanner.integer(), part->largest())
                           : part->value_names.empty() ? scanner.integer(0, part->largest())
                                                       : scanner.one_of(part->value_names);
    scanner.expect(")");
    value = (value & ~part->mask) | part->placed(field);
  } while (has_another_part(kind, scanner));
  return value;
}

unsigned largest_message(Target target) { return target.in_range(gfx7, gfx10) ? 0xf : 0xff; }

std::string print_message(unsigned value, Target target) {
  const std::string_view name = name_of(kMessages, value, target);
  if (!name.empty()) return format_text("sendmsg({})", name);
  return value <= largest_message(target) ? format_text("sendmsg({}, 0, 0)", value) : std::to_string(value);
}

unsigned parse_message(Scanner& scanner, Target target) {
  scanner.expect("sendmsg");
  scanner.expect("(");
  const bool is_numbered = scanner.at_number();
  const unsigned value = parse_named("", kMessages, largest_message(target), scanner, target);
  // The operation and the stream, which no message that has a name here takes.
  for (unsigned part = 0; is_numbered && part < 2 && scanner.accept(","); ++part) scanner.integer(0, 0);
  scanner.expect(")");
  return value;
}

/// The register, the first bit, and the count of bits less one.
std::string print_hardware_register(unsigned value, Target target) {
  const std::string_view name = name_of(kHardwareRegisters, value & model::kHwRegIdMask, target);
  const std::string reg =
      name.empty() ? std::to_string(value & model::kHwRegIdMask) : format_text("HW_REG_{}", name);
  const unsigned first = value >> 6 & 31;
  const unsigned count = (value >> 11) + 1;
  return first == 0 && count == 32 ? format_text("hwreg({})", reg)
                                   : format_text("hwreg({}, {}, {})", reg, first, count);
}

/// Reads `{id: 1, offset: 2, size: 3}` after its brace. Only the id must be there.
unsigned parse_hardware_register_fields(Scanner& scanner) {
  std::optional<unsigned> reg;
  unsigned first = 0;
  unsigned count = 32;
  do {
    if (scanner.accept("id:")) {
      reg = scanner.integer(0, model::kHwRegIdMask);
    } else if (scanner.accept("offset:")) {
      first = scanner.integer(0, 31);
    } else {
      scanner.expect("size:");
      count = scanner.integer(1, 32);
    }
  } while (scanner.accept(","));
  if (!reg) scanner.expected("an id");
  scanner.expect("}");
  return model::hardware_register_field(*reg, first, count);
}

unsigned parse_hardware_register(Scanner& scanner, Target target) {
  if (scanner.accept("{")) return parse_hardware_register_fields(scanner);
  scanner.expect("hwreg");
  scanner.expect("(");
  const unsigned reg = parse_named("HW_REG_", kHardwareRegisters, model::kHwRegIdMask, scanner, target);
  unsigned first = 0;
  unsigned count = 32;
  if (scanner.accept(",")) {
    first = scanner.integer(0, 31);
    scanner.expect(",");
    count = scanner.integer(1, 32);
  }
  scanner.expect(")");
  return model::hardware_register_field(reg, first, count);
}

constexpr unsigned kQuadSwizzle = 0x8000;
constexpr unsigned kRotateSwizzle = 0xc000;
constexpr unsigned kFftSwizzle = 0xe000;
constexpr unsigned kLaneBits = 5;
constexpr unsigned kAllLanes = 31;

/// Lane i reads lane ((i & keep) | set) ^ flip.
constexpr unsigned bitmask_swizzle(unsigned keep, unsigned set, unsigned flip) {
  return keep | set << kLaneBits | flip << 2 * kLaneBits;
}

std::string print_bitmask_swizzle(unsigned value) {
  const unsigned keep = value & kAllLanes;
  const unsigned set = value >> kLaneBits & kAllLanes;
  const unsigned flip = value >> 2 * kLaneBits;
  if (keep == kAllLanes && set == 0) {
    if (std::has_single_bit(flip)) return format_text("swizzle(SWAP,{})", flip);
    if (flip != 0 && std::has_single_bit(flip + 1)) return format_text("swizzle(REVERSE,{})", flip + 1);
  }
  const unsigned group = kAllLanes + 1 - keep;
  if (group > 1 && std::has_single_bit(group) && set < group && flip == 0) {
    return format_text("swizzle(BROADCAST,{},{})", group, set);
  }
  // The letters cannot tell apart the values that have one effect.
  if ((keep & set) != 0 || (flip & ~keep) != 0) return std::to_string(value);
  std::string letters;
  for (unsigned bit = 1 << (kLaneBits - 1); bit != 0; bit >>= 1) {
    letters += (keep & bit) != 0 ? "pi"[(flip & bit) != 0] : "01"[(set & bit) != 0];
  }
  return format_text("swizzle(BITMASK_PERM,\"{}\")", letters);
}

std::string print_swizzle(unsigned value, Target target) {
  if (value < kQuadSwizzle) return print_bitmask_swizzle(value);
  if ((value & ~0xffU) == kQuadSwizzle) {
    return format_text("swizzle(QUAD_PERM,{},{},{},{})", value & 3, value >> 2 & 3, value >> 4 & 3,
                       value >> 6 & 3);
  }
  if (target.in_range(gfx7, gfx8)) return std::to_string(value);
  if ((value & ~0x7e0U) == kRotateSwizzle) {
    return format_text("swizzle(ROTATE,{},{})", value >> 10 & 1, value >> 5 & kAllLanes);
  }
  if ((value & ~kAllLanes) == kFftSwizzle) return format_text("swizzle(FFT,{})", value & kAllLanes);
  return std::to_string(value);
}

unsigned parse_swizzle_letters(Scanner& scanner) {
  scanner.expect(",");
  if (scanner.rest().find('"', 1) != kLaneBits + 1) scanner.expected("five letters in quotes");
  scanner.expect("\"");
  const std::string_view letters = scanner.peek_word();
  if (letters.size() != kLaneBits || letters.find_first_not_of("01pi") != std::string_view::npos) {
    scanner.expected("five of 0, 1, p and i");
  }
  scanner.word();
  scanner.expect("\"");
  unsigned value = 0;
  for (const char letter : letters) {
    value = value << 1 | bitmask_swizzle(letter == 'p' || letter == 'i', letter == '1', letter == 'i');
  }
  return value;
}

unsigned parse_swizzle_mode(Scanner& scanner) {
  const auto argument = [&](unsigned lowest, unsigned highest) -> unsigned {
    scanner.expect(",");
    return scanner.integer(lowest, highest);
  };
  const auto group = [&](unsigned lowest, unsigned highest) {
    const unsigned size = argument(lowest, highest);
    if (!std::has_single_bit(size)) scanner.expected("a power of two");
    return size;
  };
  if (scanner.accept_word("BITMASK_PERM")) return parse_swizzle_letters(scanner);
  if (scanner.accept_word("SWAP")) return bitmask_swizzle(kAllLanes, 0, group(1, 16));
  if (scanner.accept_word("REVERSE")) return bitmask_swizzle(kAllLanes, 0, group(2, 32) - 1);
  if (scanner.accept_word("FFT")) return kFftSwizzle | argument(0, kAllLanes);
  if (scanner.accept_word("BROADCAST")) {
    const unsigned size = group(2, 32);
    return bitmask_swizzle(kAllLanes + 1 - size, argument(0, size - 1), 0);
  }
  if (scanner.accept_word("ROTATE")) {
    const unsigned direction = argument(0, 1);
    return kRotateSwizzle | direction << 10 | argument(0, kAllLanes) << 5;
  }
  if (!scanner.accept_word("QUAD_PERM")) scanner.expected("a swizzle mode");
  unsigned value = kQuadSwizzle;
  for (unsigned lane = 0; lane < 4; ++lane) value |= argument(0, 3) << 2 * lane;
  return value;
}

unsigned parse_swizzle(Scanner& scanner) {
  scanner.expect("swizzle");
  scanner.expect("(");
  const unsigned value = parse_swizzle_mode(scanner);
  scanner.expect(")");
  return value;
}

bool is_signed(Immediate kind) {
  return kind == Immediate::branch || kind == Immediate::signed_hex || kind == Immediate::signed_number;
}

}  // namespace

std::string print_immediate(Immediate kind, int value, Target target) {
  const bool fits = is_signed(kind) ? fits_signed(value, 16) : value >= 0 && value <= kLargestImmediate;
  if (!fits) return std::to_string(value);
  const unsigned bits = value & kLargestImmediate;
  switch (kind) {
    case Immediate::signed_number:
    case Immediate::number: return bits <= 64 ? std::to_string(bits) : format_text("{:#x}", bits);

    case Immediate::truth_table: return bits <= 10 ? std::to_string(bits) : format_text("{:#x}", bits);
    case Immediate::index_mode: return print_index_mode(bits);
    case Immediate::hex:
    case Immediate::signed_hex: return format_text("{:#x}", bits);
    case Immediate::counters: return print_waits(counters_of(target.generation()), bits);
    case Immediate::dependencies: return print_waits(kDependencies, bits);
    case Immediate::delay: return print_delay(bits);
    case Immediate::message: return print_message(bits, target);
    case Immediate::hardware_register: return print_hardware_register(bits, target);
    case Immediate::swizzle: return print_swizzle(bits, target);
    default: return std::to_string(bits);
  }
}

int parse_immediate(Immediate kind, Scanner& scanner, Target target) {
  if (scanner.at_number()) {
    const bool is_unsigned = kind == Immediate::hex || kind == Immediate::optional ||
                             kind == Immediate::index_mode || kind == Immediate::message ||
                             kind == Immediate::hardware_register || kind == Immediate::swizzle;
    const int64_t value =
        scanner.integer(is_unsigned ? 0 : -0x8000, kind == Immediate::index_mode ? 15 : kLargestImmediate);
    return is_signed(kind) ? sign_extend(value, 16) : value & kLargestImmediate;
  }
  switch (kind) {
    case Immediate::counters: return parse_parts(kind, counters_of(target.generation()), scanner);
    case Immediate::index_mode: return parse_index_mode(scanner);
    case Immediate::dependencies: return parse_parts(kind, kDependencies, scanner);
    case Immediate::delay: return parse_parts(kind, kDelays, scanner);
    case Immediate::message: return parse_message(scanner, target);
    case Immediate::hardware_register: return parse_hardware_register(scanner, target);
    case Immediate::swizzle: return parse_swizzle(scanner);
    default: scanner.expected("an integer");
  }
}

}  // namespace lanewise::isa
