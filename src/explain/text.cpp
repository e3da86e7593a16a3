// The report in words: the summary that every format shows, and the text for a terminal.

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "explain/explain.h"
#include "support/format.h"

namespace lanewise::explain {
namespace {

// Arbitrary bounds, which keep a report readable in a terminal. The JSON and the page have everything.
constexpr size_t kMaxRows = 10;
constexpr size_t kMaxQuotedBytes = 64;

std::string counted(size_t count, std::string_view one, std::string_view many) {
  return format_text("{} {}", count, count == 1 ? one : many);
}

std::string where(const Report& report, const Function& function, SourceLine place) {
  if (place.line == 0) return {};
  return place.file == function.file ? format_text("line {}", place.line)
                                     : format_text("{}:{}", report.files[place.file].name, place.line);
}

std::string at(const Report& report, const Function& function, SourceLine place) {
  return place.line == 0 ? "" : " at " + where(report, function, place);
}

std::string_view unit_of(const Limit& limit, const Code& code) {
  if (limit.resource == "vgprs") return code.agprs != 0 ? "VGPRs and AGPRs" : "VGPRs";
  return limit.resource == "sgprs" ? "SGPRs" : "bytes of LDS";
}

std::string occupancy(const Report& report, const Code& code) {
  if (code.next_waves_per_simd == 0)
    return format_text("Occupancy is full: {} waves per SIMD.", code.waves_per_simd);
  std::string limits, savings;
  for (const Limit& limit : code.limits) {
    if (!limit.for_more_waves) continue;
    const char* joint = limits.empty() ? "" : " and ";
    limits += format_text("{}{} {}", joint, limit.used, unit_of(limit, code));
    savings += format_text("{}{} fewer {} ({})", joint, limit.used - *limit.for_more_waves,
                           unit_of(limit, code), *limit.for_more_waves);
  }
  return format_text("Occupancy is {} of {} waves per SIMD, limited by {}. {} would give {}.",
                     code.waves_per_simd, report.max_waves_per_simd, limits, savings,
                     code.next_waves_per_simd);
}

std::string peak(const Report& report, const Function& function) {
  const Peak& peak = function.vgpr_peak;
  std::string text = format_text("Demand peaks at {}{}", counted(peak.registers, "VGPR", "VGPRs"),
                                 at(report, function, peak.place));
  if (peak.live.empty() || peak.live[0].registers < 2) return text + '.';
  const LiveGroup& most = peak.live[0];
  return format_text("{}; {} of them come from {}.", text, most.registers,
                     most.place.line != 0 ? where(report, function, most.place) : most.made_by);
}

std::string spills(const Report& report, const Function& function) {
  const Loop& worst = *std::ranges::max_element(function.loops, {}, [](const Loop& loop) {
    return std::tuple(loop.spills.in_scratch() != 0, loop.spills.all() != 0, loop.depth, loop.spills.all());
  });
  const Spills& moved = worst.spills;
  if (moved.all() == 0) {
    if (function.code.scratch_bytes == 0) return {};
    return format_text(
        "Nothing is spilled here, but private arrays or calls take {} bytes of scratch for each lane.",
        function.code.scratch_bytes);
  }
  if (moved.in_scratch() == 0)
    return "Registers are spilled, but only to other registers or to LDS, which is cheap.";
  if (worst.depth == 0) return "Registers are spilled to scratch, but not within a loop.";
  return format_text(
      "The loop{} spills to scratch: it stores {} and reloads {}.",
      worst.place.line != 0 ? at(report, function, worst.place) : format_text(" of depth {}", worst.depth),
      counted(moved.scratch_stores, "register", "registers"), moved.scratch_reloads);
}

class Printer {
 public:
  Printer(const Report& report, const Function& function, std::string& out)
      : report_(report), function_(function), out_(out) {}

  void print() {
    line("{} {} ({}, wave{})", function_.is_kernel ? "kernel" : "function", function_.title, report_.target,
         report_.wave_size);
    for (const std::string& sentence : function_.summary) line("  {}", sentence);
    if (function_.is_kernel) print_figures();
    print_peak("VGPRs", function_.vgpr_peak);
    if (function_.code.sgpr_spills != 0 || (function_.is_kernel && function_.code.limits[1].for_more_waves))
      print_peak("SGPRs", function_.sgpr_peak);
    std::vector<Loop> loops = function_.loops;
    std::erase_if(loops, [](const Loop& loop) { return loop.spills.all() == 0; });
    std::ranges::stable_sort(loops, std::greater(), &Loop::depth);
    table("Spills by loop: registers stored/reloaded in scratch, and on the chip", loops,
          [&](const Loop& loop) {
            const Spills& moved = loop.spills;
            return format_text("{:>4}/{:<5}{:>4}/{:<5}{:<15}{}", moved.scratch_stores, moved.scratch_reloads,
                               moved.on_chip_stores, moved.on_chip_reloads, depth(loop.depth),
                               quote(loop.place));
          });
    std::vector<Branch> branches = function_.divergent_branches;
    std::ranges::stable_sort(branches, std::greater(), &Branch::loop_depth);
    table("Divergent branches", branches, [&](const Branch& branch) {
      return format_text("{:<11}{:<15}{}", branch.leaves_loop ? "loop exit" : "branch",
                         depth(branch.loop_depth), quote(branch.place));
    });
    table("Waterfall loops", function_.waterfalls, [&](const Waterfall& loop) {
      return format_text("{:<26}{}", loop.instruction, quote(loop.place));
    });
  }

 private:
  /// Names and source come from the input, and must not drive the terminal.
  template <typename... Args>
  void line(fmt::format_string<Args...> format, Args&&... args) {
    std::string text = format_text(format, std::forward<Args>(args)...);
    std::ranges::replace_if(text, [](unsigned char c) { return std::iscntrl(c); }, ' ');
    out_.append(text, 0, text.find_last_not_of(' ') + 1) += '\n';
  }

  template <typename Rows, typename Format>
  void table(std::string_view title, const Rows& rows, Format format) {
    if (rows.empty()) return;
    out_ += '\n';
    line("  {}", title);
    for (size_t i = 0; i < std::min(rows.size(), kMaxRows); ++i) line("    {}", format(rows[i]));
    if (rows.size() > kMaxRows) line("    and {} more", rows.size() - kMaxRows);
  }

  static std::string depth(uint32_t loops) {
    return loops == 0 ? "outside loops" : format_text("loop depth {}", loops);
  }

  std::string quote(SourceLine place) const {
    if (place.line == 0) return {};
    const File& file = report_.files[place.file];
    const auto found = file.lines.find(place.line);
    std::string_view text = found == file.lines.end() ? std::string_view() : found->second;
    text.remove_prefix(std::min(text.find_first_not_of(" \t"), text.size()));
    size_t end = std::min(text.size(), kMaxQuotedBytes);
    while (end != 0 && end < text.size() && (text[end] & 0xc0) == 0x80) --end;  // Within a character.
    return format_text("{}:{}  {}{}", file.name.substr(file.name.rfind('/') + 1), place.line,
                       text.substr(0, end), end < text.size() ? "..." : "");
  }

  void print_figures() {
    out_ += '\n';
    line("  waves  VGPRs  AGPRs  SGPRs  LDS bytes  scratch bytes  instructions");
    const auto row = [&](const Code& code, std::string_view name) {
      line("  {:>5}{:>7}{:>7}{:>7}{:>11}{:>15}{:>14}  {}", code.waves_per_simd, code.vgprs, code.agprs,
           code.sgprs, code.lds_bytes, code.scratch_bytes, code.instructions.size(), name);
    };
    row(function_.code, function_.beside ? "lanewise" : "");
    if (function_.beside) row(*function_.beside, report_.beside_name);
  }

  void print_peak(std::string_view registers, const Peak& peak) {
    table(format_text("{} live at the peak of {}{}", registers, peak.registers,
                      at(report_, function_, peak.place)),
          peak.live, [&](const LiveGroup& group) {
            return format_text("{:>4}  {:<27} {}", group.registers, group.made_by, quote(group.place));
          });
  }

  const Report& report_;
  const Function& function_;
  std::string& out_;
};

}  // namespace

std::vector<std::string> summarize(const Report& report, const Function& function) {
  std::vector<std::string> sentences;
  if (function.is_kernel) sentences.push_back(occupancy(report, function.code));
  sentences.push_back(peak(report, function));
  if (std::string text = spills(report, function); !text.empty()) sentences.push_back(std::move(text));
  if (const std::vector<Branch>& branches = function.divergent_branches; !branches.empty()) {
    const size_t inside = branches.size() - std::ranges::count(branches, 0U, &Branch::loop_depth);
    sentences.push_back(format_text("Lanes may part at {}, {} in a loop; the wave then runs both sides.",
                                    counted(branches.size(), "branch", "branches"),
                                    inside == 0 ? "none" : std::to_string(inside)));
  }
  if (!function.waterfalls.empty()) {
    sentences.push_back(
        format_text("{} once for each distinct value of an operand that must be the same in all lanes.",
                    counted(function.waterfalls.size(), "waterfall loop runs", "waterfall loops run")));
  }
  if (!function.file)
    sentences.emplace_back(
        "The input has no source lines; clang's -gline-tables-only or glslang's -g adds them.");
  return sentences;
}

std::string to_text(const Report& report) {
  std::string text;
  for (const Function& function : report.functions) {
    if (!text.empty()) text += '\n';
    Printer(report, function, text).print();
  }
  return text;
}

}  // namespace lanewise::explain
