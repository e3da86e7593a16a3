#include "frontend/llvm/assembly_operands.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/DataLayout.h>

#include "frontend/llvm/assembly_template.h"
#include "frontend/llvm/assembly_text.h"
#include "frontend/llvm/types.h"
#include "isa/constants.h"
#include "isa/rules.h"
#include "support/error.h"
#include "support/format.h"

namespace lanewise::frontend {
namespace {

using llvm::InlineAsm;
using llvm::StringRef;

/// Until it has registers, an operand is its number between two of these, which the assembler has no use for.
constexpr char kMark = '`';

struct Operand : Binding {
  std::vector<std::string> codes;
  std::optional<int64_t> number;
  bool is_label = false;
  bool is_named = false;  ///< The text has its registers.
  /// A register that holds no value, such as exec, which `registers` are copied to or from.
  std::string special;
  std::string spelling;
};

std::string mark(size_t operand) { return format_text("{0}{1}{0}", kMark, operand); }

bool is_inline_integer(int64_t value) {
  return llvm::isInt<8>(value) && isa::inline_constant(value, isa::DataType::i32, 1).has_value();
}

/// Whether a number of this width, extended with its sign, suits a constraint.
bool suits(StringRef code, int64_t value, unsigned width, bool is_float) {
  using enum isa::DataType;
  if (code == "i" || code == "n" || code == "X") return !is_float;
  if (code == "I") return is_inline_integer(value);
  if (code == "J" || code == "B") return llvm::isIntN(code == "J" ? 16 : 32, value);
  if (code == "C") return is_inline_integer(value) || width <= 32 || llvm::isUInt<32>(value);
  if (code == "DA" && width == 64)
    return suits("A", static_cast<int32_t>(value), 32, is_float) && suits("A", value >> 32, 32, is_float);
  const isa::DataType type = width == 64 ? f64 : width == 32 ? f32 : is_float ? f16 : i16;
  return code == "DB" ||
         ((code == "A" || code == "DA") && isa::inline_constant(value, type, width == 64 ? 2 : 1));
}

bool is_register_code(StringRef code) {
  return code == "v" || code == "s" || code == "a" || code == "r" || code == "VA" || code == "X";
}

bool is_number_code(StringRef code) {
  return llvm::is_contained({"i", "n", "I", "J", "A", "B", "C", "DA", "DB"}, code);
}

/// A pair of equal 16-bit numbers stands for one of them.
std::optional<llvm::APInt> bits_of(const llvm::Value* value) {
  const auto* constant = llvm::dyn_cast_or_null<llvm::Constant>(value);
  if (constant != nullptr && constant->getType()->isVectorTy()) {
    const llvm::Type* type = constant->getType();
    const bool is_pair = type->getScalarSizeInBits() == 16 && type->getPrimitiveSizeInBits() == 32;
    constant = is_pair ? constant->getSplatValue() : nullptr;
  }
  if (constant == nullptr) return std::nullopt;
  if (llvm::isa<llvm::ConstantPointerNull>(constant)) return llvm::APInt(64, 0);
  if (const auto* real = llvm::dyn_cast<llvm::ConstantFP>(constant))
    return real->getValueAPF().bitcastToAPInt();
  const auto* integer = llvm::dyn_cast<llvm::ConstantInt>(constant);
  return integer != nullptr ? std::optional(integer->getValue()) : std::nullopt;
}

/// None unless the operand is written into the text as a number. As in LLVM, a constant that suits no such
/// constraint goes in a register if it may, and only `i`, `n`, `X` and an inline integer keep their sign.
std::optional<int64_t> number_of(const llvm::Value* input, std::span<const std::string> codes) {
  const std::optional<llvm::APInt> bits = bits_of(input);
  if (!bits || bits->getBitWidth() > 64) return std::nullopt;
  const bool is_float = input->getType()->isFPOrFPVectorTy();
  const int64_t value = bits->getBitWidth() == 1 ? int64_t{bits->isOne()} : bits->getSExtValue();
  const auto code = std::ranges::find_if(codes, [&](const std::string& candidate) {
    return suits(candidate, value, bits->getBitWidth(), is_float);
  });
  if (code == codes.end() &&
      (std::ranges::any_of(codes, is_register_code) || std::ranges::none_of(codes, is_number_code)))
    return std::nullopt;
  const bool is_whole = code != codes.end() && (*code == "i" || *code == "n" || *code == "X");
  return is_whole || (is_inline_integer(value) && !is_float) ? value
                                                             : static_cast<int64_t>(bits->getZExtValue());
}

std::optional<size_t> tied_to(const Operand& operand) {
  size_t output = 0;
  return StringRef(operand.codes[0]).getAsInteger(10, output) ? std::nullopt : std::optional(output);
}

class Binder {
 public:
  Binder(const llvm::CallBase& call, Target target) : call_(call), target_(target) {}

  BoundAssembly run(AssemblyDefinitions& definitions, unsigned unique_id) {
    const auto& assembly = *llvm::cast<InlineAsm>(call_.getCalledOperand());
    read_constraints(assembly.ParseConstraints());
    Listing listing = expand_directives(source(assembly.getAsmString(), unique_id), definitions, target_);
    listing.for_each_line([&](StringRef mnemonic, StringRef operands) {
      taken_ |= registers_named(mnemonic, operands);
      replace_marks(operands, [&](Operand& operand) { operand.is_named = true; });
    });
    for (size_t i = 0; i < operands_.size(); ++i) {
      if (const std::optional<size_t> output = tied_to(operands_[i]))
        operands_.at(*output).is_named |= operands_[i].is_named;
    }
    for (Operand& operand : operands_) assign_registers(operand);
    listing.rewrite_operands([&](StringRef operands) { return replace_marks(operands, [](Operand&) {}); });
    bound_.text = listing.text();
    for (const bool inputs : {false, true}) {
      for (const Operand& operand : operands_) {
        if (operand.registers.dwords != 0 && (operand.input != nullptr) == inputs)
          bound_.bindings.push_back(operand);
      }
    }
    return std::move(bound_);
  }

 private:
  void read_constraints(const InlineAsm::ConstraintInfoVector& constraints) {
    std::vector<const InlineAsm::ConstraintInfo*> sources;
    unsigned arguments = 0;
    unsigned results = 0;
    const auto is_result = [](const InlineAsm::ConstraintInfo& constraint) {
      return constraint.Type == InlineAsm::isOutput && !constraint.isIndirect;
    };
    const bool has_many_results = std::ranges::count_if(constraints, is_result) > 1;
    for (const InlineAsm::ConstraintInfo& constraint : constraints) {
      if (constraint.Type == InlineAsm::isClobber) {
        for (const StringRef code : constraint.Codes) bound_.clobbers.push_back(code.lower());
        continue;
      }
      sources.push_back(&constraint);
      Operand& operand = operands_.emplace_back();
      operand.is_label = constraint.Type == InlineAsm::isLabel;
      if (is_result(constraint)) {
        operand.type = has_many_results ? call_.getType()->getStructElementType(results++) : call_.getType();
      } else if (constraint.Type == InlineAsm::isOutput) {
        operand.type = call_.getParamElementType(arguments);
        operand.address = call_.getArgOperand(arguments++);
      } else if (constraint.isIndirect) {
        fail("memory operands are not supported");
      } else if (!operand.is_label) {
        operand.input = call_.getArgOperand(arguments++);
        operand.type = operand.input->getType();
      }
    }
    choose_alternative(sources);
    for (Operand& operand : operands_) {
      if (operand.codes[0].starts_with('{')) fix_registers(operand);
    }
    if (std::ranges::none_of(operands_, &Operand::is_label)) return;
    Operand& successor = operands_.emplace_back();
    successor.type = llvm::Type::getInt32Ty(call_.getContext());
    successor.codes = {"s"};
  }

  /// Takes the first of the alternatives between bars that suits every operand, or else the last.
  void choose_alternative(std::span<const InlineAsm::ConstraintInfo* const> sources) {
    for (size_t alternative = 0;; ++alternative) {
      bool has_more = false;
      bool fits = true;
      for (size_t i = 0; i < operands_.size(); ++i) {
        Operand& operand = operands_[i];
        const auto& choices = sources[i]->multipleAlternatives;
        has_more |= alternative + 1 < choices.size();
        operand.codes = alternative < choices.size() ? choices[alternative].Codes : sources[i]->Codes;
        if (operand.codes.empty()) fail("operand {} has no constraint", i);
        operand.number = number_of(operand.input, operand.codes);
        fits &= operand.number || operand.is_label || tied_to(operand) || operand.codes[0].starts_with('{') ||
                std::ranges::any_of(operand.codes, is_register_code);
      }
      if (fits || !has_more) return;
    }
  }

  unsigned dwords_of(const Operand& operand) const {
    uint64_t dwords = 0;
    if (stored_count(operand.type) <= ir::kMaxTupleDwords)
      for_each_leaf(call_.getDataLayout(), operand.type,
                    [&](Shape shape, uint64_t) { dwords += shape.dwords(); });
    if (dwords == 0 || dwords > ir::kMaxTupleDwords)
      fail("an operand must take from 1 to {} registers", ir::kMaxTupleDwords);
    return dwords;
  }

  void fix_registers(Operand& operand) {
    const std::string code = StringRef(operand.codes[0]).lower();
    const std::optional<isa::Tuple> named = registers_in_braces(code);
    const isa::Tuple tuple{named ? named->reg : isa::kOff, dwords_of(operand)};
    const isa::Reg reg = tuple.reg;
    const std::string name = code.substr(1, code.size() - 2);
    if (!reg.is_off() && !isa::holds_value(reg) && reg != isa::kScc && tuple.dwords <= 2) {
      operand.special = name;
      operand.codes = {"s"};
      return;
    }
    const isa::Reg end = reg.is_agpr()     ? isa::kOff
                         : reg.is_vgpr()   ? isa::agpr(0)
                         : reg >= isa::kM0 ? reg + 1
                                           : isa::kFirstTrapRegister;
    if (!named || reg + tuple.dwords > end) fail("the constraint '{}' is not supported", code);
    operand.is_fixed = true;
    add_registers(taken_, operand.registers = tuple);
    // A boolean is bit 0 of VCC, which the text names whole.
    if (operand.type->isIntegerTy(1)) operand.spelling = name;
  }

  /// The text, with what copies special registers and what tells where `asm goto` went.
  std::string source(StringRef text, unsigned unique_id) const {
    std::vector<TemplateOperand> spellings;
    std::string before;
    std::string after;
    unsigned labels = 0;
    const std::string successor = operands_.empty() ? "" : mark(operands_.size() - 1);
    for (size_t i = 0; i < operands_.size(); ++i) {
      const Operand& operand = operands_[i];
      if (operand.is_label) {
        if (labels++ == 0) before += format_text("s_mov_b32 {}, 0\n", successor);
        spellings.push_back({.text = format_text(".Lgoto.{}", labels)});
        continue;
      }
      const Operand& owner = operands_.at(tied_to(operand).value_or(i));
      spellings.push_back({operand.number, owner.special.empty() ? mark(i) : owner.special});
      if (owner.special.empty()) continue;
      const unsigned bits = 32 * dwords_of(owner);
      if (operand.input != nullptr) {
        before += format_text("s_mov_b{} {}, {}\n", bits, owner.special, mark(i));
      } else {
        after += format_text("s_mov_b{} {}, {}\n", bits, mark(i), owner.special);
      }
    }
    std::string exits;
    for (unsigned label = 1; label <= labels; ++label)
      exits += format_text("s_branch .Lgoto.0\n.Lgoto.{0}: s_mov_b32 {1}, {0}\n", label, successor);
    if (labels != 0) exits += ".Lgoto.0:\n";
    return before + fill_template(text, spellings, unique_id) + '\n' + exits + after;
  }

  /// Gives the text with each operand's spelling.
  std::string replace_marks(StringRef text, llvm::function_ref<void(Operand&)> visit) {
    std::string out;
    while (text.contains(kMark)) {
      const auto [before, after] = text.split(kMark);
      size_t index = 0;
      text = after;
      if (text.consumeInteger(10, index) || index >= operands_.size() || !text.consume_front({&kMark, 1}))
        fail("it has a stray {}", kMark);
      visit(operands_[index]);
      (out += before) += operands_[index].spelling;
    }
    return out + text.str();
  }

  /// `r` and `X` mean an SGPR to the text. One that the text never names only passes through, lane by lane.
  isa::Tuple free_registers(const Operand& operand) const {
    const auto code = std::ranges::find_if(operand.codes, is_register_code);
    if (code == operand.codes.end())
      fail("the constraint '{}' is not supported for this operand", operand.codes[0]);
    const bool vector = *code != "s" && (!operand.is_named || (*code != "r" && *code != "X"));
    const unsigned dwords = dwords_of(operand);
    const unsigned step = vector ? isa::vector_alignment(dwords, target_) : isa::scalar_alignment(dwords);
    const isa::Reg start = *code == "a" ? isa::agpr(0) : vector ? isa::vgpr(0) : isa::sgpr(0);
    const isa::Reg end = start + (vector ? target_.processor->vgprs : target_.processor->sgprs);
    for (isa::Reg first = start; first + dwords <= end; first = first + step) {
      unsigned free = 0;
      while (free < dwords && !taken_[first.code + free]) ++free;
      if (free == dwords) return {first, dwords};
    }
    fail("its operands need more registers than there are");
  }

  /// No two operands share a register unless they are tied or fixed, so an early clobber asks for nothing
  /// more.
  void assign_registers(Operand& operand) {
    if (operand.number || operand.is_label) return;
    if (const std::optional<size_t> output = tied_to(operand)) {
      operand.registers = operands_[*output].registers;
    } else if (!operand.is_fixed) {
      add_registers(taken_, operand.registers = free_registers(operand));
    }
    if (operand.registers.reg.is_agpr() && !target_.has(Feature::accumulator_registers))
      fail("{} has no AGPRs", target_.processor->name);
    if (operand.spelling.empty()) operand.spelling = isa::register_name(operand.registers);
  }

  const llvm::CallBase& call_;
  Target target_;
  std::vector<Operand> operands_;
  Registers taken_;
  BoundAssembly bound_;
};

}  // namespace

BoundAssembly bind_assembly(const llvm::CallBase& call, AssemblyDefinitions& definitions, unsigned unique_id,
                            Target target) {
  return Binder(call, target).run(definitions, unique_id);
}

std::optional<isa::Tuple> registers_in_braces(StringRef code) {
  isa::Scanner scanner(code);
  if (!scanner.accept("{") || !isa::at_register(scanner)) return std::nullopt;
  const isa::Tuple tuple = isa::read_register(scanner);
  return scanner.at("}") ? std::optional(tuple) : std::nullopt;
}

}  // namespace lanewise::frontend
