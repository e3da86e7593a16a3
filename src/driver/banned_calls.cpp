#include "driver/banned_calls.h"

#include "ir/analysis/call_graph.h"
#include "support/format.h"

namespace lanewise {

BannedCalls find_banned_calls(const ir::Function& caller) {
  BannedCalls calls;
  for (const ir::FunctionId callee : caller.banned_callees) calls[callee] = {};
  if (calls.empty()) return calls;
  for (const ir::Block& block : caller.blocks) {
    for (const ir::Value value : block.insts) {
      const ir::Inst& inst = caller[value];
      if (inst.op != ir::Op::call) continue;
      const auto call = calls.find(ir::callee_of(caller, inst));
      if (call != calls.end() && !call->second) call->second = inst.location;
    }
  }
  return calls;
}

void report_banned_calls(const ir::Module& module, BannedCalls calls, const object::Symbol& code,
                         Causes& errors, Causes& warnings) {
  for (const object::Relocation& relocation : code.relocations) {
    if (relocation.symbol.index < module.globals.size()) continue;
    const auto call = calls.extract(ir::FunctionId(relocation.symbol.index - module.globals.size()));
    if (call.empty()) continue;
    const ir::Function& callee = module.functions[call.key()];
    if (!callee.ban) continue;
    const auto& [is_error, message] = *callee.ban;
    (is_error ? errors : warnings)
        .add({{code.name, source_position(module.sources, call.mapped())},
              format_text("call to '{}', which is marked dontcall-{}{}{}", callee.name,
                          is_error ? "error" : "warn", message.empty() ? "" : ": ", message)});
  }
}

}  // namespace lanewise
