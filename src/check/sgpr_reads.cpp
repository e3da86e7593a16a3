// Once gfx12's vector ALU has read a pair of SGPRs, later writes of that pair are no longer interlocked.

#include "check/flow.h"
#include "check/rules.h"
#include "support/format.h"

namespace lanewise::check {
namespace {

using enum Fact;
using Sgprs = std::bitset<isa::kNull.code>;

/// How a write is waited for.
struct Path {
  uint16_t field;
  std::string_view name;
};

constexpr std::array kPaths{Path{kSaSdst, "sa_sdst"}, Path{kVaSdst, "va_sdst"}, Path{kVaVcc, "va_vcc"}};
constexpr size_t kBySalu = 0, kByValu = 1, kVccByValu = 2;

struct State {
  Sgprs read_by_valu;
  std::array<Sgprs, kPaths.size()> unsettled;

  bool join(const State& other) {
    const State before = *this;
    read_by_valu |= other.read_by_valu;
    for (size_t path = 0; path < kPaths.size(); ++path) unsettled[path] |= other.unsettled[path];
    return *this != before;
  }
  bool operator==(const State&) const = default;
};

template <typename List>
Sgprs sgprs_in(const List& list) {
  Sgprs set;
  for (const Registers registers : list) {
    for (size_t code = registers.first; code < std::min<size_t>(registers.end(), set.size()); ++code)
      set.set(code);
  }
  return set;
}

Sgprs whole_pairs(const RegisterList<isa::kMaxUses + 2>& reads) {
  RegisterList<isa::kMaxUses + 2> pairs;
  for (const Registers read : reads) pairs.add({static_cast<uint16_t>(read.first & ~1), 2});
  return sgprs_in(pairs);
}

/// Scalar loads, and vector ones that take a resource, wait for every SGPR write by themselves.
bool settles_all(const Step& step) {
  const isa::Format format = isa::info(step.code.inst.op).format;
  return step.has(scalar_memory) || format == isa::Format::mubuf || format == isa::Format::mtbuf ||
         format == isa::Format::mimg;
}

std::string describe(const Sgprs& unsettled, const Path& path) {
  unsigned code = 0;
  while (!unsettled[code]) ++code;
  return format_text("SGPR read hazard: {} was read by the vector ALU and rewritten; needs depctr_{}(0)",
                     register_name(code), path.name);
}

template <typename Report>
void advance(State& state, const Step& step, Report report) {
  for (size_t path = 0; path < kPaths.size(); ++path) {
    if (step.waits_for(kPaths[path].field) || settles_all(step)) state.unsettled[path].reset();
  }
  if (!step.facts.has_any({scalar_alu, vector_alu, reads_vcc})) return;
  const Sgprs vcc = sgprs_in(std::array{kVccPair}), reads = sgprs_in(step.reads);
  // The code on the far side of a call or a return knows of no write on this side.
  const bool leaves = is_call(step) || is_return(step);
  // The scalar ALU does wait for the vector ALU's writes before it reads.
  if (!step.has(vector_alu) && !leaves) {
    if ((reads & ~vcc).any()) state.unsettled[kByValu].reset();
    if ((reads & vcc).any()) state.unsettled[kVccByValu].reset();
  }
  for (size_t path = 0; path < kPaths.size(); ++path) {
    const Sgprs early = leaves ? state.unsettled[path] : state.unsettled[path] & reads;
    if (early.none()) continue;
    report([&] { return describe(early, kPaths[path]); });
    state.unsettled[path].reset();
  }
  if (step.has(vector_alu)) state.read_by_valu |= whole_pairs(step.reads);
  if (is_call(step)) state.read_by_valu.set();

  const Sgprs writes = sgprs_in(step.writes) & state.read_by_valu;
  state.unsettled[kBySalu] &= ~(writes & vcc);
  state.unsettled[kVccByValu] &= ~writes;
  if (step.has(vector_alu)) {
    state.unsettled[kByValu] |= writes & ~vcc;
    state.unsettled[kVccByValu] |= writes & vcc;
  } else {
    state.unsettled[kBySalu] |= writes;
  }
}

}  // namespace

void check_sgpr_reads(Routine& routine) {
  if (!routine.target.has(Feature::sgpr_read_hazard)) return;
  State start;
  if (routine.kernel == nullptr) start.read_by_valu.set();
  follow_all_paths(routine, start,
                   [](State& state, const Step& step, auto report) { advance(state, step, report); });
}

}  // namespace lanewise::check
