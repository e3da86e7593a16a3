#pragma once

#include "driver/compile.h"
#include "explain/report.h"
#include "mir/function.h"

namespace lanewise::explain {

/// Notes what only the code generator knows: which values are live, what diverges and what is spilled.
/// To carry those facts through later passes, it replaces each instruction's debug location, before
/// allocation, by a new one that indexes a `Point`. The encoder's line table then maps the final bytes back
/// to points.
class Recorder : public Observer {
 public:
  struct Point {
    SourceLine place;
    uint32_t vgprs = 0;
    uint32_t sgprs = 0;
    uint32_t loop_depth = 0;
  };

  void start(const ir::Function& fn, const SourceMap& sources) override;
  void before_allocation(mir::Function& fn) override { measure_demand(fn); }
  void after_allocation(const mir::Function& fn) override { find_spills(fn); }
  void finish(const object::Image& finished) override { image = finished; }

  Point point(Location location) const;

  std::vector<Function> functions;  ///< In the order of compilation, without their `code`.
  object::Image image;

 private:
  SourceLine place_of(Location location) const;
  void find_divergence_and_hints(const ir::Function& fn);
  void measure_demand(mir::Function& fn);
  Peak describe_peak(const mir::Function& fn, const mir::Inst* inst, std::span<const mir::Value> live) const;
  void find_spills(const mir::Function& fn);

  std::vector<SourceLine> places_;  ///< For the module's own locations; those of `points_` follow.
  std::vector<Point> points_;
};

}  // namespace lanewise::explain
