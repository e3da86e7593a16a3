#include "driver/compile.h"

#include <algorithm>

#include "codegen/passes.h"
#include "driver/build_image.h"
#include "driver/parallel.h"
#include "driver/pass_runner.h"
#include "frontend/llvm/translate.h"
#include "object/write.h"
#include "opt/passes.h"
#include "support/error.h"
#include "target/occupancy.h"

namespace lanewise {
namespace {

void check_options(const CompileOptions& options) {
  if (!options.processor.empty()) processor_named(options.processor);
  for (const std::string& name : options.print_after)
    if (name != "all") check_pass_name(name);
}

frontend::LlvmOptions frontend_options(const CompileOptions& options) {
  return {.processor = options.processor,
          .wave_size = options.wave_size,
          .contract_always = options.contraction == Contraction::fast,
          .contract_never = options.contraction == Contraction::off,
          .free_memory = options.free_memory};
}

/// A dual-issue pair counts once, and a branch to the next block is not encoded.
uint32_t count_instructions(const mir::Function& fn) {
  uint32_t count = 0;
  for (const mir::BlockId block : fn.blocks.ids()) {
    for (const mir::Inst* inst : fn[block].insts) {
      const bool falls_through = inst->is(isa::Op::s_branch) && inst->target.index == block.index + 1;
      if (!inst->is_pseudo() && !inst->paired && !falls_through) ++count;
    }
  }
  return count;
}

KernelStats kernel_stats(const object::Symbol& symbol, const mir::Function& fn,
                         const CompileOptions& options) {
  if (!symbol.kernel) fail_internal("the code generator gave no kernel");
  const object::Resources& resources = symbol.kernel->resources;
  return {.name = symbol.name,
          .resources = resources,
          .instructions = count_instructions(fn),
          .code_bytes = static_cast<uint32_t>(symbol.bytes.size()),
          .waves_per_simd =
              waves_per_simd(fn.target, resources.vgprs, resources.lds_bytes + options.dynamic_lds_bytes,
                             symbol.kernel->signature.max_group_size),
          .events = fn.events};
}

}  // namespace

CompileResult compile(const std::string& input, const CompileOptions& options) {
  check_options(options);
  const unsigned level = options.optimization_level;
  PassRunner runner(options);

  ir::Module module;
  runner.run(kTranslatePass, module,
             [&] { module = frontend::translate_llvm(input, frontend_options(options)); });
  for (const opt::ModulePass& pass : opt::module_passes())
    if (level >= pass.level) runner.run(pass.name, module, [&] { pass.run(module); });

  std::vector<ir::Function*> kernels;
  for (ir::Function& fn : module.functions)
    if (fn.kernel) kernels.push_back(&fn);
  std::vector<object::Symbol> symbols(kernels.size());
  std::vector<PassRunner> kernel_runners(kernels.size(), PassRunner(options));
  CompileResult result;
  result.kernels.resize(kernels.size());

  const codegen::Limits limits{.sgprs = options.max_sgprs.value_or(UINT32_MAX),
                               .vgprs = options.max_vgprs.value_or(UINT32_MAX),
                               .spill_to_lds = options.spill_to_lds && options.dynamic_lds_bytes == 0};
  // What is printed must come in order.
  const unsigned threads = options.print_after.empty() ? options.threads : 1;
  for_each_in_parallel(kernels.size(), threads, [&](size_t index) {
    ir::Function& fn = *kernels[index];
    PassRunner& own = kernel_runners[index];
    naming_errors(fn.name, [&] {
      for (const opt::FunctionPass& pass : opt::function_passes())
        if (level >= pass.level) own.run(pass.name, fn, [&] { pass.run(module, fn); });
      if (options.verify) opt::verify_normal_form(fn);

      mir::Function machine;
      own.run(kSelectPass, machine, [&] { machine = codegen::select(module, fn, limits); });
      for (const codegen::Pass& pass : codegen::passes())
        if (level >= pass.lowest_level) own.run(pass.name, machine, [&] { pass.run(machine); });
      own.time(kEmitPass, [&] { symbols[index] = codegen::emit(fn, machine); });
      result.kernels[index] = kernel_stats(symbols[index], machine, options);
    });
  });
  for (const PassRunner& own : kernel_runners)
    for (const PassTime& time : own.times()) runner.add_time(time);

  runner.time(kWritePass, [&] {
    const object::Image image = build_image(module, std::move(symbols));
    result.output = options.file_type == FileType::assembly ? object::write_assembly(image)
                                                            : object::write_code_object(image);
  });
  result.passes = runner.times();
  return result;
}

}  // namespace lanewise
