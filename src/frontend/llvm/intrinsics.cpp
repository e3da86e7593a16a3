// The intrinsics that every LLVM target has.

#include "frontend/llvm/intrinsics.h"

#include <llvm/IR/IntrinsicInst.h>

#include "frontend/llvm/requests.h"
#include "frontend/llvm/resources.h"
#include "ir/idioms.h"
#include "isa/request.h"
#include "support/error.h"
#include "target/model/float_classes.h"
#include "target/model/system_codes.h"

namespace lanewise::frontend {
namespace {

using Call = const IntrinsicCall&;
using Operands = Translator::Operands;
namespace id = llvm::Intrinsic;

/// The `detail` of a minimum or maximum that gives NaN if either operand is one.
constexpr uint32_t kPropagatesNan = 1;

void first_argument(Call call) { call.translator.define_as(call.source, call.argument(0)); }
void constant_truth(Call call) { call.define(call.out.truth(call.detail != 0)); }

void zero(Call call) {
  call.translator.define_spread(call.source, integer_constant(call.out, call.result().bits, 0).limbs);
}

void unknown_object_size(Call call) {
  const bool asks_for_least = call.immediate(1) != 0;
  call.translator.define_spread(
      call.source, integer_constant(call.out, call.result().bits, asks_for_least ? 0 : -1).limbs);
}

void lifetime(Call call) {
  const ir::Inst& address = call.out.inst(call.value(0));
  if (address.op == Op::slot_address) call.out.emit(call.op, Type::none, {}, address.payload);
}

/// A `va_list` is the flat address of the next argument.
MemoryRef argument_list(Call call, unsigned index) {
  return call.translator.memory_ref(call.argument(index), llvm::Align(4));
}

void start_argument_list(Call call) {
  if (!call.translator.variadic_arguments) call.refuse();
  const MemoryRef list = argument_list(call, 0);
  call.out.store(list.address, call.translator.variadic_arguments, list.access);
}

void copy_argument_list(Call call) {
  const MemoryRef to = argument_list(call, 0);
  const MemoryRef from = argument_list(call, 1);
  copy_bytes(call.out, to, from, call.out.b32(sizeof(uint64_t)));
}

void save_stack(Call call) {
  const std::optional<MemoryRef> top = call.translator.stack_top();
  if (!top) return ignore(call);
  call.define(cast_address(call.out, call.out.load(Type::b32, top->address, top->access),
                           AddressSpace::scratch, space_of(call.source.getType())));
}

/// Only a function with a dynamic `alloca` keeps the top of its stack. Any other gives null, as it does for
/// the addresses of its frame and its caller.
void stack_address(Call call) { (call.translator.stack_top() ? save_stack : zero)(call); }

void restore_stack(Call call) {
  const std::optional<MemoryRef> top = call.translator.stack_top();
  if (!top) return;
  const AddressSpace space = space_of(call.argument(0)->getType());
  call.out.store(top->address, cast_address(call.out, call.value(0), space, AddressSpace::scratch),
                 top->access);
}

void integer_lanes(Call call) { call.translator.integer_operator(call.source, call.op); }

void with_overflow(Call call) {
  const Shape shape = shape_of(call.argument(0)->getType());
  const Parts results = call.translator.map_lanes(
      call.source, 2, [&](Operands in) { return integer_binary(call.out, call.op, in[0], in[1]); });
  unsigned lane = 0;
  call.define_pair(results, call.translator.map_lanes(call.source, 2, [&](Operands in) {
    return boolean(call.out,
                   overflows(call.out, call.op, call.sign(), in[0], in[1], shape.lane(results, lane++)));
  }));
}

void shift_saturating(Call call) {
  call.define_lanes(2, [&](Operands in) { return saturating_shift(call.out, call.sign(), in[0], in[1]); });
}
void funnel(Call call) {
  call.define_lanes(3, [&](Operands in) { return funnel_shift(call.out, call.op, in[0], in[1], in[2]); });
}
void absolute(Call call) {
  call.define_lanes(1, [&](Operands in) { return integer_abs(call.out, in[0]); });
}
void three_way(Call call) {
  call.define_lanes(2, [&](Operands in) {
    return three_way_compare(call.out, call.sign(), in[0], in[1], call.result().bits);
  });
}
void ones(Call call) {
  call.define_lanes(1, [&](Operands in) { return population_count(call.out, in[0]); });
}
void zeros(Call call) {
  call.define_lanes(
      1, [&](Operands in) { return count_zeros(call.out, call.op, in[0], call.immediate(1) == 0); });
}
void reversed(Call call) {
  call.define_lanes(1, [&](Operands in) { return reverse(call.out, call.op, in[0]); });
}

void multiply_add(Call call) {
  if (!call.translator.options.contract_never) return float_lanes(call);
  call.define_lanes(3, [&](Operands in) {
    const Scalar product = float_operation(call.out, Op::fmul, in.first(2), call.flags());
    return float_operation(call.out, Op::fadd, std::array{product, in[2]}, call.flags());
  });
}

Scalar min_max_of(Call call, Scalar left, Scalar right) {
  return float_min_max(call.out, call.op, NanRule{call.detail == kPropagatesNan}, left, right, call.flags());
}
void min_max(Call call) {
  call.define_lanes(2, [&](Operands in) { return min_max_of(call, in[0], in[1]); });
}
void saturating_conversion(Call call) {
  call.define_lanes(1, [&](Operands in) {
    return float_to_integer(call.out, in[0], call.result().bits, call.sign(), true);
  });
}
void round_to_integer(Call call) {
  call.define_lanes(1, [&](Operands in) {
    return float_to_integer(call.out, float_operation(call.out, call.op, in, {}), call.result().bits,
                            Sign::extend, false);
  });
}
void scale(Call call) {
  call.define_lanes(2, [&](Operands in) { return float_ldexp(call.out, in[0], in[1], call.flags()); });
}
void power(Call call) {
  call.define_lanes(2, [&](Operands in) { return integer_power(call.out, in[0], in[1], call.flags()); });
}

Parts unary_lanes(Call call, Op op) {
  return call.translator.map_lanes(
      call.source, 1, [&](Operands in) { return float_operation(call.out, op, in, call.flags()); });
}

void split_exponent(Call call) {
  const unsigned bits = shape_of(call.source.getType()->getStructElementType(1)).element.bits;
  const Parts mantissas = unary_lanes(call, Op::frexp_mantissa);
  call.define_pair(mantissas, call.translator.map_lanes(call.source, 1, [&](Operands in) {
    return float_exponent(call.out, in[0], bits);
  }));
}

void sine_and_cosine(Call call) {
  const Parts sines = unary_lanes(call, Op::fsin);
  call.define_pair(sines, unary_lanes(call, Op::fcos));
}

void split_fraction(Call call) {
  Emitter& out = call.out;
  const Parts fractions = call.translator.map_lanes(call.source, 1, [&](Operands in) {
    const Scalar rest =
        float_operation(out, Op::fsub, std::array{in[0], float_operation(out, Op::ftrunc, in, {})}, {});
    const Scalar zero = out.scalar(out.constant(rest.element.type(), 0), rest.element);
    const Scalar magnitude =
        out.choose(float_class(out, in[0], out.b32(model::kClassInfinities)), zero, rest);
    return float_operation(out, Op::fcopysign, std::array{magnitude, in[0]}, {});
  });
  call.define_pair(fractions, unary_lanes(call, Op::ftrunc));
}

/// Combines the lanes of the last argument in order, after the first argument if there are two.
void reduce(Call call) {
  const unsigned last = call.source.arg_size() - 1;
  Scalar total = call.scalar(0);
  for (unsigned index = last == 0 ? 1 : 0; index < shape_of(call.argument(last)->getType()).lanes; ++index) {
    const Scalar next = call.translator.lane(call.argument(last), index);
    if (total.element.kind == Kind::integer) {
      total = integer_binary(call.out, call.op, total, next);
    } else {
      total = last == 0 ? min_max_of(call, total, next)
                        : float_operation(call.out, call.op, std::array{total, next}, call.flags());
    }
  }
  call.translator.define_spread(call.source, total.limbs);
}

Value byte_count(Call call) {
  const Scalar size = call.scalar(2);
  return resize(call.out, size, size.bits() > 32 ? 64 : 32, Sign::zero).value();
}

template <void (*Transfer)(Emitter&, MemoryRef, MemoryRef, Value)>
void transfer(Call call) {
  const auto& source = llvm::cast<llvm::MemTransferInst>(call.source);
  const MemoryRef to = call.translator.memory_ref(source.getRawDest(), source.getDestAlign().valueOrOne(),
                                                  source.isVolatile());
  const MemoryRef from = call.translator.load_ref(source.getRawSource(), source.getSourceAlign().valueOrOne(),
                                                  source.isVolatile());
  Transfer(call.out, to, from, byte_count(call));
}

void fill(Call call) {
  const auto& source = llvm::cast<llvm::MemSetInst>(call.source);
  const MemoryRef to = call.translator.memory_ref(source.getRawDest(), source.getDestAlign().valueOrOne(),
                                                  source.isVolatile());
  const Scalar byte = call.scalar(1);
  fill_bytes(call.out, to, byte, byte_count(call));
}

/// Stores the second argument as many times in a row as the third says.
void fill_with_pattern(Call call) {
  Emitter& out = call.out;
  llvm::Type* type = call.argument(1)->getType();
  if (type->isAggregateType()) call.refuse();
  const uint64_t stride = allocated_bytes(call.source.getDataLayout(), type);
  const llvm::Align align = llvm::commonAlignment(call.source.getParamAlign(0).valueOrOne(), stride);
  const MemoryRef first = call.translator.memory_ref(call.argument(0), align, call.immediate(3) != 0);
  const Parts pattern = call.translator.stored(call.argument(1));
  const Value count = byte_count(call);
  out.when(out.compare_with(ir::IntPredicate::ne, count, 0), {}, [&] {
    out.repeat(std::array{first.address, count}, [&](Parts state) {
      store_value(out, {state[0], first.access, first.resource, first.index}, shape_of(type), pattern);
      const std::array next{out.offset_address(state[0], stride), out.with_constant(Op::sub, state[1], 1)};
      return Emitter::Iteration{out.join(next, {}), out.compare_with(ir::IntPredicate::ne, next[1], 0)};
    });
    return Parts();
  });
}

/// The table's entries are 32-bit distances from its start.
void load_relative(Call call) {
  Emitter& out = call.out;
  MemoryRef entry = call.translator.load_ref(call.argument(0), llvm::Align(4));
  const Value table = entry.address;
  entry.address = out.op(Op::ptr_add, {table, resize(out, call.scalar(1), 64, Sign::extend).value()});
  const Value distance = out.emit(Op::sext, Type::b64, {load_value(out, entry, {{32}})[0]});
  call.define(out.op(Op::ptr_add, {table, distance}));
}

/// The mask of a fat pointer covers its offset only.
void mask_pointer(Call call) {
  call.define_lanes(2, [&](Operands in) {
    const Scalar cleared =
        integer_binary(call.out, Op::bit_xor, in[1], integer_constant(call.out, in[1].bits(), -1));
    const Scalar kept =
        integer_binary(call.out, Op::bit_xor, resize(call.out, cleared, in[0].bits(), Sign::zero),
                       integer_constant(call.out, in[0].bits(), -1));
    return integer_binary(call.out, Op::bit_and, in[0], in[0].bits() == in[1].bits() ? in[1] : kept);
  });
}

/// Where the trap handler cannot ask which queue the wave belongs to, the trap passes it the queue's address.
void trap(Call call) {
  Parts queue;
  const bool passes_queue = !call.translator.target.has(Feature::trap_finds_queue);
  if (passes_queue && call.translator.options.code_object_version == 4) {
    queue = call.out.keep(call.out.emit(Op::queue_ptr, Type::b64, {}));
  } else if (passes_queue) {
    call.translator.summary.needs.set(Need::hidden_arguments);
    const Value hidden = call.out.emit(Op::implicitarg_ptr, Type::b64, {});
    queue = call.out.keep(ir::load_hidden_argument(call.out, hidden, model::Hidden::queue_ptr));
  }
  call.out.emit(Op::trap, Type::none, queue);
}

/// With no debugger, the trap handler lets the wave go on.
void debug_trap(Call call) {
  emit_request(call, {.op = isa::Op::s_trap, .immediate = model::kTrapBreakpoint}, Type::none, {});
}

constexpr auto kRows = sorted_by_id(std::to_array<IntrinsicRow>({
    {id::assume, ignore},
    {id::dbg_assign, ignore},
    {id::dbg_declare, ignore},
    {id::dbg_label, ignore},
    {id::dbg_value, ignore},
    {id::donothing, ignore},
    {id::experimental_convergence_anchor, ignore},
    {id::experimental_convergence_entry, ignore},
    {id::experimental_convergence_loop, ignore},
    {id::experimental_noalias_scope_decl, ignore},
    {id::fake_use, ignore},
    {id::invariant_end, ignore},
    {id::invariant_start, ignore},
    {id::lifetime_end, lifetime, Op::slot_end},
    {id::lifetime_start, lifetime, Op::slot_start},
    {id::pcmarker, ignore},
    {id::prefetch, ignore},
    {id::pseudoprobe, ignore},
    {id::sideeffect, ignore},
    {id::var_annotation, ignore},

    {id::annotation, first_argument},
    {id::expect, first_argument},
    {id::expect_with_probability, first_argument},
    {id::launder_invariant_group, first_argument},
    {id::ptr_annotation, first_argument},
    {id::ssa_copy, first_argument},
    {id::strip_invariant_group, first_argument},
    {id::is_constant, constant_truth, {}, 0},
    {id::allow_runtime_check, constant_truth, {}, 1},
    {id::allow_ubsan_check, constant_truth, {}, 1},
    {id::experimental_widenable_condition, constant_truth, {}, 1},
    {id::objectsize, unknown_object_size},
    {id::stacksave, save_stack},
    {id::stackrestore, restore_stack},
    {id::stackaddress, stack_address},
    {id::frameaddress, zero},
    {id::returnaddress, zero},
    {id::get_dynamic_area_offset, zero},
    {id::vastart, start_argument_list},
    {id::vacopy, copy_argument_list},
    {id::vaend, ignore},
    {id::debugtrap, debug_trap, Op::machine_ordered},
    {id::trap, trap},
    {id::ubsantrap, trap},

    {id::smin, integer_lanes, Op::smin},
    {id::smax, integer_lanes, Op::smax},
    {id::umin, integer_lanes, Op::umin},
    {id::umax, integer_lanes, Op::umax},
    {id::sadd_sat, integer_lanes, Op::sadd_sat},
    {id::ssub_sat, integer_lanes, Op::ssub_sat},
    {id::uadd_sat, integer_lanes, Op::uadd_sat},
    {id::usub_sat, integer_lanes, Op::usub_sat},
    {id::ptrmask, mask_pointer},
    {id::sadd_with_overflow, with_overflow, Op::add, kSigned},
    {id::ssub_with_overflow, with_overflow, Op::sub, kSigned},
    {id::smul_with_overflow, with_overflow, Op::mul, kSigned},
    {id::uadd_with_overflow, with_overflow, Op::add},
    {id::usub_with_overflow, with_overflow, Op::sub},
    {id::umul_with_overflow, with_overflow, Op::mul},
    {id::sshl_sat, shift_saturating, {}, kSigned},
    {id::ushl_sat, shift_saturating},
    {id::fshl, funnel, Op::shl},
    {id::fshr, funnel, Op::lshr},
    {id::abs, absolute},
    {id::scmp, three_way, {}, kSigned},
    {id::ucmp, three_way},
    {id::ctpop, ones},
    {id::ctlz, zeros, Op::leading_zeros},
    {id::cttz, zeros, Op::trailing_zeros},
    {id::bitreverse, reversed, Op::bit_reverse},
    {id::bswap, reversed, Op::byte_permute},

    {id::fabs, float_lanes, Op::fabs},
    {id::copysign, float_lanes, Op::fcopysign},
    {id::canonicalize, float_lanes, Op::fcanonicalize},
    {id::fma, float_lanes, Op::fma},
    {id::sqrt, float_lanes, Op::fsqrt},
    {id::floor, float_lanes, Op::ffloor},
    {id::ceil, float_lanes, Op::fceil},
    {id::trunc, float_lanes, Op::ftrunc},
    {id::rint, float_lanes, Op::frint},
    {id::nearbyint, float_lanes, Op::frint},
    {id::roundeven, float_lanes, Op::frint},
    {id::round, float_lanes, Op::fround},
    {id::exp, float_lanes, Op::fexp},
    {id::exp2, float_lanes, Op::fexp2},
    {id::exp10, float_lanes, Op::fexp10},
    {id::log, float_lanes, Op::flog},
    {id::log2, float_lanes, Op::flog2},
    {id::log10, float_lanes, Op::flog10},
    {id::sin, float_lanes, Op::fsin},
    {id::cos, float_lanes, Op::fcos},
    {id::fmuladd, multiply_add, Op::fma},
    {id::minnum, min_max, Op::fmin},
    {id::maxnum, min_max, Op::fmax},
    {id::minimumnum, min_max, Op::fmin},
    {id::maximumnum, min_max, Op::fmax},
    {id::minimum, min_max, Op::fmin, kPropagatesNan},
    {id::maximum, min_max, Op::fmax, kPropagatesNan},
    {id::fptosi_sat, saturating_conversion, {}, kSigned},
    {id::fptoui_sat, saturating_conversion},
    {id::lround, round_to_integer, Op::fround},
    {id::llround, round_to_integer, Op::fround},
    {id::lrint, round_to_integer, Op::frint},
    {id::llrint, round_to_integer, Op::frint},
    {id::is_fpclass, classify},
    {id::ldexp, scale},
    {id::powi, power},
    {id::frexp, split_exponent},
    {id::modf, split_fraction},
    {id::sincos, sine_and_cosine},

    {id::vector_reduce_add, reduce, Op::add},
    {id::vector_reduce_mul, reduce, Op::mul},
    {id::vector_reduce_and, reduce, Op::bit_and},
    {id::vector_reduce_or, reduce, Op::bit_or},
    {id::vector_reduce_xor, reduce, Op::bit_xor},
    {id::vector_reduce_smin, reduce, Op::smin},
    {id::vector_reduce_smax, reduce, Op::smax},
    {id::vector_reduce_umin, reduce, Op::umin},
    {id::vector_reduce_umax, reduce, Op::umax},
    {id::vector_reduce_fadd, reduce, Op::fadd},
    {id::vector_reduce_fmul, reduce, Op::fmul},
    {id::vector_reduce_fmin, reduce, Op::fmin},
    {id::vector_reduce_fmax, reduce, Op::fmax},
    {id::vector_reduce_fminimum, reduce, Op::fmin, kPropagatesNan},
    {id::vector_reduce_fmaximum, reduce, Op::fmax, kPropagatesNan},

    {id::memcpy, transfer<copy_bytes>},
    {id::memcpy_inline, transfer<copy_bytes>},
    {id::memmove, transfer<move_bytes>},
    {id::memset, fill},
    {id::memset_inline, fill},
    {id::experimental_memset_pattern, fill_with_pattern},
    {id::load_relative, load_relative},
}));

const IntrinsicRow* find_row(std::span<const IntrinsicRow> rows, id::ID intrinsic) {
  const auto row = std::ranges::lower_bound(rows, intrinsic, {}, &IntrinsicRow::id);
  return row != rows.end() && row->id == intrinsic ? &*row : nullptr;
}

/// The families that have too many members for rows.
void translate_by_name(IntrinsicCall call) {
  if (call.source.getIntrinsicID() == id::not_intrinsic) call.refuse();
  llvm::StringRef words = id::getBaseName(call.source.getIntrinsicID());
  if (!words.consume_front("llvm.amdgcn.")) call.refuse();
  const llvm::StringRef family = words.split('.').first;
  if (words.consume_front("image.")) return translate_image(call, words);
  if (words.contains("buffer.")) return translate_buffer(call, words);
  if (family == "cvt") return translate_narrow_conversion(call, words);
  if (family != "mfma" && family != "smfmac" && family != "wmma" && family != "swmmac") call.refuse();
  call.op = Op::machine_across_lanes;
  translate_matrix_product(call, words);
}

}  // namespace

void IntrinsicCall::define_pair(Parts first_spread, Parts second_spread) const {
  const Parts first = translator.to_stored(shape_of(source.getType()->getStructElementType(0)), first_spread);
  const Parts second =
      translator.to_stored(shape_of(source.getType()->getStructElementType(1)), second_spread);
  translator.define_stored(source, out.join(first, second));
}

void IntrinsicCall::refuse() const {
  fail("the intrinsic {} is not supported", std::string_view(source.getCalledOperand()->getName()));
}

void IntrinsicCall::require(bool has_it) const {
  if (!has_it)
    fail("{} lacks the intrinsic {}", out.target().processor->name,
         std::string_view(source.getCalledOperand()->getName()));
}

void ignore(Call call) {
  llvm::Type* type = call.source.getType();
  if (!type->isVoidTy() && !type->isTokenTy())
    call.translator.define_stored(call.source, call.translator.undefined(type));
}

void direct(Call call, ir::Payload payload) {
  const Parts operands =
      call.out.generate(ir::info(call.op).operands, [&](unsigned i) { return call.value(i); });
  if (call.source.getType()->isVoidTy()) {
    call.out.emit(call.op, Type::none, operands, payload);
    return;
  }
  const Shape shape = shape_of(call.source.getType());
  if (shape.stored_count() != 1 || ir::bits_of(shape.stored_type()) != shape.bits()) call.refuse();
  call.translator.define_stored(
      call.source, call.out.keep(call.out.emit(call.op, shape.stored_type(), operands, payload)));
}

void direct(Call call) { direct(call, {}); }

void float_lanes(Call call) { call.translator.float_operator(call.source, call.op, call.flags()); }

void classify(Call call) {
  call.define_lanes(
      2, [&](Operands in) { return boolean(call.out, float_class(call.out, in[0], in[1].value())); });
}

void translate_intrinsic(Translator& translator, const llvm::CallInst& call) {
  const id::ID intrinsic = call.getIntrinsicID();
  const IntrinsicRow* row = find_row(kRows, intrinsic);
  for (const auto rows :
       {amdgcn_intrinsics, instruction_intrinsics, cross_lane_intrinsics, wave_state_intrinsics,
        vector_intrinsics, float_environment_intrinsics, fixed_point_intrinsics}) {
    if (row == nullptr) row = find_row(rows(), intrinsic);
  }
  if (row != nullptr)
    return row->handler({translator, translator.out, call, row->op, row->instruction, row->detail});
  translate_by_name({translator, translator.out, call, Op::machine});
}

}  // namespace lanewise::frontend
