// Subgroup operations. A subgroup is a wave.

#include <cmath>

#include "frontend/spirv/translator.h"
#include "support/bits.h"
#include "target/model/cross_lane.h"

namespace lanewise::frontend::spirv {
namespace {

using Lanes = std::span<const Scalar>;
using ir::IntPredicate;
using enum isa::Request::Option;

using model::kRowLanes;

/// The DPP control with which each lane reads itself.
constexpr uint32_t kSameLane = model::dpp_quad_xor(0);

/// By opcode, from OpGroupNonUniformIAdd. The specification fixes those numbers.
constexpr Op kReductionOps[] = {Op::add,     Op::fadd,    Op::mul,    Op::fmul,   Op::smin,    Op::umin,
                                Op::fmin,    Op::smax,    Op::umax,   Op::fmax,   Op::bit_and, Op::bit_or,
                                Op::bit_xor, Op::bit_and, Op::bit_or, Op::bit_xor};

/// By opcode, from OpGroupIAdd and from OpGroupIAddNonUniformAMD.
constexpr Op kGroupOps[] = {Op::add, Op::fadd, Op::fmin, Op::umin, Op::smin, Op::fmax, Op::umax, Op::smax};

std::optional<Op> reduction_of(uint32_t opcode) {
  if (const uint32_t index = opcode - spv::OpGroupNonUniformIAdd; index < std::size(kReductionOps))
    return kReductionOps[index];
  for (const uint32_t first : {spv::OpGroupIAdd, spv::OpGroupIAddNonUniformAMD}) {
    if (opcode - first < std::size(kGroupOps)) return kGroupOps[opcode - first];
  }
  return std::nullopt;
}

/// Of the operations whose operands do not start with a scope.
bool lacks_scope(uint32_t opcode) {
  return opcode == spv::OpSubgroupBallotKHR || opcode == spv::OpSubgroupFirstInvocationKHR ||
         (opcode >= spv::OpSubgroupAllKHR && opcode <= spv::OpSubgroupAllEqualKHR) ||
         opcode == spv::OpSubgroupReadInvocationKHR || opcode == kOpQuadAll || opcode == kOpQuadAny;
}

bool has_scope(uint32_t opcode) {
  return (opcode >= spv::OpGroupNonUniformElect && opcode <= spv::OpGroupNonUniformQuadSwap) ||
         (opcode >= spv::OpGroupAll && opcode <= spv::OpGroupBroadcast) ||
         opcode == spv::OpGroupNonUniformRotateKHR || reduction_of(opcode);
}

Value identity_of(Emitter& out, Op op, Element element) {
  const auto number = [&](double value) { return float_constant(out, element, value).value(); };
  const auto bits = [&](uint64_t value) { return out.constant(element.type(), value); };
  switch (op) {
    case Op::fadd: return number(0);
    case Op::fmul: return number(1);
    case Op::fmin: return number(INFINITY);
    case Op::fmax: return number(-INFINITY);
    case Op::mul: return bits(1);
    case Op::smin: return bits(low_bits(element.bits - 1));
    case Op::smax: return bits(~low_bits(element.bits - 1));
    case Op::umin:
    case Op::bit_and: return bits(UINT64_MAX);
    default: return bits(0);
  }
}

/// Applies `move` to each dword of a value of any type.
Value move_dwords(Emitter& out, Value value, const std::function<Value(Value)>& move) {
  const Type type = out.type_of(value);
  if (type == Type::b1)
    return out.compare_with(IntPredicate::ne, move(out.emit(Op::zext, Type::b32, {value})), 0);
  const Parts dwords = dwords_of(out, value);
  const Value moved = tuple_of(out, out.generate(dwords.size(), [&](unsigned i) { return move(dwords[i]); }));
  return type == Type::b16 ? out.narrow(moved, type) : moved;
}

}  // namespace

struct Translator::Reduction {
  Op op;
  ir::InstFlags flags;
  Value identity;
  uint32_t operation;  ///< A `spv::GroupOperation`.
  unsigned cluster;
};

Value Translator::lane_id() {
  if (lane_id_) return lane_id_;
  return lane_id_ = in_prologue([&] {
           const bool is_row = signature_.required_group_size[0] == signature_.max_group_size;
           const Value all = out_.constant(ir::type_of_bits(target_.wave_size), UINT64_MAX);
           return out_.with_constant(Op::bit_and, is_row ? local_index() : lanes_below(all),
                                     target_.wave_size - 1);
         });
}

Value Translator::ballot(Value condition) {
  return out_.emit(Op::ballot, ir::type_of_bits(target_.wave_size), {condition});
}

Parts Translator::mask_as_vector(Value mask) {
  const Parts dwords = dwords_of(out_, mask);
  return out_.generate(4, [&](unsigned i) { return i < dwords.size() ? dwords[i] : out_.b32(0); });
}

Value Translator::vector_as_mask(uint32_t id) {
  return tuple_of(out_, lanes(id, 4).first(target_.lane_mask_dwords()));
}

Value Translator::lanes_below(Value mask) {
  const Parts dwords = dwords_of(out_, mask);
  const Value low = out_.op(Op::count_lanes_low, {dwords[0], out_.b32(0)});
  return dwords.size() == 1 ? low : out_.op(Op::count_lanes_high, {dwords[1], low});
}

Value Translator::lowest_bit(Value mask) {
  const Scalar count = count_zeros(out_, Op::trailing_zeros, out_.scalar(mask, {target_.wave_size}), false);
  return resize(out_, count, 32, Sign::zero).value();
}

Value Translator::shuffle(Value dword, Value lane) {
  const bool reaches = has(isa::Op::ds_bpermute_b32) && model::bpermute_reaches_whole_wave(target_);
  if (!reaches || fn_.constant_bits(lane))
    return out_.op(Op::read_lane, {dword, out_.with_constant(Op::bit_and, lane, target_.wave_size - 1)});
  return out_.op(Op::lane_gather, {out_.with_constant(Op::shl, lane, 2), dword});
}

Value Translator::shuffle_any(Value value, Value lane) {
  return move_dwords(out_, value, [&](Value dword) { return shuffle(dword, lane); });
}

void Translator::define_moved(In inst, unsigned index, const std::function<Value(Value)>& move) {
  define_lanes(inst, index, 1, [&](Lanes in) { return move_dwords(out_, in[0].value(), move); });
}

/// Over the active lanes of the quad.
Value Translator::quad_vote(Value vote, bool all) {
  const Value mask = ballot(all ? out_.with_constant(Op::bit_xor, vote, 1) : vote);
  const Value quad = out_.op(Op::lshr, {mask, out_.with_constant(Op::bit_and, lane_id(), ~3U)});
  return out_.compare_with(all ? IntPredicate::eq : IntPredicate::ne,
                           out_.with_constant(Op::bit_and, quad, 0xf), 0);
}

/// Lanes that are not among `rows`, or have no source, get `old`.
Value Translator::dpp(Value source, uint32_t control, Value old, unsigned rows) {
  isa::Request request{.op = isa::Op::v_mov_b32, .form = isa::Form::dpp16};
  request.immediate = control;
  request.row_mask = rows;
  if (old && (rows != 0xf || fn_.constant_bits(old) != 0))
    return machine(Op::machine_across_lanes, request, Type::b32, {source, old});
  request.options.set(bound_control);
  return machine(Op::machine_across_lanes, request, Type::b32, {source});
}

Value Translator::shuffle_xor(Value dword, Value mask) {
  const uint64_t known = fn_.constant_bits(mask).value_or(UINT32_MAX);
  if (known < 4 && target_.has(Feature::dpp)) return dpp(dword, model::dpp_quad_xor(known));
  if (known < kRowLanes && target_.has(Feature::dpp_row_xor)) return dpp(dword, model::kDppRowXor + known);
  if (known < 32)
    return out_.emit(Op::lane_swizzle, Type::b32, {dword}, ir::LaneExchange{model::swizzle_xor(known)});
  return shuffle(dword, out_.op(Op::bit_xor, {lane_id(), mask}));
}

/// With every lane on: first within each row of 16 lanes, and then across the rows.
Value Translator::reduce_by_dpp(const Reduction& how, Value value) {
  const auto with = [&](Value a, Value b) { return out_.op(how.op, {a, b}, how.flags); };
  const auto end_of_row = [&](Value x, unsigned row) {
    return out_.op(Op::read_lane, {x, out_.b32(row * kRowLanes + kRowLanes - 1)});
  };
  const unsigned rows = target_.wave_size / kRowLanes;
  Value x = out_.op(Op::set_inactive, {value, how.identity});

  if (how.operation == spv::GroupOperationInclusiveScan ||
      how.operation == spv::GroupOperationExclusiveScan) {
    for (unsigned distance = 1; distance < kRowLanes; distance *= 2)
      x = with(dpp(x, model::kDppRowShiftRight + distance, how.identity), x);
    Value total;
    Value before = how.identity;
    for (unsigned row = 1; row < rows; ++row) {
      total = total ? with(total, end_of_row(x, row - 1)) : end_of_row(x, 0);
      before = dpp(total, kSameLane, before, 1U << row);
    }
    if (how.operation == spv::GroupOperationExclusiveScan)
      x = dpp(x, model::kDppRowShiftRight + 1, how.identity);
    return out_.op(Op::whole_wave, {with(before, x)});
  }

  unsigned size = 1;
  for (const uint32_t control :
       {model::dpp_quad_xor(1), model::dpp_quad_xor(2), model::kDppHalfRowMirror, model::kDppRowMirror}) {
    if (size == how.cluster) break;
    x = with(dpp(x, control), x);
    size *= 2;
  }
  if (size < how.cluster && has(isa::Op::v_permlanex16_b32)) {
    const isa::Request other_row{.op = isa::Op::v_permlanex16_b32, .options = bound_control};
    x = with(machine(Op::machine_across_lanes, other_row, Type::b32, {x, out_.b32(0), out_.b32(0)}), x);
    size *= 2;
  }
  if (size < how.cluster) {
    const auto total = [&](unsigned first_row) {
      Value sum = end_of_row(x, first_row);
      for (unsigned lane = size; lane < how.cluster; lane += size)
        sum = with(sum, end_of_row(x, first_row + lane / kRowLanes));
      return sum;
    };
    const Value low = total(0);
    x = how.cluster == target_.wave_size ? low : dpp(total(2), kSameLane, low, 0xc);
  }
  x = out_.op(Op::whole_wave, {x});
  return how.cluster == target_.wave_size ? out_.op(Op::read_first_lane, {x}) : x;
}

/// Visits each active lane in turn. It serves any type on any processor.
Value Translator::reduce_in_loop(const Reduction& how, Value value) {
  const std::array initial{ballot(out_.truth(true)), how.identity};
  return out_.repeat(initial, [&](Parts state) {
    const Value lane = lowest_bit(state[0]);
    const Value next =
        move_dwords(out_, value, [&](Value dword) { return out_.op(Op::read_lane, {dword, lane}); });
    Value counts = out_.compare_with(IntPredicate::ult, out_.op(Op::bit_xor, {lane, lane_id()}), how.cluster);
    if (how.operation == spv::GroupOperationInclusiveScan)
      counts = out_.icmp(IntPredicate::ule, lane, lane_id());
    if (how.operation == spv::GroupOperationExclusiveScan)
      counts = out_.icmp(IntPredicate::ult, lane, lane_id());
    const Value sum = out_.select(counts, out_.op(how.op, {state[1], next}, how.flags), state[1]);
    const Value rest = out_.op(Op::bit_and, {state[0], out_.with_constant(Op::add, state[0], UINT64_MAX)});
    return Emitter::Iteration{out_.join(std::array{rest, sum}, {}),
                              out_.compare_with(IntPredicate::ne, rest, 0)};
  })[1];
}

void Translator::reduce_or_scan(In inst, Op op) {
  uint64_t cluster = target_.wave_size;
  if (inst[3] == spv::GroupOperationClusteredReduce) cluster = std::min(cluster, constant(inst[5]));
  if (inst[3] > spv::GroupOperationClusteredReduce || !std::has_single_bit(cluster)) refuse();
  const bool is_logical = type(inst[0]).element == kBool && ir::has_trait(op, ir::Trait::logical);
  const Kind kind = ir::has_trait(op, ir::Trait::floating) ? Kind::ieee_float : Kind::integer;
  require_like_result(inst, 4, 1, is_logical ? std::nullopt : std::optional(kind));
  define_lanes(inst, 4, 1, [&](Lanes in) {
    // Narrow values are combined in 32 bits.
    const Element element = in[0].element;
    const bool is_float = element.kind != Kind::integer;
    const Element wide{std::max(element.bits, 32U), element.kind};
    const auto resized = [&](Scalar value, Element to) {
      return (is_float ? convert_float(out_, value, to) : resize(out_, value, to.bits, sign_of(op))).value();
    };
    const Value identity = is_float ? identity_of(out_, op, wide)
                                    : resized(out_.scalar(identity_of(out_, op, element), element), wide);
    const Reduction how{op, {}, identity, inst[3], static_cast<unsigned>(cluster)};
    const Value value = resized(in[0], wide);
    const bool in_rows = wide.bits == 32 && target_.has(Feature::dpp);
    return resized(out_.scalar(in_rows ? reduce_by_dpp(how, value) : reduce_in_loop(how, value), wide),
                   element);
  });
}

bool Translator::translate_subgroup(In inst) {
  const uint32_t opcode = inst.opcode;
  if (!lacks_scope(opcode) && !has_scope(opcode)) return false;
  if (has_scope(opcode) && constant(inst[2]) != spv::ScopeSubgroup)
    fail("only the scope of a subgroup is supported");
  note_subgroup_operation();
  const unsigned first = has_scope(opcode) ? 3 : 2;
  const auto move = [&](const std::function<Value(Value)>& how) { define_moved(inst, first, how); };
  const auto from_lane = [&](Value lane) { move([&](Value dword) { return shuffle(dword, lane); }); };
  const auto from_first = [&](Value dword) { return out_.op(Op::read_first_lane, {dword}); };
  const auto second = [&] { return integer32(inst[first + 1]); };
  const auto for_none = [&](Value vote) { return out_.compare_with(IntPredicate::eq, ballot(vote), 0); };
  const auto negated = [&](Value vote) { return out_.with_constant(Op::bit_xor, vote, 1); };
  const auto bit_at = [&](Value mask, Value lane) {
    return out_.compare_with(IntPredicate::ne,
                             out_.with_constant(Op::bit_and, out_.op(Op::lshr, {mask, lane}), 1), 0);
  };
  const auto define_count = [&](Scalar count) {
    define(inst, resize(out_, count, type(inst[0]).element.bits, Sign::zero).value());
  };
  const Element mask_element{target_.wave_size};

  switch (opcode) {
    case spv::OpGroupNonUniformElect:
      define(inst, out_.icmp(IntPredicate::eq, lane_id(), from_first(lane_id())));
      break;
    case kOpQuadAll:
    case kOpQuadAny: define(inst, quad_vote(condition(inst[first]), opcode == kOpQuadAll)); break;
    case spv::OpGroupAll:
    case spv::OpSubgroupAllKHR:
    case spv::OpGroupNonUniformAll: define(inst, for_none(negated(condition(inst[first])))); break;
    case spv::OpGroupAny:
    case spv::OpSubgroupAnyKHR:
    case spv::OpGroupNonUniformAny: define(inst, negated(for_none(condition(inst[first])))); break;
    case spv::OpSubgroupAllEqualKHR:
    case spv::OpGroupNonUniformAllEqual: {
      const Entity& vector = operand(inst[first]);
      const Element element = vector.type->element;
      Value differs = out_.truth(false);
      for (const Value value : lanes(inst[first], vector.parts.size())) {
        const Value other = move_dwords(out_, value, from_first);
        const Value here = element.kind != Kind::integer
                               ? out_.fcmp(ir::FloatPredicate::une, value, other)
                               : integer_compare(out_, IntPredicate::ne, out_.scalar(value, element),
                                                 out_.scalar(other, element));
        differs = out_.op(Op::bit_or, {here, differs});
      }
      define(inst, for_none(differs));
      break;
    }
    case spv::OpGroupBroadcast:
    case spv::OpSubgroupReadInvocationKHR:
    case spv::OpGroupNonUniformBroadcast:
      move([&](Value dword) {
        return out_.op(Op::read_lane,
                       {dword, out_.with_constant(Op::bit_and, second(), target_.wave_size - 1)});
      });
      break;
    case spv::OpSubgroupFirstInvocationKHR:
    case spv::OpGroupNonUniformBroadcastFirst: move(from_first); break;
    case spv::OpSubgroupBallotKHR:
    case spv::OpGroupNonUniformBallot: define(inst, mask_as_vector(ballot(condition(inst[first])))); break;
    case spv::OpGroupNonUniformInverseBallot: define(inst, bit_at(vector_as_mask(inst[3]), lane_id())); break;
    case spv::OpGroupNonUniformBallotBitExtract:
      define(inst, bit_at(vector_as_mask(inst[3]), second()));
      break;
    case spv::OpGroupNonUniformBallotBitCount: {
      const Value mask = vector_as_mask(inst[4]);
      if (inst[3] == spv::GroupOperationReduce) {
        define_count(population_count(out_, out_.scalar(mask, mask_element)));
        break;
      }
      Value count = lanes_below(mask);
      if (inst[3] == spv::GroupOperationInclusiveScan)
        count = out_.op(Op::add, {count, out_.emit(Op::zext, Type::b32, {bit_at(mask, lane_id())})});
      define_count(out_.scalar(count, {32}));
      break;
    }
    case spv::OpGroupNonUniformBallotFindLSB:
      define_count(out_.scalar(lowest_bit(vector_as_mask(inst[3])), {32}));
      break;
    case spv::OpGroupNonUniformBallotFindMSB: {
      const Scalar above =
          count_zeros(out_, Op::leading_zeros, out_.scalar(vector_as_mask(inst[3]), mask_element), false);
      define_count(
          out_.scalar(out_.with_constant(Op::bit_xor, above.value(), target_.wave_size - 1), mask_element));
      break;
    }
    case spv::OpGroupNonUniformShuffle: from_lane(second()); break;
    case spv::OpGroupNonUniformShuffleXor:
      move([&](Value dword) { return shuffle_xor(dword, second()); });
      break;
    case spv::OpGroupNonUniformShuffleUp: from_lane(out_.op(Op::sub, {lane_id(), second()})); break;
    case spv::OpGroupNonUniformShuffleDown: from_lane(out_.op(Op::add, {lane_id(), second()})); break;
    case spv::OpGroupNonUniformRotateKHR: {
      const uint64_t cluster =
          std::min<uint64_t>(inst.size() > 5 ? constant(inst[5]) : UINT32_MAX, target_.wave_size);
      if (!std::has_single_bit(cluster)) fail_malformed();
      from_lane(out_.op(Op::bit_select,
                        {out_.b32(cluster - 1), out_.op(Op::add, {lane_id(), second()}), lane_id()}));
      break;
    }
    case spv::OpGroupNonUniformQuadBroadcast:
      from_lane(out_.op(Op::bit_select, {out_.b32(3), second(), lane_id()}));
      break;
    case spv::OpGroupNonUniformQuadSwap:
      move([&](Value dword) { return shuffle_xor(dword, out_.b32(constant(inst[4]) % 3 + 1)); });
      break;
    default:
      const std::optional<Op> op = reduction_of(opcode);
      if (!op) return false;
      reduce_or_scan(inst, *op);
  }
  return true;
}

}  // namespace lanewise::frontend::spirv
