#include "frontend/llvm/assembly_block.h"

#include <llvm/ADT/StringExtras.h>

#include <map>
#include <utility>

#include "isa/constants.h"
#include "support/error.h"

namespace lanewise::frontend {
namespace {

std::string list_of(std::span<const isa::Reg> registers) {
  std::string list;
  for (const isa::Reg reg : registers) list += (list.empty() ? "" : " ") + isa::register_name({reg, 1});
  return list;
}

Parts emit_whole(Emitter& out, const AssemblyBlock& block,
                 IdVector<ir::AssemblyId, ir::Assembly>& assemblies) {
  const size_t count = block.outputs.size();
  const bool has_result = count <= ir::kMaxTupleDwords;
  const Op op = has_result || block.op != Op::assembly ? block.op : Op::volatile_assembly;
  const Value result = out.emit(op, has_result ? ir::type_of_bits(32 * count) : Type::none, block.values,
                                ir::AssemblyId(assemblies.size()));
  assemblies.push_back({block.text, list_of(block.inputs), list_of(block.outputs)});
  return out.generate(count, [&](unsigned i) {
    const Value dword = !has_result  ? out.emit(Op::assembly_result, Type::b32, {result}, ir::Index{i})
                        : count == 1 ? result
                                     : out.extract(result, i);
    return block.outputs[i] < isa::vgpr(0) ? out.op(Op::read_first_lane, {dword}) : dword;
  });
}

/// Follows the registers from one part of a block to the next.
class Splitter {
 public:
  Splitter(Emitter& out, const AssemblyBlock& block, IdVector<ir::AssemblyId, ir::Assembly>& assemblies)
      : out_(out), block_(block), assemblies_(assemblies) {
    for (size_t i = 0; i < block.inputs.size(); ++i) contents_[block.inputs[i].code] = block.values[i];
  }

  Parts run() {
    for (const llvm::StringRef line : llvm::split(block_.text, '\n')) {
      if (line.empty()) continue;
      const isa::Inst inst = isa::parse(line, out_.target()).inst;
      if (inst.op != isa::Op::v_writelane_b32 && inst.op != isa::Op::v_readlane_b32) {
        (pending_ += line) += '\n';
        continue;
      }
      flush();
      const Value lane = scalar(inst, 1);
      const Value result = inst.op == isa::Op::v_readlane_b32
                               ? out_.op(Op::read_lane, {read(inst.uses[0].reg), lane})
                               : out_.op(Op::write_lane, {scalar(inst, 0), lane, read(inst.defs[0].reg)});
      contents_[inst.defs[0].reg.code] = result;
    }
    flush();
    return out_.generate(block_.outputs.size(), [&](unsigned i) { return read(block_.outputs[i]); });
  }

 private:
  Value read(isa::Reg reg) {
    const auto found = contents_.find(reg.code);
    return found == contents_.end() ? out_.undef(Type::b32) : found->second;
  }

  Value scalar(const isa::Inst& inst, unsigned index) {
    const isa::Reg reg = inst.uses[index].reg;
    if (isa::holds_value(reg)) return out_.op(Op::read_first_lane, {read(reg)});
    if (reg == isa::kLiteral) return out_.b32(inst.literal);
    if (reg == isa::kNull) return out_.b32(0);
    if (reg.is_inline_constant()) return out_.b32(isa::inline_constant_bits(reg, isa::DataType::i32, 1));
    if (reg != isa::kExec && reg != isa::kExecHi)
      fail("{} of a special register is not supported", isa::info(inst.op).name);
    return out_.extract(out_.emit(Op::ballot, Type::b64, {out_.truth(true)}), reg == isa::kExec ? 0 : 1);
  }

  void flush() {
    if (pending_.empty()) return;
    AssemblyBlock part{.op = block_.op, .text = std::exchange(pending_, {})};
    const AssemblyEffects effects = examine_assembly(part.text, out_.target());
    for_each_register(effects.needed | effects.kept, [&](isa::Reg reg) {
      if (!contents_.contains(reg.code)) return;
      part.inputs.push_back(reg);
      part.values.push_back(read(reg));
    });
    for_each_register(effects.written, [&](isa::Reg reg) { part.outputs.push_back(reg); });
    const Parts results = emit_whole(out_, part, assemblies_);
    for (size_t i = 0; i < results.size(); ++i) contents_[part.outputs[i].code] = results[i];
  }

  Emitter& out_;
  const AssemblyBlock& block_;
  IdVector<ir::AssemblyId, ir::Assembly>& assemblies_;
  std::map<uint16_t, Value> contents_;
  std::string pending_;
};

}  // namespace

Parts emit_assembly(Emitter& out, const AssemblyBlock& block,
                    IdVector<ir::AssemblyId, ir::Assembly>& assemblies) {
  const llvm::StringRef text = block.text;
  if (block.is_opaque || (!text.contains("v_writelane") && !text.contains("v_readlane")))
    return emit_whole(out, block, assemblies);
  // What is left of the text may be nothing, and accesses must still stay on their side of it.
  if (block.op == Op::memory_assembly) emit_whole(out, {.op = block.op}, assemblies);
  return Splitter(out, block, assemblies).run();
}

}  // namespace lanewise::frontend
