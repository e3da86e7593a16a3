// Inline assembly: lists what flows in and out of a statement, by operands and by the registers that it
// names.

#include <llvm/ADT/StringExtras.h>

#include "frontend/llvm/assembly_block.h"
#include "frontend/llvm/assembly_operands.h"
#include "frontend/llvm/translator.h"
#include "support/error.h"

namespace lanewise::frontend {

/// What the statements of a function have left so far.
struct AssemblyState {
  AssemblyDefinitions definitions;
  Registers clobbered;
  unsigned statements = 0;
  bool has_written_exec = false;
};

namespace {

constexpr Access kSlot{.space = AddressSpace::scratch, .align_log2 = 2};

bool clobbers(const BoundAssembly& bound, llvm::StringRef code) {
  return llvm::is_contained(bound.clobbers, code);
}

/// As in LLVM, `sideeffect` may mean any access unless the call says otherwise, and assembly with no result
/// is there for its effects.
Op kind_of(const llvm::CallBase& call, const BoundAssembly& bound, const AssemblyEffects& effects) {
  const bool is_volatile = llvm::cast<llvm::InlineAsm>(call.getCalledOperand())->hasSideEffects();
  if ((is_volatile && !call.doesNotAccessMemory()) || effects.orders_memory || clobbers(bound, "{memory}"))
    return Op::memory_assembly;
  return is_volatile || call.getType()->isVoidTy() ? Op::volatile_assembly : Op::assembly;
}

/// Whether assembly that follows soon in the block may read the SCC that this leaves. Many instructions
/// write SCC, so it is carried only then.
bool is_scc_wanted(const llvm::CallBase& call) {
  constexpr unsigned kMaxDistance = 64;  // In instructions. An arbitrary bound that keeps the time linear.
  const llvm::Instruction* next = call.getNextNode();
  for (unsigned i = 0; i < kMaxDistance && next != nullptr; ++i, next = next->getNextNode()) {
    const auto* later = llvm::dyn_cast<llvm::CallBase>(next);
    if (later == nullptr || !later->isInlineAsm()) continue;
    const llvm::StringRef text = llvm::cast<llvm::InlineAsm>(later->getCalledOperand())->getAsmString();
    for (const llvm::StringRef reader : {"scc", "s_addc", "s_subb", "_co_ci_", "s_cselect", "s_cmov"}) {
      if (text.contains_insensitive(reader)) return true;
    }
  }
  return false;
}

/// Each scalar or vector in the type starts a register.
Parts dwords_of(Translator& translator, const llvm::DataLayout& layout, const llvm::Value& value) {
  Emitter& out = translator.out;
  Parts stored = translator.stored(&value);
  if (value.getType()->isIntegerTy(1)) return out.keep(out.select(stored[0], out.b32(1), out.b32(0)));
  Parts dwords;
  for_each_leaf(layout, value.getType(), [&](Shape shape, uint64_t /*offset*/) {
    dwords = out.join(dwords, to_dwords(out, shape, stored.first(shape.stored_count())));
    stored = stored.subspan(shape.stored_count());
  });
  return dwords;
}

Parts stored_form(Emitter& out, const llvm::DataLayout& layout, llvm::Type* type, Parts dwords) {
  Parts stored;
  for_each_leaf(layout, type, [&](Shape shape, uint64_t /*offset*/) {
    stored = out.join(stored, from_dwords(out, shape, dwords.first(shape.dwords())));
    dwords = dwords.subspan(shape.dwords());
  });
  return stored;
}

/// The registers of a statement's operands.
struct OperandRegisters {
  Registers all;
  Registers given;
  Registers fixed;
};

OperandRegisters pass_operands(Translator& translator, const llvm::DataLayout& layout,
                               const BoundAssembly& bound, AssemblyBlock& block) {
  OperandRegisters registers;
  for (const Binding& binding : bound.bindings) {
    const auto [first, dwords] = binding.registers;
    add_registers(registers.all, binding.registers);
    if (binding.is_fixed) add_registers(registers.fixed, binding.registers);
    if (binding.input == nullptr) {
      for (unsigned i = 0; i < dwords; ++i) block.outputs.push_back(first + i);
      continue;
    }
    // An input may be wider or narrower than the output that it is tied to.
    const Parts values = dwords_of(translator, layout, *binding.input);
    for (unsigned i = 0; i < dwords && i < values.size(); ++i) {
      registers.given.set(first.code + i);
      block.inputs.push_back(first + i);
      block.values.push_back(values[i]);
    }
  }
  return registers;
}

/// An index reaches the registers that follow the one it starts from, as far as they hold something.
void add_indexed_registers(AssemblyEffects& effects, const Registers& defined) {
  Registers reached = effects.needed | effects.kept | effects.written;
  for (unsigned code = 1; code < isa::Reg::kEnd; ++code) {
    const isa::Reg reg{static_cast<uint16_t>(code)};
    const bool continues = reg < isa::kVcc || (reg > isa::vgpr(0) && reg != isa::agpr(0));
    if (continues && reached[code - 1] && defined[code]) reached.set(code);
  }
  effects.kept |= reached;
  effects.written |= reached.reset(isa::kScc.code);
}

}  // namespace

Value Translator::named_register(unsigned code) {
  ir::StackSlotId& slot = named_registers_[code];
  if (!slot) slot = fn_.slots.add({.bytes = 4});
  return out.emit(Op::slot_address, Type::b32, {}, slot);
}

Value Translator::get_named_register(isa::Reg reg) {
  if (reg >= isa::vgpr(0)) return out.load(Type::b32, named_register(reg.code), kSlot);
  return out.emit(Op::get_register, Type::b32, {}, ir::RegisterCode{reg.code});
}

void Translator::set_named_register(isa::Reg reg, Value value) {
  if (reg >= isa::vgpr(0)) {
    out.store(named_register(reg.code), value, kSlot);
    return;
  }
  named_registers_.try_emplace(reg.code);
  out.emit(Op::set_register, Type::none, {value}, ir::RegisterCode{reg.code});
}

/// That ends the block, for `asm goto`.
void Translator::define_assembly_outputs(const llvm::CallBase& source, const BoundAssembly& bound,
                                         Parts dwords) {
  Parts stored;
  for (const Binding& binding : bound.bindings) {
    if (binding.input != nullptr) break;
    const Parts parts = stored_form(out, layout_, binding.type, dwords.first(binding.registers.dwords));
    dwords = dwords.subspan(binding.registers.dwords);
    if (binding.address == nullptr) {
      stored = out.join(stored, parts);
    } else {
      store_members(binding.type, memory_ref(binding.address, layout_.getABITypeAlign(binding.type)), parts);
    }
  }
  const auto* jump = llvm::dyn_cast<llvm::CallBrInst>(&source);
  const bool chooses = jump != nullptr && jump->getNumIndirectDests() != 0;
  define_stored(source, stored.first(stored.size() - (chooses ? 1 : 0)));
  if (jump == nullptr) return;
  if (!chooses) return out.jump(block_for(jump->getDefaultDest()));
  out.emit(Op::multiway, Type::none, out.generate(jump->getNumSuccessors(), [&](unsigned i) {
    return i == 0 ? stored.back() : out.b32(i);
  }));
  for (unsigned i = 0; i < jump->getNumSuccessors(); ++i)
    fn_.add_edge(out.block(), block_for(jump->getSuccessor(i)));
}

void Translator::translate_assembly(const llvm::CallBase& source) {
  if (!assembly_) {
    assembly_ = std::make_shared<AssemblyState>(
        AssemblyState{read_module_assembly(source_.getParent()->getModuleInlineAsm(), target)});
  }
  AssemblyState& state = *assembly_;
  const BoundAssembly bound = bind_assembly(source, state.definitions, state.statements++, target);
  AssemblyEffects effects = examine_assembly(bound.text, target);
  AssemblyBlock block{
      .op = kind_of(source, bound, effects), .text = bound.text, .is_opaque = effects.is_opaque};
  const OperandRegisters operands = pass_operands(*this, layout_, bound, block);
  const size_t operand_outputs = block.outputs.size();
  if (effects.indexes) {
    Registers defined = operands.fixed;
    for (const auto& [code, slot] : named_registers_) defined.set(code);
    add_indexed_registers(effects, defined);
  }
  // An earlier statement may have left lanes off, and those keep their values.
  if (state.has_written_exec) effects.kept |= effects.written >> isa::Reg::kFirstVgpr << isa::Reg::kFirstVgpr;
  state.has_written_exec |= effects.writes_exec;

  const Registers wanted = ((effects.needed | effects.kept) & ~operands.all) | operands.fixed;
  for_each_register(wanted & ~operands.given, [&](isa::Reg reg) {
    if (named_registers_.contains(reg.code)) {
      block.inputs.push_back(reg);
      block.values.push_back(get_named_register(reg));
    } else if (!state.clobbered[reg.code] &&
               (effects.needed[reg.code] || (operands.all[reg.code] && !effects.written[reg.code]))) {
      fail("it reads {}, which neither an operand nor earlier assembly sets",
           reg == isa::kScc ? "SCC" : isa::register_name({reg, 1}));
    }
  });
  if (effects.written[isa::kScc.code] && !is_scc_wanted(source)) {
    effects.written.reset(isa::kScc.code);
    named_registers_.erase(isa::kScc.code);
  }
  for_each_register(effects.written & (~operands.all | wanted),
                    [&](isa::Reg reg) { block.outputs.push_back(reg); });
  for (const std::string& code : bound.clobbers) {
    const std::optional<isa::Tuple> tuple = registers_in_braces(code);
    if (tuple && tuple->reg >= isa::vgpr(0)) add_registers(state.clobbered, *tuple);
  }

  const Parts dwords = emit_assembly(out, block, symbols_.assemblies);
  // Where llc knows that M0 changes, it sets M0 again for the next load into LDS.
  if (operands.all[isa::kM0.code] || clobbers(bound, "{m0}")) {
    out.emit(Op::set_register, Type::none, {out.b32(0)}, ir::RegisterCode{ir::Assembly::kM0ForNull});
  } else if (const auto m0 = std::ranges::find(block.outputs, isa::kM0); m0 != block.outputs.end()) {
    out.emit(Op::set_register, Type::none, {dwords[m0 - block.outputs.begin()]},
             ir::RegisterCode{ir::Assembly::kM0ForNull});
  }
  for (size_t i = operand_outputs; i < dwords.size(); ++i) set_named_register(block.outputs[i], dwords[i]);
  define_assembly_outputs(source, bound, dwords);
}

}  // namespace lanewise::frontend
