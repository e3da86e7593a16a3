// The map from LLVM's values to lists of ir's, and constants.

#include "frontend/llvm/reader.h"
#include "frontend/llvm/translator.h"
#include "support/error.h"

namespace lanewise::frontend {

Translator::Entry Translator::find(const llvm::Value* value) {
  if (const auto* integer = llvm::dyn_cast<llvm::ConstantInt>(value);
      integer && value->getType()->isIntegerTy())
    return {number(integer->getValue(), shape_of(value->getType()).element)};
  const auto found = values_.find(value);
  const auto* constant = llvm::dyn_cast<llvm::Constant>(value);
  if (constant == nullptr) {
    if (found == values_.end()) fail("the operand {} is not supported", spelling(*value));
    return found->second;
  }
  if (found != values_.end() && found->second.block == out.block()) return found->second;
  check_nesting(++constant_depth_);
  translate_constant(*constant);
  --constant_depth_;
  Entry& entry = values_[value];
  entry.block = out.block();
  return entry;
}

Parts Translator::number(const llvm::APInt& bits, Element element) {
  if (!element.wide()) return out.keep(out.constant(element.type(), bits.getZExtValue()));
  return out.generate(element.limbs(), [&](unsigned limb) {
    return out.b32(bits.getRawData()[limb / 2] >> (32 * (limb % 2)));
  });
}

void Translator::translate_constant(const llvm::Constant& constant) {
  llvm::Type* type = constant.getType();
  if (const auto* symbol = llvm::dyn_cast<llvm::GlobalValue>(&constant)) return translate_symbol(*symbol);
  if (const llvm::Constant* symbol = stands_for(constant)) return define_as(constant, symbol);
  if (const auto* label = llvm::dyn_cast<llvm::BlockAddress>(&constant)) {
    return define_spread(
        constant, integer_constant(out, shape_of(type).bits(), block_address(*label->getBasicBlock())).limbs);
  }
  if (llvm::isa<llvm::ConstantExpr>(constant))
    return translate_operator(llvm::cast<llvm::Operator>(constant));
  if (llvm::isa<llvm::UndefValue>(constant) && !type->isVectorTy())
    return define_stored(constant, undefined(type));
  if (const auto* real = llvm::dyn_cast<llvm::ConstantFP>(&constant); real && !type->isVectorTy())
    return define_spread(constant, number(real->getValue().bitcastToAPInt(), shape_of(type).element));
  if (llvm::isa<llvm::ConstantPointerNull>(constant))
    return define_spread(constant, integer_constant(out, shape_of(type).element.bits, 0).limbs);
  if (!type->isVectorTy() && !type->isAggregateType())
    fail("the constant {} is not supported", spelling(constant));

  // The members of a vector are scalars, so their stored forms in turn are its spread form.
  const Shape shape = type->isVectorTy() ? shape_of(type) : Shape{};
  const std::span<Value> parts =
      out.allocate(type->isVectorTy() ? shape.lanes * shape.element.limbs() : stored_count(type));
  auto next = parts.begin();
  for (unsigned index = 0; next != parts.end(); ++index)
    next = std::ranges::copy(stored(constant.getAggregateElement(index)), next).out;
  define_spread(constant, parts);
}

void Translator::translate_symbol(const llvm::GlobalValue& symbol) {
  if (const llvm::Constant* other = stands_for(symbol)) return define_as(symbol, other);
  const Type type = shape_of(symbol.getType()).element.type();
  Value address;
  if (symbols_.is_null(symbol) && type == Type::b64) {
    address = out.constant(type, 0);
  } else if (const auto* function = llvm::dyn_cast<llvm::Function>(&symbol); function && type == Type::b64) {
    address = out.emit(Op::function_address, type, {}, symbols_.escaping_id(*function));
  } else if (const auto* variable = llvm::dyn_cast<llvm::GlobalVariable>(&symbol)) {
    if (is_dynamic_lds(*variable)) summary.needs.set(Need::dynamic_lds);
    address = out.emit(Op::global_address, type, {}, symbols_.id(*variable));
  } else {
    fail("the symbol '{}' is of a kind that is not supported", std::string_view(symbol.getName()));
  }
  define_spread(symbol, out.keep(address));
}

Parts Translator::stored(const llvm::Value* value) {
  const Entry entry = find(value);
  if (entry.packed || !value->getType()->isVectorTy()) return entry.parts;
  return to_stored(shape_of(value->getType()), entry.parts);
}

Parts Translator::spread(const llvm::Value* value) {
  const Entry entry = find(value);
  if (!entry.packed) return entry.parts;
  const Shape shape = shape_of(value->getType());
  return out.generate(shape.lanes,
                      [&](unsigned index) { return packed_lane(out, shape.element, entry.parts, index); });
}

Scalar Translator::lane(const llvm::Value* value, unsigned index) {
  const Entry entry = find(value);
  const Shape shape = shape_of(value->getType());
  if (entry.packed) return out.scalar(packed_lane(out, shape.element, entry.parts, index), shape.element);
  return shape.lane(entry.parts, shape.lanes == 1 ? 0 : index);
}

bool Translator::is_packed(const llvm::Value* value) const {
  return value->getType()->isVectorTy() && values_.lookup(value).packed;
}

Parts Translator::undefined(llvm::Type* type) {
  types_.clear();
  append_stored_types(layout_, type, types_);
  return out.generate(types_.size(), [&](unsigned index) { return out.undef(types_[index]); });
}

void Translator::define_stored(const llvm::Value& value, Parts parts) {
  values_[&value] = {parts, value.getType()->isVectorTy() && shape_of(value.getType()).packs()};
}

void Translator::define_spread(const llvm::Value& value, Parts parts) { values_[&value] = {parts}; }

void Translator::define_as(const llvm::Value& value, const llvm::Value* source) {
  const Entry entry = find(source);
  values_[&value] = entry;
}

Parts Translator::map_lanes(const llvm::User& user, unsigned count,
                            llvm::function_ref<Scalar(Operands)> compute) {
  std::array<Scalar, 4> operands;
  LW_ASSERT(count >= 1 && count <= operands.size());
  const auto compute_lane = [&](unsigned index) {
    for (unsigned i = 0; i < count; ++i) operands[i] = lane(user.getOperand(i), index);
    return compute(Operands(operands).first(count)).limbs;
  };
  const Parts first = compute_lane(0);
  const auto* vector = llvm::dyn_cast<llvm::FixedVectorType>(user.getOperand(0)->getType());
  if (vector == nullptr) return first;
  const std::span<Value> parts = out.allocate(first.size() * vector->getNumElements());
  for (unsigned index = 0; index < vector->getNumElements(); ++index)
    std::ranges::copy(index == 0 ? first : compute_lane(index), &parts[index * first.size()]);
  return parts;
}

}  // namespace lanewise::frontend
