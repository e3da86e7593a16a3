// A forward data flow of what each cell must hold, once over the wave's graph and once over the lane's.
//
// No def has to strike out older copies of its value: some path reaches the def without passing it, so no
// such copy survives the meet. Facts only shrink, so a use that fails in any iteration fails in the last.

#include "mir/check_allocation.h"

#include <algorithm>
#include <optional>
#include <set>

#include "mir/contents.h"
#include "mir/convention.h"
#include "mir/subdword.h"
#include "mir/verify_parts.h"
#include "support/format.h"

namespace lanewise::mir {
namespace {

constexpr uint32_t kFirstSlot = isa::Reg::kEnd;

/// Some bytes of a register or a slot.
struct Cell {
  uint32_t number : 28;  ///< A register's code, or `kFirstSlot` plus a slot's number.
  uint32_t mask : 4;

  Cell(uint32_t code, Part part) : number(code), mask(part.mask()) {}
  uint32_t key() const { return number << 4 | mask; }
  bool overlaps(Cell other) const { return number == other.number && (mask & other.mask) != 0; }
};

/// Sorted by cell, and no two overlap. A cell that is not listed holds nothing.
using Facts = std::vector<std::pair<Cell, Content>>;

std::string describe_whole(uint32_t cell) {
  if (cell >= kFirstSlot) return format_text("slot {}", cell - kFirstSlot);
  if (cell >= isa::Reg::kFirstAgpr) return format_text("a{}", cell - isa::Reg::kFirstAgpr);
  if (cell >= isa::Reg::kFirstVgpr) return format_text("v{}", cell - isa::Reg::kFirstVgpr);
  if (cell == isa::kVcc.code || cell == isa::kVccHi.code) return cell % 2 == 0 ? "vcc_lo" : "vcc_hi";
  return format_text("s{}", cell);
}

std::string describe(Cell cell) {
  const unsigned mask = cell.mask;
  std::string whole = describe_whole(cell.number);
  if (mask == Part().mask()) return whole;
  if (std::has_single_bit(mask)) return format_text("byte {} of {}", std::countr_zero(mask), whole);
  return format_text("the {} half of {}", (mask & 1) != 0 ? "low" : "high", whole);
}

Facts::const_iterator find(const Facts& facts, Cell cell) {
  return std::ranges::lower_bound(facts, cell.key(), {}, [](const auto& fact) { return fact.first.key(); });
}

/// The first fact about this register or slot, or a later one.
Facts::const_iterator find(const Facts& facts, uint32_t number) { return find(facts, {number, {0, 0}}); }

Content content_at(const Facts& facts, Cell cell) {
  const auto found = find(facts, cell);
  return found != facts.end() && found->first.key() == cell.key() ? found->second : kNothing;
}

void put(Facts& facts, Cell cell, Content content) {
  const auto found = facts.begin() + (find(facts, cell) - facts.begin());
  if (found != facts.end() && found->first.key() == cell.key()) {
    found->second = content;
    return;
  }
  for (auto next = find(facts, cell.number); next != facts.end() && next->first.number == cell.number;)
    next = next->first.overlaps(cell) ? facts.erase(next) : next + 1;
  facts.emplace(find(facts, cell), cell, content);
}

bool names_exec(const Operand& operand) { return operand.is_register() && operand.reg == isa::kExec; }

bool writes_exec(const Inst* inst) {
  return inst->has(isa::Trait::writes_exec) || std::ranges::any_of(inst->defs(), names_exec);
}

/// Where in a block its lanes are on.
struct LaneSpan {
  size_t first = 0;       ///< The first instruction after the opening restore of exec.
  size_t end = SIZE_MAX;  ///< The closing write of exec.
  BlockId taken;          ///< Where the lanes go that stay on after it.
};

bool has_lanes(const Function& fn, BlockId id) { return id.index == 0 || !fn[id].lane_predecessors.empty(); }

/// The block whose lanes the wave runs next, when it comes to `id` with exec unchanged.
BlockId next_with_lanes(const Function& fn, BlockId id) {
  for (size_t steps = 0; steps < fn.blocks.size() && !has_lanes(fn, id); ++steps) {
    if (fn[id].wave_successors.size() != 1 || std::ranges::any_of(fn[id].insts, writes_exec)) break;
    id = fn[id].wave_successors[0];
  }
  return id;
}

LaneSpan find_lane_span(const Function& fn, BlockId id) {
  const std::vector<Inst*>& insts = fn[id].insts;
  if (!has_lanes(fn, id)) return {.first = insts.size()};
  LaneSpan span;
  const size_t first_write = std::ranges::find_if(insts, writes_exec) - insts.begin();
  if (first_write == insts.size()) return span;

  const Inst& branch = *insts[insts.size() - 2];
  if (branch.is(isa::Op::s_cbranch_execnz) || branch.is(isa::Op::s_cbranch_execz)) {
    span.end = insts.rend() - std::find_if(insts.rbegin(), insts.rend(), writes_exec) - 1;
    span.taken = next_with_lanes(fn, (branch.is(isa::Op::s_cbranch_execnz) ? branch : *insts.back()).target);
  }
  // A write that follows a save of exec, or is one, starts a stretch that hands the same lanes back. One
  // that follows assembly is the exec that this has left.
  const auto saves_exec = [](const Inst* inst) {
    return inst->pseudo == Pseudo::assembly || std::ranges::any_of(inst->uses(), names_exec);
  };
  const bool restores = id.index != 0 && !insts[first_write]->has(isa::Trait::writes_exec) &&
                        std::ranges::none_of(std::span(insts).first(first_write), saves_exec);
  if (restores && first_write != span.end) span.first = first_write + 1;
  return span;
}

class DataFlow {
 public:
  DataFlow(const Function& fn, const Contents& contents, bool lanes)
      : fn_(fn), contents_(contents), lanes_(lanes), entries_(fn.blocks.size()) {}

  void run() {
    for (const BlockId block : fn_.blocks.ids()) {
      if (block.index != 0 && (!lanes_ || has_lanes(fn_, block))) continue;
      entries_[block].emplace();
      pending_.insert(block);
    }
    while (!pending_.empty()) visit(pending_.extract(pending_.begin()).value());
  }

 private:
  /// The lanes that will leave for one successor. The wave, and lanes that have not parted yet, have no
  /// target.
  struct Group {
    BlockId target;
    Facts facts;
  };

  /// Whether this graph is the one that an operand's cells are followed on.
  bool follows(const Operand& operand) const {
    if (!operand.is_register() || operand.reg == isa::kScc || operand.reg == isa::kNull) return false;
    if (!operand.is_values()) return !lanes_ || operand.reg >= isa::vgpr(0);
    const Bank bank = fn_.bank(operand.value());
    return bank != Bank::scc && lives_on_lane_graph(bank) == lanes_;
  }

  const EdgeList& successors(BlockId id) const {
    return lanes_ ? fn_[id].lane_successors : fn_[id].wave_successors;
  }

  Cell slot(const Site& site, unsigned piece) const {
    const uint32_t number = site.inst->modifiers.offset + piece;
    site.require(number < (lanes_ ? fn_.storage.vgpr_slots : fn_.storage.sgpr_slots), "no such spill slot");
    const Part part(site.inst->modifiers.byte_sel, part_of(fn_, site.inst->operands[0]).bytes);
    site.require(part.byte % part.bytes == 0, "a part of a slot is misaligned");
    return {kFirstSlot + number, part};
  }

  Cell cell_of(const Operand& operand, unsigned piece) const {
    return {operand.reg.code + piece, part_of(fn_, operand)};
  }

  static void expect(const Site& site, const Facts& facts, Cell cell, Content wanted, BlockId from = {}) {
    const Content held = content_at(facts, cell);
    if (wanted == kAnything || (held == wanted && held != kNothing)) return;
    site.reject(format_text("{} should hold {}{}, but holds {}", describe(cell), Contents::describe(wanted),
                            from ? format_text(" on the edge from b{}", from.index) : "",
                            Contents::describe(held)));
  }

  void read(const Site& site, const Facts& facts, std::span<const Operand> uses) const {
    for (const Operand& use : uses) {
      if (!use.is_values() || !follows(use)) continue;
      for (unsigned piece = 0; piece < use.dwords; ++piece)
        expect(site, facts, cell_of(use, piece), contents_.of(use, piece));
    }
  }

  void write(const Inst& inst, Facts& facts, unsigned first_def, unsigned end_def) const {
    for (unsigned index = first_def; index < end_def; ++index) {
      const Operand& def = inst.def(index);
      if (!follows(def)) continue;
      // What the instruction does to the rest of the register follows from its row, whatever its def says.
      if (fn_.is_narrow(def) && !inst.is_pseudo())
        put(facts, {def.reg.code, bytes_written(fn_, inst)}, kNothing);
      for (unsigned piece = 0; piece < def.dwords; ++piece)
        put(facts, cell_of(def, piece), contents_.left_by(inst, index, piece));
    }
  }

  void step(const Site& site, Facts& facts) const {
    const Inst& inst = *site.inst;
    if (inst.pseudo == Pseudo::lane_edge) {
      // The temporary is written before the copies run.
      read(site, facts, inst.uses().first(1));
      write(inst, facts, 0, 1);
      read(site, facts, inst.uses().subspan(1));
      return write(inst, facts, 1, inst.def_count);
    }
    read(site, facts, inst.uses());
    if (inst.pseudo == Pseudo::spill && follows(inst.use(0))) {
      for (unsigned piece = 0; piece < inst.use(0).dwords; ++piece)
        put(facts, slot(site, piece), contents_.of(inst.use(0), piece));
    } else if (inst.pseudo == Pseudo::reload && follows(inst.def())) {
      for (unsigned piece = 0; piece < inst.def().dwords; ++piece)
        expect(site, facts, slot(site, piece), contents_.of(inst.def(), piece));
    } else if (inst.pseudo == Pseudo::call) {
      const RegisterSet clobbers = clobbers_of(fn_, inst);
      std::erase_if(facts, [&](const auto& fact) {
        return fact.first.number < kFirstSlot && clobbers.has(isa::Reg{0} + fact.first.number);
      });
    }
    write(inst, facts, 0, inst.def_count);
  }

  void step_lanes(const Site& site, std::vector<Group>& groups, const LaneSpan& span, size_t index) const {
    const Inst& inst = *site.inst;
    const auto is_followed = [&](const Operand& operand) { return follows(operand); };
    const bool touches = std::ranges::any_of(inst.defs(), is_followed) ||
                         std::ranges::any_of(inst.uses(), is_followed) || inst.pseudo == Pseudo::call;
    if (!touches) return;
    site.require(index >= span.first, "the block's lanes are not on here");
    BlockId served = index > span.end ? span.taken : BlockId();
    if (inst.pseudo == Pseudo::lane_edge) {
      site.require(index < span.end, "the lanes that this serves are already off");
      served = inst.target;
    }
    if (served && !groups[0].target) {
      const Facts shared = std::move(groups[0].facts);
      groups.clear();
      for (const BlockId successor : successors(site.block)) groups.push_back({successor, shared});
    }
    site.require(!served || std::ranges::count(groups, served, &Group::target) != 0,
                 "this serves no lane edge");
    for (Group& group : groups) {
      if (!served || group.target == served) step(site, group.facts);
    }
  }

  void visit(BlockId id) {
    std::vector<Group> groups{{.facts = entries_[id].value_or(Facts())}};
    const LaneSpan span = lanes_ ? find_lane_span(fn_, id) : LaneSpan();
    for (size_t index = 0; index < fn_[id].insts.size(); ++index) {
      const Site site{fn_, id, fn_[id].insts[index]};
      if (lanes_) {
        step_lanes(site, groups, span, index);
      } else {
        step(site, groups[0].facts);
      }
    }
    for (size_t index = 0; index < successors(id).size(); ++index)
      cross(id, successors(id)[index], groups[groups[0].target ? index : 0].facts);
  }

  /// The facts after the phis of `to`, which all read before any writes.
  Facts enter(BlockId from, BlockId to, const Facts& before) const {
    Facts after = before;
    // The wave may define such a value again while these lanes wait.
    std::erase_if(after, [&](const auto& fact) {
      return fact.second >= kAnything || (lanes_ && Contents::is_value(fact.second) &&
                                          !lives_on_lane_graph(fn_.bank(Value(fact.second))));
    });
    for (const auto list : {&Block::phis, &Block::slot_phis}) {
      for (const Inst* phi : fn_[to].*list) {
        if (lives_on_lane_graph(fn_.bank(phi->def().value())) != lanes_) continue;
        const Site site{fn_, to, phi};
        const Cell cell = list == &Block::phis ? cell_of(phi->def(), 0) : slot(site, 0);
        const EdgeList& sources = phi_sources(fn_, to, *phi);
        site.require(phi->use_count == sources.size(), "a phi needs one use for each predecessor");
        for (unsigned index = 0; index < sources.size(); ++index) {
          if (sources[index] == from) expect(site, before, cell, contents_.of(phi->use(index), 0), from);
        }
        put(after, cell, contents_.of(phi->def().value()));
      }
    }
    return after;
  }

  void cross(BlockId from, BlockId to, const Facts& before) {
    Facts after = enter(from, to, before);
    std::optional<Facts>& entry = entries_[to];
    if (!entry) {
      entry = std::move(after);
    } else if (std::erase_if(*entry,
                             [&](auto fact) { return content_at(after, fact.first) != fact.second; }) == 0) {
      return;
    }
    pending_.insert(to);
  }

  const Function& fn_;
  const Contents& contents_;
  bool lanes_;
  IdVector<BlockId, std::optional<Facts>> entries_;
  std::set<BlockId> pending_;
};

void check_reserved(const Site& site, const Operand& operand) {
  const Storage& storage = site.fn.storage;
  isa::Reg reg = operand.reg;
  for (const Value value : operand.values()) {
    const size_t index = std::ranges::find(storage.wave_vgprs, reg) - storage.wave_vgprs.begin();
    if (site.fn.bank(value) == Bank::wave_vgpr) {
      site.require(index < storage.first_lane_vgpr,
                   "a whole-wave value is outside the registers kept for it");
    } else if (site.fn.bank(value) != Bank::scc) {
      site.require(index == storage.wave_vgprs.size() && reg != storage.spare_sgpr &&
                       reg != storage.frame_base && reg != storage.spare_vgprs &&
                       reg != storage.lds_address && reg < storage.slot_agprs,
                   "a value sits in a reserved register");
    }
    reg = reg + 1;
  }
}

/// An instruction must take its operands from where their values are.
void check_parts(const Site& site) {
  const Function& fn = site.fn;
  const Inst& inst = *site.inst;
  for (unsigned index = 0; index < inst.use_count; ++index) {
    if (!fn.is_narrow(inst.use(index))) continue;
    site.require((bytes_read(fn, inst, index).mask() & ~part_of(fn, inst.use(index)).mask()) == 0,
                 "this reads bytes outside a narrow value");
  }
  for (const Operand& def : inst.defs()) {
    if (!fn.is_narrow(def)) continue;
    const Part written = bytes_written(fn, inst);
    const bool is_placed =
        inst.form != isa::Form::sdwa || part_of(inst.modifiers.dst_sel).byte == written.byte;
    site.require(&def == inst.operands && is_placed && written.byte == def.byte &&
                     written.bytes >= part_of(fn, def).bytes,
                 "this does not write its result where the narrow value is");
  }
}

void check_operands(const Site& site) {
  const Inst& inst = *site.inst;
  std::vector<unsigned> written;  // Bytes, counted over all registers.
  for (const Operand& def : inst.defs()) {
    check_reserved(site, def);
    for (unsigned byte = 0; byte < def.values().size() * part_of(site.fn, def).bytes; ++byte)
      written.push_back(def.reg.code * kRegisterBytes + def.byte + byte);
  }
  std::ranges::sort(written);
  site.require(std::ranges::adjacent_find(written) == written.end(), "two defs share a register");
  if (inst.is_pseudo() || inst.is(isa::Op::s_setpc_b64)) return;  // A return's further uses are its results.
  if (site.fn.has_narrow_values) check_parts(site);
  for (const Operand& use : inst.uses().subspan(inst.info().use_count)) {
    site.require(!use.is_values() || !use.reg.is_vgpr() || use.reg == inst.def().reg,
                 "the value that this partly keeps is in another register");
  }
}

}  // namespace

void check_allocation(const Function& fn) {
  for_each_site(fn, check_operands);
  const Contents contents(fn);
  DataFlow(fn, contents, false).run();
  DataFlow(fn, contents, true).run();
}

}  // namespace lanewise::mir
