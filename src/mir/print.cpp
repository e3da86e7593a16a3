#include <fmt/format.h>

#include <iterator>

#include "mir/text.h"
#include "mir/text_words.h"
#include "support/bits.h"

namespace lanewise::mir {
namespace {

/// It prints broken functions too, for the verifier's messages.
class Printer {
 public:
  explicit Printer(const Function& fn) : fn_(fn) {}

  void function() {
    put("function @{} {} wave{}", fn_.name, fn_.target.processor->name, fn_.target.wave_size);
    fields(fn_, Function(), words::function_fields());
    register_runs(" allocatable ", fn_.allocatable.registers);
    register_runs(" saved ", fn_.frame.saved);
    for (const isa::Reg reg : fn_.storage.wave_vgprs) {
      text_ += " whole_wave ";
      registers(reg, 1);
    }
    text_ += '\n';
    for (const Callee& each : fn_.callees) callee(each);
    for (const Footprint& each : fn_.footprints) footprint(each);
    for (std::string assembly : fn_.assemblies) {
      std::ranges::replace(assembly, '\n', '\\');
      put("assembly {}\n", assembly);
    }
    for (const BlockId id : fn_.blocks.ids()) block(id);
  }

  void instruction(const Inst& inst) {
    operands(inst.defs(), "");
    if (inst.def_count != 0) text_ += " = ";
    const auto pseudo = static_cast<size_t>(inst.pseudo);
    if (pseudo >= words::pseudo_names().size()) {
      put("pseudo{}", pseudo);
    } else {
      text_ += inst.is_pseudo() ? words::pseudo_names()[pseudo] : inst.info().name;
    }
    operands(inst.uses(), " ");
    if (inst.target) put(" -> b{}", inst.target.index);
    fields(inst, Inst(), words::inst_fields());
  }

  std::string take() { return std::move(text_); }

 private:
  template <typename... Args>
  void put(fmt::format_string<Args...> format, Args&&... args) {
    fmt::format_to(std::back_inserter(text_), format, std::forward<Args>(args)...);
  }

  void callee(const Callee& callee) {
    text_ += "callee";
    fields(callee, Callee(), words::callee_fields());
    register_runs(" clobbers ", callee.clobbers);
    text_ += '\n';
  }

  void footprint(const Footprint& footprint) {
    text_ += "footprint";
    fields(footprint, Footprint(), words::footprint_fields());
    for (const ScopeSet& set : footprint.domains) {
      text_ += " in";
      fields(set, ScopeSet(), words::scope_set_fields());
    }
    for (const LdsPlace& place : footprint.places) {
      text_ += " at";
      fields(place[0], LdsRange(), words::lds_range_fields());
      if (place[1] == place[0]) continue;
      text_ += " and";
      fields(place[1], LdsRange(), words::lds_range_fields());
    }
    put("  ; {:#x}\n", kFirstLdsRecord + (&footprint - fn_.footprints.data()));
  }

  void block(BlockId id) {
    const Block& block = fn_[id];
    put("b{}:", id.index);
    for (const auto& [name, member] : words::kEdgeLists) {
      if ((block.*member).empty()) continue;
      put(" {}(", name);
      for (const BlockId other : block.*member) put("b{},", other.index);
      text_.back() = ')';
    }
    if (block.loop_depth != 0) put(" depth({})", block.loop_depth);
    text_ += '\n';
    for (const auto* list : {&block.phis, &block.slot_phis, &block.insts}) {
      for (const Inst* inst : *list) {
        text_ += list == &block.slot_phis ? "  in_slot " : "  ";
        instruction(*inst);
        text_ += '\n';
      }
    }
  }

  template <typename Owner>
  void fields(const Owner& owner, const Owner& defaults, std::span<const words::Field<Owner>> table) {
    bool any = false;
    for (const auto& field : table) {
      const int64_t value = field.get(owner);
      if (value == field.get(defaults)) continue;
      put("{}{}", any ? " " : " [", field.name);
      any = true;
      if (value >= 0 && value < std::ssize(field.values)) {
        put("={}", field.values[value]);
      } else if (!field.is_flag || value == 0) {
        text_ += '=';
        number(value, value);
      }
    }
    if (any) text_ += ']';
  }

  void number(int64_t value, uint64_t bits) {
    constexpr int64_t kLargestDecimal = 1024;
    if (value >= -kLargestDecimal && value <= kLargestDecimal) return put("{}", value);
    put("{:#x}", bits);
  }

  void operands(std::span<const Operand> list, const char* separator) {
    for (const Operand& each : list) {
      text_ += separator;
      operand(each);
      separator = ", ";
    }
  }

  void operand(const Operand& operand) {
    switch (operand.kind) {
      case Operand::Kind::off: text_ += "off"; break;
      case Operand::Kind::values: values(operand.values()); break;
      case Operand::Kind::physical: registers(operand.reg, operand.dwords); break;
      case Operand::Kind::constant:
        number(sign_extend(operand.bits(), operand.dwords == 1 ? 32 : 64), operand.bits());
        width(operand.dwords);
        break;
      case Operand::Kind::symbol_low:
      case Operand::Kind::symbol_high:
        put("{}({},{})", operand.kind == Operand::Kind::symbol_low ? "low" : "high", operand.symbol_index(),
            operand.symbol_addend());
        break;
    }
    if (operand.kind != Operand::Kind::physical && !operand.reg.is_off()) {
      text_ += '@';
      registers(operand.reg, 1);
      if (operand.byte != 0) put("+{}", unsigned{operand.byte});
    }
    for (const auto& flag : words::operand_flags()) {
      if (flag.get(operand) != 0) put(".{}", flag.name);
    }
  }

  void values(std::span<const Value> list) {
    if (list.size() == 1) return value(list[0]);
    text_ += '{';
    for (const Value each : list) {
      value(each);
      text_ += ',';
    }
    text_.back() = '}';
  }

  void value(Value value) {
    if (value.index >= fn_.values.size()) return put("%?{}", value.index);
    const ValueInfo info = fn_.values[value];
    put("%{}{}", words::kBankLetters[static_cast<size_t>(info.bank)], value.index);
    if (info.bytes != ValueInfo().bytes) put("/{}", info.bytes);
    if (info.origin) put("~{}", info.origin.index);
  }

  void registers(isa::Reg reg, unsigned dwords) {
    for (const auto& [letter, first, size] : words::kRegisterFiles) {
      const unsigned index = reg.code - first.code;
      if (index >= size) continue;
      return dwords == 1 ? put("{}{}", letter, index) : put("{}[{}:{}]", letter, index, index + dwords - 1);
    }
    const words::NamedRegister* best = nullptr;
    for (const auto& named : words::named_registers()) {
      if (named.reg == reg && (best == nullptr || named.dwords == dwords)) best = &named;
    }
    if (best == nullptr) {
      put("r{}", reg.code);
    } else {
      text_ += best->name;
    }
    if (best == nullptr || best->dwords != dwords) width(dwords);
  }

  void register_runs(std::string_view word, const RegisterSet& set) {
    for (isa::Reg first{0}; !(first = set.next(first, isa::kOff)).is_off();) {
      isa::Reg last = first;
      while (set.has(last + 1) && bank_of(last + 1) == bank_of(first)) last = last + 1;
      text_ += word;
      registers(first, 1);
      text_ += "..";
      registers(last, 1);
      first = last + 1;
    }
  }

  void width(unsigned dwords) {
    if (dwords != 1) put(":{}", dwords);
  }

  const Function& fn_;
  std::string text_;
};

}  // namespace

std::string print(const Function& fn) {
  Printer printer(fn);
  printer.function();
  return printer.take();
}

std::string print(const Function& fn, const Inst& inst) {
  Printer printer(fn);
  printer.instruction(inst);
  return printer.take();
}

}  // namespace lanewise::mir
