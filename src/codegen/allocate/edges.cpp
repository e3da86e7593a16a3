#include "codegen/allocate/edges.h"

#include <algorithm>

#include "mir/analysis/timeline.h"
#include "mir/blocks.h"

namespace lanewise::codegen {
namespace {

using mir::Bank;
using mir::BlockId;
using mir::Inst;
using mir::Operand;

/// One edge of one graph.
struct Edge {
  BlockId target;
  uint32_t index = 0;  // Among the target's predecessors.
  Bank bank = Bank::sgpr;
  std::vector<Operand> defs;
  std::vector<Operand> uses;
  bool waits = false;
};

class Connector {
 public:
  Connector(mir::Function& fn, const mir::Liveness& live, const Boundaries& boundaries)
      : fn_(fn),
        live_(live),
        boundaries_(boundaries),
        timeline_(fn),
        places_(fn.values.size()),
        wave_links_(fn, Bank::sgpr),
        lane_links_(fn, Bank::vgpr) {}

  void run() {
    const size_t count = fn_.blocks.size();
    for (const BlockId block : fn_.blocks.ids()) {
      order_.push_back(block);
      connect(block);
    }
    if (fn_.blocks.size() != count) mir::reorder_blocks(fn_, order_);
  }

 private:
  /// AGPRs travel with the VGPRs.
  bool travels_on(const Edge& edge, mir::Value value) const {
    return (fn_.bank(value) == Bank::agpr ? Bank::vgpr : fn_.bank(value)) == edge.bank;
  }

  void carry(Edge& edge, Operand def, Operand use) {
    if (use.is_off()) return;
    if (use.is_values()) {
      places_[use.value()].give_to(use);
      if (Place::of(use) == Place::of(def)) return;
    }
    edge.defs.push_back(def);
    edge.uses.push_back(use);
  }

  void find_copies(Edge& edge) {
    const std::span<const mir::Value> values = live_.in[edge.target];
    const std::vector<Place>& expected = boundaries_.in[edge.target];
    // A block starts from its first edge, and values move on the way in only at a loop's header, or to
    // pack narrow ones.
    const bool is_inherited = edge.index == 0 && !timeline_.latch_of(edge.target) && !fn_.has_narrow_values;
    for (size_t i = 0; i < values.size() && !is_inherited; ++i) {
      if (places_[values[i]] == expected[i] || !travels_on(edge, values[i])) continue;
      Operand def(values[i]);
      expected[i].give_to(def);
      carry(edge, def, Operand(values[i]));
    }
    for (const Inst* phi : fn_[edge.target].phis) {
      if (!travels_on(edge, phi->def().value())) continue;
      Operand& use = phi->use(edge.index);
      Operand def = use.is_values() ? use : phi->def();
      Place::of(phi->def()).give_to(def);
      carry(edge, def, use);
      if (use.is_values()) Place::of(def).give_to(use);
    }
  }

  /// What the edge reads, and what its target expects.
  RegisterSet needed_by(const Edge& edge) const {
    RegisterSet needed;
    const std::span<const mir::Value> values = live_.in[edge.target];
    for (size_t i = 0; i < values.size(); ++i) {
      if (!travels_on(edge, values[i])) continue;
      needed.add(boundaries_.in[edge.target][i].reg);
      needed.add(places_[values[i]].reg);
    }
    for (const Inst* phi : fn_[edge.target].phis) {
      if (!travels_on(edge, phi->def().value())) continue;
      needed.add(phi->def().reg);
      if (const Operand& use = phi->use(edge.index); use.is_values()) needed.add(places_[use.value()].reg);
    }
    return needed;
  }

  /// Whether the copies may also run for the lanes, or the wave, that takes the block's other edge.
  bool is_harmless(const Edge& edge) const {
    return std::ranges::none_of(edges_, [&](const Edge& other) {
      if (&other == &edge || other.bank != edge.bank) return false;
      const RegisterSet needed = needed_by(other);
      return std::ranges::any_of(edge.defs, [&](const Operand& def) { return needed.has(def.reg); });
    });
  }

  Inst* make_copy(const Edge& edge) { return fn_.create(mir::Pseudo::parallel_copy, edge.defs, edge.uses); }

  void copy_at_end(BlockId block, const Edge& edge) {
    std::vector<Inst*>& insts = fn_[block].insts;
    insts.insert(insts.begin() + static_cast<ptrdiff_t>(mir::first_terminator(fn_[block])), make_copy(edge));
  }

  /// Settles the copies of an edge whose lanes wait, and returns whether it is one.
  bool connect_waiting(BlockId block, const Edge& edge) {
    std::vector<Inst*>& insts = fn_[block].insts;
    const auto marks_edge = [&](const Inst* inst) {
      return inst->pseudo == mir::Pseudo::lane_edge && inst->target == edge.target;
    };
    if (fn_[block].lane_successors.size() != 2) return false;
    const auto mark = std::find_if(insts.rbegin(), insts.rend(), marks_edge);
    if (mark == insts.rend()) return false;
    if (edge.defs.empty()) {
      insts.erase(std::next(mark).base());
    } else if (is_harmless(edge)) {
      // It runs in all lanes, so it goes before the other edge's copies can change what it reads in theirs.
      const auto place = std::next(mark).base();
      *place = make_copy(edge);
      const auto is_mark = [](const Inst* inst) { return inst->pseudo == mir::Pseudo::lane_edge; };
      std::rotate(std::find_if(insts.begin(), place, is_mark), place, place + 1);
    } else {
      std::vector<Operand> defs = edge.defs;
      std::vector<Operand> uses = edge.uses;
      defs.insert(defs.begin(), (*mark)->def());
      uses.insert(uses.begin(), (*mark)->use(0));
      fn_.set_operands(**mark, defs, uses);
    }
    return true;
  }

  /// Gives the edges from `block` to `target`, on both graphs, a block of their own with all their copies.
  void split(BlockId block, BlockId target) {
    const BlockId middle =
        fn_.blocks.add({.loop_depth = std::min(fn_[block].loop_depth, fn_[target].loop_depth)});
    order_.push_back(middle);
    for (Edge& edge : edges_) {
      if (edge.target != target) continue;
      const auto predecessors =
          edge.bank == Bank::sgpr ? &mir::Block::wave_predecessors : &mir::Block::lane_predecessors;
      const auto successors =
          edge.bank == Bank::sgpr ? &mir::Block::wave_successors : &mir::Block::lane_successors;
      (fn_[target].*predecessors)[edge.index] = middle;
      std::ranges::replace(fn_[block].*successors, target, middle);
      fn_[middle].*predecessors = {block};
      fn_[middle].*successors = {target};
      if (!edge.defs.empty()) fn_[middle].insts.push_back(make_copy(edge));
      edge.defs.clear();
    }
    for (Inst* branch : std::span(fn_[block].insts).last(2)) {
      if (branch->target == target) branch->target = middle;
    }
    fn_[middle].insts.push_back(fn_.create(isa::Op::s_branch, {}, {}));
    fn_[middle].insts.back()->target = target;
  }

  /// Whether the copies can stand before the block's branches at little cost to its other edge.
  bool fits_at_end(BlockId block, const Edge& edge) const {
    constexpr size_t kFewCopies = 4;  // About what the branch of a new block would cost. Tuned.
    const mir::Block& source = fn_[block];
    if ((edge.bank == Bank::sgpr ? source.wave_successors : source.lane_successors).size() == 1) return true;
    // After a divergent branch has narrowed exec, only this edge's lanes are on.
    if (edge.bank == Bank::vgpr && source.insts[mir::first_terminator(source)]->is(isa::Op::s_cbranch_execnz))
      return true;
    return is_harmless(edge) && (edge.target <= block || edge.defs.size() <= kFewCopies);
  }

  void connect(BlockId block) {
    for (size_t i = 0; i < live_.out[block].size(); ++i)
      places_[live_.out[block][i]] = boundaries_.out[block][i];
    edges_.clear();
    for (const Bank bank : {Bank::sgpr, Bank::vgpr}) {
      for (const mir::Link& link : (bank == Bank::sgpr ? wave_links_ : lane_links_)[block]) {
        edges_.push_back({link.target, link.index, bank});
        find_copies(edges_.back());
      }
    }
    for (Edge& edge : edges_) edge.waits = edge.bank == Bank::vgpr && connect_waiting(block, edge);
    std::erase_if(edges_, [](const Edge& edge) { return edge.waits; });
    // The nearer target's block comes last, where it may fall through.
    for (size_t i = edges_.size(); i-- > 0;) {
      if (!edges_[i].defs.empty() && !fits_at_end(block, edges_[i])) split(block, edges_[i].target);
    }
    for (const Edge& edge : edges_) {
      if (!edge.defs.empty()) copy_at_end(block, edge);
    }
  }

  mir::Function& fn_;
  const mir::Liveness& live_;
  const Boundaries& boundaries_;
  mir::Timeline timeline_;
  IdVector<mir::Value, Place> places_;
  mir::Links wave_links_;
  mir::Links lane_links_;
  std::vector<Edge> edges_;
  std::vector<BlockId> order_;
};

}  // namespace

void connect_edges(mir::Function& fn, const mir::Liveness& live, const Boundaries& boundaries) {
  Connector(fn, live, boundaries).run();
}

}  // namespace lanewise::codegen
