#include "opt/memory/merge_accesses.h"

#include <algorithm>
#include <utility>

#include "ir/analysis/alias.h"
#include "ir/rewrite.h"
#include "target/model/access_legality.h"

namespace lanewise::opt {
namespace {

using namespace ir;

/// Arbitrary bounds that keep the time linear: each access is compared with the members of each open group.
constexpr size_t kMaxOpenGroups = 16;
constexpr size_t kMaxGroupSize = 64;
/// How many instructions a merged access may span. A tuned bound: its registers are live all that way.
constexpr uint32_t kWindow = 192;
constexpr int64_t kWidestVectorAccess = 4 * model::kMaxVectorAccessDwords;
/// Two offsets of this size cannot be a wrap of a b32 address apart, so they can be compared as integers.
constexpr unsigned kMaxOffsetBits = 31;

struct Member {
  Value value;
  uint32_t position = 0;
  int64_t offset = 0;
  int64_t end = 0;
};

/// Accesses that may all move to the position of any one of them.
struct Group {
  Value base;
  Access access;
  bool is_store = false;
  std::vector<Member> members;
  /// Encloses what has been stored from the same base since the first load.
  int64_t stored_from = INT64_MAX;
  int64_t stored_to = INT64_MIN;
};

struct MergedAccess {
  Value base;
  int64_t offset = 0;
  Type type = Type::none;
  Access access;
  InstFlags address_flags;
  std::vector<Member> members;  // By offset.
  Value last;
  Value loaded;
};
using MergedId = Id<struct MergedTag>;

bool is_invariant(Access access) { return access.flags.has(AccessFlag::invariant); }

/// Whether the source fixes the order of accesses around it. Not even an invariant load may pass one.
bool is_written_order(const Inst& inst) {
  return inst.op == Op::schedule_barrier || inst.op == Op::machine_ordered || inst.op == Op::memory_assembly;
}

/// Finds what to merge.
class Planner {
 public:
  Planner(const Target& target, const Function& fn) : target_(target), fn_(fn) {}

  std::vector<MergedAccess> run() {
    for (const Block& block : fn_.blocks) {
      for (uint32_t position = 0; position < block.insts.size(); ++position) {
        const Value value = block.insts[position];
        const Inst& inst = fn_[value];
        if ((inst.op == Op::load || inst.op == Op::store) && is_plain(inst.access()) &&
            !inst.access().counted) {
          add(value, position);
        } else if (is_written_order(inst)) {
          close_if(
              [&](const Group& group) { return inst.op == Op::schedule_barrier || !is_argument(group); });
        } else if (inst.has_effects()) {
          close_if(
              [&](const Group& group) { return inst.has(Trait::terminator) || !is_invariant(group.access); });
        } else if (inst.has(Trait::reads_memory)) {
          close_if([](const Group& group) { return group.is_store; });
        }
      }
    }
    return std::move(merged_);
  }

 private:
  void close_if(auto&& must_close) {
    size_t kept = 0;
    for (size_t i = 0; i < open_; ++i) {
      if (must_close(groups_[i])) {
        close(groups_[i]);
      } else if (kept++ != i) {
        std::swap(groups_[kept - 1], groups_[i]);
      }
    }
    open_ = kept;
  }

  void add(Value value, uint32_t position) {
    const Inst& inst = fn_[value];
    const Access access = inst.access();
    const bool is_store = inst.op == Op::store;
    Address address = split_address(fn_, inst.operand(0));
    if (!fits_signed(address.offset, kMaxOffsetBits)) address = {inst.operand(0), 0};
    const Member member{value, position, address.offset,
                        address.offset + bits_of(accessed_type(fn_, inst)) / 8};
    const auto same_base = [&](const Group& group) {
      return group.base == address.base && group.access.space == access.space;
    };
    const auto belongs_to = [&](const Group& group) {
      return same_base(group) && group.is_store == is_store && group.access.flags == access.flags &&
             group.access.alias_scope == access.alias_scope;
    };

    // A store may bring the earlier ones of its group down to here.
    Member stored = member;
    for (const Group& group : std::span(groups_).first(is_store ? open_ : 0)) {
      if (!belongs_to(group)) continue;
      for (const Member& other : group.members) {
        stored.offset = std::min(stored.offset, other.offset);
        stored.end = std::max(stored.end, other.end);
      }
    }

    close_if([&](Group& group) {
      if (belongs_to(group) && (group.members.size() == kMaxGroupSize ||
                                (member.offset < group.stored_to && group.stored_from < member.end)))
        return true;
      if ((!is_store && !group.is_store) || is_invariant(group.access) || !may_alias(group.access, access))
        return false;
      if (!same_base(group)) return true;
      if (group.is_store)
        return std::ranges::any_of(group.members, [&](const Member& other) {
          return member.offset < other.end && other.offset < member.end;
        });
      group.stored_from = std::min(group.stored_from, stored.offset);
      group.stored_to = std::max(group.stored_to, stored.end);
      return false;
    });

    auto* group = std::find_if(groups_.begin(), groups_.begin() + open_, belongs_to);
    if (group == groups_.begin() + open_) {
      if (open_ == kMaxOpenGroups) close_if([&](const Group& other) { return &other == groups_.data(); });
      group = &groups_[open_++];
      *group = {address.base, access, is_store, std::move(group->members)};
      group->members.clear();
    }
    group->members.push_back(member);
  }

  void close(Group& group) {
    std::ranges::sort(group.members, {},
                      [](const Member& member) { return std::pair(member.offset, member.position); });
    for (std::span<const Member> rest = group.members; rest.size() > 1;) {
      size_t taken = 0;
      for (const int64_t width : model::kDwordAccessBytes) {
        if (taken == 0) taken = try_width(group, rest, width);
      }
      rest = rest.subspan(std::max<size_t>(taken, 1));
    }
  }

  /// The best that any member's alignment shows for this offset.
  unsigned align_log2_at(const Group& group, int64_t offset) const {
    int best = 0;
    for (const Member& member : group.members) {
      const int own = fn_[member.value].access().align_log2;
      best = std::max(best, std::min(own, std::countr_zero(static_cast<uint64_t>(offset - member.offset))));
    }
    return best;
  }

  bool is_argument(const Group& group) const { return group.base && fn_[group.base].op == Op::kernarg_ptr; }

  /// Bytes of the arguments that no member wants may be read too.
  bool may_have_gaps(const Group& group, int64_t offset, int64_t width) const {
    return fn_.kernel && is_argument(group) && offset % 4 == 0 &&
           offset + width <= fn_.kernel->signature.kernarg_bytes;
  }

  /// Gives how many of the first members it merged into an access of this width.
  size_t try_width(const Group& group, std::span<const Member> members, int64_t width) {
    if (width > kWidestVectorAccess && !is_invariant(group.access)) return 0;
    const int64_t offset = members[0].offset;
    int64_t covered = 0;
    int64_t end = offset;
    uint32_t first = UINT32_MAX;
    uint32_t last = 0;
    size_t count = 0;
    for (const Member& member : members) {
      const int64_t bytes = member.end - member.offset;
      if (member.end > offset + width || (member.offset - offset) % std::min<int64_t>(bytes, 4) != 0) break;
      // A pair of SGPRs starts at an even one.
      if (bytes >= 8 && is_argument(group) && (member.offset - offset) % 8 != 0) break;
      if (bytes == 1 && group.is_store) break;  // Packing bytes costs more than storing them.
      covered += std::max<int64_t>(0, member.end - std::max(end, member.offset));
      end = std::max(end, member.end);
      first = std::min(first, member.position);
      last = std::max(last, member.position);
      ++count;
    }
    const bool gaps_allowed = may_have_gaps(group, offset, width);
    if (count < 2 || (!gaps_allowed && (covered < width || last - first > kWindow))) return 0;
    // Scalar loads come in powers of two, and registers that nothing reads are wasted.
    if (gaps_allowed && (width == 12 || 2 * covered <= width)) return 0;

    MergedAccess merged{group.base, offset, type_of_bits(8 * width), group.access};
    merged.access.align_log2 = align_log2_at(group, offset);
    if (!model::is_legal_access(target_, bits_of(merged.type), merged.access, !group.is_store)) return 0;
    if (merged.access.align() < 4 && address_type(group.access.space) == Type::b32) return 0;
    merged.address_flags = fn_[fn_[members[0].value].operand(0)].flags;
    merged.members.assign(members.begin(), members.begin() + count);
    merged.last = std::ranges::find(merged.members, last, &Member::position)->value;
    merged_.push_back(std::move(merged));
    return count;
  }

  const Target& target_;
  const Function& fn_;
  std::array<Group, kMaxOpenGroups> groups_;  // The open ones first, oldest first.
  size_t open_ = 0;
  std::vector<MergedAccess> merged_;
};

Value address_of(Builder& build, const MergedAccess& merged) {
  const Value offset = build.constant(address_type(merged.access.space), merged.offset);
  return merged.base ? build.op(Op::ptr_add, {merged.base, offset}, merged.address_flags) : offset;
}

Value dword_of(Builder& build, Value value, int64_t index) {
  return build.type_of(value) == Type::b32 ? value : build.extract(value, index);
}

Value load_member(Builder& build, MergedAccess& merged, Value member) {
  if (!merged.loaded) merged.loaded = build.load(merged.type, address_of(build, merged), merged.access);
  const Type type = build.type_of(member);
  const int64_t offset = std::ranges::find(merged.members, member, &Member::value)->offset - merged.offset;
  std::array<Value, kMaxTupleDwords> dwords;
  for (unsigned i = 0; i < dwords_of(type); ++i) dwords[i] = dword_of(build, merged.loaded, offset / 4 + i);
  if (type > Type::b32) return build.emit(Op::tuple, type, std::span(dwords).first(dwords_of(type)));
  if (type == Type::b32) return dwords[0];
  return build.emit(Op::trunc, type, {build.op(Op::lshr, {dwords[0], build.b32(8 * (offset % 4))})});
}

void store_members(Builder& build, const MergedAccess& merged) {
  std::array<Value, kWidestVectorAccess / 4> dwords;
  for (const Member& member : merged.members) {
    const Value value = build.function()[member.value].operand(1);
    const Type type = build.type_of(value);
    Value* dword = &dwords[(member.offset - merged.offset) / 4];
    if (type == Type::b16) {
      *dword = *dword ? build.emit(Op::pack16, Type::b32, {*dword, value}) : value;
    } else {
      for (unsigned i = 0; i < dwords_of(type); ++i) dword[i] = dword_of(build, value, i);
    }
  }
  const std::span<const Value> used = std::span(dwords).first(dwords_of(merged.type));
  const Value value = used.size() == 1 ? used[0] : build.emit(Op::tuple, merged.type, used);
  build.store(address_of(build, merged), value, merged.access);
}

}  // namespace

Preserved merge_accesses(const Module& module, Function& fn, Analyses& /*analyses*/) {
  std::vector<MergedAccess> plan = Planner(module.target, fn).run();
  if (plan.empty()) return Preserved::all;
  IdVector<Value, MergedId> merged_into(fn.insts.size());
  for (size_t i = 0; i < plan.size(); ++i) {
    for (const Member& member : plan[i].members) merged_into[member.value] = MergedId(i);
  }

  Rewriter rewriter(fn);
  rewriter.run([&](Value value) {
    if (!merged_into[value]) return value;
    MergedAccess& merged = plan[merged_into[value].index];
    if (merged.base) merged.base = rewriter.mapped(merged.base);
    if (fn[value].op == Op::load) return load_member(rewriter.builder(), merged, value);
    if (value == merged.last) store_members(rewriter.builder(), merged);
    return Value();
  });
  return Preserved::cfg;
}

}  // namespace lanewise::opt
