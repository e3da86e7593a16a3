#include "frontend/llvm/resources.h"

#include "frontend/llvm/fat_pointers.h"
#include "target/model/cache_policy.h"

namespace lanewise::frontend {
namespace {

using Call = const IntrinsicCall&;

constexpr std::pair<std::string_view, AtomicOp> kAtomics[] = {
    {"swap", AtomicOp::swap},
    {"cmpswap", AtomicOp::swap},
    {"add", AtomicOp::add},
    {"sub", AtomicOp::sub},
    {"and", AtomicOp::bit_and},
    {"or", AtomicOp::bit_or},
    {"xor", AtomicOp::bit_xor},
    {"smin", AtomicOp::smin},
    {"smax", AtomicOp::smax},
    {"umin", AtomicOp::umin},
    {"umax", AtomicOp::umax},
    {"inc", AtomicOp::increment},
    {"dec", AtomicOp::decrement},
    {"fadd", AtomicOp::fadd},
    {"fmin", AtomicOp::fmin},
    {"fmax", AtomicOp::fmax},
    {"cond.sub.u32", AtomicOp::conditional_sub},
    {"sub.clamp.u32", AtomicOp::clamped_sub},
    {"add.flt", AtomicOp::fadd},
    {"min.flt", AtomicOp::fmin},
    {"max.flt", AtomicOp::fmax},
    {"pk.add.f16", AtomicOp::packed_half_add},
    {"pk.add.bf16", AtomicOp::packed_bfloat_add},
};

}  // namespace

Parts argument_dwords(Call call, unsigned index) {
  const llvm::Value* argument = call.argument(index);
  if (argument->getType()->isAggregateType()) call.refuse();
  return to_dwords(call.out, shape_of(argument->getType()), call.translator.stored(argument));
}

Parts fitted(Emitter& out, Parts dwords, unsigned count) {
  return out.generate(count,
                      [&](unsigned i) { return i < dwords.size() ? dwords[i] : out.undef(Type::b32); });
}

llvm::Type* loaded_type(Call call) {
  llvm::Type* type = call.source.getType();
  if (!type->isStructTy()) return type;
  if (type->getStructNumElements() != 2 || !type->getStructElementType(1)->isIntegerTy(32)) call.refuse();
  return type->getStructElementType(0);
}

void define_from(Call call, Value loaded) {
  const Shape shape = shape_of(loaded_type(call));
  const Parts all = dwords_of(call.out, loaded);
  const size_t status = call.source.getType()->isStructTy() ? 1 : 0;
  const Parts data =
      from_dwords(call.out, shape, fitted(call.out, all.first(all.size() - status), shape.dwords()));
  call.translator.define_stored(call.source, call.out.join(data, all.last(status)));
}

void set_cache_policy(ir::ResourceAccess& access, uint64_t policy) {
  access.policy = policy & model::kPolicyCacheBits;
  access.is_volatile = (policy & model::kPolicyVolatile) != 0;
}

bool set_atomic(ir::ResourceAccess& access, llvm::StringRef word) {
  const auto* row =
      std::ranges::find(kAtomics, std::string_view(word), [](const auto& known) { return known.first; });
  if (row == std::end(kAtomics)) return false;
  access.atomic = row->second;
  access.compares = word == "cmpswap";
  return true;
}

Value atomic_data(Call call, ir::ResourceAccess& access) {
  const Shape shape = shape_of(call.source.getType());
  if (shape.bits() != 32 && shape.bits() != 64) call.refuse();
  if (access.atomic == AtomicOp::fadd && shape.lanes == 2 && shape.element.bits == 16) {
    access.atomic = shape.element == kHalf ? AtomicOp::packed_half_add : AtomicOp::packed_bfloat_add;
  } else if (access.atomic == AtomicOp::packed_half_add || access.atomic == AtomicOp::packed_bfloat_add) {
    if (shape.bits() != 32) call.refuse();
  } else if (!is_basic_integer(access.atomic) && shape.lanes != 1) {
    call.refuse();
  }
  const Parts first = argument_dwords(call, 0);
  return tuple_of(call.out, access.compares ? call.out.join(first, argument_dwords(call, 1)) : first);
}

}  // namespace lanewise::frontend
