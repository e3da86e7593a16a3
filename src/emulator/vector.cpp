// What all vector ALU instructions share: operands are fetched with their modifiers, a row computes each
// lane, and the results are finished as the float mode says.

#include <string>

#include "emulator/routing.h"
#include "emulator/semantics.h"

namespace lanewise::emulator {
namespace {

using isa::Operand;

struct VectorOperation {
  LaneRow row;
  isa::Inst inst;
  uint8_t selector = 0;

  void operator()(Wave& wave) const;
};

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

void fetch_bits(const Wave& wave, const VectorOperation& operation, unsigned index, const Routing* routing,
                Lanes& lanes) {
  const isa::Reg reg = operation.inst.uses[index].reg;
  const Type type = operation.row.types.sources[index];
  LaneValues& values = lanes.sources[index];
  if (!reg.is_vgpr()) {
    const u64 bits = wave.read_scalar(reg, type, operation.inst.literal);
    if (type == Type::mask) {
      return transform(lanes, values, [=](u64, unsigned lane) { return bits >> lane & 1; });
    }
    return transform(lanes, values, [=](u64, unsigned) { return bits; });
  }
  const u32* low = wave.read_vgpr(reg);
  if (routing != nullptr) {
    return transform(lanes, values, [=](u64, unsigned lane) { return routing->read(low, lane); });
  }
  if (width_of(type) < 64) return transform(lanes, values, [=](u64, unsigned lane) { return low[lane]; });
  const u32* high = wave.read_vgpr(reg + 1);
  transform(lanes, values, [=](u64, unsigned lane) { return u64{high[lane]} << 32 | low[lane]; });
}

void apply_source_modifiers(const Operand& operand, Type type, const Lanes& lanes, LaneValues& values) {
  if (type == Type::f16_pair || type == Type::bf16_pair) {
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

void prepare_floats(Type type, Quirks quirks, const Lanes& lanes, LaneValues& values) {
  const unsigned width = width_of(type);
  if (quirks.has(Quirk::flushes) ||
      (lanes.context.mode.flushes_inputs(width == 32) && !quirks.has(Quirk::keeps_inputs))) {
    transform(lanes, values, [=](u64 bits, unsigned) { return flush_denormal(bits, width); });
  }
  if (type == Type::f16) {
    transform(lanes, values, [](u64 bits, unsigned) { return to_bits(half_to_double(bits)); });
  } else if (type == Type::f32_as_double) {
    transform(lanes, values, [](u64 bits, unsigned) { return to_bits<double>(from_bits<float>(bits)); });
  }
}

template <typename T>
u64 modify_result(u64 bits, Mode mode, unsigned omod, bool clamp) {
  constexpr std::array<T, 4> kFactors{1, 2, 4, 0.5};
  T value = from_bits<T>(bits);
  if (omod != 0) value = value == 0 ? 0 : value * kFactors[omod];
  if (clamp && (mode.clamps_nan() || !std::isnan(value))) value = value > 0 ? std::min<T>(value, 1) : 0;
  return to_bits(value);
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
  if (flushes || operation.row.quirks.has(Quirk::flushes)) {
    transform(lanes, lanes.results, [=](u64 bits, unsigned) { return flush_denormal(bits, width); });
  }
}

void compute(const Wave& wave, const VectorOperation& operation, Computed& computed) {
  const auto& [row, inst, selector] = operation;
  Lanes& lanes = computed.lanes;
  std::optional<Routing> routing;
  if (isa::is_dpp(inst.form)) routing = route_dpp(wave, inst);
  computed.writes = routing ? routing->writes : wave.active();
  lanes.context = {.mode = wave.mode, .clamp = inst.modifiers.clamp, .selector = selector};
  lanes.end = std::bit_width(computed.writes.mask);
  lanes.first = std::min(*computed.writes, lanes.end);

  for (unsigned index = 0; index < kMaxSources && row.types.sources[index] != Type::none; ++index) {
    const Type type = row.types.sources[index];
    fetch_bits(wave, operation, index, index == 0 && routing ? &*routing : nullptr, lanes);
    apply_source_modifiers(inst.uses[index], type, lanes, lanes.sources[index]);
    if (is_float(type)) prepare_floats(type, row.quirks, lanes, lanes.sources[index]);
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
  if (type == Type::mask) {
    u64 mask = 0;
    for (const unsigned lane : computed.writes) mask |= computed.lanes.results[lane] << lane;
    return wave.write_scalar(destination.reg, Type::mask, mask);
  }
  u32* low = wave.write_vgpr(destination.reg);
  if (width_of(type) == 16) {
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

void VectorOperation::operator()(Wave& wave) const {
  Computed computed;
  compute(wave, *this, computed);
  commit(wave, *this, computed);
}

/// Both read before either writes.
Action together(const VectorOperation& first, const VectorOperation& second) {
  return [=](Wave& wave) {
    std::array<Computed, 2> computed;
    compute(wave, first, computed[0]);
    compute(wave, second, computed[1]);
    commit(wave, first, computed[0]);
    commit(wave, second, computed[1]);
  };
}

std::optional<LaneRow> find_lane_row(std::string_view name) {
  for (const auto find : {find_integer_row, find_float_row, find_conversion_row, find_dot_row}) {
    if (std::optional<LaneRow> row = find(name)) return row;
  }
  return std::nullopt;
}

/// `rest` is what follows v_cmp_ or v_cmpx_.
std::optional<VectorOperation> resolve_compare(const isa::Inst& inst, std::string_view rest) {
  const auto [predicate, type] = Mnemonic(rest);
  const std::optional<uint8_t> relations = predicate == "class" ? 0 : relations_named(predicate);
  const std::optional<LaneRow> row =
      find_lane_row("v_cmp_" + std::string(predicate == "class" ? rest : type));
  if (!row || !relations) return std::nullopt;
  return VectorOperation{*row, inst, *relations};
}

/// In v_fma_mix, op_sel_hi makes a source an f16 and neg_hi takes its magnitude.
void resolve_mixed_sources(VectorOperation& operation) {
  for (unsigned index = 0; index < 3; ++index) {
    Operand& source = operation.inst.uses[index];
    operation.row.types.sources[index] = source.hi_for_hi ? Type::f16 : Type::f32_as_double;
    source.abs |= source.neg_hi;
  }
  operation.inst.defs[0].hi = operation.row.name == "v_fma_mixhi_f16";
}

/// Outside VOP3P a pair of halves is read as it lies, and neg acts on both.
void read_pairs_whole(isa::Inst& inst) {
  for (Operand& source : inst.uses) {
    source.hi_for_hi = true;
    source.neg_hi = source.neg;
  }
}

std::optional<VectorOperation> resolve(isa::Inst inst, std::string_view name) {
  if (take(name, "v_cmp_")) return resolve_compare(inst, name);
  if (take(name, "v_cmpx_")) {
    inst.defs[0].reg = isa::kExec;
    return resolve_compare(inst, name);
  }
  const std::optional<LaneRow> row = find_lane_row(name);
  if (!row) return std::nullopt;
  VectorOperation operation{*row, inst};
  std::array<Operand, isa::kMaxUses>& uses = operation.inst.uses;
  if (row->quirks.has(Quirk::accumulates)) uses[2] = {.reg = inst.defs[0].reg, .hi = inst.defs[0].hi};
  if (row->quirks.has(Quirk::reads_vcc)) uses[3] = {.reg = isa::kVcc};
  if (row->quirks.has(Quirk::neg_means_signed)) {
    operation.selector = (uses[0].neg ? 1 : 0) | (uses[1].neg ? 2 : 0);
    uses[0].neg = uses[1].neg = false;
  }
  if (name.starts_with("v_fma_mix")) resolve_mixed_sources(operation);
  if (isa::info(inst.op).format != isa::Format::vop3p) read_pairs_whole(operation.inst);
  return operation;
}

/// A packed instruction is its 16-bit namesake, once for each half. `rest` is what follows v_pk_.
Action bind_packed(const isa::Inst& inst, std::string_view rest) {
  const auto [stem, type] = Mnemonic(rest);
  const bool carryless = (stem == "add" || stem == "sub") && type != "f16";
  const std::optional<VectorOperation> low =
      resolve(inst, "v_" + std::string(stem) + (carryless ? "_nc_" : "_") + std::string(type));
  if (!low) return {};
  VectorOperation high = *low;
  high.inst.defs[0].hi = true;
  for (Operand& source : high.inst.uses) {
    source.hi = source.hi_for_hi;
    source.neg = source.neg_hi;
  }
  return together(*low, high);
}

/// Four masked sums of differences, over a window that slides along the first source.
Action bind_quad_differences(const isa::Inst& inst) {
  const std::optional<VectorOperation> sum = resolve(inst, "v_msad_u8");
  if (!sum) return {};
  VectorOperation fetch = *sum;
  fetch.row.types.sources[0] = Type::b64;
  return [fetch](Wave& wave) {
    for (unsigned n = 0; n < 4; ++n) {
      VectorOperation step = fetch;
      step.inst.uses[2].reg = fetch.inst.uses[2].reg + n;
      step.inst.defs[0].reg = fetch.inst.defs[0].reg + n;
      Computed computed;
      compute(wave, step, computed);
      transform(computed.lanes, computed.lanes.sources[0],
                [=](u64 bits, unsigned) { return bits >> (8 * n); });
      step.row.compute(computed.lanes);
      commit(wave, step, computed);
    }
  };
}

/// M0 is added to the number of the source, of the destination or of both.
Action bind_indexed_move(const isa::Inst& inst, std::string_view name) {
  const std::optional<VectorOperation> move = resolve(inst, "v_mov_b32");
  if (!move) return {};
  const bool source = name != "v_movreld_b32", destination = name != "v_movrels_b32";
  const bool two_indices = name == "v_movrelsd_2_b32";
  return [=, move = *move](Wave& wave) {
    const u32 m0 = wave.read_scalar(isa::kM0, Type::b32);
    VectorOperation moved = move;
    isa::Reg &from = moved.inst.uses[0].reg, &to = moved.inst.defs[0].reg;
    if (source) from = indexed(from, two_indices ? m0 & 1023 : m0);
    if (destination) to = indexed(to, two_indices ? m0 >> 16 & 1023 : m0);
    moved(wave);
  };
}

Action bind_swap(const isa::Inst& inst, std::string_view move) {
  isa::Inst back = inst;
  std::swap(back.defs[0], back.uses[0]);
  const std::optional<VectorOperation> first = resolve(inst, move), second = resolve(back, move);
  return first && second ? together(*first, *second) : Action();
}

Action bind_indexed_swap(const isa::Inst& inst) {
  return [inst](Wave& wave) {
    const u32 m0 = wave.read_scalar(isa::kM0, Type::b32);
    u32* a = wave.write_vgpr(indexed(inst.uses[0].reg, m0 & 1023));
    u32* b = wave.write_vgpr(indexed(inst.defs[0].reg, m0 >> 16 & 1023));
    for (const unsigned lane : wave.active()) std::swap(a[lane], b[lane]);
  };
}

}  // namespace

Action bind_vector_alu(const isa::Inst& inst, std::string_view name) {
  if (name == "v_nop" || name == "v_pipeflush") return [](Wave&) {};
  if (name == "v_swap_b32") return bind_swap(inst, "v_mov_b32");
  if (name == "v_swap_b16") return bind_swap(inst, "v_mov_b16");
  if (name == "v_swaprel_b32") return bind_indexed_swap(inst);
  if (name == "v_mqsad_u32_u8") return bind_quad_differences(inst);
  if (name.starts_with("v_movrel")) return bind_indexed_move(inst, name);
  if (take(name, "v_pk_")) return bind_packed(inst, name);
  const std::optional<VectorOperation> operation = resolve(inst, name);
  return operation ? Action(*operation) : Action();
}

Action bind_dual_issue(const isa::Inst& x, const isa::Inst& y) {
  const std::optional<VectorOperation> first = resolve(x, isa::info(x.op).name);
  const std::optional<VectorOperation> second = resolve(y, isa::info(y.op).name);
  return first && second ? together(*first, *second) : Action();
}

}  // namespace lanewise::emulator
