#include "frontend/llvm/attributes.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/Module.h>

#include "frontend/llvm/kernel.h"
#include "frontend/llvm/refusals.h"
#include "support/bits.h"
#include "support/error.h"
#include "target/model/registers.h"
#include "target/occupancy.h"
#include "target/settings.h"

namespace lanewise::frontend {
namespace {

const Processor& processor_of_module(std::string_view name) {
  try {
    return processor_named(name);
  } catch (const UsageError& error) {
    // The input is at fault, not an option.
    fail("{}", error.what());
  }
}

/// "9.42" is gfx942. "9.4" and "11" are families: the module runs on any member that is chosen, and else gets
/// the family's generic processor.
void agree_with_triple(llvm::StringRef subarchitecture, TargetChoice& choice) {
  auto [major, minor] = subarchitecture.split('.');
  if (major == "9" && minor == "5") minor = "4";
  if (major == "10" && minor.empty()) minor = "1";
  const bool is_family = minor.size() < 2;
  const std::string name =
      ("gfx" + major + (is_family && !minor.empty() ? "-" : "") + minor + (is_family ? "-generic" : ""))
          .str();
  if (choice.processor == nullptr) choice.processor = &processor_of_module(name);
  const std::string_view chosen = choice.processor->name;
  if (is_family ? !chosen.starts_with("gfx" + major.str()) : chosen != name)
    fail("the module's triple is for {}, not for {}", name, chosen);
}

void agree(Setting& chosen, Setting named, std::string_view name) {
  const auto sign = [](Setting setting) { return setting == Setting::on ? '+' : '-'; };
  if (named == Setting::any) return;
  if (chosen != Setting::any && chosen != named)
    fail("it was compiled for {0}{1}, not for {0}{2}", name, sign(named), sign(chosen));
  chosen = named;
}

/// As in LLVM, a setting that the processor does not have is ignored.
void add_features(const TargetChoice& named, TargetChoice& choice) {
  const Processor& processor = *choice.processor;
  if (named.wave_size) {
    if (choice.wave_size && choice.wave_size != named.wave_size)
      fail("it was compiled for wave{}, not for wave{}", *named.wave_size, *choice.wave_size);
    if (*named.wave_size < default_wave_size(processor))
      fail("it was compiled for wave{}, which {} lacks", *named.wave_size, processor.name);
    choice.wave_size = named.wave_size;
  }
  if (processor.features.has(Feature::xnack)) agree(choice.xnack, named.xnack, "xnack");
  if (processor.features.has(Feature::sramecc)) agree(choice.sramecc, named.sramecc, "sramecc");
  if (processor.features.has(Feature::buffer_addr64) && choice.flat_for_global == Setting::any)
    choice.flat_for_global = named.flat_for_global;
}

Setting flag_setting(const llvm::Module& source, llvm::StringRef name) {
  const std::optional<uint64_t> value = module_flag(source, name);
  return !value ? Setting::any : *value != 0 ? Setting::on : Setting::off;
}

/// The bits of one half of MODE.FP_DENORM that are clear: 1 flushes operands, and 2 results.
uint8_t flushed_bits(llvm::DenormalMode mode) {
  // Flushing results is permitted, never demanded, so positive-zero keeps them.
  return (mode.inputsAreZero() ? 1 : 0) | (mode.Output == llvm::DenormalMode::PreserveSign ? 2 : 0);
}

FloatMode float_mode(const llvm::Function& function) {
  using llvm::DenormalMode;
  constexpr uint8_t kBoth = 3;
  const DenormalMode single = function.getDenormalMode(llvm::APFloat::IEEEsingle());
  const DenormalMode other = function.getDenormalMode(llvm::APFloat::IEEEdouble());
  FloatMode mode{.ieee = attribute(function, "amdgpu-ieee") != "false",
                 .dx10_clamp = attribute(function, "amdgpu-dx10-clamp") != "false"};
  for (const DenormalMode own : {single, other}) {
    if (!own.isValid()) fail("denormal-fp-math names no known mode");
    if (own.Input == DenormalMode::PositiveZero && is_kernel(function))
      fail("denormal-fp-math: the hardware flushes to a zero of the same sign, not to positive-zero");
    mode.may_flush |= own.Input == DenormalMode::Dynamic || own.Output == DenormalMode::Dynamic ||
                      flushed_bits(own) % kBoth != 0;
  }
  mode.is_dynamic = function.hasFnAttribute(llvm::Attribute::StrictFP);
  if (mode.may_flush) {
    mode.flushed_at_start = flushed_bits(single) | flushed_bits(other) << 2;
  } else {
    mode.f32_denormals = flushed_bits(single) == 0;
    mode.f16_f64_denormals = flushed_bits(other) == 0;
  }
  return mode;
}

/// As in LLVM, `amdgpu-num-sgpr` counts VCC and the like, and is void if it leaves nothing else. Where VGPRs
/// and AGPRs share a file, `amdgpu-num-vgpr` is half of the total, and `amdgpu-agpr-alloc` may divide that.
ir::RegisterCaps register_caps(const llvm::Function& function, Target target) {
  ir::RegisterCaps caps;
  const uint32_t sgprs = numbers(function, "amdgpu-num-sgpr")[0];
  if (const uint32_t extra = extra_sgprs(target, true, true); sgprs > extra) caps.sgprs = sgprs - extra;
  const uint32_t vgprs = numbers(function, "amdgpu-num-vgpr")[0];
  if (vgprs == 0 || vgprs > target.processor->vgprs) return caps;
  caps.vgprs = caps.agprs = vgprs;
  if (!target.has(Feature::unified_register_file)) return caps;
  if (function.hasFnAttribute("amdgpu-agpr-alloc")) {
    const uint64_t agprs = align_up(numbers(function, "amdgpu-agpr-alloc")[0], model::kAgprAlign);
    if (agprs < 2 * uint64_t{vgprs})
      caps.vgprs = std::min<uint32_t>(2 * vgprs - agprs, target.processor->vgprs);
  }
  caps.agprs = 2 * vgprs - std::min<uint32_t>(2 * vgprs, align_up(caps.vgprs, model::kAgprAlign));
  return caps;
}

}  // namespace

std::array<uint32_t, 3> numbers(const llvm::Function& function, llvm::StringRef name) {
  std::array<uint32_t, 3> values{};
  llvm::StringRef rest = attribute(function, name);
  for (uint32_t& value : values) {
    const auto [first, others] = rest.split(',');
    if (first.trim().getAsInteger(0, value)) value = 0;
    rest = others;
  }
  return values;
}

std::optional<uint64_t> module_flag(const llvm::Module& source, llvm::StringRef name) {
  const auto* flag = llvm::mdconst::dyn_extract_or_null<llvm::ConstantInt>(source.getModuleFlag(name));
  return flag ? std::optional(flag->getLimitedValue()) : std::nullopt;
}

TargetChoice named_features(const llvm::Function& function) {
  TargetChoice choice;
  for (const llvm::StringRef feature : llvm::split(attribute(function, "target-features"), ',')) {
    // A size that is switched off says nothing of one that is switched on.
    if (feature.empty() || feature == "-wavefrontsize32" || feature == "-wavefrontsize64") continue;
    // By its name, such a feature of a newer LLVM only grants instructions.
    const bool grants =
        feature.starts_with("+") && (feature.ends_with("-insts") || feature.ends_with("-inst"));
    if (!read_feature(feature, choice) && !grants)
      fail("the target feature '{}' is unknown", std::string_view(feature));
  }
  return choice;
}

Target choose_target(const llvm::Module& source, llvm::StringRef subarchitecture,
                     llvm::ArrayRef<llvm::Function*> kernels, const LlvmOptions& options) {
  TargetChoice choice = options.target;
  Causes causes;
  const auto check = [&](const llvm::Function* kernel, auto work) {
    causes.collect(work, [&] { return site_of(*kernel); });
  };
  for (const llvm::Function* kernel : kernels) {
    const std::string_view name = attribute(*kernel, "target-cpu");
    if (name.empty()) continue;
    check(kernel, [&] {
      if (choice.processor == nullptr) choice.processor = &processor_of_module(name);
      if (choice.processor->name != name)
        fail("it was compiled for {}, not for {}", name, choice.processor->name);
    });
  }
  causes.throw_if_any();
  if (!subarchitecture.empty()) agree_with_triple(subarchitecture, choice);
  if (choice.processor == nullptr) fail_usage("the module names no processor: give one with -mcpu");
  add_features(
      {.xnack = flag_setting(source, "amdgpu.xnack"), .sramecc = flag_setting(source, "amdgpu.sramecc")},
      choice);
  for (const llvm::Function* kernel : kernels)
    check(kernel, [&] { add_features(named_features(*kernel), choice); });
  causes.throw_if_any();
  return settle(choice);
}

std::optional<ir::CallBan> call_ban(const llvm::Function& function) {
  if (function.hasFnAttribute(llvm::Attribute::AlwaysInline) && !function.isDeclaration())
    return std::nullopt;
  for (const llvm::StringRef name : {"dontcall-error", "dontcall-warn"}) {
    if (function.hasFnAttribute(name))
      return ir::CallBan{name.ends_with("error"), attribute(function, name).str()};
  }
  return std::nullopt;
}

void read_attributes(const llvm::Function& source, const TargetChoice& named, Target target,
                     const LlvmOptions& options, ir::Function& fn) {
  const Processor& processor = *target.processor;
  if (const std::string why = refusal_of(named, processor); !why.empty()) fail("{}", why);
  if (options.relocatable && !target.has(Feature::architected_scratch) &&
      (named.flat_scratch == Setting::on || options.target.flat_scratch == Setting::on))
    fail("{}", refusal(*find_setting(SettingKind::feature, "enable-flat-scratch"), "+enable-flat-scratch"));
  fn.modes = chosen_modes(options.target, processor, named.modes_on);
  fn.float_mode = float_mode(source);
  fn.caps = register_caps(source, target);
  // Alignment is paid for in padding, so this arbitrary bound limits what one attribute adds to the file.
  constexpr uint64_t kMaxAlign = 1 << 16;
  if (source.getAlign().valueOrOne() > kMaxAlign)
    fail("a function cannot be aligned to more than {} bytes", kMaxAlign);
  fn.align = source.getAlign().valueOrOne().value();
  fn.ban = call_ban(source);
  fn.never_inline = source.hasFnAttribute(llvm::Attribute::NoInline) || fn.ban;
}

}  // namespace lanewise::frontend
