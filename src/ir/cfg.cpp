#include "ir/cfg.h"

#include <algorithm>
#include <utility>

#include "support/error.h"

namespace lanewise::ir {
namespace {

/// Moves the elements that are not dropped to the front, and gives their count.
template <typename T>
size_t compact(std::span<T> elements, std::span<const uint8_t> dropped) {
  size_t count = 0;
  for (size_t i = 0; i < elements.size(); ++i) {
    if (!dropped[i]) elements[count++] = elements[i];
  }
  return count;
}

}  // namespace

std::vector<BlockId> reverse_post_order(const Function& fn) {
  std::vector<BlockId> order;
  if (fn.blocks.empty()) return order;
  order.reserve(fn.blocks.size());
  IdVector<BlockId, uint8_t> seen(fn.blocks.size());
  struct Visit {
    BlockId block;
    uint32_t remaining;
  };
  const auto start = [&](BlockId block) {
    seen[block] = true;
    return Visit{block, static_cast<uint32_t>(fn[block].successors.size())};
  };
  std::vector<Visit> path;
  path.reserve(fn.blocks.size());
  for (Visit visit = start(kEntry);;) {
    if (visit.remaining != 0) {
      const BlockId next = fn[visit.block].successors[--visit.remaining];
      if (!seen[next]) path.push_back(std::exchange(visit, start(next)));
      continue;
    }
    order.push_back(visit.block);
    if (path.empty()) break;
    visit = path.back();
    path.pop_back();
  }
  std::ranges::reverse(order);
  return order;
}

void sort_blocks(Function& fn) {
  const std::vector<BlockId> order = reverse_post_order(fn);
  if (order.size() == fn.blocks.size() && std::ranges::is_sorted(order)) return;

  IdVector<BlockId, BlockId> renamed(fn.blocks.size());
  for (size_t i = 0; i < order.size(); ++i) renamed[order[i]] = BlockId(i);

  IdVector<BlockId, Block> sorted;
  sorted.reserve(order.size());
  std::vector<uint8_t> dropped;
  for (const BlockId id : order) {
    Block& block = fn[id];
    for (BlockId& successor : block.successors) successor = renamed[successor];
    dropped.clear();
    for (BlockId& predecessor : block.predecessors) {
      predecessor = renamed[predecessor];
      dropped.push_back(!predecessor);
    }
    if (std::ranges::count(dropped, 1) != 0) drop_predecessors(fn, id, dropped);
    if (renamed[id] != id) {
      for (const Value value : block.insts) fn[value].block = renamed[id];
    }
    sorted.push_back(std::move(block));
  }
  fn.blocks = std::move(sorted);
}

std::span<const Value> phis(const Function& fn, BlockId block) {
  const std::vector<Value>& insts = fn[block].insts;
  return {insts.begin(), std::ranges::find_if(insts, [&](Value value) { return fn[value].op != Op::phi; })};
}

Value append(Function& fn, BlockId block, Op op, Type type, std::span<const Value> operands,
             Payload payload) {
  const Value value = fn.create(op, type, operands, payload);
  fn[value].block = block;
  fn[block].insts.push_back(value);
  return value;
}

Value add_phi(Function& fn, BlockId block, Type type, std::span<const Value> operands) {
  const Value phi = fn.create(Op::phi, type, operands);
  fn[phi].block = block;
  fn[block].insts.insert(fn[block].insts.begin(), phi);
  return phi;
}

void drop_predecessors(Function& fn, BlockId block, std::span<const uint8_t> dropped) {
  for (const Value phi : phis(fn, block)) fn[phi].operand_count = compact(fn[phi].operands(), dropped);
  std::vector<BlockId>& predecessors = fn[block].predecessors;
  predecessors.resize(compact(std::span(predecessors), dropped));
}

BlockId split_predecessors(Function& fn, BlockId block, std::span<const uint8_t> chosen) {
  const BlockId added = fn.blocks.add({});
  for (size_t i = 0; i < chosen.size(); ++i) {
    if (!chosen[i]) continue;
    const BlockId predecessor = fn[block].predecessors[i];
    fn[added].predecessors.push_back(predecessor);
    std::ranges::replace(fn[predecessor].successors, block, added);
  }
  LW_ASSERT(!fn[added].predecessors.empty());

  std::vector<Value> incoming;
  for (const Value phi : phis(fn, block)) {
    incoming.clear();
    for (size_t i = 0; i < chosen.size(); ++i) {
      if (chosen[i]) incoming.push_back(fn[phi].operand(i));
    }
    const bool same = std::ranges::count(incoming, incoming[0]) == std::ssize(incoming);
    const Value merged = same ? incoming[0] : append(fn, added, Op::phi, fn[phi].type, incoming);
    Inst& inst = fn[phi];
    inst.operand_count = compact(inst.operands(), chosen) + 1;
    inst.operands().back() = merged;
  }
  std::vector<BlockId>& predecessors = fn[block].predecessors;
  predecessors.resize(compact(std::span(predecessors), chosen));
  append(fn, added, Op::jump, Type::none);
  fn.add_edge(added, block);
  return added;
}

}  // namespace lanewise::ir
