
#include <algorithm>
#include <numeric>

#include "ir/text.h"
#include "ir/text_fields.h"
#include "support/format.h"

namespace lanewise::ir {
namespace {

std::string spell(const std::string& text) {
  std::string out = "\"";
  for (const unsigned char c : text) {
    const bool plain = c >= ' ' && c <= '~' && c != '"' && c != '\\';
    out += plain ? std::string(1, c) : format_text("\\{:02x}", c);
  }
  return out + '"';
}

std::string spell(const std::vector<uint8_t>& bytes) {
  return spell(std::string(bytes.begin(), bytes.end()));
}
std::string spell(Type type) { return format_text("b{}", bits_of(type)); }
std::string spell(BlockId block) { return format_text("bb{}", block.index); }

template <typename Scalar>
  requires std::is_scalar_v<Scalar>
std::string spell(Scalar value) {
  if constexpr (std::is_enum_v<Scalar>) {
    return std::string(name_of(value));
  } else {
    return std::to_string(value);
  }
}

std::string spell_list(const auto& elements) {
  std::string out;
  for (const auto& element : elements) out += (out.empty() ? "" : ", ") + spell(element);
  return out;
}

template <size_t kSize>
std::string spell(const std::array<uint32_t, kSize>& numbers) {
  return '(' + spell_list(numbers) + ')';
}

/// Those that differ from their defaults, each after a space.
std::string spell_fields(const auto& record) {
  std::string out;
  visit_fields(record, [&](std::string_view key, const auto& value, const auto& usual) {
    if (value != usual) out += format_text(" {}={}", key, spell(value));
  });
  return out;
}

template <typename Enum, typename Storage>
std::string spell_flags(Flags<Enum, Storage> flags) {
  std::string out;
  for (size_t i = 0; i < names_of(Enum()).size(); ++i) {
    if (flags.has(static_cast<Enum>(i))) out += ' ' + spell(static_cast<Enum>(i));
  }
  return out;
}

std::string spell_immediate(const Inst& inst) {
  switch (immediate_of(inst.op)) {
    case Immediate::int_predicate: return ' ' + spell(static_cast<IntPredicate>(inst.imm));
    case Immediate::float_predicate: return ' ' + spell(static_cast<FloatPredicate>(inst.imm));
    case Immediate::space: return ' ' + spell(static_cast<AddressSpace>(inst.imm));
    case Immediate::access: {
      const Access access = inst.access();
      return format_text(" {} align={}{}{}{}", name_of(access.space), access.align(),
                         access.counted ? " counted" : "", spell_fields(access), spell_flags(access.flags));
    }
    case Immediate::number: break;
  }
  return inst.imm != 0 ? ' ' + spell(inst.imm) : "";
}

class BodyPrinter {
 public:
  BodyPrinter(const Function& fn, std::string& out)
      : fn_(fn), out_(out), number_(fn.insts.size(), kUnlisted) {}

  void print() {
    uint32_t next = 0;
    for (const Block& block : fn_.blocks) {
      for (const Value value : block.insts) {
        if (fn_[value].type != Type::none || fn_[value].op == Op::call) number_[value] = next++;
      }
    }
    for (const BlockId block : fn_.blocks.ids()) {
      out_ += spell(block) + ":\n";
      for (const Value value : fn_[block].insts) print_inst(value, fn_[block]);
    }
  }

 private:
  static constexpr uint32_t kUnlisted = UINT32_MAX;

  /// A constant's type is left out where it is the instruction's.
  std::string spell_operand(Value value, Type implied) const {
    if (value.index >= fn_.insts.size()) return "%none";
    const Inst& inst = fn_[value];
    if (inst.op != Op::constant && inst.op != Op::undef)
      return number_[value] == kUnlisted ? "%unlisted" : '%' + spell(number_[value]);
    const std::string type = inst.type == implied ? "" : spell(inst.type) + ' ';
    if (inst.op == Op::undef) return type + "undef";
    return type + (inst.imm < 4096 ? spell(inst.imm) : format_text("{:#x}", inst.imm));
  }

  void print_inst(Value value, const Block& block) {
    const Inst& inst = fn_[value];
    out_ += number_[value] == kUnlisted ? "  " : format_text("  %{} = ", number_[value]);
    out_ += info(inst.op).name;
    if (inst.type != Type::none) out_ += ' ' + spell(inst.type);

    std::vector<uint32_t> order(inst.operand_count);
    std::iota(order.begin(), order.end(), 0);
    const bool labelled = inst.op == Op::phi && order.size() == block.predecessors.size();
    if (labelled) std::ranges::sort(order, {}, [&](uint32_t i) { return block.predecessors[i]; });
    for (const uint32_t i : order) {
      out_ += i == order.front() ? " " : ", ";
      if (labelled) out_ += spell(block.predecessors[i]) + ": ";
      out_ += spell_operand(inst.operand(i), inst.type);
    }

    const std::string details = spell_immediate(inst) + spell_flags(inst.flags);
    if (!details.empty()) out_ += " [" + details.substr(1) + ']';
    if (inst.has(Trait::terminator) && !block.successors.empty())
      out_ += " -> " + spell_list(block.successors);
    out_ += '\n';
  }

  const Function& fn_;
  std::string& out_;
  IdVector<Value, uint32_t> number_;
};

}  // namespace

std::string print(const Function& fn) {
  std::string out =
      format_text("{} {}({})", fn.kernel ? "kernel" : "function", spell(fn.name), spell_list(fn.parameters));
  if (!fn.results.empty()) out += " -> (" + spell_list(fn.results) + ')';
  out += spell_fields(fn) + " {\n";
  if (fn.kernel) {
    for (const KernelArgument& argument : fn.kernel->signature.arguments)
      out += "  argument" + spell_fields(argument) + '\n';
  }
  for (const Slot& slot : fn.slots) out += "  slot" + spell_fields(slot) + '\n';
  BodyPrinter(fn, out).print();
  return out + "}\n";
}

std::string print(const Module& module) {
  std::string out;
  if (module.target.processor)
    out += format_text("target {} {}{}\n", module.target.processor->name, module.target.wave_size,
                       spell_fields(module));
  for (const std::string& format : module.printf_formats) out += "printf " + spell(format) + '\n';
  for (const auto& [text, inputs, outputs] : module.assemblies)
    out += format_text("assembly {} {} {}\n", spell(text), spell(inputs), spell(outputs));
  for (const GlobalId id : module.globals.ids()) {
    const Global& global = module.globals[id];
    out += format_text("global {}{}  ; {}\n", spell(global.name), spell_fields(global), id.index);
    for (const StoredAddress& address : global.addresses) out += "  address" + spell_fields(address) + '\n';
  }
  for (const FunctionId id : module.functions.ids())
    out += format_text("\n; {}\n{}", id.index, print(module.functions[id]));
  return out;
}

}  // namespace lanewise::ir
