#include "codegen/allocate/plan.h"

#include <algorithm>

#include "codegen/allocate/repack.h"

namespace lanewise::codegen {
namespace {

using mir::Bank;

struct Candidate {
  Bundle* bundle;
  MatrixRegions::Standing standing;
  bool is_movable;
  std::pair<uint64_t, uint32_t> rank;

  /// What spans a loop leaves no hole in it, and so goes first. Of those, the ones that end last lie lowest,
  /// so that the free registers after the loop are in one run.
  Candidate(Bundle& planned, MatrixRegions::Standing in_regions) : bundle(&planned), standing(in_regions) {
    const bool has_wish = !planned.base.is_off();
    const bool spans = standing.spans_loop;
    is_movable = !has_wish && standing.heat != 0 && !spans && width() <= Bundle::kWidest;
    const uint64_t urgency = uint64_t{planned.is_bound} << 63 | uint64_t{has_wish} << 62 |
                             uint64_t{planned.crosses_call} << 61 | uint64_t{standing.heat} << 17 |
                             uint64_t{spans} << 16 | width();
    rank = {~urgency, spans ? ~planned.hull().end : planned.hull().start};
  }

  unsigned width() const { return bundle->ranges.size(); }
};

class Planner {
 public:
  Planner(Bank bank, const RegisterFile& file, std::vector<Candidate> candidates, uint32_t end_of_time)
      : bank_(bank), file_(file), candidates_(std::move(candidates)) {
    std::vector<uint32_t> is_boundary(end_of_time + 1);
    for (const Candidate& candidate : candidates_) {
      for (const LiveRange& range : candidate.bundle->ranges) {
        for (const Segment segment : range) is_boundary[segment.start] = is_boundary[segment.end] = 1;
      }
    }
    reservations_ = Reservations(std::move(is_boundary));
    std::ranges::stable_sort(candidates_, {}, &Candidate::rank);
  }

  /// Tuples are repacked once on their own and again with the single registers, so that if anything stays
  /// out it is one of those, which the walk moves about cheaply.
  Reservations run() && {
    size_t first_movable = 0;
    bool has_missed = false;
    for (size_t end = 1; end <= candidates_.size(); ++end) {
      const Candidate& last = candidates_[end - 1];
      last.bundle->is_left_out = !place(*last.bundle) && last.standing.heat != 0;
      // Outside loops, the few moves are not worth the search's time.
      has_missed |= last.bundle->is_left_out && last.is_movable && last.standing.heat > 1;
      const bool ends_group =
          end == candidates_.size() || !last.is_movable || candidates_[end].standing != last.standing;
      if (has_missed && (ends_group || (last.width() > 1 && candidates_[end].width() == 1))) {
        plan_again(first_movable, end);
        has_missed = false;
      }
      if (ends_group) first_movable = end;
    }
    return std::move(reservations_);
  }

 private:
  BankMask free_starts(const Bundle& bundle) const {
    BankMask open = ~bundle.avoided;
    BankMask starts = runs_in(open &= file_.usable().of(bank_), bundle.ranges.size());
    bundle.for_each_run([&](unsigned first, unsigned end) {
      BankMask taken;
      for (const Segment segment : bundle.ranges[first]) taken |= reservations_.during(segment);
      starts &= runs_in(~taken, end - first) >> first;
    });
    return starts;
  }

  bool place(Bundle& bundle) {
    if (!bundle.is_bound) {
      const BankMask starts = free_starts(bundle);
      if (bundle.base.is_off() || !starts.has(bundle.base.code - mir::first_register(bank_).code))
        bundle.base = file_.lowest(bank_, starts, bundle.ranges.size());
    }
    reserve(reservations_, bundle);
    return !bundle.base.is_off();
  }

  void plan_again(size_t first, size_t end) {
    // A tuple that is left out is gathered again at each use, which displaces others. Tuned.
    constexpr uint32_t kLossPerPiece = 4;
    reservations_.clear();
    for (size_t index = 0; index < first; ++index) reserve(reservations_, *candidates_[index].bundle);
    std::vector<Movable> movables;
    for (const Candidate& candidate : std::span(candidates_).subspan(first, end - first)) {
      BankMask starts = BankMask::multiples_of(file_.alignment(bank_, candidate.width()));
      movables.push_back({candidate.bundle, starts &= free_starts(*candidate.bundle),
                          candidate.width() == 1 ? 1 : kLossPerPiece * candidate.width()});
    }
    repack(movables);
    for (const Movable& movable : movables) {
      reserve(reservations_, *movable.bundle);
      movable.bundle->is_left_out = movable.bundle->base.is_off();
    }
  }

  Bank bank_;
  const RegisterFile& file_;
  std::vector<Candidate> candidates_;
  Reservations reservations_;
};

}  // namespace

Reservations plan_bundles(std::span<Bundle> bundles, Bank bank, const RegisterFile& file,
                          const MatrixRegions& regions, uint32_t end_of_time) {
  std::vector<Candidate> candidates;
  for (Bundle& bundle : bundles) {
    if (bundle.bank != bank || bundle.ranges.empty()) continue;
    MatrixRegions::Standing standing;
    if (bank != Bank::sgpr && !regions.empty()) {
      bundle.for_each_run([&](unsigned first, unsigned /*end*/) {
        standing = std::max(standing, regions.standing_of(bundle.ranges[first]));
      });
    }
    if (standing.heat != 0) bundle.is_chain = false;
    if (!bundle.is_chain) candidates.emplace_back(bundle, standing);
  }
  return candidates.empty() ? Reservations() : Planner(bank, file, std::move(candidates), end_of_time).run();
}

void reserve(Reservations& reservations, const Bundle& bundle, uint32_t from) {
  if (bundle.base.is_off()) return;
  const unsigned base = bundle.base.code - mir::first_register(bundle.bank).code;
  bundle.for_each_run([&](unsigned first, unsigned end) {
    BankMask registers;
    for (unsigned index = first; index < end; ++index) registers.add(base + index);
    for (const Segment segment : bundle.ranges[first]) {
      if (segment.end > from) reservations.reserve(segment, registers);
    }
  });
}

}  // namespace lanewise::codegen
