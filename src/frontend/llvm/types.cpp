#include "frontend/llvm/types.h"

#include "frontend/llvm/reader.h"
#include "support/error.h"

namespace lanewise::frontend {
namespace {

/// Changing one lane or member copies the list of parts, so this arbitrary bound limits what one instruction
/// costs.
constexpr uint64_t kMaxParts = 4096;
/// Empty structs have members but no parts, so the members need a bound of their own.
constexpr uint64_t kMaxMembers = 4 * kMaxParts;

[[noreturn]] void refuse(const llvm::Type* type) { fail("the type {} is not supported", spelling(*type)); }

unsigned checked_count(const llvm::Type* type, uint64_t count) {
  if (count > kMaxParts)
    fail("values of type {} are too large: the limit is {} scalars", spelling(*type), kMaxParts);
  return count;
}

uint32_t pointer_bits(unsigned space) {
  switch (space) {
    case kRegionSpace:
    case kLocalSpace:
    case kScratchSpace:
    case kShortConstantSpace: return 32;
    case kFatPointerSpace: return 160;
    case kResourceSpace: return 128;
    case kStridedPointerSpace: return 192;
    default: return 64;
  }
}

Element element_of(const llvm::Type* type) {
  switch (type->getTypeID()) {
    case llvm::Type::IntegerTyID: return {type->getIntegerBitWidth()};
    case llvm::Type::FloatTyID: return kFloat;
    case llvm::Type::DoubleTyID: return kDouble;
    case llvm::Type::HalfTyID: return kHalf;
    case llvm::Type::BFloatTyID: return {16, Kind::bfloat};
    case llvm::Type::X86_FP80TyID: return {80};
    case llvm::Type::FP128TyID:
    case llvm::Type::PPC_FP128TyID: return {128};
    case llvm::Type::PointerTyID: return {pointer_bits(type->getPointerAddressSpace())};
    default: refuse(type);
  }
}

/// `members` counts the steps, as empty structs that share their members are many while holding nothing.
unsigned count_parts(const llvm::Type* type, unsigned depth, uint64_t& members) {
  check_nesting(depth);
  if (++members > kMaxMembers) fail("values with more than {} members are not supported", kMaxMembers);
  if (const auto* array = llvm::dyn_cast<llvm::ArrayType>(type)) {
    const uint64_t length = std::min(array->getNumElements(), kMaxParts + 1);
    return checked_count(type, length * count_parts(array->getElementType(), depth + 1, members));
  }
  if (!type->isStructTy()) return type->isVoidTy() ? 0 : shape_of(type).stored_count();
  unsigned count = 0;
  for (const llvm::Type* member : type->subtypes())
    count = checked_count(type, count + count_parts(member, depth + 1, members));
  return count;
}

void visit_leaves(const llvm::DataLayout& layout, llvm::Type* type, uint64_t offset,
                  llvm::function_ref<void(Shape, uint64_t)> visit) {
  if (auto* record = llvm::dyn_cast<llvm::StructType>(type)) {
    const llvm::StructLayout* members = layout.getStructLayout(record);
    for (unsigned i = 0; i < record->getNumElements(); ++i)
      visit_leaves(layout, record->getElementType(i), offset + members->getElementOffset(i), visit);
  } else if (const auto* array = llvm::dyn_cast<llvm::ArrayType>(type)) {
    const uint64_t stride = allocated_bytes(layout, array->getElementType());
    for (uint64_t i = 0; stride != 0 && i < array->getNumElements(); ++i)
      visit_leaves(layout, array->getElementType(), offset + i * stride, visit);
  } else {
    visit(shape_of(type), offset);
  }
}

}  // namespace

void check_nesting(unsigned depth) {
  if (depth > kMaxNesting) fail("types or constants nested more than {} deep are not supported", kMaxNesting);
}

AddressSpace address_space(unsigned number) {
  switch (number) {
    case kGlobalSpace: return AddressSpace::global;
    case kLocalSpace: return AddressSpace::local;
    case kConstantSpace:
    case kShortConstantSpace: return AddressSpace::constant;
    case kScratchSpace: return AddressSpace::scratch;
    case kRegionSpace: fail("address space 2 is not supported: HSA gives a kernel no global data share");
    case kFatPointerSpace:
    case kResourceSpace:
    case kStridedPointerSpace:
      fail("this use of a buffer resource (address space {}) is not supported", number);
    default: return AddressSpace::flat;
  }
}

void require_no_long_float(const llvm::Type* type) {
  if (is_long_float(type)) fail("arithmetic on the type {} is not supported", spelling(*type));
}

Shape shape_of(const llvm::Type* type) {
  const auto* vector = llvm::dyn_cast<llvm::FixedVectorType>(type);
  const Shape shape = vector ? Shape{element_of(vector->getElementType()), vector->getNumElements()}
                             : Shape{element_of(type)};
  checked_count(type, uint64_t{shape.lanes} * shape.element.limbs());
  return shape;
}

unsigned stored_count(const llvm::Type* type) {
  uint64_t members = 0;
  return count_parts(type, 0, members);
}

void for_each_leaf(const llvm::DataLayout& layout, llvm::Type* type,
                   llvm::function_ref<void(Shape, uint64_t)> visit) {
  if (!type->isAggregateType() || stored_count(type) != 0) visit_leaves(layout, type, 0, visit);
}

void append_stored_types(const llvm::DataLayout& layout, llvm::Type* type, std::vector<Type>& types) {
  if (type->isVoidTy()) return;
  for_each_leaf(layout, type, [&](Shape shape, uint64_t) {
    types.insert(types.end(), shape.stored_count(), shape.stored_type());
  });
}

unsigned member_position(const llvm::Type* aggregate, llvm::ArrayRef<unsigned> indices) {
  unsigned position = 0;
  for (const unsigned index : indices) {
    if (aggregate->isArrayTy()) {
      aggregate = aggregate->getArrayElementType();
      position += index * stored_count(aggregate);
      continue;
    }
    for (const llvm::Type* earlier : aggregate->subtypes().take_front(index))
      position += stored_count(earlier);
    aggregate = aggregate->getStructElementType(index);
  }
  return position;
}

uint64_t allocated_bytes(const llvm::DataLayout& layout, llvm::Type* type) {
  if (!type->isSized() || type->isScalableTy()) refuse(type);
  return layout.getTypeAllocSize(type).getFixedValue();
}

}  // namespace lanewise::frontend
