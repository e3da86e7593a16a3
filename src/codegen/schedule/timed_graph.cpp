#include "codegen/schedule/timed_graph.h"

#include <algorithm>
#include <utility>

#include "mir/machine.h"
#include "mir/matrix.h"
#include "target/model/matrix_wait_states.h"

namespace lanewise::codegen {
namespace {

using isa::Op;
using isa::Unit;
using mir::Inst;

/// What a barrier costs even when the waves reach it together. Tuned.
constexpr uint16_t kBarrierSlots = 12;

Pipe pipe_of(const Inst& inst) {
  if (inst.is_pseudo()) return Pipe::none;
  switch (inst.info().unit) {
    case Unit::valu:
    case Unit::transcendental: return Pipe::vector;
    case Unit::matrix: return Pipe::matrix;
    case Unit::lds: return Pipe::lds;
    case Unit::vmem:
    case Unit::flat: return Pipe::memory;
    default: return Pipe::none;
  }
}

bool is_barrier(const Inst& inst) { return inst.is(Op::s_barrier) || inst.is(Op::s_barrier_wait); }

/// A barrier, a fence or a written wait.
bool synchronises(const Inst& inst) {
  return inst.pseudo == mir::Pseudo::fence || is_barrier(inst) || inst.is(Op::s_barrier_signal) ||
         inst.is(Op::s_barrier_signal_isfirst) || (inst.verbatim && inst.info().unit == Unit::control);
}

/// The dwords that a memory instruction moves for each lane.
unsigned data_dwords(const Inst& inst) {
  const isa::InstInfo& row = inst.info();
  if (inst.def_count != 0 && inst.def().is_values()) return inst.def().dwords;
  // Only its name tells the width of a load into LDS.
  if (!inst.has(isa::Trait::stores)) return row.name.ends_with("b128") || row.name.ends_with("b96") ? 4 : 1;
  if (row.unit != Unit::lds) return inst.use(row.use_count - 1).dwords;
  unsigned dwords = 0;
  for (const mir::Operand& use : inst.uses().first(row.use_count)) dwords += use.dwords;
  return dwords;  // The address takes the path that the data does.
}

/// Packed floats and dot products use the matrix unit's multipliers, so they wait until it is idle.
bool needs_idle_matrix_unit(const Inst& inst) {
  const isa::InstInfo& row = inst.info();
  return row.unit == Unit::valu &&
         ((row.format == isa::Format::vop3p && inst.def().dwords == 2) || isa::is_dot_product(inst.op));
}

}  // namespace

model::Timing timing_of(const Inst& inst, Target target) {
  const Unit unit = inst.info().unit;
  const model::TimingModel& model = model::timing_model(target);
  model::Timing timing = model.units[unit];
  if (mir::is_vector_memory(unit)) timing.interval *= std::max(data_dwords(inst), 1U);
  if (unit == Unit::lds && inst.has(isa::Trait::stores) && model.lds_stores_hold)
    timing.issue = data_dwords(inst);
  if (unit == Unit::transcendental) timing.issue = timing.interval;
  if (unit != Unit::matrix) return timing;
  if (const isa::MatrixShape shape = isa::matrix_shape(inst.op, inst.modifiers); shape.is_mfma) {
    timing.interval = isa::matrix_passes(inst.op, inst.modifiers, target);
  } else {
    const bool is_narrow = isa::bits_of(shape.a) < (model.wmma_scales ? 16 : 8);
    timing.issue = timing.interval = model.wmma / (is_narrow ? 2 : 1);
  }
  timing.vector_result += timing.interval;
  return timing;
}

TimedGraph::Task TimedGraph::task_of(const Region& region, NodeId node) const {
  const std::span<Inst* const> insts = region.nodes[node].insts;
  const Inst& last = *insts.back();
  Task task{.kind = kind_of(insts),
            .pipe = pipe_of(last),
            .timing = timing_of(last, target_),
            .may_block = synchronises(last)};
  task.has_shadow = task.pipe == Pipe::matrix && isa::is_xdl(last.op, target_);
  task.needs_idle_matrix_unit = needs_idle_matrix_unit(last);
  task.timing.issue += insts.size() - 1;
  // M0 is set first.
  if (!last.is_pseudo() && mir::reads_m0(last)) ++task.timing.issue;
  if (last.is_schedule_hint() || last.pseudo == mir::Pseudo::schedule_barrier) task.timing.issue = 0;
  const model::TimingModel& model = model::timing_model(target_);
  if (task.pipe == Pipe::lds) task.timing.vector_result = model.paced_lds;
  if (task.pipe == Pipe::memory) task.timing.vector_result = model.paced_vmem;
  const bool is_awaited =
      task.pipe == Pipe::lds || (task.pipe == Pipe::memory && last.has(isa::Trait::loads));
  task.tail = is_awaited ? task.timing.vector_result : task.timing.issue;
  return task;
}

TimedGraph::Edge TimedGraph::after_matrix(const Inst& product, const Inst& user, const Item& item) const {
  const model::Timing timing = tasks_[item.def].timing;
  const bool is_chained = user.is(product.op) && std::ranges::count(user.use(2).values(), item.value) != 0;
  Edge edge{item.def, is_chained ? timing.interval : timing.vector_result};
  if (!isa::matrix_shape(product.op).is_mfma) return edge;
  const model::MfmaPipe pipe = mir::mfma_pipe(product, target_);
  const model::MfmaWaitStates states = model::mfma_wait_states(target_, pipe, timing.interval, pipe);
  edge.wait_states = is_chained ? states.chained : states.valu_read;
  return edge;
}

TimedGraph::Edge TimedGraph::edge_of(const Region& region, const Item& item, NodeId user) const {
  const Task& source = tasks_[item.def];
  const Inst& writer = *region.nodes[item.def].insts.back();
  const Inst& reader = *region.nodes[user].insts.back();
  if (!item.value) {
    if (is_barrier(writer)) return {item.def, kBarrierSlots};
    const bool is_drained = source.pipe == Pipe::lds && synchronises(reader);
    return {item.def, is_drained ? source.timing.vector_result : source.timing.issue};
  }
  if (source.pipe == Pipe::matrix) return after_matrix(writer, reader, item);
  const uint16_t latency = item.is_sgpr ? source.timing.scalar_result : source.timing.vector_result;
  Edge edge{item.def, std::max(latency, source.timing.issue)};
  if (source.pipe == Pipe::vector && tasks_[user].pipe == Pipe::matrix)
    edge.wait_states = model::matrix_core_hazards(target_).valu_to_mfma;
  return edge;
}

/// An edge that leads backwards could close a cycle, so it goes only to a node that nothing else follows.
void TimedGraph::find_overwrites(const Region& region) {
  overwrites_.clear();
  IdVector<NodeId, uint8_t> is_followed(region.nodes.size());
  for (const Item& item : region.items) {
    if (item.def && item.user_count != 0) is_followed[item.def] = 1;
  }
  for (const auto& [old, next] : region.recurrences) {
    for (const NodeId reader : region.users(region.items[old]))
      is_followed[reader] |= reader != region.items[next].def ? 1 : 0;
  }
  for (const auto& [old, next] : region.recurrences) {
    const NodeId writer = region.items[next].def;
    for (const NodeId reader : region.users(region.items[old])) {
      if (reader < writer || (reader != writer && is_followed[writer] == 0))
        overwrites_.emplace_back(writer, reader);
    }
  }
  std::ranges::sort(overwrites_);
  overwrites_.erase(std::ranges::unique(overwrites_).begin(), overwrites_.end());
}

void TimedGraph::build(const Region& region) {
  find_overwrites(region);
  auto overwrite = overwrites_.begin();
  tasks_.clear();
  befores_.clear();
  for (const NodeId node : region.nodes.ids()) {
    Task& task = tasks_.emplace_back(task_of(region, node));
    task.first_before = befores_.size();
    for (; overwrite != overwrites_.end() && overwrite->first == node; ++overwrite)
      befores_.push_back({overwrite->second, 1});
    // A hint follows what comes before it only to keep its place among them.
    if (region.nodes[node].insts[0]->is_schedule_hint()) continue;
    NodeId last;
    for (const ItemId use : region.uses(node)) {
      const Item& item = region.items[use];
      if (!item.def) continue;
      // A node's values come before its token, and their latency is no less.
      if (std::exchange(last, item.def) == item.def && item.value) continue;
      befores_.push_back(edge_of(region, item, node));
      task.may_block |= item.value && tasks_[item.def].pipe == Pipe::memory;
    }
  }
  tasks_.push_back({.first_before = static_cast<uint32_t>(befores_.size())});
  reverse_edges();
}

void TimedGraph::reverse_edges() {
  for (const Edge& edge : befores_) ++tasks_[edge.node].first_after;
  uint32_t end = 0;
  for (Task& task : tasks_) task.first_after = end += task.first_after;
  afters_.resize(end);
  for (size_t index = tasks_.size() - 1; index-- > 0;) {
    for (const Edge& edge : before(NodeId(index)))
      afters_[--tasks_[edge.node].first_after] = {NodeId(index), edge.latency, edge.wait_states};
  }
}

}  // namespace lanewise::codegen
