#include "program.h"

#include <algorithm>
#include <charconv>

#include "support/format.h"

namespace lanewise::random {
namespace {

/// Calls `plain` for the text between references, and `reference` for each step that is named.
template <typename Plain, typename Reference>
void scan(std::string_view text, Plain plain, Reference reference) {
  for (size_t place = text.find('$'); place != std::string_view::npos; place = text.find('$')) {
    plain(text.substr(0, place));
    unsigned step = 0;
    text.remove_prefix(std::from_chars(&text[place + 1], text.data() + text.size(), step).ptr - text.data());
    reference(step);
  }
  plain(text);
}

std::string replaced(std::string_view text, std::string_view from, std::string_view to) {
  std::string result;
  for (size_t place = text.find(from); place != std::string_view::npos; place = text.find(from)) {
    result.append(text.substr(0, place)).append(to);
    text.remove_prefix(place + from.size());
  }
  return result.append(text);
}

void append_resolved(std::string& out, const Function& fn, std::string_view text) {
  scan(
      text, [&](std::string_view plain) { out += plain; },
      [&](unsigned step) { append_resolved(out, fn, fn.steps[step].result); });
}

/// An entry for each edge that is left.
std::string phi_text(const Function& fn, const Liveness& live, unsigned block, const Step& phi) {
  std::string text = format_text("  {} = phi {}", phi.result, phi.type);
  for (const auto& [from, operand] : phi.incoming) {
    for (const unsigned successor : fn.blocks[from].successors)
      if (live.blocks[from] && successor == block) text += format_text(" [{}, %b{}],", operand, from);
  }
  text.back() = '\n';
  return text;
}

std::string terminator_text(const Block& block) {
  return block.successors.size() == 1 ? format_text("br label %b{}", block.successors[0]) : block.terminator;
}

std::string body_text(const Function& fn) {
  const Liveness live(fn);
  std::string out = fn.prologue;
  for (unsigned index = 0; index < fn.blocks.size(); ++index) {
    if (!live.blocks[index]) continue;
    if (index != 0) out += format_text("b{}:\n", index);
    for (const unsigned id : fn.blocks[index].steps) {
      const Step& step = fn.steps[id];
      if (!live.steps[id]) continue;
      append_resolved(out, fn, step.incoming.empty() ? step.text : phi_text(fn, live, index, step));
    }
    append_resolved(out, fn, "  " + terminator_text(fn.blocks[index]) + "\n");
  }
  return out + "}\n";
}

/// The kernel after its header, then the functions and variables that it reaches.
std::string shared_text(const Program& program) {
  std::string text = body_text(program.functions.back());
  for (size_t index = program.functions.size() - 1; index-- > 0;) {
    const Function& fn = program.functions[index];
    if (text.find(format_text("@f?{}", index)) != std::string::npos) text += "\n" + fn.header + body_text(fn);
  }
  if (text.find("@lds?") != std::string::npos) {
    text += format_text("@lds? = internal addrspace(3) global [{} x i8] undef, align 16\n",
                        program.window * program.group_size);
  }
  if (text.find("@table?") != std::string::npos) {
    text += format_text("@table? = internal addrspace(4) constant [{} x i8] c\"{}\", align 16\n",
                        program.table.size() / 3, program.table);
  }
  return text;
}

constexpr const char* kParameters =
    "ptr addrspace(1) noalias %out, ptr addrspace(1) %in, ptr addrspace(4) %constants, i32 %zero, i32 %x, "
    "i64 %y";

}  // namespace

std::vector<unsigned> operands_in(std::string_view text) {
  std::vector<unsigned> steps;
  scan(text, [](std::string_view) {}, [&](unsigned step) { steps.push_back(step); });
  return steps;
}

Liveness::Liveness(const Function& fn) : blocks(fn.blocks.size()), steps(fn.steps.size()) {
  std::vector<unsigned> work;
  const auto need = [&](std::string_view text) {
    scan(text, [](std::string_view) {}, [&](unsigned step) { work.push_back(step); });
  };
  std::vector<unsigned> reached{0};
  while (!reached.empty()) {
    const unsigned index = reached.back();
    reached.pop_back();
    if (blocks[index]) continue;
    blocks[index] = true;
    const Block& block = fn.blocks[index];
    reached.insert(reached.end(), block.successors.begin(), block.successors.end());
    need(terminator_text(block));
    for (const unsigned step : block.steps)
      if (fn.steps[step].has_effect) work.push_back(step);
  }
  while (!work.empty()) {
    const unsigned id = work.back();
    work.pop_back();
    if (steps[id]) continue;
    steps[id] = true;
    need(fn.steps[id].text);
    need(fn.steps[id].result);
    for (const auto& [from, operand] : fn.steps[id].incoming)
      if (blocks[from]) need(operand);
  }
}

std::string device_text(const Program& program) {
  return format_text(R"(target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k({}) "amdgpu-flat-work-group-size"="1,{}" {}{{
b0:
  %lid = call i32 @llvm.amdgcn.workitem.id.x()
  %group = call i32 @llvm.amdgcn.workgroup.id.x()
{}!0 = !{{i32 {}, i32 1, i32 1}}
)",
                     kParameters, program.group_size,
                     program.requires_group_size ? "!reqd_work_group_size !0 " : "",
                     replaced(shared_text(program), "?", ""), program.group_size);
}

std::string host_text(const Program& program, unsigned name) {
  std::string text = format_text("define void @k{}({}, i32 %lid, i32 %group) {{\nb0:\n{}", name, kParameters,
                                 shared_text(program));
  // llc 22 passes 32-byte vectors on x86's stack with aligned stores, even after a dynamic alloca of less.
  text = replaced(text, "align 16, addrspace(5)", "align 32");
  text = replaced(text, ", addrspace(5)", "");
  text = replaced(replaced(text, "musttail call", "call"), "tail call", "call");
  for (const char* space : {" addrspace(1)", " addrspace(3)", " addrspace(4)", " addrspace(5)"})
    text = replaced(text, space, "");
  return replaced(replaced(text, "addrspacecast", "bitcast"), "?", format_text("{}.", name));
}

}  // namespace lanewise::random
