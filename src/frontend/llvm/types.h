#pragma once

// How LLVM's types break into lists of ir values.

#include <llvm/IR/DataLayout.h>
#include <llvm/IR/DerivedTypes.h>

#include "frontend/common/emit_packing.h"

namespace lanewise::frontend {

/// Types, constants and constant expressions nested deeper than this are refused. The bound is arbitrary, and
/// keeps recursion within a thread's stack.
constexpr unsigned kMaxNesting = 200;
void check_nesting(unsigned depth);

/// LLVM's numbers for address spaces. fat_pointers.h describes the last three.
constexpr unsigned kFlatSpace = 0;
constexpr unsigned kGlobalSpace = 1;
constexpr unsigned kRegionSpace = 2;
constexpr unsigned kLocalSpace = 3;
constexpr unsigned kConstantSpace = 4;
constexpr unsigned kScratchSpace = 5;
constexpr unsigned kShortConstantSpace = 6;  ///< The low half of an address; an attribute gives the high one.
constexpr unsigned kFatPointerSpace = 7;
constexpr unsigned kResourceSpace = 8;
constexpr unsigned kStridedPointerSpace = 9;

/// The memory that a pointer reaches. Past the numbers that AMD has assigned, pointers are flat.
AddressSpace address_space(unsigned number);
inline AddressSpace space_of(const llvm::Type* pointer) {
  return address_space(pointer->getPointerAddressSpace());
}

/// A float of more than 64 bits. No instruction computes with it, so it is carried as an integer.
inline bool is_long_float(const llvm::Type* type) {
  const llvm::Type* element = type->getScalarType();
  return element->isFP128Ty() || element->isX86_FP80Ty() || element->isPPC_FP128Ty();
}
void require_no_long_float(const llvm::Type* type);

/// Of a scalar or vector type. Throws `Error` for a type that is not supported.
Shape shape_of(const llvm::Type* type);

/// The number of ir values in the stored form of any type: an aggregate is its members in turn.
/// Refuses a type with more than a few thousand.
unsigned stored_count(const llvm::Type* type);

/// Calls `visit(shape, byte offset)` for each scalar or vector within a type.
void for_each_leaf(const llvm::DataLayout& layout, llvm::Type* type,
                   llvm::function_ref<void(Shape, uint64_t)> visit);

void append_stored_types(const llvm::DataLayout& layout, llvm::Type* type, std::vector<Type>& types);

/// Where the stored form of the member at `indices` starts within that of the aggregate.
unsigned member_position(const llvm::Type* aggregate, llvm::ArrayRef<unsigned> indices);

/// The bytes that a variable of this type takes.
uint64_t allocated_bytes(const llvm::DataLayout& layout, llvm::Type* type);

}  // namespace lanewise::frontend
