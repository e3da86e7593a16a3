#include "emulator/vector.h"

#include "emulator/bit_functions.h"
#include "emulator/routing.h"

namespace lanewise::emulator {
namespace {

using isa::Operand;
using isa::Select;

/// An instruction between reading its operands and writing its results.
struct Computed {
  Lanes lanes;
  LaneSet writes;
};

template <typename Function>
void transform(const Lanes& lanes, LaneValues& values, Function function) {
  const unsigned end = lanes.end;
  for (unsigned lane = lanes.first; lane < end; ++lane) values[lane] = function(values[lane], lane);
}

bool is_float(Type type) {
  return type == Type::f16 || type == Type::f32 || type == Type::f64 || type == Type::f32_as_double;
}

bool is_pair(Type type) { return type == Type::f16_pair || type == Type::bf16_pair; }

void fetch_bits(const Wave& wave, const VectorOperation& operation, unsigned index, const Routing* routing,
                Lanes& lanes) {
  const isa::Reg reg = operation.inst.uses[index].reg;
  const Type type = operation.row.types.sources[index];
  LaneValues& values = lanes.sources[index];
  if (!is_vector(reg)) {
    const u64 bits = wave.read_scalar(reg, type, operation.inst.literal);
    if (type == Type::mask) {
      return transform(lanes, values, [=](u64, unsigned lane) { return bits >> lane & 1; });
    }
    return transform(lanes, values, [=](u64, unsigned) { return bits; });
  }
  const u32* low = wave.read_vgpr(reg);
  const u32* high = width_of(type) == 64 ? wave.read_vgpr(reg + 1) : nullptr;
  if (routing != nullptr) {
    return transform(lanes, values, [=](u64, unsigned lane) {
      return routing->read(low, lane) | (high == nullptr ? 0 : u64{routing->read(high, lane)} << 32);
    });
  }
  if (high == nullptr) return transform(lanes, values, [=](u64, unsigned lane) { return low[lane]; });
  transform(lanes, values, [=](u64, unsigned lane) { return u64{high[lane]} << 32 | low[lane]; });
}

/// The bits of a register that an SDWA operand is.
struct Part {
  unsigned offset;
  unsigned width;

  explicit Part(Select select)
      : offset(std::array{0, 8, 16, 24, 0, 16, 0}[static_cast<size_t>(select)]),
        width(select <= Select::byte3   ? 8
              : select == Select::dword ? 32
                                        : 16) {}
};

void select_source(const isa::Modifiers& modifiers, unsigned index, const Lanes& lanes, LaneValues& values) {
  const Part part(index == 0 ? modifiers.src0_sel : modifiers.src1_sel);
  const bool extends = index == 0 ? modifiers.src0_sext : modifiers.src1_sext;
  transform(lanes, values, [=](u64 bits, unsigned) -> u32 {
    return extends ? bit_field<i32>(bits, part.offset, part.width)
                   : bit_field<u32>(bits, part.offset, part.width);
  });
}

u32 place_result(const isa::Modifiers& modifiers, u32 old, u32 bits) {
  const Part part(modifiers.dst_sel);
  if (modifiers.dst_unused == isa::Unused::sext)
    return static_cast<u32>(sign_extend(bits, part.width)) << part.offset;
  const auto mask = static_cast<u32>(low_bits(part.width) << part.offset);
  return (bits << part.offset & mask) | (modifiers.dst_unused == isa::Unused::preserve ? old & ~mask : 0);
}

void apply_source_modifiers(const Operand& operand, Type type, const Lanes& lanes, LaneValues& values) {
  if (is_pair(type)) {
    const u64 signs = (operand.neg ? 0x8000 : 0) | (operand.neg_hi ? 0x80000000 : 0);
    return transform(lanes, values, [&](u64 bits, unsigned) {
      bits = (bits >> (operand.hi ? 16 : 0) & 0xffff) | (bits >> (operand.hi_for_hi ? 16 : 0) & 0xffff) << 16;
      return (operand.abs ? bits & 0x7fff7fff : bits) ^ signs;
    });
  }
  const unsigned width = width_of(type);
  if (width != 16 && !operand.abs && !operand.neg) return;
  const unsigned shift = width == 16 && operand.hi ? 16 : 0;
  const u64 kept = low_bits(operand.abs ? width - 1 : width), sign = u64{operand.neg} << (width - 1);
  transform(lanes, values, [=](u64 bits, unsigned) { return (bits >> shift & kept) ^ sign; });
}

bool passes_denormals(Quirks quirks, const Lanes& lanes) {
  return quirks.has(Quirk::selects) && behavior_of(lanes.context.generation).min_max_pass_denormals;
}

void prepare_floats(Type type, Quirks quirks, const Lanes& lanes, LaneValues& values) {
  const unsigned width = width_of(type);
  if (quirks.has(Quirk::flushes) || (lanes.context.mode.flushes_inputs(width == 32) &&
                                     !quirks.has(Quirk::keeps_inputs) && !passes_denormals(quirks, lanes))) {
    transform(lanes, values, [=](u64 bits, unsigned) { return flush_denormal(bits, width); });
  }
  if (type == Type::f16) {
    transform(lanes, values, [](u64 bits, unsigned) { return to_bits(half_to_double(bits)); });
  } else if (type == Type::f32_as_double) {
    transform(lanes, values, [](u64 bits, unsigned) { return to_bits<double>(from_bits<float>(bits)); });
  }
}

void flush_pairs(Type type, const Lanes& lanes, LaneValues& values) {
  transform(lanes, values, [=](u64 bits, unsigned) -> u64 {
    const auto flush = [=](u64 half) {
      return type == Type::f16_pair ? flush_denormal(half, 16) : flush_bfloat(half);
    };
    return pack_halves(flush(bits & 0xffff), flush(bits >> 16));
  });
}

template <typename T>
u64 modify_result(u64 bits, Mode mode, unsigned omod, bool clamp) {
  constexpr std::array<T, 4> kFactors{1, 2, 4, 0.5};
  T value = from_bits<T>(bits);
  if (omod != 0) value = value == 0 ? 0 : value * kFactors[omod];
  return to_bits(clamp ? clamp_to_unit(value, mode) : value);
}

u64 narrow_to_half(u64 bits, Mode mode) {
  const auto value = from_bits<double>(bits);
  const u16 half = double_to_half(value, mode.rounding(false));
  const bool overflowed = (half & 0x7fff) == 0x7c00 && !std::isinf(value);
  return overflowed && mode.saturates_halves() ? half - 1 : half;
}

void finish_floats(const VectorOperation& operation, Lanes& lanes) {
  const Mode mode = lanes.context.mode;
  const unsigned width = width_of(operation.row.types.result);
  const bool flushes = mode.flushes_results(width == 32), clamp = lanes.context.clamp;
  // The hardware ignores the output modifier in IEEE mode, and where results may be denormal.
  const unsigned omod = flushes && !mode.ieee() ? operation.inst.modifiers.omod : 0;
  if (omod != 0 || clamp) {
    const auto modify = width == 32 ? modify_result<float> : modify_result<double>;
    transform(lanes, lanes.results, [=](u64 bits, unsigned) { return modify(bits, mode, omod, clamp); });
  }
  if (width == 16) {
    transform(lanes, lanes.results, [=](u64 bits, unsigned) { return narrow_to_half(bits, mode); });
  }
  if ((flushes && !passes_denormals(operation.row.quirks, lanes)) ||
      operation.row.quirks.has(Quirk::flushes)) {
    transform(lanes, lanes.results, [=](u64 bits, unsigned) { return flush_denormal(bits, width); });
  }
}

void compute(const Wave& wave, const VectorOperation& operation, Computed& computed) {
  const LaneRow& row = operation.row;
  const isa::Inst& inst = operation.inst;
  Lanes& lanes = computed.lanes;
  std::optional<Routing> routing;
  if (isa::is_dpp(inst.form)) routing = route_dpp(wave, inst);
  computed.writes = routing ? routing->writes : operation.is_scalar ? LaneSet{1} : wave.active();
  lanes.context = {.mode = wave.mode,
                   .generation = wave.target.generation(),
                   .clamp = inst.modifiers.clamp,
                   .selector = operation.selector};
  lanes.end = std::bit_width(computed.writes.mask);
  lanes.first = std::min(*computed.writes, lanes.end);

  for (unsigned index = 0; index < kMaxSources && row.types.sources[index] != Type::none; ++index) {
    const Type type = row.types.sources[index];
    fetch_bits(wave, operation, index, index == operation.moved_source && routing ? &*routing : nullptr,
               lanes);
    if (inst.form == isa::Form::sdwa && index < 2)
      select_source(inst.modifiers, index, lanes, lanes.sources[index]);
    if (index == 0 && operation.source_shift != 0) {
      transform(lanes, lanes.sources[0], [&](u64 bits, unsigned) { return bits >> operation.source_shift; });
    }
    apply_source_modifiers(inst.uses[index], type, lanes, lanes.sources[index]);
    if (is_float(type)) prepare_floats(type, row.quirks, lanes, lanes.sources[index]);
    if (is_pair(type) && row.quirks.has(Quirk::flushes)) flush_pairs(type, lanes, lanes.sources[index]);
  }
  const bool rounds = is_float(row.types.result);
  const HostRounding rounding(rounds ? wave.mode.rounding(row.types.result == Type::f32)
                                     : Rounding::nearest_even);
  row.compute(lanes);
  if (rounds) finish_floats(operation, lanes);
}

template <typename Function>
void write_lanes(u32* values, const Computed& computed, Function function) {
  const unsigned first = computed.lanes.first, end = computed.lanes.end;
  const LaneValues& results = computed.lanes.results;
  if (computed.writes.mask == (low_bits(end) & ~low_bits(first))) {
    for (unsigned lane = first; lane < end; ++lane) values[lane] = function(values[lane], results[lane]);
  } else {
    for (const unsigned lane : computed.writes) values[lane] = function(values[lane], results[lane]);
  }
}

void commit(Wave& wave, const VectorOperation& operation, const Computed& computed) {
  const Operand& destination = operation.inst.defs[0];
  const Type type = operation.row.types.result;
  if (operation.is_scalar) {
    if (type != Type::mask) return wave.write_scalar(destination.reg, Type::b32, computed.lanes.results[0]);
    wave.scc = computed.lanes.results[0] != 0;
    return;
  }
  if (type == Type::mask) {
    u64 mask = 0;
    for (const unsigned lane : computed.writes) mask |= computed.lanes.results[lane] << lane;
    if (operation.writes_exec) wave.write_scalar(isa::kExec, Type::mask, mask);
    return wave.write_scalar(destination.reg, Type::mask, mask);
  }
  u32* low = wave.write_vgpr(destination.reg);
  if (operation.inst.form == isa::Form::sdwa) {
    write_lanes(low, computed,
                [&](u32 old, u64 bits) { return place_result(operation.inst.modifiers, old, bits); });
  } else if (width_of(type) == 16 && !operation.clears_high_half) {
    const unsigned shift = destination.hi ? 16 : 0;
    write_lanes(low, computed,
                [=](u32 old, u64 bits) -> u32 { return (old & 0xffff0000 >> shift) | bits << shift; });
  } else {
    write_lanes(low, computed, [](u32, u64 bits) -> u32 { return bits; });
  }
  if (width_of(type) == 64) {
    write_lanes(wave.write_vgpr(destination.reg + 1), computed,
                [](u32, u64 bits) -> u32 { return bits >> 32; });
  }
  if (operation.row.quirks.has(Quirk::sets_flag)) {
    wave.write_scalar(operation.inst.defs[1].reg, Type::mask, computed.lanes.flags & computed.writes.mask);
  }
}

}  // namespace

void VectorOperation::operator()(Wave& wave) const {
  Computed computed;
  compute(wave, *this, computed);
  commit(wave, *this, computed);
}

Action together(const VectorOperation& first, const VectorOperation& second) {
  return [=](Wave& wave) {
    std::array<Computed, 2> computed;
    compute(wave, first, computed[0]);
    compute(wave, second, computed[1]);
    commit(wave, first, computed[0]);
    commit(wave, second, computed[1]);
  };
}

}  // namespace lanewise::emulator
