// The intrinsics that rearrange, mask and count the lanes of vectors.

#include "frontend/llvm/intrinsics.h"

namespace lanewise::frontend {
namespace {

using Call = const IntrinsicCall&;
using ir::IntPredicate;
namespace id = llvm::Intrinsic;

unsigned lanes_of(Call call, unsigned argument) { return shape_of(call.argument(argument)->getType()).lanes; }
Scalar lane_of(Call call, unsigned argument, unsigned lane) {
  return call.translator.lane(call.argument(argument), lane);
}

/// The spread vector whose lanes `make` gives, in turn.
Parts make_vector(Emitter& out, Shape shape, llvm::function_ref<Scalar(unsigned)> make) {
  const unsigned limbs = shape.element.limbs();
  const std::span<Value> parts = out.allocate(size_t{shape.lanes} * limbs);
  for (unsigned lane = 0; lane < shape.lanes; ++lane)
    std::ranges::copy(make(lane).limbs, &parts[lane * limbs]);
  return parts;
}

void define_vector(Call call, llvm::function_ref<Scalar(unsigned)> make) {
  call.translator.define_spread(call.source, make_vector(call.out, shape_of(call.source.getType()), make));
}

void reverse_lanes(Call call) {
  define_vector(call, [&](unsigned lane) { return lane_of(call, 0, lanes_of(call, 0) - 1 - lane); });
}

void lane_numbers(Call call) {
  define_vector(call, [&](unsigned lane) { return integer_constant(call.out, call.result().bits, lane); });
}

void extract_part(Call call) {
  define_vector(call, [&](unsigned lane) { return lane_of(call, 0, call.immediate(1) + lane); });
}

void insert_part(Call call) {
  define_vector(call, [&](unsigned lane) {
    const uint64_t within = lane - call.immediate(2);
    return within < lanes_of(call, 1) ? lane_of(call, 1, within) : lane_of(call, 0, lane);
  });
}

/// Takes a window of two vectors in a row. `detail` says that the offset counts back from the second.
void splice(Call call) {
  const unsigned lanes = lanes_of(call, 0);
  const auto* offset = llvm::dyn_cast<llvm::ConstantInt>(call.argument(2));
  if (offset == nullptr) call.refuse();
  if (offset->getZExtValue() > lanes) return ignore(call);
  const unsigned first = call.detail != 0 ? lanes - offset->getZExtValue() : offset->getZExtValue();
  define_vector(call,
                [&](unsigned lane) { return lane_of(call, (first + lane) / lanes, (first + lane) % lanes); });
}

void interleave(Call call) {
  const unsigned ways = call.source.arg_size();
  define_vector(call, [&](unsigned lane) { return lane_of(call, lane % ways, lane / ways); });
}

void deinterleave(Call call) {
  const unsigned ways = call.source.getType()->getStructNumElements();
  const Shape shape = shape_of(call.source.getType()->getStructElementType(0));
  Parts members;
  for (unsigned way = 0; way < ways; ++way) {
    const Parts member =
        make_vector(call.out, shape, [&](unsigned lane) { return lane_of(call, 0, lane * ways + way); });
    members = call.out.join(members, call.translator.to_stored(shape, member));
  }
  call.translator.define_stored(call.source, members);
}

/// LLVM leaves open which lanes of the second argument each sum takes. These are llc's.
void partial_sums(Call call) {
  define_vector(call, [&](unsigned lane) {
    Scalar sum = lane_of(call, 0, lane);
    for (unsigned next = lane; next < lanes_of(call, 1); next += lanes_of(call, 0)) {
      const Scalar term = lane_of(call, 1, next);
      sum = call.op == Op::add ? integer_binary(call.out, Op::add, sum, term)
                               : float_operation(call.out, Op::fadd, std::array{sum, term}, call.flags());
    }
    return sum;
  });
}

/// Whether the first argument plus the lane's number is below the second, with no wrapping.
void lanes_in_range(Call call) {
  Emitter& out = call.out;
  const Scalar base = call.scalar(0);
  const Scalar room = integer_binary(out, Op::usub_sat, call.scalar(1), base);
  const Scalar wide = resize(out, room, std::max(room.bits(), 32U), Sign::zero);
  define_vector(call, [&](unsigned lane) {
    return boolean(out,
                   integer_compare(out, IntPredicate::ugt, wide, integer_constant(out, wide.bits(), lane)));
  });
}

void leading_zero_lanes(Call call) {
  Emitter& out = call.out;
  const unsigned bits = call.result().bits;
  Scalar count = integer_constant(out, bits, lanes_of(call, 0));
  for (unsigned lane = lanes_of(call, 0); lane-- > 0;) {
    const Scalar value = lane_of(call, 0, lane);
    const Value is_set =
        integer_compare(out, IntPredicate::ne, value, integer_constant(out, value.bits(), 0));
    count = out.choose(is_set, integer_constant(out, bits, lane), count);
  }
  call.translator.define_spread(call.source, count.limbs);
}

void last_active_lane(Call call) {
  Scalar last = call.scalar(2);
  for (unsigned lane = 0; lane < lanes_of(call, 0); ++lane) {
    const Value is_active = lane_of(call, 1, lane).value();
    last = call.out.choose(is_active, lane_of(call, 0, lane), last);
  }
  call.translator.define_spread(call.source, last.limbs);
}

/// The most lanes of an intrinsic whose code grows with their square. The bound is arbitrary.
constexpr unsigned kMaxPairedLanes = 128;

/// Moves the lanes that the mask picks to the front.
void compress(Call call) {
  Emitter& out = call.out;
  const unsigned lanes = lanes_of(call, 0);
  if (lanes > kMaxPairedLanes) call.refuse();
  Value count = out.b32(0);
  const Parts places = out.generate(lanes, [&](unsigned lane) {
    const Value is_picked = lane_of(call, 1, lane).value();
    const Value place = out.select(is_picked, count, out.b32(lanes));
    count = out.op(Op::add, {count, out.emit(Op::zext, Type::b32, {is_picked})});
    return place;
  });
  define_vector(call, [&](unsigned lane) {
    Scalar result = lane_of(call, 2, lane);
    for (unsigned from = lane; from < lanes; ++from) {
      const Value lands_here = out.compare_with(IntPredicate::eq, places[from], lane);
      result = out.choose(lands_here, lane_of(call, 0, from), result);
    }
    return result;
  });
}

/// Whether each lane that the mask picks is among those of the second argument.
void match(Call call) {
  Emitter& out = call.out;
  if (lanes_of(call, 1) > kMaxPairedLanes) call.refuse();
  define_vector(call, [&](unsigned lane) {
    const Scalar value = lane_of(call, 0, lane);
    Value found = out.truth(false);
    for (unsigned other = 0; other < lanes_of(call, 1); ++other)
      found =
          out.op(Op::bit_or, {found, integer_compare(out, IntPredicate::eq, value, lane_of(call, 1, other))});
    return boolean(out, out.op(Op::bit_and, {found, lane_of(call, 2, lane).value()}));
  });
}

/// The `detail` of a masked access in which only the lanes that are on take room in memory.
constexpr uint32_t kDense = 1;

/// Where the lanes of a masked access lie. Its pointer is the first lane's address, or a vector of addresses.
class MaskedAccess {
 public:
  MaskedAccess(Call call, unsigned pointer, Element element)
      : call_(call),
        pointer_(call.argument(pointer)),
        align_(call.source.getParamAlign(pointer).valueOrOne()),
        start_(call.translator.memory_ref(pointer_, align_)),
        bytes_(element.bits / 8),
        next_(start_.address) {
    if (element.bits % 8 != 0) call.refuse();
  }

  /// Must be asked for each lane in turn.
  MemoryRef at(unsigned lane, Value enabled) {
    Emitter& out = call_.out;
    if (pointer_->getType()->isVectorTy()) return call_.translator.memory_ref(pointer_, align_, false, lane);
    MemoryRef ref = start_;
    // The lanes before this one may be off, and outside the object.
    const bool is_dense = call_.detail == kDense;
    const unsigned step = is_dense ? bytes_ : lane * bytes_;
    ref.address = out.with_constant(Op::ptr_add, next_, step);
    ref.access.align_log2 = std::min<unsigned>(ref.access.align_log2, std::countr_zero(step));
    if (is_dense) ref.address = std::exchange(next_, out.select(enabled, ref.address, next_));
    return ref;
  }

 private:
  Call call_;
  const llvm::Value* pointer_;
  llvm::Align align_;
  MemoryRef start_;
  unsigned bytes_;
  Value next_;
};

void masked_load(Call call) {
  const Element element = call.result();
  MaskedAccess access(call, 0, element);
  define_vector(call, [&](unsigned lane) {
    const Value enabled = lane_of(call, 1, lane).value();
    const MemoryRef from = access.at(lane, enabled);
    const Parts otherwise = lane_of(call, 2, lane).limbs;
    return Scalar{call.out.when(enabled, otherwise, [&] { return load_value(call.out, from, {element}); }),
                  element};
  });
}

void masked_store(Call call) {
  const Shape shape = shape_of(call.argument(0)->getType());
  MaskedAccess access(call, 1, shape.element);
  for (unsigned lane = 0; lane < shape.lanes; ++lane) {
    const Value enabled = lane_of(call, 2, lane).value();
    const MemoryRef to = access.at(lane, enabled);
    const Scalar value = lane_of(call, 0, lane);
    call.out.when(enabled, {}, [&] {
      store_value(call.out, to, {shape.element}, value.limbs);
      return Parts();
    });
  }
}

constexpr auto kRows = sorted_by_id(std::to_array<IntrinsicRow>({
    {id::vector_reverse, reverse_lanes},
    {id::stepvector, lane_numbers},
    {id::vector_extract, extract_part},
    {id::vector_insert, insert_part},
    {id::vector_splice_left, splice, {}, 0},
    {id::vector_splice_right, splice, {}, 1},
    {id::vector_interleave2, interleave},
    {id::vector_interleave3, interleave},
    {id::vector_interleave4, interleave},
    {id::vector_interleave5, interleave},
    {id::vector_interleave6, interleave},
    {id::vector_interleave7, interleave},
    {id::vector_interleave8, interleave},
    {id::vector_deinterleave2, deinterleave},
    {id::vector_deinterleave3, deinterleave},
    {id::vector_deinterleave4, deinterleave},
    {id::vector_deinterleave5, deinterleave},
    {id::vector_deinterleave6, deinterleave},
    {id::vector_deinterleave7, deinterleave},
    {id::vector_deinterleave8, deinterleave},
    {id::vector_partial_reduce_add, partial_sums, Op::add},
    {id::vector_partial_reduce_fadd, partial_sums, Op::fadd},
    {id::get_active_lane_mask, lanes_in_range},
    {id::experimental_cttz_elts, leading_zero_lanes},
    {id::experimental_vector_extract_last_active, last_active_lane},
    {id::experimental_vector_compress, compress},
    {id::experimental_vector_match, match},

    {id::masked_load, masked_load},
    {id::masked_gather, masked_load},
    {id::masked_expandload, masked_load, {}, kDense},
    {id::masked_store, masked_store},
    {id::masked_scatter, masked_store},
    {id::masked_compressstore, masked_store, {}, kDense},
}));

}  // namespace

std::span<const IntrinsicRow> vector_intrinsics() { return kRows; }

}  // namespace lanewise::frontend
