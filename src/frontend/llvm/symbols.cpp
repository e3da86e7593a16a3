#include "frontend/llvm/symbols.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/Operator.h>

#include <cstring>

#include "frontend/llvm/check_settings.h"
#include "frontend/llvm/reader.h"
#include "frontend/llvm/types.h"
#include "support/error.h"
#include "support/format.h"

namespace lanewise::frontend {
namespace {

/// Code reaches data by 32-bit offsets.
constexpr uint64_t kMaxVariableBytes = uint64_t{1} << 31;

[[noreturn]] void refuse_undefined(const llvm::GlobalValue& symbol) {
  fail("the {} '{}' is not defined: link its library into the module first",
       llvm::isa<llvm::Function>(symbol) ? "function" : "variable", std::string_view(symbol.getName()));
}

/// Writes a constant into a variable's initial value.
class Initializer {
 public:
  Initializer(const llvm::GlobalVariable& variable, Symbols& symbols, ir::Global& global)
      : variable_(variable), layout_(variable.getDataLayout()), symbols_(symbols), global_(global) {}

  void write(const llvm::Constant& constant, uint64_t offset, unsigned depth = 0) {
    check_nesting(depth);
    if (constant.isNullValue() || llvm::isa<llvm::UndefValue>(constant)) return;
    llvm::Type* type = constant.getType();
    if (const auto* data = llvm::dyn_cast<llvm::ConstantDataSequential>(&constant)) {
      write_bytes(data->getRawDataValues(), offset);
    } else if (auto* record = llvm::dyn_cast<llvm::StructType>(type)) {
      const llvm::StructLayout* members = layout_.getStructLayout(record);
      for (unsigned i = 0; i < record->getNumElements(); ++i)
        write(member(constant, i), offset + members->getElementOffset(i), depth + 1);
    } else if (type->isArrayTy()) {
      const uint64_t stride = allocated_bytes(layout_, type->getArrayElementType());
      for (unsigned i = 0; i < type->getArrayNumElements(); ++i)
        write(member(constant, i), offset + i * stride, depth + 1);
    } else {
      const Shape shape = shape_of(type);
      llvm::APInt bits(8 * shape.bytes(), 0);
      for (unsigned i = 0; i < shape.lanes; ++i) {
        const unsigned first = i * shape.element.bits;
        bits.insertBits(scalar_bits(type->isVectorTy() ? member(constant, i) : constant, offset + first / 8),
                        first);
      }
      write_bytes({reinterpret_cast<const char*>(bits.getRawData()), shape.bytes()}, offset);
    }
  }

 private:
  [[noreturn]] static void refuse(const llvm::Constant& constant) {
    fail("the initial value {} is not supported", spelling(constant));
  }

  static const llvm::Constant& member(const llvm::Constant& aggregate, unsigned index) {
    const llvm::Constant* found = aggregate.getAggregateElement(index);
    if (found == nullptr) refuse(aggregate);
    return *found;
  }

  void write_bytes(llvm::StringRef bytes, uint64_t offset) {
    if (offset > global_.size || bytes.size() > global_.size - offset)
      fail("its initial value does not fit its type");
    global_.bytes.resize(std::max<size_t>(global_.bytes.size(), offset + bytes.size()));
    std::memcpy(&global_.bytes[offset], bytes.data(), bytes.size());
  }

  /// Records an address that the loader fills in, and gives zero for it.
  llvm::APInt scalar_bits(const llvm::Constant& constant, uint64_t offset) {
    if (const auto* integer = llvm::dyn_cast<llvm::ConstantInt>(&constant)) return integer->getValue();
    if (const auto* real = llvm::dyn_cast<llvm::ConstantFP>(&constant))
      return real->getValue().bitcastToAPInt();
    const unsigned bits = shape_of(constant.getType()).bits();
    if (llvm::isa<llvm::UndefValue>(constant)) return llvm::APInt::getZero(bits);
    const auto* cast = llvm::dyn_cast<llvm::AddrSpaceCastOperator>(&constant);
    if (cast && bits == 32 && llvm::isa<llvm::ConstantPointerNull>(cast->getPointerOperand()))
      return llvm::APInt::getAllOnes(bits);

    const llvm::Constant* whole = &constant;
    if (llvm::Operator::getOpcode(whole) == llvm::Instruction::Trunc)
      whole = llvm::cast<llvm::Constant>(whole->getOperand(0));
    if (llvm::Operator::getOpcode(whole) == llvm::Instruction::Sub) return distance(*whole, bits, offset);
    const Sum sum = evaluate(constant);
    if (sum.symbol == nullptr) return sum.number.sextOrTrunc(bits);
    if (bits != 64) refuse(constant);
    relocate(sum, offset, Form::absolute);
    return llvm::APInt::getZero(bits);
  }

  using Form = ir::StoredAddress::Form;

  /// A number, plus the address of a symbol if there is one.
  struct Sum {
    const llvm::GlobalObject* symbol;
    llvm::APInt number;
  };

  Sum evaluate(const llvm::Constant& constant) const {
    const unsigned bits = shape_of(constant.getType()).bits();
    uint64_t addend = 0;
    const llvm::Constant* base = &constant;
    for (unsigned depth = 0; const llvm::Constant* inner = step_inward(*base, addend); ++depth) {
      check_nesting(depth);
      if (shape_of(inner->getType()).bits() != bits &&
          !llvm::isa<llvm::ConstantInt, llvm::BlockAddress>(inner))
        refuse(constant);
      base = inner;
    }
    const llvm::APInt number = llvm::APInt::getZero(bits) + addend;
    if (const auto* integer = llvm::dyn_cast<llvm::ConstantInt>(base))
      return {nullptr, integer->getValue().zextOrTrunc(bits) + number};
    if (const auto* label = llvm::dyn_cast<llvm::BlockAddress>(base))
      return {nullptr, number + block_address(*label->getBasicBlock())};
    const auto* symbol = llvm::dyn_cast<llvm::GlobalObject>(base);
    if (base->isNullValue() || (symbol && symbols_.is_null(*symbol))) return {nullptr, number};
    const auto* variable = llvm::dyn_cast<llvm::GlobalVariable>(base);
    if (const std::optional<uint32_t> placed = variable ? lds_address(*variable) : std::nullopt)
      return {nullptr, number + *placed};
    if (bits != 64 || !llvm::isa<llvm::Function, llvm::GlobalVariable>(base)) refuse(constant);
    return {symbol, number};
  }

  /// A difference of addresses, as in a relative virtual table. The linker knows it if it is taken from a
  /// place in this variable.
  llvm::APInt distance(const llvm::Constant& difference, unsigned bits, uint64_t offset) {
    Sum to = evaluate(*llvm::cast<llvm::Constant>(difference.getOperand(0)));
    const Sum from = evaluate(*llvm::cast<llvm::Constant>(difference.getOperand(1)));
    to.number -= from.number;
    if (to.symbol == from.symbol) return to.number.sextOrTrunc(bits);
    if (to.symbol == nullptr || from.symbol != &variable_ || (bits != 32 && bits != 64)) refuse(difference);
    for (uint64_t place = offset; place < offset + bits / 8; place += 4)
      relocate({to.symbol, to.number + place}, place,
               place == offset ? Form::relative_low : Form::relative_high);
    return llvm::APInt::getZero(bits);
  }

  void relocate(const Sum& sum, uint64_t offset, Form form) {
    ir::StoredAddress address{.offset = offset, .addend = sum.number.getSExtValue(), .form = form};
    if (const auto* function = llvm::dyn_cast<llvm::Function>(sum.symbol)) {
      address.function = symbols_.escaping_id(*function);
    } else {
      address.global = symbols_.id(*llvm::cast<llvm::GlobalVariable>(sum.symbol));
    }
    global_.addresses.push_back(address);
  }

  /// The operand of an alias, a cast or a constant offset, which is added to `addend`. Otherwise null.
  const llvm::Constant* step_inward(const llvm::Constant& constant, uint64_t& addend) const {
    if (const llvm::Constant* symbol = stands_for(constant)) return symbol;
    const auto* expression = llvm::dyn_cast<llvm::ConstantExpr>(&constant);
    if (expression == nullptr) return nullptr;
    if (const auto* step = llvm::dyn_cast<llvm::GEPOperator>(expression)) {
      llvm::APInt offset(layout_.getIndexTypeSizeInBits(step->getType()), 0);
      if (!step->accumulateConstantOffset(layout_, offset)) return nullptr;
      addend += offset.getSExtValue();
    } else if (expression->getOpcode() == llvm::Instruction::Add) {
      const auto* offset = llvm::dyn_cast<llvm::ConstantInt>(expression->getOperand(1));
      if (offset == nullptr || offset->getBitWidth() > 64) return nullptr;
      addend += offset->getSExtValue();
    } else if (!expression->isCast()) {
      return nullptr;
    }
    return expression->getOperand(0);
  }

  const llvm::GlobalVariable& variable_;
  const llvm::DataLayout& layout_;
  Symbols& symbols_;
  ir::Global& global_;
};

}  // namespace

ir::FunctionId Symbols::id(const llvm::Function& function) {
  // No library defines it, and `lower_printf` has taken each call that it could.
  if (function.isDeclaration() && function.getName() == "printf" && !relocatable_)
    fail("printf is not defined, and OpenCL's needs a format that is a string literal");
  if (function.isDeclaration() && !relocatable_ && !function.hasFnAttribute("dontcall-error"))
    refuse_undefined(function);
  const auto [entry, is_new] = ids_.try_emplace(&function, functions.size());
  if (is_new) functions.add(const_cast<llvm::Function*>(&function));
  return ir::FunctionId(entry->second);
}

ir::FunctionId Symbols::escaping_id(const llvm::Function& function) {
  if (function.isDeclaration() && !relocatable_) refuse_undefined(function);
  return escaping.emplace_back(id(function));
}

ir::GlobalId Symbols::id(const llvm::GlobalVariable& variable) {
  if (variable.isDeclaration() && !relocatable_ && space_of(variable.getType()) != AddressSpace::local)
    refuse_undefined(variable);
  const auto [entry, is_new] = ids_.try_emplace(&variable, variables.size());
  if (is_new) variables.add(&variable);
  return ir::GlobalId(entry->second);
}

Linkage Symbols::linkage_of(const llvm::GlobalValue& symbol) const {
  if (is_enqueue_handle(symbol)) return Linkage::exported;
  const bool stays_inside = symbol.hasHiddenVisibility() || symbol.hasAvailableExternallyLinkage();
  if (symbol.hasLocalLinkage() || (stays_inside && !relocatable_)) return Linkage::internal;
  if (is_external(symbol)) return symbol.hasExternalWeakLinkage() ? Linkage::weak : Linkage::exported;
  return symbol.isWeakForLinker() ? Linkage::weak : Linkage::exported;
}

std::string symbol_name(const llvm::GlobalValue& symbol, uint32_t id) {
  if (symbol.hasName()) return llvm::GlobalValue::dropLLVMManglingEscape(symbol.getName()).str();
  return format_text("__unnamed_{}_{}", llvm::isa<llvm::Function>(symbol) ? "function" : "variable", id);
}

const llvm::Constant* stands_for(const llvm::Constant& constant) {
  const bool is_other_name =
      llvm::isa<llvm::GlobalAlias, llvm::DSOLocalEquivalent, llvm::NoCFIValue>(constant);
  return is_other_name ? llvm::cast<llvm::Constant>(constant.getOperand(0)) : nullptr;
}

bool is_gathered(const llvm::GlobalVariable& variable) {
  const llvm::StringRef section = variable.getSection();
  const llvm::StringRef stem = section.take_front(section.find('.', 1));
  return stem == ".init_array" || stem == ".fini_array" || stem == ".preinit_array" ||
         (!section.empty() && llvm::all_of(section, [](char c) { return llvm::isAlnum(c) || c == '_'; }));
}

bool is_dynamic_lds(const llvm::GlobalVariable& variable) {
  return space_of(variable.getType()) == AddressSpace::local &&
         allocated_bytes(variable.getDataLayout(), variable.getValueType()) == 0;
}

std::optional<uint32_t> lds_address(const llvm::GlobalVariable& variable) {
  const std::optional<llvm::ConstantRange> range = variable.getAbsoluteSymbolRange();
  if (!range || !range->isSingleElement() || space_of(variable.getType()) != AddressSpace::local)
    return std::nullopt;
  return range->getLower().getLimitedValue(UINT32_MAX);
}

std::pair<const llvm::GlobalObject*, uint64_t> alias_target(const llvm::GlobalAlias& alias) {
  const llvm::DataLayout& layout = alias.getDataLayout();
  llvm::APInt offset(layout.getIndexTypeSizeInBits(alias.getType()), 0);
  const llvm::Value* base = alias.getAliasee()->stripAndAccumulateConstantOffsets(layout, offset, true);
  if (!llvm::isa<llvm::GlobalVariable>(base) && (!llvm::isa<llvm::Function>(base) || !offset.isZero()))
    fail("the alias '{}' names neither a function nor a place near a variable",
         std::string_view(alias.getName()));
  return {llvm::cast<llvm::GlobalObject>(base), offset.getSExtValue()};
}

ir::Global translate_variable(const llvm::GlobalVariable& variable, Symbols& symbols) {
  check_variable_settings(variable, symbols.is_relocatable());
  const llvm::DataLayout& layout = variable.getDataLayout();
  ir::Global global{.name = symbol_name(variable, symbols.id(variable).index),
                    .space = space_of(variable.getType()),
                    .read_only = variable.isConstant(),
                    .host_initialized = variable.isExternallyInitialized() || is_enqueue_handle(variable),
                    .is_enqueue_handle = is_enqueue_handle(variable),
                    .lds_address = lds_address(variable)};
  if (global.space != AddressSpace::local) symbols.set_linkage(variable, global);
  if (!global.is_external) global.size = allocated_bytes(layout, variable.getValueType());
  const uint64_t align = variable.getAlign() || global.is_external
                             ? variable.getAlign().valueOrOne().value()
                             : layout.getPreferredAlign(&variable).value();
  if (std::max(global.size, align) >= kMaxVariableBytes) fail("variables of 2 GiB or more are not supported");
  global.align = align;
  if (global.space == AddressSpace::scratch) fail("a variable cannot be in the private address space");
  if (variable.getAddressSpace() == kShortConstantSpace)
    fail("a variable cannot be in address space 6: the loader chooses all 64 bits of its address");
  if (global.space == AddressSpace::flat) global.space = AddressSpace::global;
  if (global.is_external) return global;
  if (global.space != AddressSpace::local) {
    if (symbols.is_relocatable() && is_gathered(variable)) global.section = variable.getSection();
    Initializer(variable, symbols, global).write(*variable.getInitializer(), 0);
    return global;
  }
  if (variable.hasInitializer() && !llvm::isa<llvm::UndefValue>(variable.getInitializer()) &&
      global.size != 0)
    fail("an LDS variable cannot have an initial value");
  global.read_only = false;
  return global;
}

}  // namespace lanewise::frontend
