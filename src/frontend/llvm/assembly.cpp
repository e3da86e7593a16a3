// Inline assembly: gives each operand registers that the text does not name, and lists what flows in and out.

#include <llvm/ADT/StringExtras.h>
#include <llvm/IR/InlineAsm.h>

#include "frontend/llvm/assembly_block.h"
#include "frontend/llvm/translator.h"
#include "isa/constants.h"
#include "isa/rules.h"
#include "support/error.h"
#include "support/format.h"

namespace lanewise::frontend {
namespace {

using Constraint = llvm::InlineAsm::ConstraintInfo;

/// Each register name starts a scan of the rest of its line, so this arbitrary bound keeps that from being
/// quadratic.
constexpr size_t kMaxLineLength = 4096;

/// An output or an input.
struct Binding {
  const Constraint* constraint;
  const llvm::Value* input;  ///< Null for an output.
  llvm::Type* type;
  isa::Tuple registers{};  ///< Off for an immediate.
};

bool is_fixed(const Binding& binding) { return binding.constraint->Codes[0].starts_with('{'); }

bool allows(const Binding& binding, std::string_view letters) {
  return std::ranges::any_of(binding.constraint->Codes, [&](const std::string& code) {
    return code.size() == 1 && letters.find(code[0]) != std::string_view::npos;
  });
}

bool is_inline_integer(int64_t value) {
  return llvm::isInt<8>(value) && isa::inline_constant(value, isa::DataType::i32, 1).has_value();
}

/// Whether a number of this width, extended with its sign, suits a constraint.
bool suits(const std::string& code, int64_t value, unsigned width, bool is_float) {
  if (code == "i" || code == "n") return !is_float;
  if (code == "I") return is_inline_integer(value);
  if (code == "J" || code == "B") return llvm::isIntN(code == "J" ? 16 : 32, value);
  if (code == "C") return is_inline_integer(value) || width <= 32 || llvm::isUInt<32>(value);
  using enum isa::DataType;
  const isa::DataType type = width == 64 ? f64 : width == 32 ? f32 : is_float ? f16 : i16;
  return code == "A" && isa::inline_constant(value, type, width == 64 ? 2 : 1);
}

/// Empty unless the operand is written into the text as a number. As in LLVM, a constant that suits no such
/// constraint goes in a register if it may, and only `i`, `n` and an inline integer keep their sign.
std::string immediate_of(const Binding& binding) {
  if (binding.input == nullptr || binding.type->isVectorTy() || !allows(binding, "inIJABC")) return {};
  const auto* integer = llvm::dyn_cast<llvm::ConstantInt>(binding.input);
  const auto* real = llvm::dyn_cast<llvm::ConstantFP>(binding.input);
  if ((integer == nullptr && real == nullptr) || shape_of(binding.type).bits() > 64) return {};
  const llvm::APInt bits = integer != nullptr ? integer->getValue() : real->getValueAPF().bitcastToAPInt();
  const int64_t value = bits.getBitWidth() == 1 ? int64_t{bits.isOne()} : bits.getSExtValue();
  const std::vector<std::string>& codes = binding.constraint->Codes;
  const auto code = std::ranges::find_if(codes, [&](const std::string& candidate) {
    return suits(candidate, value, bits.getBitWidth(), real != nullptr);
  });
  if (code == codes.end() && allows(binding, "vsra")) return {};
  const bool is_whole = code != codes.end() && (*code == "i" || *code == "n");
  if (is_whole || ((value >= 0 || is_inline_integer(value)) && real == nullptr)) return std::to_string(value);
  return format_text("{:#x}", bits.getZExtValue());
}

unsigned dwords_of(const Binding& binding) {
  if (binding.type->isAggregateType() || binding.type->isIntOrIntVectorTy(1))
    fail("boolean and aggregate operands are not supported");
  return shape_of(binding.type).dwords();
}

isa::Tuple fixed_registers(const Binding& binding) {
  const std::string code = llvm::StringRef(binding.constraint->Codes[0]).lower();
  isa::Scanner scanner(code);
  scanner.expect("{");
  const isa::Tuple named = isa::read_register(scanner);
  const isa::Tuple tuple{named.reg, dwords_of(binding)};
  const isa::Reg end = named.reg.is_agpr()     ? isa::kOff
                       : named.reg.is_vgpr()   ? isa::agpr(0)
                       : named.reg == isa::kM0 ? isa::kM0 + 1
                                               : isa::kFirstTrapRegister;
  if (tuple.dwords > ir::kMaxTupleDwords || tuple.reg + tuple.dwords > end)
    fail("the constraint '{}' is not supported", code);
  return tuple;
}

/// `r` means an SGPR to the text. An operand that the text never names only passes through, lane by lane.
isa::Tuple free_registers(const Binding& binding, bool is_named, const Registers& taken, Target target) {
  const bool accumulates = allows(binding, "a") && !allows(binding, "v");
  const bool vector = allows(binding, "va") || (!is_named && allows(binding, "r"));
  if (!vector && !allows(binding, "sr"))
    fail("the constraint '{}' is not supported for this operand", binding.constraint->Codes[0]);
  const unsigned dwords = dwords_of(binding);
  const unsigned step = vector ? isa::vector_alignment(dwords, target) : isa::scalar_alignment(dwords);
  const isa::Reg start = accumulates ? isa::agpr(0) : vector ? isa::vgpr(0) : isa::sgpr(0);
  const isa::Reg end = start + (vector ? target.processor->vgprs : target.processor->sgprs);
  for (isa::Reg first = start; first + dwords <= end; first = first + step) {
    unsigned free = 0;
    while (free < dwords && !taken[first.code + free]) ++free;
    if (free == dwords) return {first, dwords};
  }
  fail("its operands need more registers than there are");
}

std::vector<Binding> bindings_of(const llvm::CallInst& call, const std::vector<Constraint>& constraints) {
  std::vector<Binding> bindings;
  unsigned inputs = 0;
  for (const Constraint& constraint : constraints) {
    if (constraint.Type == llvm::InlineAsm::isClobber) continue;
    if (constraint.isIndirect || constraint.isMultipleAlternative || constraint.Codes.empty())
      fail("memory operands and alternative constraints are not supported");
    const llvm::Value* input =
        constraint.Type == llvm::InlineAsm::isInput ? call.getArgOperand(inputs++) : nullptr;
    llvm::Type* type = input != nullptr ? input->getType() : call.getType();
    if (input == nullptr && type->isStructTy()) type = type->getStructElementType(bindings.size());
    bindings.push_back({&constraint, input, type});
  }
  return bindings;
}

/// Gives each operand registers, and returns the text with their names. No two share one unless they are tied
/// or fixed, so an early clobber asks for nothing more.
std::string assign_operand_registers(std::string_view text, std::span<Binding> bindings, Target target) {
  std::vector<std::string> spellings;
  for (const Binding& binding : bindings) spellings.push_back(immediate_of(binding));
  const std::string bare = expand_assembly(text, spellings);
  const auto is_long = [](llvm::StringRef line) { return line.size() > kMaxLineLength; };
  if (llvm::any_of(llvm::split(bare, '\n'), is_long)) fail("a line is longer than {} bytes", kMaxLineLength);
  Registers taken = registers_named(bare);
  const auto is_named = [&](size_t operand) {
    std::vector<std::string> marked = spellings;
    for (size_t i = 0; i < bindings.size(); ++i) {
      if (i == operand || bindings[i].constraint->Codes[0] == std::to_string(operand)) marked[i] = "?";
    }
    return expand_assembly(text, marked).size() != expand_assembly(text, spellings).size();
  };
  for (Binding& binding : bindings) {
    if (is_fixed(binding)) add_registers(taken, binding.registers = fixed_registers(binding));
  }
  for (size_t i = 0; i < bindings.size(); ++i) {
    Binding& binding = bindings[i];
    if (!spellings[i].empty()) continue;
    if (size_t tied = 0; !llvm::StringRef(binding.constraint->Codes[0]).getAsInteger(10, tied)) {
      if (tied >= i || bindings[tied].registers.dwords != dwords_of(binding))
        fail("operand {} is tied to one of another size", i);
      binding.registers = bindings[tied].registers;
    } else if (!is_fixed(binding)) {
      add_registers(taken, binding.registers =
                               free_registers(binding, allows(binding, "r") && is_named(i), taken, target));
    }
    if (binding.registers.reg.is_agpr() && !target.has(Feature::accumulator_registers))
      fail("{} has no AGPRs", target.processor->name);
    spellings[i] = register_name(binding.registers);
  }
  return expand_assembly(text, spellings);
}

bool clobbers(std::span<const Constraint> constraints, llvm::StringRef code) {
  return std::ranges::any_of(constraints, [&](const Constraint& constraint) {
    return constraint.Type == llvm::InlineAsm::isClobber && llvm::is_contained(constraint.Codes, code);
  });
}

/// Waits and the instructions that act on a cache, which have neither an address nor a result.
bool waits_or_flushes(std::string_view text, Target target) {
  return std::ranges::any_of(isa::parse_lines(text, target), [](const isa::Issue& issue) {
    const isa::InstInfo& row = isa::info(issue.inst.op);
    return row.name.starts_with("s_wait") || row.unit == isa::Unit::vmem || row.unit == isa::Unit::flat ||
           row.unit == isa::Unit::smem;
  });
}

/// As in LLVM, `sideeffect` may mean any access unless the call says otherwise, and assembly with no result
/// is there for its effects.
Op kind_of(const llvm::CallInst& call, std::span<const Constraint> constraints,
           const AssemblyEffects& effects, std::string_view text, Target target) {
  const bool is_volatile = llvm::cast<llvm::InlineAsm>(call.getCalledOperand())->hasSideEffects();
  if ((is_volatile && !call.doesNotAccessMemory()) || effects.orders_memory ||
      clobbers(constraints, "{memory}") || waits_or_flushes(text, target))
    return Op::memory_assembly;
  return is_volatile || call.getType()->isVoidTy() ? Op::volatile_assembly : Op::assembly;
}

/// The registers that one block of assembly starts and ends with.
struct Flow {
  std::vector<isa::Reg> inputs;
  std::vector<Value> values;
  std::vector<isa::Reg> outputs;
  Registers given;
  Registers operands;
};

Flow flow_of_operands(Translator& translator, std::span<const Binding> bindings) {
  Flow flow;
  for (const Binding& binding : bindings) {
    const auto [first, dwords] = binding.registers;
    if (dwords == 0) continue;
    add_registers(flow.operands, binding.registers);
    for (unsigned i = 0; i < dwords; ++i) (binding.input ? flow.inputs : flow.outputs).push_back(first + i);
    if (binding.input == nullptr) continue;
    add_registers(flow.given, binding.registers);
    const Parts values = to_dwords(translator.out, shape_of(binding.type), translator.stored(binding.input));
    flow.values.insert(flow.values.end(), values.begin(), values.end());
  }
  if (flow.outputs.size() > ir::kMaxTupleDwords)
    fail("its outputs take more than {} registers", ir::kMaxTupleDwords);
  return flow;
}

/// Defines the call's value from the first of these dwords, and gives those that are left.
Parts define_outputs(Translator& translator, const llvm::CallInst& call, std::span<const Binding> bindings,
                     Parts dwords) {
  Parts stored;
  for (const Binding& binding : bindings) {
    if (binding.input != nullptr) break;
    const unsigned count = binding.registers.dwords;
    stored =
        translator.out.join(stored, from_dwords(translator.out, shape_of(binding.type), dwords.first(count)));
    dwords = dwords.subspan(count);
  }
  translator.define_stored(call, stored);
  return dwords;
}

}  // namespace

Value Translator::named_register(unsigned code) {
  ir::StackSlotId& slot = named_registers_[code];
  if (!slot) slot = fn_.slots.add({.bytes = 4});
  return out.emit(Op::slot_address, Type::b32, {}, slot);
}

void Translator::translate_assembly(const llvm::CallInst& source) {
  constexpr Access kSlot{.space = AddressSpace::scratch, .align_log2 = 2};
  const auto& assembly = *llvm::cast<llvm::InlineAsm>(source.getCalledOperand());
  const std::vector<Constraint> constraints = assembly.ParseConstraints();
  std::vector<Binding> bindings = bindings_of(source, constraints);
  std::string text = assign_operand_registers(assembly.getAsmString(), bindings, target);
  const AssemblyEffects effects = examine_assembly(text, target);
  Flow flow = flow_of_operands(*this, bindings);

  Registers wanted = (effects.needed | effects.kept) & ~flow.operands;
  for (const Binding& binding : bindings) {
    if (is_fixed(binding)) add_registers(wanted, binding.registers);
  }
  for_each_register(wanted & ~flow.given, [&](isa::Reg reg) {
    if (named_registers_.contains(reg.code)) {
      flow.inputs.push_back(reg);
      flow.values.push_back(reg.is_scalar()
                                ? out.emit(Op::get_register, Type::b32, {}, ir::RegisterCode{reg.code})
                                : out.load(Type::b32, named_register(reg.code), kSlot));
    } else if (effects.needed[reg.code] || (flow.operands[reg.code] && !effects.written[reg.code])) {
      fail("it reads {}, which neither an operand nor earlier assembly sets", register_name({reg, 1}));
    }
  });
  for_each_register(effects.written & (~flow.operands | wanted), [&](isa::Reg reg) {
    if (flow.outputs.size() < ir::kMaxTupleDwords) return flow.outputs.push_back(reg);
    if (named_registers_.contains(reg.code))
      fail("it leaves values in more than {} registers", ir::kMaxTupleDwords);
  });

  const size_t count = flow.outputs.size();
  const Op op = kind_of(source, constraints, effects, text, target);
  const Parts dwords =
      emit_assembly(out, {op, std::move(text), flow.inputs, flow.values, flow.outputs}, symbols_.assemblies);
  // Where llc knows that M0 changes, it sets M0 again for the next load into LDS.
  if (flow.operands[isa::kM0.code] || clobbers(constraints, "{m0}")) {
    out.emit(Op::set_register, Type::none, {out.b32(0)}, ir::RegisterCode{ir::Assembly::kM0ForNull});
  } else if (const auto m0 = std::ranges::find(flow.outputs, isa::kM0); m0 != flow.outputs.end()) {
    out.emit(Op::set_register, Type::none, {dwords[m0 - flow.outputs.begin()]},
             ir::RegisterCode{ir::Assembly::kM0ForNull});
  }
  const Parts left = define_outputs(*this, source, bindings, dwords);
  for (size_t i = count - left.size(); i < count; ++i) {
    const isa::Reg reg = flow.outputs[i];
    if (reg.is_scalar()) {
      named_registers_.try_emplace(reg.code);
      out.emit(Op::set_register, Type::none, {dwords[i]}, ir::RegisterCode{reg.code});
    } else {
      out.store(named_register(reg.code), dwords[i], kSlot);
    }
  }
}

}  // namespace lanewise::frontend
