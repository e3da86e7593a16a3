#include "isa/request.h"

#include <algorithm>
#include <string>

#include "isa/rules.h"
#include "isa/spelling.h"
#include "support/bits.h"

namespace lanewise::isa {
namespace {

struct AtomicName {
  std::string_view operation;
  std::string_view type;  ///< Without its width, if that varies.
};

AtomicName name_of(AtomicOp op) {
  using enum AtomicOp;
  switch (op) {
    case swap: return {"swap", "b"};
    case add: return {"add", "u"};
    case sub: return {"sub", "u"};
    case bit_and: return {"and", "b"};
    case bit_or: return {"or", "b"};
    case bit_xor: return {"xor", "b"};
    case smin: return {"min", "i"};
    case smax: return {"max", "i"};
    case umin: return {"min", "u"};
    case umax: return {"max", "u"};
    case increment: return {"inc", "u"};
    case decrement: return {"dec", "u"};
    case fadd: return {"add", "f"};
    case fsub: return {"sub", "f"};
    case fmin: return {"min", "f"};
    case fmax: return {"max", "f"};
    case nand: return {"nand", "b"};
    case packed_half_add: return {"pk_add", "f16"};
    case packed_bfloat_add: return {"pk_add", "bf16"};
    case conditional_sub: return {"cond_sub", "u"};
    case clamped_sub: return {"csub", "u"};
    case ordered_add: return {"ordered_add", "b"};
  }
  __builtin_unreachable();
}

std::string_view atomic_prefix(AddressSpace space) {
  switch (space) {
    case AddressSpace::flat: return "flat_atomic_";
    case AddressSpace::local: return "ds_";
    case AddressSpace::buffer: return "buffer_atomic_";
    default: return "global_atomic_";
  }
}

void place_matrix_fields(uint32_t immediate, Inst& inst) {
  constexpr unsigned kFirstScale = 3;
  const auto field = [&](RequestField place) { return immediate >> place.first & low_bits(place.bits); };
  inst.modifiers.cbsz = field(kCbsz);
  inst.modifiers.abid = field(kAbid);
  inst.modifiers.blgp = field(kBlgp);
  for (unsigned i = 0; i < kScaleBytes.size(); ++i) {
    inst.uses[kFirstScale + i].hi = (field(kScaleBytes[i]) & 1) != 0;
    inst.uses[kFirstScale + i].hi_for_hi = (field(kScaleBytes[i]) & 2) != 0;
  }
}

}  // namespace

Inst instantiate(Request request, Target target) {
  using enum Request::Option;
  const InstInfo& row = info(request.op, target);
  Inst inst{.op = request.op, .form = request.form};
  inst.defs.fill({vgpr(0)});
  for (unsigned i = 0; i < kMaxUses; ++i) inst.uses[i] = {.reg = vgpr(0), .hi_for_hi = has_hi_for_hi(row, i)};
  inst.defs[0].hi = request.options.has(high_result);
  inst.uses[0].hi = request.options.has(high_source);
  inst.uses[0].neg = request.options.has(first_signed);
  inst.uses[1].neg = request.options.has(second_signed);
  inst.uses[2].hi = request.options.has(high_half);
  inst.modifiers = {.clamp = request.options.has(clamp),
                    .bound_control = request.options.has(bound_control),
                    .fetch_inactive = request.options.has(fetch_inactive),
                    .row_mask = static_cast<uint8_t>(request.row_mask),
                    .bank_mask = static_cast<uint8_t>(request.bank_mask)};
  inst.modifiers.gds = is_wave_sync(row);
  if (row.unit == Unit::matrix) {
    place_matrix_fields(request.immediate, inst);
  } else if (request.form == Form::sdwa) {
    inst.modifiers.src0_sel = static_cast<Select>(request.immediate);
  } else if (row.traits.has(Trait::raw_op_sel)) {
    inst.modifiers.op_sel = request.immediate;
  } else if (row.traits.has(Trait::selects_byte)) {
    inst.modifiers.byte_sel = request.immediate;
  } else {
    inst.modifiers.offset = request.immediate;
  }
  return inst;
}

std::optional<Op> atomic_instruction(AddressSpace space, unsigned bits, AtomicOp op, bool returns) {
  const AtomicName words = name_of(op);
  const bool local = space == AddressSpace::local;
  std::string name(atomic_prefix(space));
  if (local && op == AtomicOp::swap) {
    name += "storexchg_rtn_";
  } else {
    name.append(words.operation).append(local && returns ? "_rtn_" : "_");
  }
  name += words.type;
  if (words.type.size() == 1) name += std::to_string(bits);
  return op_named(name);
}

std::optional<Op> atomic_instruction(AddressSpace space, unsigned bits, AtomicOp op, bool returns,
                                     Target target) {
  const std::optional<Op> found = atomic_instruction(space, bits, op, returns);
  return found && is_available(*found, target) ? found : std::nullopt;
}

std::vector<Issue> parse_lines(std::string_view text, Target target) {
  std::vector<Issue> issues;
  while (!text.empty()) {
    const std::string_view line = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(line.size() + 1, text.size()));
    if (!Scanner(line).at_end()) issues.push_back(parse_strictly(line, target));
  }
  return issues;
}

bool keeps_part_of_result(const Inst& inst) {
  using enum Trait;
  const InstInfo& row = info(inst.op);
  if (!inst.defs[0].reg.is_vgpr() || row.traits.has(last_use_is_def)) return false;
  if (inst.form == Form::sdwa)
    return inst.modifiers.dst_unused == Unused::preserve && inst.modifiers.dst_sel != Select::dword;
  // In wave32, v_permlane64_b32 does nothing.
  return inst.op == Op::v_permlane64_b32 || is_dpp16(inst.form) || inst.modifiers.tfe ||
         is_16_bit(row.defs[0].type) || (row.unit == Unit::matrix && is_16_bit(row.uses[2].type)) ||
         row.traits.has_any({writes_low_half, writes_high_half, lane_controls});
}

}  // namespace lanewise::isa
