// AMD's sets of extended instructions. The validator checks none of their types.

#include <spirv/unified1/AMD_gcn_shader.h>
#include <spirv/unified1/AMD_shader_ballot.h>
#include <spirv/unified1/AMD_shader_trinary_minmax.h>

#include "frontend/spirv/cubes.h"
#include "frontend/spirv/translator.h"
#include "target/model/system_codes.h"

namespace lanewise::frontend::spirv {
namespace {

using Lanes = std::span<const Scalar>;

constexpr unsigned kFirst = 4;  // Of an extended instruction's operands.

/// The minimum and the maximum. The set has its instructions in this order, for each of min, max and mid.
constexpr std::pair<Op, Op> kOrders[] = {{Op::fmin, Op::fmax}, {Op::umin, Op::umax}, {Op::smin, Op::smax}};

/// Makes the immediate of ds_swizzle_b32 four lane numbers of two bits, in the place of three masks of five.
constexpr uint32_t kSwizzleInQuads = 0x8000;

}  // namespace

void Translator::translate_trinary(In inst) {
  const uint32_t number = inst[3];
  if (number < AMD_shader_trinary_minmaxFMin3AMD || number > AMD_shader_trinary_minmaxSMid3AMD) refuse();
  const auto [least, most] = kOrders[(number - AMD_shader_trinary_minmaxFMin3AMD) % std::size(kOrders)];
  const bool is_float = least == Op::fmin;
  require_like_result(inst, kFirst, 3, is_float ? Kind::ieee_float : Kind::integer);
  const Floats f = floats(inst);
  const auto with = [&](Op op, Scalar a, Scalar b) {
    return is_float ? float_operation(out_, op, std::array{a, b}, f.flags) : integer_binary(out_, op, a, b);
  };
  define_lanes(inst, kFirst, 3, [&](Lanes in) {
    if (number < AMD_shader_trinary_minmaxFMid3AMD) {
      const Op op = number < AMD_shader_trinary_minmaxFMax3AMD ? least : most;
      return with(op, with(op, in[0], in[1]), in[2]).value();
    }
    const Scalar lower = with(least, in[0], in[1]);
    return with(most, lower, with(least, with(most, in[0], in[1]), in[2])).value();
  });
}

/// The cycle counter of gfx11 has only 20 bits, so from there on a subgroup reads the device's clock too.
Value Translator::read_clock(Scope scope) {
  isa::Request request{.op = scope <= Scope::wave && has(isa::Op::s_memtime) ? isa::Op::s_memtime
                                                                             : isa::Op::s_memrealtime};
  if (!has(request.op) && has(isa::Op::s_sendmsg_rtn_b64))
    request = {.op = isa::Op::s_sendmsg_rtn_b64, .immediate = model::kMessageGetRealTime};
  return machine(Op::machine_effect, request, Type::b64, {});
}

void Translator::translate_gcn(In inst) {
  if (inst[3] == AMD_gcn_shaderTimeAMD) return define(inst, read_clock(Scope::wave));
  if (operand(inst[kFirst]).type->element != kFloat) fail_malformed();
  const CubeFace face(floats(inst), lanes(inst[kFirst], 3));
  define(inst, inst[3] == AMD_gcn_shaderCubeFaceIndexAMD ? out_.keep(face.index()) : face.coordinates(0.5));
}

void Translator::translate_amd_ballot(In inst) {
  if (inst[3] == AMD_shader_ballotMbcntAMD) {
    const Scalar mask = scalar(inst[kFirst]);
    if (mask.element.kind != Kind::integer) fail_malformed();
    return define(inst, lanes_below(resize(out_, mask, target_.wave_size, Sign::zero).value()));
  }
  if (inst[3] == AMD_shader_ballotWriteInvocationAMD) {
    require_like_result(inst, kFirst, 2, std::nullopt);
    const Value is_chosen = out_.icmp(ir::IntPredicate::eq, lane_id(), integer32(inst[kFirst + 2]));
    return define(inst, out_.select_parts(is_chosen, parts(inst[kFirst + 1]), parts(inst[kFirst])));
  }
  // Both swizzles give 0 for a lane that is off, as ds_swizzle_b32 does.
  const bool in_quads = inst[3] == AMD_shader_ballotSwizzleInvocationsAMD;
  const unsigned bits = in_quads ? 2 : 5;
  const Parts fields = lanes(inst[kFirst + 1], in_quads ? 4 : 3);
  uint32_t pattern = in_quads ? kSwizzleInQuads : 0;
  for (unsigned i = 0; i < fields.size(); ++i) {
    const uint64_t field = fn_.constant_bits(fields[i]).value_or(UINT64_MAX);
    if (field >> bits != 0) fail("its pattern must be of constants below {}", 1 << bits);
    pattern |= field << bits * i;
  }
  note_subgroup_operation();
  define_moved(inst, kFirst, [&](Value dword) {
    return out_.emit(Op::lane_swizzle, Type::b32, {dword}, ir::LaneExchange{pattern});
  });
}

}  // namespace lanewise::frontend::spirv
