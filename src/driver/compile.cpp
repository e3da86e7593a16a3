#include "driver/compile.h"

#include <algorithm>

#include "codegen/passes.h"
#include "driver/banned_calls.h"
#include "driver/build_image.h"
#include "driver/callee_summaries.h"
#include "driver/ir_runner.h"
#include "driver/pass_runner.h"
#include "driver/report_causes.h"
#include "driver/sum_resources.h"
#include "frontend/llvm/translate.h"
#include "frontend/spirv/translate.h"
#include "ir/text.h"
#include "mir/convention.h"
#include "mir/walk.h"
#include "object/write.h"
#include "support/bits.h"
#include "support/error.h"
#include "support/parallel.h"

namespace lanewise {
namespace {

frontend::LlvmOptions frontend_options(const CompileOptions& options) {
  return {.target = target_choice(options),
          .contract_always = options.contraction == Contraction::fast,
          .contract_never = options.contraction == Contraction::off,
          .free_memory = options.free_memory,
          .threads = options.threads,
          .code_object_version = options.code_object_version,
          .relocatable = options.file_type == FileType::relocatable,
          .infer_hidden_arguments = options.infer_hidden_arguments};
}

ir::Module translate(const std::string& input, const CompileOptions& options, Causes& causes) {
  const frontend::LlvmOptions common = frontend_options(options);
  if (!frontend::is_spirv(input)) {
    if (options.shader != ShaderOptions())
      fail_usage("--entry, --spec, --robust-buffers and --unsized-descriptors are only for SPIR-V");
    return frontend::translate_llvm(input, common, causes);
  }
  if (common.target.processor == nullptr) fail_usage("SPIR-V names no processor: give one with -mcpu");
  return frontend::translate_spirv(input, {settle(common.target), options.shader, common.contract_never});
}

void choose_preloads(ir::Kernel& kernel, const CompileOptions& options) {
  const std::span<const KernelArgument> arguments = kernel.signature.arguments;
  for (const KernelArgument& argument :
       arguments.first(std::min<size_t>(arguments.size(), options.preloaded_arguments))) {
    if (argument.value_kind.starts_with("hidden_")) break;
    kernel.preloadable_dwords =
        std::max<uint32_t>(kernel.preloadable_dwords, divide_up(argument.offset + argument.size, 4));
  }
  // As in LLVM, the hidden arguments, such as the group's size, follow once all the explicit ones are taken.
  const size_t count = options.preloaded_arguments;
  if (count != 0 && (count >= arguments.size() || arguments[count].value_kind.starts_with("hidden_")))
    kernel.preloadable_dwords = UINT32_MAX;
  if (!options.preload) kernel.preloadable_dwords = 0;
}

/// A dual-issue pair counts once, and a branch to the next block is not encoded.
uint32_t count_instructions(const mir::Function& fn) {
  uint32_t count = 0;
  for (const mir::BlockId block : fn.blocks.ids()) {
    for (const mir::Inst* inst : mir::walk(fn, fn[block])) {
      const bool falls_through = inst->is(isa::Op::s_branch) && inst->target.index == block.index + 1;
      if (!inst->is_pseudo() && !inst->paired && !falls_through) ++count;
    }
  }
  return count;
}

/// So that no thread is left with a long function at the end.
std::vector<ir::FunctionId> largest_first(const ir::Module& module, std::vector<ir::FunctionId> functions) {
  std::ranges::stable_sort(functions, std::greater(),
                           [&](ir::FunctionId id) { return module.functions[id].insts.size(); });
  return functions;
}

void run_machine_passes(mir::Function& fn, PassRunner& runner) {
  Observer* observer = runner.options().observer;
  mir::Analyses analyses(fn);
  for (const codegen::Pass& pass : codegen::passes()) {
    if (observer && pass.name == kFirstAllocationPass) observer->before_allocation(fn);
    if (is_enabled(pass.name, pass.level, runner.options())) runner.run(pass, fn, analyses);
    if (observer && pass.name == kAllocatePass) observer->after_allocation(fn);
  }
}

/// Without a location, it is where the function starts.
Site site_in(const ir::Module& module, const ir::Function& fn, Location location = {}) {
  return {fn.name, source_position(module.sources, location ? location : fn.debug.opening)};
}

using Symbols = IdVector<ir::FunctionId, object::Symbol>;

/// Gives each kernel the resources of its callees too, and takes the descriptors from other functions.
void settle_resources(const ir::Module& module, const ir::CallGraph& graph, Symbols& symbols,
                      Causes& causes) {
  IdVector<ir::FunctionId, object::Resources> resources(graph.size());
  for (const ir::FunctionId id : symbols.ids()) {
    if (const std::optional<object::Kernel>& own = symbols[id].kernel) resources[id] = own->resources;
  }
  if (module.is_relocatable) resources[graph.any_target()] = resources_of_other_objects(module.target);
  sum_resources(graph, resources);
  const uint32_t limit = module.target.processor->max_wave_scratch_bytes / module.target.wave_size;
  for (const ir::FunctionId id : symbols.ids()) {
    std::optional<object::Kernel>& kernel = symbols[id].kernel;
    if (!module.functions[id].kernel) kernel.reset();
    if (!kernel) continue;
    const auto fit = [&] {
      if (module.is_relocatable) fit_launch(resources[id], *kernel, module.target);
      if (module.code_object_version == 4) fix_stack_size(resources[id], limit);
      if (resources[id].scratch_bytes > limit)
        fail("its stack takes {} bytes a lane, but the limit is {}", resources[id].scratch_bytes, limit);
    };
    causes.collect(fit, [&] { return site_in(module, module.functions[id]); });
    kernel->resources = resources[id];
  }
}

KernelStats kernel_stats(KernelStats stats, const object::Kernel& kernel, Target target,
                         const CompileOptions& options) {
  stats.resources = kernel.resources;
  stats.waves_per_simd = object::occupancy(kernel, target, options.dynamic_lds_bytes);
  return stats;
}

std::string write(const object::Image& image, FileType type) {
  if (type == FileType::code_object) return object::write_code_object(image);
  if (type == FileType::relocatable) return object::write_relocatable(image);
  return type == FileType::assembly ? object::write_assembly(image) : "";
}

/// Goes on past what is refused for as long as it can. The result means nothing if `causes` has any.
CompileResult compile_module(const std::string& input, const CompileOptions& options, Causes& causes) {
  PassRunner runner(options);

  ir::Module module;
  runner.run(kTranslatePass, module, [&] { module = translate(input, options, causes); });
  for (ir::Function& fn : module.functions)
    if (fn.kernel) choose_preloads(*fn.kernel, options);
  module.avoids_calls = options.max_sgprs.value_or(UINT32_MAX) < mir::kFewestSgprsForCalls ||
                        options.max_vgprs.value_or(UINT32_MAX) <= model::kFirstSavedVgpr;
  ModuleRunner module_runner(runner, module);
  module_runner.run_pipeline(causes);
  // With this before them, the dumps of single functions make a module that lanewise-pass reads.
  if (options.print && (std::ranges::any_of(options.print_after, find_function_pass) ||
                        std::ranges::any_of(options.print_before, find_function_pass)))
    options.print(ir::print_declarations(module));

  // It is taken now, as the functions lose their instructions once they are selected.
  const ir::CallGraph& graph = module_runner.analyses().call_graph();
  std::vector<ir::FunctionId> bodies;
  for (const ir::FunctionId id : module.functions.ids())
    if (!module.functions[id].blocks.empty()) bodies.push_back(id);
  Symbols symbols(module.functions.size());
  IdVector<ir::FunctionId, KernelStats> stats(module.functions.size());
  IdVector<ir::FunctionId, Causes> errors(module.functions.size());
  IdVector<ir::FunctionId, Causes> warnings(module.functions.size());
  CalleeSummaries summaries(module, graph);

  const codegen::Limits limits{.sgprs = options.max_sgprs.value_or(UINT32_MAX),
                               .vgprs = options.max_vgprs.value_or(UINT32_MAX),
                               .spill_to_lds = options.spill_to_lds && options.dynamic_lds_bytes == 0,
                               .dynamic_lds_bytes = options.dynamic_lds_bytes};
  // What is printed must come in order.
  const bool is_watched =
      !options.print_after.empty() || !options.print_before.empty() || options.observer != nullptr;
  const unsigned threads = is_watched ? 1 : options.threads;
  const auto compile_function = [&](ir::FunctionId id, PassRunner& own) {
    ir::Function& fn = module.functions[id];
    mir::Function machine;
    const auto work = [&] {
      FunctionRunner passes(own, module, fn);
      passes.run_pipeline();

      if (options.observer) options.observer->start(fn, module.sources);
      const mir::CallContext context =
          options.optimization_level == 0 ? mir::CallContext() : summaries.context_of(id);
      BannedCalls banned = find_banned_calls(fn);
      fn.location = {};
      own.before(kSelectPass, fn);
      own.run(kSelectPass, machine,
              [&] { machine = codegen::select(module, fn, passes.analyses(), limits, context); });
      fn.free_instructions();
      run_machine_passes(machine, own);
      own.time(kEmitPass, [&] { symbols[id] = codegen::emit(fn, machine); });
      stats[id] = {.name = fn.name,
                   .instructions = count_instructions(machine),
                   .code_bytes = static_cast<uint32_t>(symbols[id].bytes.size()),
                   .events = machine.events};
      summaries.record(id, machine, stats[id].instructions);
      report_banned_calls(module, std::move(banned), symbols[id], errors[id], warnings[id]);
    };
    // A pass leaves the location of the instruction that it was working on.
    const auto site = [&] { return site_in(module, fn, fn.location ? fn.location : machine.location); };
    errors[id].collect(work, site);
  };
  for (size_t round = 0; round < summaries.round_count(); ++round) {
    std::vector<ir::FunctionId> queue = summaries.functions_of(round);
    if (!is_watched) queue = largest_first(module, std::move(queue));
    std::vector<PassRunner> runners(queue.size(), PassRunner(options));
    for_each_in_parallel(queue.size(), threads,
                         [&](size_t index) { compile_function(queue[index], runners[index]); });
    for (const PassRunner& own : runners)
      for (const PassTime& time : own.times()) runner.add_time(time);
    for (const ir::FunctionId id : summaries.functions_of(round)) causes.add(errors[id]);
    summaries.publish(round);
  }

  settle_resources(module, graph, symbols, causes);
  CompileResult result;
  if (!causes.empty()) return result;
  for (const ir::FunctionId id : bodies) {
    summaries.add_events_of_callees(id, stats[id].events);
    if (const std::optional<object::Kernel>& kernel = symbols[id].kernel)
      result.kernels.push_back(kernel_stats(std::move(stats[id]), *kernel, module.target, options));
  }
  runner.time(kWritePass, [&] {
    const object::Image image = build_image(module, std::move(symbols));
    if (options.observer) options.observer->finish(image);
    result.output = write(image, options.file_type);
    if (options.with_assembly) result.assembly = object::write_assembly(image);
  });
  if (options.warn) {
    std::ranges::for_each(module.warnings, options.warn);
    for (const Causes& own : warnings)
      for (const Cause& warning : own.list()) options.warn(cause_text(warning));
  }
  result.passes = runner.times();
  return result;
}

}  // namespace

TargetChoice target_choice(const CompileOptions& options) {
  TargetChoice choice = options.processor.empty() ? TargetChoice() : read_target_id(options.processor);
  choice.wave_size = options.wave_size;
  for (const std::string& feature : options.features)
    if (!read_feature(feature, choice)) fail_usage("unknown feature '{}'", feature);
  if (choice.processor != nullptr) settle(choice);
  return choice;
}

CompileResult compile(const std::string& input, const CompileOptions& options) {
  check_pass_options(options);
  Causes causes;
  CompileResult result;
  try {
    causes.collect([&] { result = compile_module(input, options, causes); });
  } catch (const InternalError&) {
    // No pass is made for a module with parts missing.
    if (causes.empty()) throw;
  }
  if (!causes.empty()) report_causes(causes);
  return result;
}

}  // namespace lanewise
