#include "opt/memory/trim_loads.h"

#include "ir/resource.h"
#include "ir/rewrite.h"
#include "support/bits.h"
#include "target/model/access_legality.h"

namespace lanewise::opt {
namespace {

using namespace ir;

/// A bit for each of a value's dwords.
using Dwords = uint8_t;

bool may_trim(const Inst& inst) {
  if ((inst.op != Op::load && inst.op != Op::image_load) || inst.type <= Type::b32 ||
      inst.type > Type::b128 || inst.has_effects())
    return false;
  if (inst.op == Op::load) return true;
  const ResourceAccess access = inst.as<ResourceAccess>();
  return (access.form == ResourceForm::plain || access.form == ResourceForm::sample) && !access.half_data &&
         !access.options.has(ImageOption::compare) &&
         std::popcount(unsigned{access.channels}) == int(dwords_of(inst.type));
}

/// The dwords that the load is to keep.
Dwords kept_of(const Target& target, const Inst& load, Dwords read) {
  if (load.op == Op::image_load) return read;
  unsigned count = std::bit_width(read);
  // Most scalar loads come in powers of two, and three dwords of LDS want the alignment of four.
  if (count == 3 && (load.access().flags.has(AccessFlag::invariant) ||
                     !model::is_legal_access(target, bits_of(Type::b96), load.access(), true)))
    count = dwords_of(load.type);
  return low_bits(count);
}

void trim(Inst& load, Dwords kept) {
  load.type = type_of_bits(32 * std::popcount(kept));
  if (load.op == Op::load) return;
  ResourceAccess access = load.as<ResourceAccess>();
  unsigned channels = 0;
  for (unsigned rest = access.channels; rest != 0; rest &= rest - 1, kept >>= 1)
    channels |= (kept & 1) != 0 ? rest & -rest : 0;
  access.channels = channels;
  load.payload = access;
}

}  // namespace

Preserved trim_loads(const Module& module, Function& fn, Analyses& /*analyses*/) {
  IdVector<Value, Dwords> read(fn.insts.size());
  std::vector<Value> loads;
  for (const Block& block : fn.blocks) {
    for (const Value value : block.insts) {
      const Inst& inst = fn[value];
      if (may_trim(inst)) loads.push_back(value);
      for (const Value operand : inst.operands())
        read[operand] |= inst.op == Op::extract ? 1U << inst.index() : UINT8_MAX;
    }
  }

  IdVector<Value, Dwords> kept;
  for (const Value load : loads) {
    const Dwords all = low_bits(dwords_of(fn[load].type));
    const Dwords dwords = kept_of(module.target, fn[load], read[load] & all);
    if (dwords == all || dwords == 0) continue;
    kept.resize(read.size());
    kept[load] = dwords;
    trim(fn[load], dwords);
  }
  if (kept.empty()) return Preserved::all;
  Rewriter(fn).run([&](Value value) {
    Inst& inst = fn[value];
    const Dwords dwords = inst.op == Op::extract ? kept[inst.operand(0)] : 0;
    if (dwords == 0) return value;
    inst.payload = Index(std::popcount(dwords & low_bits(inst.index())));
    return std::has_single_bit(dwords) ? inst.operand(0) : value;
  });
  return Preserved::cfg;
}

}  // namespace lanewise::opt
