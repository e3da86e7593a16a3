#include "codegen/finish/sgpr_hazards.h"

#include "codegen/finish/depctr.h"
#include "codegen/finish/inst_queries.h"
#include "mir/convention.h"
#include "support/bits.h"

namespace lanewise::codegen {
namespace {

using isa::Unit;
using mir::RegisterRange;
using Set = SgprHazards::Set;

/// Indices into `State::rewritten` and `kFields`.
enum Writer : uint8_t { salu, valu, valu_vcc, writer_count };

constexpr std::array<uint16_t, writer_count> kFields{depctr::kSaSdst, depctr::kVaSdst, depctr::kVaVcc};

const Set kVcc = Set(3) << isa::kVcc.code;
const Set kEvenSgprs = Set(0x5555555555555555) << 64 | Set(0x5555555555555555);

bool widen(Set& into, const Set& other) {
  const bool grows = (other & ~into).any();
  into |= other;
  return grows;
}

Set whole_pairs(const Set& set) {
  const Set even = (set | set >> 1) & kEvenSgprs;
  return even | even << 1;
}

/// These issue only once all SGPR writes have landed.
bool awaits_sgpr_writes(const isa::InstInfo& row) {
  using enum isa::Format;
  return row.format == smem || row.format == mubuf || row.format == mtbuf || row.format == mimg;
}

}  // namespace

SgprHazards::SgprHazards(Target target)
    : target_(target),
      watches_masks_(target.has(Feature::mask_write_hazard) && target.wave_size == 64),
      watches_reads_(target.has(Feature::sgpr_read_hazard)) {}

bool SgprHazards::join(State& into, const State& other) {
  bool changed = widen(into.watched, other.watched);
  for (unsigned writer = 0; writer < writer_count; ++writer) {
    changed |= widen(into.rewritten[writer], other.rewritten[writer]);
  }
  return changed;
}

void SgprHazards::arrive(State& state) const {
  if (!applies()) return;
  // The other function may have read any SGPR, and a call writes the return address.
  state.watched.set();
  state.rewritten[salu] = set_of({mir::kReturnAddress, 2});
}

uint16_t SgprHazards::all_fields(const State& state) {
  uint16_t fields = 0;
  for (unsigned writer = 0; writer < writer_count; ++writer) {
    if (state.rewritten[writer].any()) fields |= kFields[writer];
  }
  return fields;
}

uint16_t SgprHazards::fields_before(const State& state, mir::Issue issue) const {
  if (!applies() || all_fields(state) == 0) return 0;
  const Unit unit = issue[0]->info().unit;
  if (watches_reads_ && (unit == Unit::smem || mir::is_vector_memory(unit))) return 0;
  // On gfx12 the scalar unit waits for the VALU's writes by itself.
  const unsigned writers = watches_reads_ && !mir::is_vector_alu(unit) ? salu + 1 : writer_count;
  const Set read = sgprs_read(issue);
  uint16_t fields = 0;
  for (unsigned writer = 0; writer < writers; ++writer) {
    if ((read & state.rewritten[writer]).any()) fields |= kFields[writer];
  }
  // The SALU's writes land soon, so waiting for them now spares another instruction at little cost.
  return fields != 0 && state.rewritten[salu].any() ? fields | depctr::kSaSdst : fields;
}

void SgprHazards::advance(State& state, mir::Issue issue) const {
  if (!applies()) return;
  const mir::Inst& inst = *issue[0];
  const bool is_valu = mir::is_vector_alu(inst.info().unit);
  if (watches_reads_) advance_reads(state, issue);
  // A message's answer arrives as a write of the SALU.
  if (!is_valu && inst.info().unit != Unit::salu && inst.info().format != isa::Format::sop1) {
    for (unsigned writer = 0; writer < writer_count; ++writer) {
      if (awaits(inst, kFields[writer])) state.rewritten[writer].reset();
    }
    return;
  }
  // Neither half of a pair writes an SGPR.
  mir::for_each_write(inst, target_, [&](RegisterRange range) {
    if (range.is_vector()) return;
    const Set written = set_of(range) & state.watched;
    state.rewritten[!is_valu ? salu : range.overlaps(kVccRange) ? valu_vcc : valu] |= written;
    if (watches_masks_) state.watched &= ~written;
  });
  if (watches_masks_ && is_valu) state.watched |= masks_read(inst);
}

void SgprHazards::advance_reads(State& state, mir::Issue issue) const {
  const isa::InstInfo& row = issue[0]->info();
  if (mir::is_vector_alu(row.unit)) {
    state.watched |= whole_pairs(sgprs_read(issue));
  } else if (awaits_sgpr_writes(row)) {
    state.rewritten = {};
  } else if (row.unit == Unit::salu && !issue[0]->has(isa::Trait::indexed)) {
    const Set read = sgprs_read(issue) & state.watched;
    if ((read & kVcc).any()) state.rewritten[valu_vcc].reset();
    if ((read & ~kVcc).any()) state.rewritten[valu].reset();
  }
}

Set SgprHazards::set_of(RegisterRange range) const {
  if (range.first > isa::kVccHi.code) return {};
  if (watches_reads_ && range.overlaps(kVccRange)) return kVcc;
  return Set(low_bits(range.end - range.first)) << range.first;
}

Set SgprHazards::sgprs_read(mir::Issue issue) const {
  Set read;
  for (const mir::Inst* inst : issue) {
    mir::for_each_read(*inst, target_, [&](RegisterRange range) { read |= set_of(range); });
  }
  return read;
}

Set SgprHazards::masks_read(const mir::Inst& inst) const {
  const isa::InstInfo& row = inst.info();
  Set read = row.traits.has(isa::Trait::reads_vcc) ? kVcc : Set();
  for (unsigned index = 0; index < row.use_count; ++index) {
    if (row.uses[index].type == isa::DataType::lane_mask) read |= set_of(mir::registers_of(inst.use(index)));
  }
  return read;
}

}  // namespace lanewise::codegen
