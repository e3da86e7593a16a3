#include "frontend/llvm/newer_intrinsics.h"

#include <llvm/IR/IntrinsicsAMDGPU.h>
#include <llvm/IR/Module.h>

#include "frontend/llvm/async_marks.h"
#include "frontend/llvm/newer_text.h"

namespace lanewise::frontend {
namespace {

namespace id = llvm::Intrinsic;
using llvm::CallInst;
using llvm::Instruction;
using llvm::StringRef;
using llvm::Type;
using llvm::Value;

/// Of the operands that are taken apart here. The bound is arbitrary, and limits what one call adds.
constexpr unsigned kMostLanesOrBits = 1024;

/// Calls one of LLVM 22's, if the types suit it. It takes over the call's metadata.
Value* call_instead(Builder& build, CallInst& call, id::ID intrinsic, llvm::ArrayRef<Value*> arguments) {
  llvm::SmallVector<Type*> parameters;
  for (const Value* argument : arguments) parameters.push_back(argument->getType());
  llvm::SmallVector<Type*> overloads;
  if (!id::getIntrinsicSignature(intrinsic, llvm::FunctionType::get(call.getType(), parameters, false),
                                 overloads))
    return nullptr;
  CallInst* result = build.CreateIntrinsic(intrinsic, overloads, arguments);
  result->copyMetadata(call);
  return result;
}

template <id::ID Intrinsic>
Value* load_asynchronously(Builder& build, CallInst& call) {
  Value* load = call_instead(build, call, Intrinsic, llvm::SmallVector<Value*>(call.args()));
  if (load != nullptr) mark_asynchronous(*llvm::cast<Instruction>(load));
  return load;
}

/// LLVM 24 adds a mask of the kinds of operation that a mark or a wait is for. Only one kind exists on the
/// processors here, and to count a mark or a wait that is for another only waits longer.
Value* set_mark(Builder& build, CallInst& call) {
  if (!call.getType()->isVoidTy()) return nullptr;
  return build.CreateCall(call.getModule()->getOrInsertFunction(kAsyncMark, call.getType()));
}

Value* wait_for_mark(Builder& build, CallInst& call) {
  Value* count = call.arg_empty() ? nullptr : call.getArgOperand(0);
  if (!call.getType()->isVoidTy() || !llvm::isa_and_nonnull<llvm::ConstantInt>(count)) return nullptr;
  return build.CreateCall(
      call.getModule()->getOrInsertFunction(kWaitForAsyncMark, call.getType(), count->getType()), count);
}

/// The number of records may have any width.
Value* make_resource(Builder& build, CallInst& call) {
  llvm::SmallVector<Value*> arguments(call.args());
  if (arguments.size() != 4 || !arguments[2]->getType()->isIntegerTy() ||
      arguments[2]->getType()->isIntegerTy(64))
    return nullptr;
  arguments[2] = build.CreateZExtOrTrunc(arguments[2], build.getInt64Ty());
  return call_instead(build, call, id::amdgcn_make_buffer_rsrc, arguments);
}

Value* load_constant_buffer(Builder& build, CallInst& call) {
  constexpr unsigned kResourceSpace = 8;
  llvm::SmallVector<Value*> arguments(call.args());
  if (arguments.empty() || arguments[0]->getType() != build.getPtrTy(kResourceSpace)) return nullptr;
  arguments[0] = build.CreateBitCast(build.CreatePtrToInt(arguments[0], build.getInt128Ty()),
                                     llvm::FixedVectorType::get(build.getInt32Ty(), 4));
  return call_instead(build, call, id::amdgcn_s_buffer_load, arguments);
}

/// Whether it takes two integers, or vectors of them, of its result's type, and `others` arguments more.
bool is_integer_operator(const CallInst& call, unsigned others = 0) {
  Type* type = call.getType();
  return type->isIntOrIntVectorTy() && type->getScalarSizeInBits() <= kMostLanesOrBits &&
         call.arg_size() == 2 + others && call.getArgOperand(0)->getType() == type &&
         call.getArgOperand(1)->getType() == type;
}

template <bool IsSigned>
Value* multiply_high(Builder& build, CallInst& call) {
  if (!is_integer_operator(call)) return nullptr;
  const auto wide = [&](unsigned i) {
    return build.CreateIntCast(call.getArgOperand(i), call.getType()->getExtendedType(), IsSigned);
  };
  Value* left = wide(0);
  Value* product = build.CreateMul(left, wide(1));
  return build.CreateTrunc(build.CreateLShr(product, call.getType()->getScalarSizeInBits()), call.getType());
}

/// A lane that is masked off divides by 1.
template <Instruction::BinaryOps Opcode>
Value* divide_masked(Builder& build, CallInst& call) {
  if (!is_integer_operator(call, 1) ||
      call.getArgOperand(2)->getType() != call.getType()->getWithNewBitWidth(1))
    return nullptr;
  Value* divisor = build.CreateSelect(call.getArgOperand(2), call.getArgOperand(1),
                                      llvm::ConstantInt::get(call.getType(), 1));
  return build.CreateBinOp(Opcode, call.getArgOperand(0), divisor);
}

/// The bits that move right by 1, 2, 4 and so on when those under `mask` are gathered at the low end
/// (Warren, Hacker's Delight, 7-4).
llvm::SmallVector<Value*> gathering_moves(Builder& build, Value* mask) {
  const unsigned width = mask->getType()->getScalarSizeInBits();
  llvm::SmallVector<Value*> moves;
  Value* gaps = width == 1 ? mask : build.CreateShl(build.CreateNot(mask), 1);
  for (unsigned step = 1; step < width; step *= 2) {
    Value* odd = gaps;
    for (unsigned shift = 1; shift < width; shift *= 2)
      odd = build.CreateXor(odd, build.CreateShl(odd, shift));
    Value* moving = moves.emplace_back(build.CreateAnd(odd, mask));
    Value* staying = build.CreateXor(mask, moving);
    mask = build.CreateOr(staying, build.CreateLShr(moving, step));
    gaps = build.CreateAnd(gaps, build.CreateNot(odd));
  }
  return moves;
}

Value* gather_bits(Builder& build, CallInst& call) {
  if (!is_integer_operator(call)) return nullptr;
  Value* bits = build.CreateAnd(call.getArgOperand(0), call.getArgOperand(1));
  for (const auto [level, move] : llvm::enumerate(gathering_moves(build, call.getArgOperand(1)))) {
    Value* moving = build.CreateAnd(bits, move);
    Value* staying = build.CreateXor(bits, moving);
    bits = build.CreateOr(staying, build.CreateLShr(moving, uint64_t{1} << level));
  }
  return bits;
}

Value* scatter_bits(Builder& build, CallInst& call) {
  if (!is_integer_operator(call)) return nullptr;
  Value* bits = call.getArgOperand(0);
  const llvm::SmallVector<Value*> moves = gathering_moves(build, call.getArgOperand(1));
  for (size_t level = moves.size(); level-- != 0;) {
    Value* changes = build.CreateXor(bits, build.CreateShl(bits, uint64_t{1} << level));
    bits = build.CreateXor(bits, build.CreateAnd(changes, moves[level]));
  }
  return build.CreateAnd(bits, call.getArgOperand(1));
}

template <id::ID Step>
Value* reduce(Builder& build, CallInst& call) {
  const auto* type = call.arg_size() == 1
                         ? llvm::dyn_cast<llvm::FixedVectorType>(call.getArgOperand(0)->getType())
                         : nullptr;
  if (type == nullptr || type->getElementType() != call.getType() || !call.getType()->isFloatingPointTy() ||
      type->getNumElements() > kMostLanesOrBits)
    return nullptr;
  Value* result = build.CreateExtractElement(call.getArgOperand(0), uint64_t{0});
  for (unsigned lane = 1; lane < type->getNumElements(); ++lane)
    result = build.CreateBinaryIntrinsic(Step, result,
                                         build.CreateExtractElement(call.getArgOperand(0), lane), &call);
  return result;
}

/// The integer that is as wide as a scalar, if that fits in `bytes`.
Type* field_type(const CallInst& call, Type* scalar, const Value* bytes) {
  if (!bytes->getType()->isIntegerTy() || !(scalar->isIntOrPtrTy() || scalar->isFloatingPointTy()))
    return nullptr;
  const uint64_t bits = call.getDataLayout().getTypeSizeInBits(scalar);
  return bits <= bytes->getType()->getIntegerBitWidth() ? Type::getIntNTy(call.getContext(), bits) : nullptr;
}

Value* extract_bits(Builder& build, CallInst& call) {
  if (call.arg_size() != 2 || !call.getArgOperand(1)->getType()->isIntegerTy()) return nullptr;
  Value* bytes = call.getArgOperand(0);
  Type* field = field_type(call, call.getType(), bytes);
  if (field == nullptr) return nullptr;
  Value* shifted = build.CreateLShr(bytes, build.CreateZExtOrTrunc(call.getArgOperand(1), bytes->getType()));
  return build.CreateBitOrPointerCast(build.CreateTrunc(shifted, field), call.getType());
}

Value* insert_bits(Builder& build, CallInst& call) {
  Type* type = call.getType();
  if (call.arg_size() != 3 || call.getArgOperand(0)->getType() != type ||
      !call.getArgOperand(2)->getType()->isIntegerTy())
    return nullptr;
  Type* field = field_type(call, call.getArgOperand(1)->getType(), &call);
  if (field == nullptr) return nullptr;
  Value* offset = build.CreateZExtOrTrunc(call.getArgOperand(2), type);
  const auto placed = [&](Value* bits) { return build.CreateShl(build.CreateZExt(bits, type), offset); };
  // The other bits may be poison, which in an integer would spread to these.
  Value* old = build.CreateFreeze(call.getArgOperand(0));
  Value* kept = build.CreateAnd(old, build.CreateNot(placed(llvm::Constant::getAllOnesValue(field))));
  return build.CreateOr(
      kept, placed(build.CreateFreeze(build.CreateBitOrPointerCast(call.getArgOperand(1), field))));
}

struct Row {
  StringRef name;  ///< Without the types.
  Value* (*rewrite)(Builder&, CallInst&);
};

constexpr Row kRows[] = {
    {"llvm.amdgcn.asyncmark", set_mark},
    {"llvm.amdgcn.wait.asyncmark", wait_for_mark},
    {"llvm.amdgcn.av.load", rewrite_scoped_access},
    {"llvm.amdgcn.av.store", rewrite_scoped_access},
    {"llvm.amdgcn.global.load.b128", rewrite_scoped_access},
    {"llvm.amdgcn.global.store.b128", rewrite_scoped_access},
    {"llvm.amdgcn.global.load.async.lds", load_asynchronously<id::amdgcn_global_load_lds>},
    {"llvm.amdgcn.load.async.to.lds", load_asynchronously<id::amdgcn_load_to_lds>},
    {"llvm.amdgcn.raw.buffer.load.async.lds", load_asynchronously<id::amdgcn_raw_buffer_load_lds>},
    {"llvm.amdgcn.raw.ptr.buffer.load.async.lds", load_asynchronously<id::amdgcn_raw_ptr_buffer_load_lds>},
    {"llvm.amdgcn.struct.buffer.load.async.lds", load_asynchronously<id::amdgcn_struct_buffer_load_lds>},
    {"llvm.amdgcn.struct.ptr.buffer.load.async.lds",
     load_asynchronously<id::amdgcn_struct_ptr_buffer_load_lds>},
    {"llvm.amdgcn.make.buffer.rsrc", make_resource},
    {"llvm.amdgcn.ptr.s.buffer.load", load_constant_buffer},
    {"llvm.convert.from.arbitrary.fp", convert_from_arbitrary_float},
    {"llvm.convert.to.arbitrary.fp", convert_to_arbitrary_float},
    {"llvm.masked.sdiv", divide_masked<Instruction::SDiv>},
    {"llvm.masked.srem", divide_masked<Instruction::SRem>},
    {"llvm.masked.udiv", divide_masked<Instruction::UDiv>},
    {"llvm.masked.urem", divide_masked<Instruction::URem>},
    {"llvm.pdep", scatter_bits},
    {"llvm.pext", gather_bits},
    {"llvm.smulh", multiply_high<true>},
    {"llvm.umulh", multiply_high<false>},
    {"llvm.vector.reduce.fmaximumnum", reduce<id::maximumnum>},
    {"llvm.vector.reduce.fminimumnum", reduce<id::minimumnum>},
    {kBitExtract, extract_bits},
    {kBitInsert, insert_bits},
    {kNewerAtomic, rewrite_atomic},
};

const Row* find_row(StringRef name) {
  const Row* row = llvm::find_if(kRows, [&](const Row& known) {
    return name.starts_with(known.name) &&
           (name.size() == known.name.size() || name[known.name.size()] == '.');
  });
  return row == std::end(kRows) ? nullptr : row;
}

/// The intrinsic of LLVM 22 that has since become overloaded on a pointer, as in `llvm.returnaddress.p0`.
id::ID before_overloading(StringRef name) {
  const auto [stem, suffix] = name.rsplit('.');
  unsigned space = 0;
  if (!suffix.starts_with("p") || suffix.drop_front().getAsInteger(10, space)) return id::not_intrinsic;
  const id::ID intrinsic = id::lookupIntrinsicID(stem);
  return intrinsic != id::not_intrinsic && !id::isOverloaded(intrinsic) ? intrinsic : id::not_intrinsic;
}

}  // namespace

std::optional<StringRef> string_argument(const CallInst& call, unsigned index) {
  const auto* argument = llvm::dyn_cast<llvm::MetadataAsValue>(call.getArgOperand(index));
  const llvm::Metadata* held = argument != nullptr ? argument->getMetadata() : nullptr;
  if (const auto* node = llvm::dyn_cast_or_null<llvm::MDNode>(held); node && node->getNumOperands() == 1)
    held = node->getOperand(0);
  const auto* text = llvm::dyn_cast_or_null<llvm::MDString>(held);
  return text != nullptr ? std::optional(text->getString()) : std::nullopt;
}

bool is_newer_intrinsic(StringRef name) {
  if (!name.starts_with("llvm.")) return false;
  return find_row(name) != nullptr || before_overloading(name) != id::not_intrinsic;
}

void rewrite_newer_intrinsic(llvm::Function& declaration) {
  const Row* row = find_row(declaration.getName());
  const id::ID earlier = before_overloading(declaration.getName());
  if (row == nullptr && earlier == id::not_intrinsic) return;
  for (llvm::Use& use : llvm::make_early_inc_range(declaration.uses())) {
    auto* call = llvm::dyn_cast<CallInst>(use.getUser());
    if (call == nullptr || !call->isCallee(&use) || llvm::is_contained(call->args(), &declaration)) continue;
    Builder build(call);
    Value* result = row != nullptr
                        ? row->rewrite(build, *call)
                        : call_instead(build, *call, earlier, llvm::SmallVector<Value*>(call->args()));
    if (result == nullptr) continue;
    if (!call->use_empty()) call->replaceAllUsesWith(result);
    call->eraseFromParent();
  }
  if (declaration.use_empty()) declaration.eraseFromParent();
}

}  // namespace lanewise::frontend
