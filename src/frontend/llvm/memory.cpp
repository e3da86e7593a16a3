// Addresses, private variables, loads, stores and atomics.

#include <llvm/IR/GetElementPtrTypeIterator.h>

#include "frontend/llvm/attributes.h"
#include "frontend/llvm/fat_pointers.h"
#include "frontend/llvm/translator.h"
#include "support/bits.h"
#include "support/error.h"

namespace lanewise::frontend {
namespace {

using ir::Flag;
using llvm::AtomicRMWInst;

/// Keeps sizes within 32 bits. Selection applies the processor's much lower limit on scratch.
constexpr uint64_t kMaxSlotBytes = 1 << 30;

constexpr std::pair<std::string_view, Scope> kScopes[] = {
    {"", Scope::system},         {"agent", Scope::agent},    {"cluster", Scope::agent},
    {"workgroup", Scope::group}, {"wavefront", Scope::wave}, {"singlethread", Scope::lane},
};

constexpr std::pair<AtomicRMWInst::BinOp, AtomicOp> kAtomicOps[] = {
    {AtomicRMWInst::Xchg, AtomicOp::swap},
    {AtomicRMWInst::Add, AtomicOp::add},
    {AtomicRMWInst::Sub, AtomicOp::sub},
    {AtomicRMWInst::And, AtomicOp::bit_and},
    {AtomicRMWInst::Nand, AtomicOp::nand},
    {AtomicRMWInst::Or, AtomicOp::bit_or},
    {AtomicRMWInst::Xor, AtomicOp::bit_xor},
    {AtomicRMWInst::Max, AtomicOp::smax},
    {AtomicRMWInst::Min, AtomicOp::smin},
    {AtomicRMWInst::UMax, AtomicOp::umax},
    {AtomicRMWInst::UMin, AtomicOp::umin},
    {AtomicRMWInst::FAdd, AtomicOp::fadd},
    {AtomicRMWInst::FSub, AtomicOp::fsub},
    {AtomicRMWInst::FMax, AtomicOp::fmax},
    {AtomicRMWInst::FMin, AtomicOp::fmin},
    {AtomicRMWInst::UIncWrap, AtomicOp::increment},
    {AtomicRMWInst::UDecWrap, AtomicOp::decrement},
};

Ordering ordering_of(llvm::AtomicOrdering ordering) {
  switch (ordering) {
    case llvm::AtomicOrdering::NotAtomic: return Ordering::none;
    case llvm::AtomicOrdering::Acquire: return Ordering::acquire;
    case llvm::AtomicOrdering::Release: return Ordering::release;
    case llvm::AtomicOrdering::AcquireRelease: return Ordering::acquire_release;
    case llvm::AtomicOrdering::SequentiallyConsistent: return Ordering::sequential;
    default: return Ordering::relaxed;
  }
}

void set_ordering(Access& access, const llvm::Instruction& source, llvm::AtomicOrdering ordering,
                  llvm::SyncScope::ID scope) {
  const llvm::StringRef full_name = source.getContext().getSyncScopeName(scope).value_or("?");
  llvm::StringRef name = full_name;
  access.flags.set(AccessFlag::one_address_space,
                   name.consume_back("-one-as") || name.consume_back("one-as"));
  const auto* row =
      std::ranges::find(kScopes, std::string_view(name), [](const auto& known) { return known.first; });
  if (row == std::end(kScopes))
    fail("the synchronization scope '{}' is not supported", std::string_view(full_name));
  access.scope = row->second;
  access.ordering = ordering_of(ordering);
}

/// `!noalias.addrspace` lists ranges of address spaces that the pointer is not in.
bool excludes_scratch(const llvm::Instruction& source) {
  const llvm::MDNode* bounds = source.getMetadata(llvm::LLVMContext::MD_noalias_addrspace);
  const auto bound = [&](unsigned i) {
    return llvm::mdconst::extract<llvm::ConstantInt>(bounds->getOperand(i))->getZExtValue();
  };
  for (unsigned i = 0; bounds != nullptr && i + 1 < bounds->getNumOperands(); i += 2)
    if (bound(i) <= kScratchSpace && kScratchSpace < bound(i + 1)) return true;
  return false;
}

/// Makes the access that of an atomic instruction on a value of this shape.
void make_atomic(Access& access, const llvm::Instruction& source, Shape shape, llvm::AtomicOrdering ordering,
                 llvm::SyncScope::ID scope) {
  if (shape.bits() > 64) fail("atomic operations on {} bits are not supported", shape.bits());
  if (access.align() < shape.bytes())
    fail("atomic operations that are not aligned to their size are not supported");
  set_ordering(access, source, ordering, scope);
  access.flags.set(AccessFlag::invariant, false);
  access.flags.set(AccessFlag::no_fine_grained_memory, source.hasMetadata("amdgpu.no.fine.grained.memory"));
  access.flags.set(AccessFlag::ignore_denormal_mode, source.hasMetadata("amdgpu.ignore.denormal.mode"));
  access.flags.set(AccessFlag::no_remote_memory, source.hasMetadata("amdgpu.no.remote.memory"));
  access.flags.set(AccessFlag::not_scratch, access.space == AddressSpace::flat && excludes_scratch(source));
}

/// The spaces that a fence's `amdgpu-synchronize-as` tags name. The node is one tag or a list of them.
AddressSpace fenced_space(const llvm::MDNode* tags) {
  bool local = false;
  bool global = false;
  const auto read_tag = [&](const llvm::MDNode* tag) {
    if (tag == nullptr || tag->getNumOperands() != 2 ||
        !tag->getOperand(0).equalsStr("amdgpu-synchronize-as"))
      return;
    local |= tag->getOperand(1).equalsStr("local");
    global |= tag->getOperand(1).equalsStr("global");
  };
  read_tag(tags);
  if (tags != nullptr)
    for (const llvm::MDOperand& tag : tags->operands()) read_tag(llvm::dyn_cast_or_null<llvm::MDNode>(tag));
  return local == global ? AddressSpace::flat : local ? AddressSpace::local : AddressSpace::global;
}

/// The stored form as the one b8, b16, b32 or b64 that memory holds.
Value to_word(Emitter& out, Shape shape, Parts stored) {
  const Type type = ir::type_of_bits(shape.bits());
  if (out.type_of(stored[0]) == type) return stored[0];
  const Parts dwords = to_dwords(out, shape, stored);
  return type == Type::b64 ? out.pair(dwords[0], dwords[1]) : out.narrow(dwords[0], type);
}

Parts from_word(Emitter& out, Shape shape, Value word) {
  if (out.type_of(word) == shape.stored_type()) return out.keep(word);
  if (out.type_of(word) == Type::b64)
    return from_dwords(out, shape, scalar_to_dwords(out, out.scalar(word, {64})));
  return from_dwords(out, shape, out.keep(out.emit(Op::anyext, Type::b32, {word})));
}

Scalar word_as_integer(Emitter& out, Value word) {
  const Element element{ir::bits_of(out.type_of(word))};
  return {from_word(out, {element}, word), element};
}

Value same_words(Emitter& out, Value left, Value right) {
  const Scalar first = word_as_integer(out, left);
  return integer_compare(out, ir::IntPredicate::eq, first, word_as_integer(out, right));
}

Value compare_swap(Emitter& out, MemoryRef ref, Value expected, Value desired) {
  if (ref.resource && out.type_of(expected) < Type::b32)
    return swap_within_dword(out, ref, expected, desired);
  if (ref.resource) return update_through_fat_pointer(out, ref, desired, expected);
  return out.emit(Op::compare_swap, out.type_of(expected), {ref.address, expected, desired}, ref.access);
}

std::optional<AtomicOp> atomic_op_for(AtomicRMWInst::BinOp operation, Shape shape) {
  const bool is_bfloat = shape.element.kind == Kind::bfloat;
  if (operation == AtomicRMWInst::FAdd && shape.lanes == 2 && shape.element.bits == 16)
    return is_bfloat ? AtomicOp::packed_bfloat_add : AtomicOp::packed_half_add;
  if (operation != AtomicRMWInst::Xchg && (shape.lanes != 1 || is_bfloat)) return std::nullopt;
  const auto* row = std::ranges::find(kAtomicOps, operation, [](const auto& known) { return known.first; });
  return row != std::end(kAtomicOps) ? std::optional(row->second) : std::nullopt;
}

/// One lane of an update for which ir has no atomic operation.
Scalar updated(Emitter& out, AtomicRMWInst::BinOp operation, Scalar old, Scalar operand) {
  switch (operation) {
    case AtomicRMWInst::FAdd: return float_operation(out, Op::fadd, std::array{old, operand}, {});
    case AtomicRMWInst::FSub: return float_operation(out, Op::fsub, std::array{old, operand}, {});
    case AtomicRMWInst::FMin: return float_min_max(out, Op::fmin, NanRule::ignore, old, operand, {});
    case AtomicRMWInst::FMax: return float_min_max(out, Op::fmax, NanRule::ignore, old, operand, {});
    case AtomicRMWInst::FMinimum: return float_min_max(out, Op::fmin, NanRule::propagate, old, operand, {});
    case AtomicRMWInst::FMaximum: return float_min_max(out, Op::fmax, NanRule::propagate, old, operand, {});
    case AtomicRMWInst::Nand:
      return integer_binary(out, Op::bit_xor, integer_binary(out, Op::bit_and, old, operand),
                            integer_constant(out, old.bits(), -1));
    case AtomicRMWInst::Xchg: return operand;
    case AtomicRMWInst::Add: return integer_binary(out, Op::add, old, operand);
    case AtomicRMWInst::Sub: return integer_binary(out, Op::sub, old, operand);
    case AtomicRMWInst::And: return integer_binary(out, Op::bit_and, old, operand);
    case AtomicRMWInst::Or: return integer_binary(out, Op::bit_or, old, operand);
    case AtomicRMWInst::Xor: return integer_binary(out, Op::bit_xor, old, operand);
    case AtomicRMWInst::Max: return integer_binary(out, Op::smax, old, operand);
    case AtomicRMWInst::Min: return integer_binary(out, Op::smin, old, operand);
    case AtomicRMWInst::UMax: return integer_binary(out, Op::umax, old, operand);
    case AtomicRMWInst::UMin: return integer_binary(out, Op::umin, old, operand);
    case AtomicRMWInst::UIncWrap:
      return out.choose(integer_compare(out, ir::IntPredicate::uge, old, operand),
                        integer_constant(out, old.bits(), 0),
                        integer_binary(out, Op::add, old, integer_constant(out, old.bits(), 1)));
    case AtomicRMWInst::UDecWrap:
      // Zero wraps to the largest number, and so gives the operand too.
      return integer_binary(out, Op::umin, operand,
                            integer_binary(out, Op::sub, old, integer_constant(out, old.bits(), 1)));
    case AtomicRMWInst::USubSat: return integer_binary(out, Op::usub_sat, old, operand);
    case AtomicRMWInst::USubCond: {
      const Value fits = integer_compare(out, ir::IntPredicate::uge, old, operand);
      return out.choose(fits, integer_binary(out, Op::sub, old, operand), old);
    }
    default:
      fail("atomicrmw {} is not supported on this type",
           std::string_view(AtomicRMWInst::getOperationName(operation)));
  }
}

/// Expands an atomic update into a compare-and-swap loop. Gives the old word.
Value update_by_compare_swap(Emitter& out, MemoryRef ref, Shape shape, AtomicRMWInst::BinOp operation,
                             Parts operand) {
  const Access initial_load{.space = ref.access.space,
                            .align_log2 = ref.access.align_log2,
                            .ordering = Ordering::relaxed,
                            .scope = ref.access.scope};
  const Value guess =
      to_word(out, shape, load_value(out, {ref.address, initial_load, ref.resource, ref.index}, shape));
  return out.repeat(out.keep(guess), [&](Parts expected) {
    const Parts old = from_word(out, shape, expected[0]);
    const Parts lanes = out.generate(shape.lanes, [&](unsigned i) {
      const Value lane = shape.packs() ? packed_lane(out, shape.element, old, i) : old[i];
      return updated(out, operation, out.scalar(lane, shape.element), shape.lane(operand, i)).value();
    });
    const Value found = compare_swap(out, ref, expected[0],
                                     to_word(out, shape, shape.packs() ? pack(out, shape, lanes) : lanes));
    return Emitter::Iteration{out.keep(found),
                              out.with_constant(Op::bit_xor, same_words(out, found, expected[0]), 1)};
  })[0];
}

bool is_global_memory(AddressSpace space) {
  return space == AddressSpace::global || space == AddressSpace::constant;
}

}  // namespace

Value Translator::complete_address(Value low) {
  uint32_t high = 0;
  const llvm::StringRef given = attribute(source_, "amdgpu-32bit-address-high-bits");
  if (!given.empty() && given.getAsInteger(0, high)) fail("amdgpu-32bit-address-high-bits is not a number");
  return out.pair(low, out.b32(high));
}

Scalar Translator::cast_pointer(Scalar pointer, const llvm::Operator& cast) {
  const llvm::Value* operand = cast.getOperand(0);
  const unsigned from = operand->getType()->getPointerAddressSpace();
  const unsigned to = cast.getType()->getPointerAddressSpace();
  const Element result = shape_of(cast.getType()).element;
  if (result.wide() && llvm::isa<llvm::ConstantPointerNull>(operand))
    return integer_constant(out, result.bits, 0);
  if (pointer.element.wide() && result.wide() && (from != kStridedPointerSpace || to == kResourceSpace))
    return {cast_buffer_pointer(out, pointer.limbs, result.limbs()), result};
  if (from == kRegionSpace || to == kRegionSpace) return out.scalar(out.undef(result.type()), result);
  const Value address =
      cast_address(out, from == kShortConstantSpace ? complete_address(pointer.value()) : pointer.value(),
                   address_space(from), address_space(to));
  return out.scalar(to == kShortConstantSpace ? out.extract(address, 0) : address, result);
}

MemoryRef Translator::memory_ref(const llvm::Value* pointer, llvm::Align align, bool is_volatile,
                                 unsigned lane_index) {
  const unsigned space = pointer->getType()->getPointerAddressSpace();
  const bool is_fat = space == kFatPointerSpace || space == kStridedPointerSpace;
  constexpr unsigned kMaxAlignLog2 = 16;  // No access gains from more, and `Access::align` must not overflow.
  Access access{.space = is_fat ? AddressSpace::buffer : space_of(pointer->getType()),
                .align_log2 = static_cast<uint8_t>(std::min(llvm::Log2(align), kMaxAlignLog2)),
                .alias_scope = provenance_.of(pointer).alias_scope};
  if (access.space == AddressSpace::constant) access.space = AddressSpace::global;
  access.flags.set(AccessFlag::is_volatile, is_volatile);
  const Parts address = lane(pointer, lane_index).limbs;
  if (!is_fat) return {space == kShortConstantSpace ? complete_address(address[0]) : address[0], access};
  return {address[0], access, tuple_of(out, address.last(model::kBufferResourceDwords)),
          space == kStridedPointerSpace ? address[1] : Value()};
}

MemoryRef Translator::load_ref(const llvm::Value* pointer, llvm::Align align, bool is_volatile) {
  MemoryRef from = memory_ref(pointer, align, is_volatile);
  if (is_volatile || !is_global_memory(from.access.space)) return from;
  from.access.space = space_of(pointer->getType());
  from.access.flags.set(AccessFlag::invariant,
                        from.access.space == AddressSpace::constant || provenance_.of(pointer).never_written);
  return from;
}

/// In a fat pointer, only the offset moves.
void Translator::translate_element_address(const llvm::GEPOperator& source) {
  if (source.getPointerAddressSpace() == kResourceSpace)
    fail("offsets from a buffer resource are not supported");
  const Shape shape = shape_of(source.getType());
  const unsigned limbs = shape.element.limbs();
  define_spread(source, out.generate(size_t{shape.lanes} * limbs, [&](unsigned part) {
    return part % limbs == 0 ? element_address(source, part / limbs)
                             : lane(source.getPointerOperand(), part / limbs).limbs[part % limbs];
  }));
}

/// Adds each variable offset in turn and all constant ones last, where they can fold into an access.
Value Translator::element_address(const llvm::GEPOperator& source, unsigned lane_index) {
  Scalar base = lane(source.getPointerOperand(), lane_index);
  if (base.element.wide()) base = {base.limbs.first(1), {32}};
  ir::InstFlags scaling;
  scaling.set(Flag::no_unsigned_wrap, source.hasNoUnsignedWrap());
  ir::InstFlags adding = scaling;
  scaling.set(Flag::no_signed_wrap, source.hasNoUnsignedSignedWrap());
  adding.set(Flag::in_bounds, source.isInBounds());

  llvm::SmallVector<Value, 4> offsets;
  uint64_t constant = 0;
  for (auto step = llvm::gep_type_begin(source), end = llvm::gep_type_end(source); step != end; ++step) {
    if (llvm::StructType* record = step.getStructTypeOrNull()) {
      const uint64_t member =
          llvm::cast<llvm::Constant>(step.getOperand())->getUniqueInteger().getZExtValue();
      constant += layout_.getStructLayout(record)->getElementOffset(member).getKnownMinValue();
      continue;
    }
    const llvm::TypeSize size = step.getSequentialElementStride(layout_);
    if (size.isScalable()) fail("scalable vectors are not supported");
    const uint64_t stride = size.getFixedValue() & low_bits(base.bits());
    if (stride == 0) continue;
    const Value index = resize(out, lane(step.getOperand(), lane_index), base.bits(), Sign::extend).value();
    if (const auto known = fn_.constant_bits(index)) {
      constant += *known * stride;
      continue;
    }
    // Moving a constant offset to the end may take this partial address outside the object, unless no offset
    // is negative.
    if (constant != 0 && !source.hasNoUnsignedWrap()) adding.set(Flag::in_bounds, false);
    offsets.push_back(std::has_single_bit(stride)
                          ? out.with_constant(Op::shl, index, std::countr_zero(stride), scaling)
                          : out.with_constant(Op::mul, index, stride, scaling));
  }
  if ((constant & low_bits(base.bits())) != 0) offsets.push_back(out.constant(base.element.type(), constant));
  Value address = base.value();
  for (const Value offset : offsets) address = out.op(Op::ptr_add, {address, offset}, adding);
  return address;
}

Value Translator::new_slot(uint64_t bytes, llvm::Align align) {
  if (std::max(bytes, align.value()) > kMaxSlotBytes)
    fail("a private variable of {} bytes is too large", bytes);
  const ir::StackSlotId slot =
      fn_.slots.add({static_cast<uint32_t>(bytes), static_cast<uint32_t>(align.value())});
  return out.emit(Op::slot_address, Type::b32, {}, slot);
}

void Translator::translate_alloca(const llvm::AllocaInst& source) {
  Value address;
  if (source.isStaticAlloca()) {
    const uint64_t count = llvm::cast<llvm::ConstantInt>(source.getArraySize())->getLimitedValue();
    address = new_slot(llvm::SaturatingMultiply(count, allocated_bytes(layout_, source.getAllocatedType())),
                       source.getAlign());
  } else {
    address = grow_stack(source);
  }
  define_spread(source,
                out.keep(cast_address(out, address, AddressSpace::scratch, space_of(source.getType()))));
}

Parts Translator::load_members(llvm::Type* type, MemoryRef from) {
  const std::span<Value> parts = out.allocate(stored_count(type));
  auto next = parts.begin();
  for_each_leaf(layout_, type, [&](Shape shape, uint64_t offset) {
    next = std::ranges::copy(load_value(out, offset_ref(out, from, offset), shape), next).out;
  });
  return parts;
}

void Translator::store_members(llvm::Type* type, MemoryRef to, Parts parts) {
  for_each_leaf(layout_, type, [&](Shape shape, uint64_t offset) {
    store_value(out, offset_ref(out, to, offset), shape, parts.first(shape.stored_count()));
    parts = parts.subspan(shape.stored_count());
  });
}

void Translator::translate_load(const llvm::LoadInst& source) {
  llvm::Type* type = source.getType();
  MemoryRef from = load_ref(source.getPointerOperand(), source.getAlign(), source.isVolatile());
  lds_tags.tag(from.access.alias_scope, source, source.getPointerOperand());
  from.access.flags.set(AccessFlag::nontemporal, source.hasMetadata(llvm::LLVMContext::MD_nontemporal));
  if (is_global_memory(from.access.space) && !source.isVolatile() &&
      source.hasMetadata(llvm::LLVMContext::MD_invariant_load))
    from.access.flags.set(AccessFlag::invariant);
  if (source.isAtomic()) {
    if (is_global_memory(from.access.space)) from.access.space = AddressSpace::global;
    make_atomic(from.access, source, shape_of(type), source.getOrdering(), source.getSyncScopeID());
  }
  define_stored(source,
                type->isAggregateType() ? load_members(type, from) : load_value(out, from, shape_of(type)));
}

void Translator::translate_store(const llvm::StoreInst& source) {
  llvm::Type* type = source.getValueOperand()->getType();
  MemoryRef to = memory_ref(source.getPointerOperand(), source.getAlign(), source.isVolatile());
  lds_tags.tag(to.access.alias_scope, source, source.getPointerOperand());
  to.access.flags.set(AccessFlag::nontemporal, source.hasMetadata(llvm::LLVMContext::MD_nontemporal));
  if (source.isAtomic())
    make_atomic(to.access, source, shape_of(type), source.getOrdering(), source.getSyncScopeID());
  store_members(type, to, stored(source.getValueOperand()));
}

void Translator::translate_atomic(const AtomicRMWInst& source) {
  const Shape shape = shape_of(source.getType());
  MemoryRef at = memory_ref(source.getPointerOperand(), source.getAlign(), source.isVolatile());
  lds_tags.tag(at.access.alias_scope, source, source.getPointerOperand());
  make_atomic(at.access, source, shape, source.getOrdering(), source.getSyncScopeID());
  const std::optional<AtomicOp> op = atomic_op_for(source.getOperation(), shape);
  Value old;
  if (op && (!at.resource || (has_buffer_atomic(*op) && shape.bits() >= 32))) {
    at.access.atomic = *op;
    const Value operand = to_word(out, shape, stored(source.getValOperand()));
    // An atomicrmw has no fast-math flags of its own.
    ir::InstFlags flags;
    flags.set(ir::Flag::reassociate,
              source.isFloatingPointOperation() &&
                  source.getFunction()->getFnAttribute("unsafe-fp-math").getValueAsString() == "true");
    old = at.resource ? update_through_fat_pointer(out, at, operand)
                      : out.emit(Op::atomic, out.type_of(operand), {at.address, operand}, at.access, flags);
  } else {
    old = update_by_compare_swap(out, at, shape, source.getOperation(), spread(source.getValOperand()));
  }
  define_stored(source, from_word(out, shape, old));
}

void Translator::translate_compare_swap(const llvm::AtomicCmpXchgInst& source) {
  const Shape shape = shape_of(source.getCompareOperand()->getType());
  MemoryRef at = memory_ref(source.getPointerOperand(), source.getAlign(), source.isVolatile());
  lds_tags.tag(at.access.alias_scope, source, source.getPointerOperand());
  make_atomic(at.access, source, shape, source.getMergedOrdering(), source.getSyncScopeID());
  const Value expected = to_word(out, shape, stored(source.getCompareOperand()));
  const Value found = compare_swap(out, at, expected, to_word(out, shape, stored(source.getNewValOperand())));
  const Parts old = from_word(out, shape, found);
  define_stored(source, out.join(old, out.keep(same_words(out, found, expected))));
}

void Translator::translate_fence(const llvm::FenceInst& source) {
  Access access{.space = fenced_space(source.getMetadata(llvm::LLVMContext::MD_mmra))};
  set_ordering(access, source, source.getOrdering(), source.getSyncScopeID());
  out.emit(Op::fence, Type::none, {}, access);
}

}  // namespace lanewise::frontend
