// Pointers, loads, stores, atomics and barriers.

#include <utility>

#include "frontend/spirv/translator.h"
#include "ir/resource.h"
#include "support/bits.h"
#include "target/model/memory_limits.h"
#include "target/model/resource_words.h"

namespace lanewise::frontend::spirv {
namespace {

using Form = DataType::Form;
using ir::Flag;

constexpr uint64_t kWidestAccess = uint64_t{4} * model::kMaxVectorAccessDwords;
/// No access gains from a larger alignment than the widest scalar load has bytes.
constexpr uint32_t kMaxAlign = 4 * model::kMaxScalarLoadDwords;
constexpr uint32_t kGlobalSemantics =
    uint32_t{spv::MemorySemanticsUniformMemoryMask} | spv::MemorySemanticsImageMemoryMask;
constexpr uint32_t kBothWays =
    uint32_t{spv::MemorySemanticsAcquireReleaseMask} | spv::MemorySemanticsSequentiallyConsistentMask;

bool is_in_buffer(const Entity& pointer) { return pointer.parts.size() == 3; }

/// Between the elements of the array that it points into.
uint64_t stride_of(const Entity& pointer) {
  return pointer.type->stride != 0 ? pointer.type->stride : pointer.pointee->bytes;
}

std::optional<AtomicOp> atomic_op(spv::Op opcode) {
  switch (opcode) {
    case spv::OpAtomicLoad:
    case spv::OpAtomicStore:
    case spv::OpAtomicCompareExchange:
    case spv::OpAtomicExchange: return AtomicOp::swap;
    case spv::OpAtomicIIncrement:
    case spv::OpAtomicIAdd: return AtomicOp::add;
    case spv::OpAtomicIDecrement:
    case spv::OpAtomicISub: return AtomicOp::sub;
    case spv::OpAtomicSMin: return AtomicOp::smin;
    case spv::OpAtomicUMin: return AtomicOp::umin;
    case spv::OpAtomicSMax: return AtomicOp::smax;
    case spv::OpAtomicUMax: return AtomicOp::umax;
    case spv::OpAtomicAnd: return AtomicOp::bit_and;
    case spv::OpAtomicOr: return AtomicOp::bit_or;
    case spv::OpAtomicXor: return AtomicOp::bit_xor;
    case spv::OpAtomicFAddEXT: return AtomicOp::fadd;
    case spv::OpAtomicFMinEXT: return AtomicOp::fmin;
    case spv::OpAtomicFMaxEXT: return AtomicOp::fmax;
    default: return std::nullopt;
  }
}

/// `base + index * stride` in a buffer whose range is checked. Where the `extent` bytes from there would
/// wrap round, and might seem to lie in the buffer, it gives an offset near 2^32 instead.
Value checked_offset(Emitter& out, Value base, Value index, uint64_t stride, uint64_t extent) {
  constexpr uint64_t kEnd = uint64_t{1} << 32;
  const uint64_t last = (kEnd - std::clamp<uint64_t>(extent, 1, kEnd)) & -kWidestAccess;
  stride = std::min(stride, kEnd - 1);
  if (out.type_of(index) == Type::b32) {
    const uint64_t start = out.function().constant_bits(base).value_or(kEnd);
    const Value steps = out.with_constant(Op::umin, index, (start <= last ? last - start : last) / stride);
    const Value bytes = out.with_constant(Op::mul, steps, stride, Flag::no_unsigned_wrap);
    if (start <= last) return out.op(Op::add, {base, bytes}, Flag::no_unsigned_wrap);
    return out.with_constant(Op::umin, out.op(Op::uadd_sat, {base, bytes}), last);
  }
  const Value steps = out.with_constant(Op::smin, index, kEnd / stride + 1);
  const Value bytes =
      out.with_constant(Op::mul, out.with_constant(Op::smax, steps, -(kEnd / stride + 1)), stride);
  const Value sum = out.op(Op::add, {out.emit(Op::zext, Type::b64, {base}), bytes});
  return out.extract(out.with_constant(Op::umin, sum, last), 0);
}

}  // namespace

const Entity& Translator::pointer(uint32_t id) {
  const Entity& found = operand(id);
  if (found.pointee == nullptr) fail_malformed();
  return found;
}

/// What its type alone says of a pointer.
void Translator::describe_pointer(Entity& pointer) {
  if (pointer.type->form != Form::pointer) fail_malformed();
  In declaration = *pointer.type->source;
  pointer.pointee = &type(declaration[2]);
  AddressSpace space = AddressSpace::scratch;
  if (declaration[1] == spv::StorageClassWorkgroup) space = AddressSpace::local;
  if (pointer.type->bytes > 4) space = AddressSpace::global;
  pointer.access = {
      .space = space,
      .align_log2 = static_cast<uint8_t>(std::countr_zero(std::min(pointer.pointee->align, 4U)))};
}

Entity Translator::advanced(Entity pointer, const DataType& pointee, Value index, uint64_t stride) {
  const uint64_t whole_bytes = std::exchange(pointer.pointee, &pointee)->bytes;
  add_decorations(pointer.access, pointee.access);
  const std::optional<uint64_t> known = fn_.constant_bits(index);
  if (known == 0 || stride == 0) return pointer;
  pointer.access.align_log2 =
      std::min<int>(pointer.access.align_log2, std::countr_zero(stride * known.value_or(1)));

  const std::span<Value> parts = out_.allocate(pointer.parts.size());
  std::ranges::copy(pointer.parts, parts.begin());
  pointer.parts = parts;
  Value& address = parts[is_in_buffer(pointer) ? 1 : 0];
  if (out_.type_of(address) == Type::b64) {
    const bool is_narrow = out_.type_of(index) == Type::b32;
    const Value wide = is_narrow ? out_.emit(Op::sext, Type::b64, {index}) : index;
    address = out_.op(Op::ptr_add, {address, out_.with_constant(Op::mul, wide, stride)}, Flag::in_bounds);
    return pointer;
  }
  const bool stays_inside = known && *known < divide_up(whole_bytes, stride);
  if (is_checked(pointer) && !stays_inside) {
    address = checked_offset(out_, address, index, stride, pointee.bytes);
    return pointer;
  }
  if (out_.type_of(index) == Type::b64) index = out_.extract(index, 0);
  const bool in_scratch = pointer.access.space == AddressSpace::scratch;
  ir::InstFlags flags;
  flags.set(Flag::no_unsigned_wrap, in_scratch || is_checked(pointer));
  flags.set(Flag::in_bounds, in_scratch);
  const Value bytes = out_.with_constant(Op::mul, index, stride, flags & Flag::no_unsigned_wrap);
  address = out_.op(is_in_buffer(pointer) ? Op::add : Op::ptr_add, {address, bytes}, flags);
  return pointer;
}

void Translator::access_chain(In inst) {
  const auto index_at = [&](uint32_t id) {
    const Scalar index = scalar(id);
    return extended(out_, index, Sign::extend)[0];
  };
  Entity result = pointer(inst[2]);
  Words indices = inst.from(3);
  if (inst.opcode == spv::OpPtrAccessChain || inst.opcode == spv::OpInBoundsPtrAccessChain) {
    if (result.points_to_descriptors()) refuse();
    Value step = index_at(inst[3]);
    // This index alone may be negative, which `checked_offset` allows a b64 to be.
    if (is_checked(result)) step = resize(out_, scalar(inst[3]), 64, Sign::extend).value();
    result = advanced(result, *result.pointee, step, stride_of(result));
    indices = inst.from(4);
  }
  for (const uint32_t id : indices) {
    const DataType& whole = *result.pointee;
    if (result.points_to_descriptors()) {
      if (whole.form != Form::array) fail_malformed();
      result.pointee = whole.child;
      choose_descriptor(result, index_at(id));
    } else if (whole.form == Form::structure) {
      const uint64_t index = constant(id);
      if (index >= whole.members.size()) fail_malformed();
      result = advanced(result, *whole.members[index].type, out_.b32(1), whole.members[index].offset);
    } else {
      if (whole.child == nullptr || whole.is_opaque()) fail_malformed();
      result = advanced(result, *whole.child, index_at(id), whole.stride);
    }
  }
  result.type = &type(inst[0]);
  if (result.type->form != Form::pointer) fail_malformed();
  result.source = nullptr;
  entity(inst[1]) = result;
}

/// Applies, and takes from `operands`, one set of memory operands.
Entity Translator::with_operands(Entity pointer, Words& operands) {
  const auto take = [&] {
    if (operands.empty()) fail_malformed();
    const uint32_t word = operands[0];
    operands = operands.subspan(1);
    return word;
  };
  if (operands.empty()) return pointer;
  const uint32_t mask = take();
  Access& access = pointer.access;
  if ((mask & spv::MemoryAccessVolatileMask) != 0) access.flags |= AccessFlag::is_volatile;
  if ((mask & spv::MemoryAccessNontemporalMask) != 0) access.flags |= AccessFlag::nontemporal;
  if ((mask & spv::MemoryAccessAlignedMask) != 0) access.align_log2 = std::countr_zero(take() | kMaxAlign);
  for (const uint32_t bit :
       {spv::MemoryAccessMakePointerAvailableMask, spv::MemoryAccessMakePointerVisibleMask}) {
    if ((mask & bit) == 0) continue;
    access.scope = scope(take());
    access.ordering = Ordering::relaxed;
  }
  return pointer;
}

Value Translator::address_of(const Entity& pointer) {
  if (!is_in_buffer(pointer)) return pointer.parts[0];
  return out_.op(Op::ptr_add, {pointer.parts[0], out_.emit(Op::zext, Type::b64, {pointer.parts[1]})});
}

/// In elements, as a b64.
Value Translator::difference(const Entity& left, const Entity& right) {
  if (left.points_to_descriptors() || left.type->points_into(spv::StorageClassImage)) refuse();
  const uint64_t stride = stride_of(left);
  if (stride == 0 || stride > INT32_MAX || left.parts.size() != right.parts.size()) fail_malformed();
  const bool share_base = is_in_buffer(left) && left.parts[0] == right.parts[0];
  const auto position = [&](const Entity& pointer) {
    const Value at = share_base ? pointer.parts[1] : address_of(pointer);
    return out_.type_of(at) == Type::b64 ? at : out_.emit(Op::zext, Type::b64, {at});
  };
  const Value from = position(right);
  return out_.with_constant(Op::sdiv, out_.op(Op::sub, {position(left), from}), stride, ir::Flag::exact);
}

bool Translator::is_checked(const Entity& pointer) const {
  return options_.shader.robust_buffers && is_in_buffer(pointer) &&
         pointer.access.space == AddressSpace::global;
}

/// Loads, or stores `stored`.
Value Translator::move_bits(const Entity& pointer, Type type, Value stored) {
  Access access = pointer.access;
  if (is_checked(pointer)) {
    const Value base = pointer.parts[0];
    const Value resource = out_.emit(
        Op::tuple, Type::b128,
        {out_.extract(base, 0),
         out_.with_constant(Op::bit_and, out_.extract(base, 1), low_bits(model::kBufferStrideShift)),
         pointer.parts[2], out_.b32(model::raw_buffer_format(target_))});
    ir::ResourceAccess checked{.scope = access.ordering == Ordering::none ? Scope::lane : access.scope};
    checked.is_volatile = access.flags.has(AccessFlag::is_volatile);
    const std::array operands{resource, pointer.parts[1], out_.b32(0), out_.undef(Type::b32), stored};
    return out_.emit(stored ? Op::buffer_store : Op::buffer_load, stored ? Type::none : type,
                     Parts(operands).first(stored ? 5 : 4), checked);
  }
  if (access.ordering != Ordering::none) {
    // A scalar is aligned to its size in every layout.
    access.align_log2 = std::max<int>(access.align_log2, std::countr_zero(ir::bits_of(type) / 8));
    access.flags |= AccessFlag::one_address_space;
  }
  const ir::InstFlags flags = is_in_buffer(pointer) ? Flag::in_bounds : ir::InstFlags();
  const auto emit = [&] {
    const std::array operands{address_of(pointer), stored};
    return out_.emit(stored ? Op::store : Op::load, stored ? Type::none : type,
                     Parts(operands).first(stored ? 2 : 1), access, flags);
  };
  const bool is_argument =
      !stored && access.space == AddressSpace::constant && fn_.constant_bits(pointer.parts[1]);
  return is_argument ? in_prologue(emit) : emit();
}

void Translator::transfer(const Entity& pointer, std::span<Value> values, bool is_store) {
  charge_work(1);
  const DataType& held = *pointer.pointee;
  if (values.empty()) return;
  const auto transfer_part = [&](const DataType& part, uint64_t offset, uint64_t first_leaf) {
    transfer(advanced(pointer, part, out_.b32(1), offset), values.subspan(first_leaf, part.leaves), is_store);
  };
  if (held.is_opaque()) refuse();
  if (held.form == Form::structure) {
    for (const DataType::Member& member : held.members)
      transfer_part(*member.type, member.offset, member.first_leaf);
    return;
  }
  if (held.form == Form::pointer && !held.is_physical_pointer()) {
    static const DataType kWide{.form = Form::scalar, .element = {64}, .leaves = 1};
    static const DataType kNarrow{.form = Form::scalar, .element = {32}, .leaves = 1};
    for (size_t i = 0; i < values.size(); ++i)
      transfer_part(i == 0 && values.size() > 1 ? kWide : kNarrow, i == 0 ? 0 : 4 + 4 * i, i);
    return;
  }
  if (held.element == kBool && held.form == Form::scalar) {
    if (is_store) {
      move_bits(pointer, Type::b32, out_.emit(Op::zext, Type::b32, {values[0]}));
    } else {
      values[0] = out_.compare_with(ir::IntPredicate::ne, move_bits(pointer, Type::b32, {}), 0);
    }
    return;
  }

  // A vector moves whole, unless it is going to be kept in registers or each component must be atomic.
  const Shape shape{held.element, held.form == Form::vector ? held.count : 1};
  const bool is_whole = held.form == Form::vector && held.element != kBool &&
                        held.stride * 8 == held.element.bits && shape.bytes() <= kWidestAccess &&
                        (shape.bytes() % 4 == 0 || shape.bytes() == 2) &&
                        (pointer.access.space != AddressSpace::scratch || shape.packs()) &&
                        pointer.access.ordering == Ordering::none;
  if (held.child != nullptr && !is_whole) {
    for (uint64_t i = 0; i < held.count; ++i)
      transfer_part(*held.child, i * held.stride, i * held.child->leaves);
    return;
  }
  const Type width = ir::type_of_bits(shape.bits());
  if (is_store) {
    Value bits = shape.lanes == 1 ? values[0] : tuple_of(out_, to_bits(shape, values));
    if (out_.type_of(bits) != width) bits = out_.narrow(bits, width);
    move_bits(pointer, width, bits);
  } else if (const Value bits = move_bits(pointer, width, {});
             shape.lanes == 1 && width == held.element.type()) {
    values[0] = bits;
  } else {
    std::ranges::copy(from_bits(shape, dwords_of(out_, bits)), values.begin());
  }
}

Parts Translator::load(const Entity& pointer) {
  if (pointer.points_to_descriptors()) return load_descriptor(pointer);
  if (pointer.type->points_into(spv::StorageClassImage)) fail_malformed();
  charge_work(pointer.pointee->leaves);
  const std::span<Value> values = out_.allocate(pointer.pointee->leaves);
  transfer(pointer, values, false);
  return values;
}

void Translator::store(const Entity& pointer, Parts values) {
  if (pointer.points_to_descriptors() || pointer.type->points_into(spv::StorageClassImage) ||
      values.size() != pointer.pointee->leaves)
    fail_malformed();
  // Only a table is stored to in this space, with what it holds already.
  if (pointer.access.space == AddressSpace::constant) return;
  const std::span<Value> copy = out_.allocate(values.size());
  std::ranges::copy(values, copy.begin());
  transfer(pointer, copy, true);
}

Scope Translator::scope(uint32_t id) {
  switch (constant(id)) {
    case spv::ScopeInvocation: return Scope::lane;
    case spv::ScopeSubgroup: return Scope::wave;
    case spv::ScopeWorkgroup: return Scope::group;
    case spv::ScopeCrossDevice: return Scope::system;
    default: return Scope::agent;
  }
}

/// Emits what `semantics` has of `half`, which is acquire, release or both.
void Translator::fence(Scope scope, uint32_t semantics, Ordering half) {
  const bool acquires =
      half != Ordering::release && (semantics & (kBothWays | spv::MemorySemanticsAcquireMask)) != 0;
  const bool releases =
      half != Ordering::acquire && (semantics & (kBothWays | spv::MemorySemanticsReleaseMask)) != 0;
  const bool local = (semantics & spv::MemorySemanticsWorkgroupMemoryMask) != 0;
  const bool global = (semantics & kGlobalSemantics) != 0;
  if (!(acquires || releases) || !(local || global) || scope == Scope::lane) return;
  Access access{.space = local && global ? AddressSpace::flat
                         : local         ? AddressSpace::local
                                         : AddressSpace::global,
                .ordering = acquires && releases ? Ordering::acquire_release
                            : acquires           ? Ordering::acquire
                                                 : Ordering::release,
                .scope = global ? scope : std::min(scope, Scope::group)};
  out_.emit(Op::fence, Type::none, {}, access);
}

void Translator::barrier(Scope waiting, Scope ordered, uint32_t semantics) {
  if (waiting > Scope::group) refuse();
  if (waiting < Scope::group) return fence(ordered, semantics, Ordering::acquire_release);
  if (semantics == 0 && !has_vulkan_memory_model_) {
    // Old compilers wrote GLSL's barrier() so, although it orders shared variables.
    semantics = spv::MemorySemanticsAcquireReleaseMask | spv::MemorySemanticsWorkgroupMemoryMask;
    ordered = Scope::group;
  }
  fence(ordered, semantics, Ordering::release);
  out_.emit(Op::barrier, Type::none, {});
  fence(ordered, semantics, Ordering::acquire);
}

/// A relaxed atomic operation between the fences that its semantics ask for.
void Translator::atomic(In inst) {
  const bool is_store = inst.opcode == spv::OpAtomicStore;
  const bool compares = inst.opcode == spv::OpAtomicCompareExchange;
  const unsigned first = is_store ? 0 : 2;
  Entity target = pointer(inst[first]);
  const Element element = target.pointee->element;
  if (target.pointee->form != Form::scalar || element.bits < 32 ||
      target.access.space == AddressSpace::constant)
    refuse();
  const Type width = element.type();
  const bool is_texel = target.type->points_into(spv::StorageClassImage);
  Access& access = target.access;
  access.scope = std::max(scope(inst[first + 1]), Scope::wave);
  access.ordering = Ordering::relaxed;
  access.atomic = atomic_op(inst.opcode).value_or(AtomicOp::swap);
  access.align_log2 = std::countr_zero(element.bits / 8);
  // Vulkan's buffers are device memory, and its float atomics may flush denormals.
  access.flags |= {AccessFlag::one_address_space, AccessFlag::no_fine_grained_memory,
                   AccessFlag::no_remote_memory, AccessFlag::ignore_denormal_mode};
  const bool is_local = access.space == AddressSpace::local;
  const uint32_t semantics = constant(inst[first + 2]) | (is_local ? spv::MemorySemanticsWorkgroupMemoryMask
                                                                   : spv::MemorySemanticsUniformMemoryMask);
  Value data;
  if (inst.opcode == spv::OpAtomicIIncrement || inst.opcode == spv::OpAtomicIDecrement) {
    data = out_.constant(width, 1);
  } else if (inst.opcode != spv::OpAtomicLoad) {
    data = scalar(inst[first + (compares ? 4 : 3)]).value();
  }
  const Value expected = compares ? scalar(inst[7]).value() : Value();

  const auto update = [&] {
    if (is_texel) return out_.keep(image_atomic(target, access, data, expected));
    const Value address = address_of(target);
    if (compares) return out_.keep(out_.emit(Op::compare_swap, width, {address, expected, data}, access));
    return out_.keep(out_.emit(Op::atomic, width, {address, data}, access));
  };
  fence(access.scope, semantics, Ordering::release);
  Value old;
  if (!is_texel && (is_store || !data)) {
    old = move_bits(target, width, data);
  } else if (!is_texel && is_checked(target)) {
    const Value room = out_.op(Op::usub_sat, {target.parts[2], target.parts[1]});
    const Value inside = out_.compare_with(ir::IntPredicate::uge, room, element.bits / 8);
    old = out_.when(inside, out_.keep(out_.constant(width, 0)), update)[0];
  } else {
    old = update()[0];
  }
  fence(access.scope, semantics, Ordering::acquire);
  if (!is_store) define(inst, old);
}

bool Translator::translate_memory(In inst) {
  switch (inst.opcode) {
    case spv::OpAccessChain:
    case spv::OpInBoundsAccessChain:
    case spv::OpPtrAccessChain:
    case spv::OpInBoundsPtrAccessChain: access_chain(inst); break;
    case spv::OpLoad: {
      Words rest = inst.from(3);
      const Entity from = with_operands(pointer(inst[2]), rest);
      define(inst, load(from));
      if (from.pointee->is_opaque()) entity(inst[1]).access = from.access;
      break;
    }
    case spv::OpStore: {
      Words rest = inst.from(2);
      store(with_operands(pointer(inst[0]), rest), parts(inst[1]));
      break;
    }
    case spv::OpCopyMemory: {
      Words rest = inst.from(2);
      const Entity to = with_operands(pointer(inst[0]), rest);
      if (rest.empty()) rest = inst.from(2);
      store(to, load(with_operands(pointer(inst[1]), rest)));
      break;
    }
    case spv::OpArrayLength: {
      const Entity& block = pointer(inst[2]);
      if (!is_in_buffer(block) || inst[3] >= block.pointee->members.size()) fail_malformed();
      const DataType::Member& array = block.pointee->members[inst[3]];
      const Value bytes = out_.with_constant(Op::usub_sat, block.parts[2], array.offset);
      define(inst, out_.with_constant(Op::udiv, bytes, array.type->stride));
      break;
    }
    case spv::OpPtrEqual:
    case spv::OpPtrNotEqual: {
      const Value left = address_of(pointer(inst[2]));
      const bool equal = inst.opcode == spv::OpPtrEqual;
      define(inst, out_.icmp(equal ? ir::IntPredicate::eq : ir::IntPredicate::ne, left,
                             address_of(pointer(inst[3]))));
      break;
    }
    case spv::OpPtrDiff: {
      const Scalar elements = out_.scalar(difference(pointer(inst[2]), pointer(inst[3])), {64});
      define(inst, resize(out_, elements, type(inst[0]).element.bits, Sign::extend).value());
      break;
    }
    case spv::OpControlBarrier: barrier(scope(inst[0]), scope(inst[1]), constant(inst[2])); break;
    case spv::OpMemoryBarrier: fence(scope(inst[0]), constant(inst[1]), Ordering::acquire_release); break;
    default:
      if (!atomic_op(inst.opcode)) return false;
      atomic(inst);
  }
  return true;
}

}  // namespace lanewise::frontend::spirv
