// Atomic accesses of LLVM 23 and 24, as several of LLVM 22's or as a loop.

#include <llvm/ADT/StringSwitch.h>

#include "frontend/llvm/newer_intrinsics.h"

namespace lanewise::frontend {
namespace {

using llvm::AtomicOrdering;
using llvm::AtomicRMWInst;
using llvm::StringRef;
using llvm::Type;
using llvm::Value;

/// The bound is arbitrary, and limits what one instruction adds.
constexpr unsigned kMostPieces = 256;

struct Atomic {
  const llvm::CallInst& source;
  StringRef operation;  ///< "load", "store", or that of an `atomicrmw`.
  AtomicOrdering ordering = AtomicOrdering::Monotonic;
  llvm::SyncScope::ID scope = llvm::SyncScope::System;
  bool is_volatile = false;
};

std::optional<AtomicRMWInst::BinOp> known_operation(StringRef name) {
  for (unsigned number = AtomicRMWInst::FIRST_BINOP; number <= AtomicRMWInst::LAST_BINOP; ++number) {
    const auto operation = static_cast<AtomicRMWInst::BinOp>(number);
    if (AtomicRMWInst::getOperationName(operation) == name) return operation;
  }
  return std::nullopt;
}

bool needs_loop(StringRef operation) { return operation == "fmaximumnum" || operation == "fminimumnum"; }

/// No instruction promises what these do with a signalling NaN. Gives the old value.
Value* update_in_loop(Builder& build, const Atomic& atomic, Value* address, Value* operand,
                      llvm::Align align) {
  Type* type = operand->getType();
  Type* word = build.getIntNTy(type->getPrimitiveSizeInBits());
  llvm::LoadInst* first = build.CreateAlignedLoad(word, address, align);
  first->setAtomic(AtomicOrdering::Monotonic, atomic.scope);
  llvm::BasicBlock* before = build.GetInsertBlock();
  llvm::BasicBlock* after = before->splitBasicBlock(build.GetInsertPoint());
  llvm::BasicBlock* loop = llvm::BasicBlock::Create(build.getContext(), "", before->getParent(), after);
  before->getTerminator()->setSuccessor(0, loop);

  build.SetInsertPoint(loop);
  llvm::PHINode* expected = build.CreatePHI(word, 2);
  Value* old = build.CreateBitCast(expected, type);
  Value* chosen = build.CreateBinaryIntrinsic(
      atomic.operation == "fmaximumnum" ? llvm::Intrinsic::maximumnum : llvm::Intrinsic::minimumnum, old,
      operand);
  llvm::AtomicCmpXchgInst* swap = build.CreateAtomicCmpXchg(
      address, expected, build.CreateBitCast(chosen, word), align, atomic.ordering,
      llvm::AtomicCmpXchgInst::getStrongestFailureOrdering(atomic.ordering), atomic.scope);
  swap->setVolatile(atomic.is_volatile);
  swap->copyMetadata(atomic.source);
  expected->addIncoming(first, before);
  expected->addIncoming(build.CreateExtractValue(swap, 0), loop);
  build.CreateCondBr(build.CreateExtractValue(swap, 1), after, loop);
  build.SetInsertPoint(after, after->begin());
  return old;
}

/// `operand` is null for a load.
Value* access_whole(Builder& build, const Atomic& atomic, Type* type, Value* address, Value* operand,
                    llvm::Align align) {
  if (needs_loop(atomic.operation)) return update_in_loop(build, atomic, address, operand, align);
  const auto finish = [&](auto* access) -> Value* {
    access->setOrdering(atomic.ordering);
    access->setSyncScopeID(atomic.scope);
    access->setVolatile(atomic.is_volatile);
    access->copyMetadata(atomic.source);
    return access;
  };
  if (operand == nullptr) return finish(build.CreateAlignedLoad(type, address, align));
  const std::optional<AtomicRMWInst::BinOp> operation = known_operation(atomic.operation);
  if (!operation) return finish(build.CreateAlignedStore(operand, address, align));
  return finish(build.CreateAtomicRMW(*operation, address, operand, align, atomic.ordering));
}

/// Accesses each element of a vector by itself. `pieces` is as wide as `type`, and says what an element is.
Value* access_pieces(Builder& build, const Atomic& atomic, Type* type, llvm::FixedVectorType* pieces,
                     Value* address, Value* operand, llvm::Align align) {
  Type* piece = pieces->getElementType();
  const uint64_t bytes = atomic.source.getDataLayout().getTypeAllocSize(piece);
  Value* operands = operand != nullptr ? build.CreateBitCast(operand, pieces) : nullptr;
  Value* results = llvm::PoisonValue::get(pieces);
  for (unsigned i = 0; i < pieces->getNumElements(); ++i) {
    Value* own = operands != nullptr ? build.CreateExtractElement(operands, i) : nullptr;
    Value* result = access_whole(build, atomic, piece, build.CreateConstInBoundsGEP1_32(piece, address, i),
                                 own, llvm::commonAlignment(align, i * bytes));
    if (!result->getType()->isVoidTy()) results = build.CreateInsertElement(results, result, i);
  }
  return build.CreateBitCast(results, type);
}

}  // namespace

Value* rewrite_atomic(Builder& build, llvm::CallInst& call) {
  const auto attribute = [&](StringRef name) { return call.getFnAttr(name).getValueAsString(); };
  const Atomic atomic{call, attribute("operation"),
                      llvm::StringSwitch<AtomicOrdering>(attribute("ordering"))
                          .Case("unordered", AtomicOrdering::Unordered)
                          .Case("monotonic", AtomicOrdering::Monotonic)
                          .Case("acquire", AtomicOrdering::Acquire)
                          .Case("release", AtomicOrdering::Release)
                          .Case("acq_rel", AtomicOrdering::AcquireRelease)
                          .Default(AtomicOrdering::SequentiallyConsistent),
                      call.getContext().getOrInsertSyncScopeID(attribute("scope")),
                      call.hasFnAttr("volatile")};
  const bool loads = atomic.operation == "load";
  const bool stores = atomic.operation == "store";
  if (call.arg_size() != (loads ? 1 : 2)) return nullptr;
  Value* address = call.getArgOperand(stores ? 1 : 0);
  Value* operand = loads ? nullptr : call.getArgOperand(stores ? 0 : 1);
  Type* type = loads ? call.getType() : operand->getType();
  auto* vector = llvm::dyn_cast<llvm::FixedVectorType>(type);
  const bool is_known = needs_loop(atomic.operation) ? type->isFPOrFPVectorTy()
                                                     : loads || stores || known_operation(atomic.operation);
  if (!is_known || !address->getType()->isPointerTy() || !(stores || call.getType() == type) ||
      (vector != nullptr ? vector->getNumElements() > kMostPieces : !type->isFloatingPointTy()))
    return nullptr;
  uint64_t bytes = llvm::PowerOf2Ceil(call.getDataLayout().getTypeStoreSize(type));
  if (call.hasFnAttr("align") && (attribute("align").getAsInteger(10, bytes) || !llvm::isPowerOf2_64(bytes)))
    return nullptr;
  // Two halves have instructions of their own, and one half has none.
  const bool is_one_dword = type->isFPOrFPVectorTy() && type->getPrimitiveSizeInBits() == 32 && bytes >= 4;
  if (vector == nullptr || !call.hasFnAttr("elementwise") || (is_one_dword && atomic.operation == "fadd"))
    return access_whole(build, atomic, type, address, operand, llvm::Align(bytes));
  return access_pieces(build, atomic, type, vector, address, operand, llvm::Align(bytes));
}

/// `(ADDRESS, [DATA,] SCOPE)` is not atomic, but passes the caches within its scope as a relaxed atomic does.
Value* rewrite_scoped_access(Builder& build, llvm::CallInst& call) {
  const bool stores = call.getType()->isVoidTy();
  if (call.arg_size() != (stores ? 3 : 2) || !call.getArgOperand(0)->getType()->isPointerTy()) return nullptr;
  const std::optional<StringRef> scope = string_argument(call, call.arg_size() - 1);
  Value* operand = stores ? call.getArgOperand(1) : nullptr;
  Type* type = stores ? operand->getType() : call.getType();
  const uint64_t bits = type->isIntOrIntVectorTy() ? type->getPrimitiveSizeInBits().getKnownMinValue() : 0;
  if (!scope || type->isScalableTy() || !llvm::isPowerOf2_64(bits) || bits < 8 || bits > 128) return nullptr;
  const unsigned piece = std::min<unsigned>(bits, 64);
  const Atomic atomic{call, stores ? "store" : "load", AtomicOrdering::Monotonic,
                      call.getContext().getOrInsertSyncScopeID(*scope)};
  return access_pieces(build, atomic, type, llvm::FixedVectorType::get(build.getIntNTy(piece), bits / piece),
                       call.getArgOperand(0), operand, llvm::Align(piece / 8));
}

}  // namespace lanewise::frontend
