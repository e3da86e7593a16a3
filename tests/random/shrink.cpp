// Delta debugging (Zeller and Hildebrandt, 2002), over edits that keep a program defined.

#include "shrink.h"

#include <algorithm>

#include "support/format.h"

namespace lanewise::random {
namespace {

enum class Edit : uint8_t {
  first_jump,  ///< A block jumps to the first successor that it safely may.
  last_jump,
  bypass,  ///< A step gives one of its operands, or else zero.
  zero,
};

struct EditSite {
  unsigned function;
  unsigned index;  ///< Of a block or a step.
};

bool can_edit(const Step& step, Edit edit) {
  if (step.essential || (step.text.empty() && step.incoming.empty())) return false;
  return edit == Edit::bypass || !step.type.is_pointer();
}

std::vector<EditSite> sites_for(const Program& program, Edit edit) {
  std::vector<EditSite> sites;
  const std::string text = device_text(program);
  for (unsigned function = 0; function < program.functions.size(); ++function) {
    const Function& fn = program.functions[function];
    if (!fn.header.empty() && text.find(format_text("@f{}", function)) == std::string::npos) continue;
    const Liveness live(fn);
    for (unsigned block = 0; block < fn.blocks.size(); ++block) {
      if (!live.blocks[block]) continue;
      if (edit == Edit::first_jump || edit == Edit::last_jump) {
        if (fn.blocks[block].successors.size() > 1) sites.push_back({function, block});
        continue;
      }
      for (const unsigned step : fn.blocks[block].steps)
        if (live.steps[step] && can_edit(fn.steps[step], edit)) sites.push_back({function, step});
    }
  }
  return sites;
}

/// Whether anything changed.
bool apply(Function& fn, unsigned index, Edit edit) {
  if (edit == Edit::first_jump || edit == Edit::last_jump) {
    Block& block = fn.blocks[index];
    block.successors = {edit == Edit::first_jump ? block.safe_jumps.front() : block.safe_jumps.back()};
    return true;
  }
  Step& step = fn.steps[index];
  std::string result = "zeroinitializer";
  const std::vector<unsigned> operands = operands_in(step.text);
  const auto same = std::ranges::find(operands, step.type, [&](unsigned id) { return fn.steps[id].type; });
  // A pointer into a window has less room than the window, and so may become it.
  if (edit == Edit::bypass && same != operands.end()) {
    result = format_text("${}", *same);
  } else if (step.type.is_pointer()) {
    return false;
  }
  step = {.type = step.type, .result = result};
  return true;
}

/// Numbers in a message change as the program does.
std::string gist(const Verdict& verdict) {
  if (verdict.kind != Verdict::Kind::refused) return "";
  std::string text = verdict.message.data();
  std::erase_if(text, [](char letter) { return letter < 'a' || letter > 'z'; });
  return text.substr(0, 30);
}

class Shrinker {
 public:
  Shrinker(Program& program, Verdict& verdict) : program_(program), verdict_(verdict) {}

  void run() {
    for (const auto cap : {&CompileOptions::max_sgprs, &CompileOptions::max_vgprs}) {
      Program candidate = program_;
      candidate.options.*cap = std::nullopt;
      accept(std::move(candidate));
    }
    for (bool changed = true; changed;) {
      changed = false;
      for (const Edit edit : {Edit::first_jump, Edit::last_jump, Edit::bypass, Edit::zero})
        changed |= sweep(edit);
    }
  }

 private:
  bool accept(Program candidate) {
    const bool compare = verdict_.kind == Verdict::Kind::differs || verdict_.kind >= Verdict::Kind::crashed;
    const Verdict verdict = judge({&candidate, 1}, compare).front();
    if (verdict.kind != verdict_.kind || gist(verdict) != gist(verdict_)) return false;
    program_ = std::move(candidate);
    verdict_ = verdict;
    return true;
  }

  /// Tries runs of sites, from the end, in ever smaller runs.
  bool sweep(Edit edit) {
    bool changed = false;
    std::vector<EditSite> sites = sites_for(program_, edit);
    for (size_t run = (sites.size() + 1) / 2; run > 0; run /= 2) {
      for (size_t kept = 0; kept < sites.size();) {
        const size_t end = sites.size() - kept;
        Program candidate = program_;
        bool edited = false;
        for (size_t i = end - std::min(run, end); i < end; ++i)
          edited |= apply(candidate.functions[sites[i].function], sites[i].index, edit);
        if (edited && accept(std::move(candidate))) {
          changed = true;
          sites = sites_for(program_, edit);
        } else {
          kept += run;
        }
      }
    }
    return changed;
  }

  Program& program_;
  Verdict& verdict_;
};

}  // namespace

void shrink(Program& program, Verdict& verdict) { Shrinker(program, verdict).run(); }

}  // namespace lanewise::random
