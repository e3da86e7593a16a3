#include "explain/explain.h"

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <map>

#include "emulator/finding.h"
#include "explain/listing.h"
#include "explain/recorder.h"
#include "object/code_object.h"
#include "support/error.h"
#include "support/format.h"
#include "support/nearest.h"
#include "target/occupancy.h"

namespace lanewise::explain {
namespace {

/// Finds the occupancy that each resource allows, and how far each must shrink to gain a wave.
/// `vector_file` is as `vector_file_use` gives it.
void find_limits(Code& code, Target target, unsigned vector_file, unsigned group_size) {
  const unsigned most = target.processor->max_waves_per_simd;
  using Allows = std::function<unsigned(unsigned)>;
  const std::array<Allows, 3> allows{
      [&](unsigned used) { return waves_per_simd(target, used, 0, group_size); },
      [&](unsigned used) {
        unsigned waves = most;
        while (waves > 1 && used > sgprs_for_waves(target, waves)) --waves;
        return waves;
      },
      [&](unsigned used) { return waves_per_simd(target, 1, used, group_size); }};
  code.limits = {{"vgprs", vector_file}, {"sgprs", code.sgprs}, {"lds_bytes", code.lds_bytes}};
  for (size_t i = 0; i < allows.size(); ++i) code.limits[i].waves = allows[i](code.limits[i].used);
  code.waves_per_simd = std::ranges::min_element(code.limits, {}, &Limit::waves)->waves;
  if (code.waves_per_simd == most) return;
  code.next_waves_per_simd = most;
  for (size_t i = 0; i < allows.size(); ++i) {
    Limit& limit = code.limits[i];
    unsigned used = std::min(limit.used, shared_lds_bytes(target));
    while (used > 0 && allows[i](used) <= code.waves_per_simd) --used;
    if (limit.waves == code.waves_per_simd) limit.for_more_waves = used;
    code.next_waves_per_simd = std::min(code.next_waves_per_simd, allows[i](used));
  }
}

Code own_code(const object::Symbol& symbol, const Recorder& recorder, uint32_t dynamic_lds_bytes) {
  const Target target = recorder.image.target;
  Code code{.code_bytes = static_cast<uint32_t>(symbol.size)};
  if (symbol.kernel) {
    const object::Resources& used = symbol.kernel->resources;
    code = {used.vgprs,
            used.agprs,
            object::total_sgprs(*symbol.kernel, target),
            used.lds_bytes + dynamic_lds_bytes,
            used.scratch_bytes,
            used.vgpr_spills,
            used.sgpr_spills,
            code.code_bytes};
    const KernelSignature& signature = symbol.kernel->signature;
    find_limits(code, with_modes(target, signature.placement),
                vector_file_use(target, used.vgprs, used.agprs), signature.max_group_size);
  }
  const Listing listing = describe_bytes(symbol.bytes, target, code);
  auto row = symbol.lines.begin();
  Recorder::Point point;
  for (size_t i = 0; i < listing.size(); ++i) {
    for (; row != symbol.lines.end() && row->offset <= listing[i].offset; ++row)
      point = recorder.point(row->location);
    Instruction& instruction = code.instructions[i];
    instruction.place = point.place;
    instruction.vgprs = point.vgprs;
    instruction.sgprs = point.sgprs;
    instruction.loop_depth = point.loop_depth;
  }
  for (MatrixLoop& loop : code.matrix_loops) {
    if (loop.depth != 0) loop.place = code.instructions[loop.last].place;
  }
  return code;
}

Code other_code(const object::CodeObject& other, const object::LoadedKernel& kernel,
                uint32_t dynamic_lds_bytes) {
  const Target target = other.target(kernel);
  const object::KernelMetadata& used = kernel.metadata;
  const uint32_t agprs = used.agpr_count.value_or(0);
  const bool counts_both = target.has(Feature::unified_register_file) && agprs <= used.vgpr_count;
  Code code{used.vgpr_count - (counts_both ? agprs : 0),
            agprs,
            used.sgpr_count,
            used.group_segment_fixed_size + dynamic_lds_bytes,
            used.private_segment_fixed_size,
            used.vgpr_spill_count,
            used.sgpr_spill_count};
  find_limits(code, target, used.vgpr_count, used.signature.max_group_size);
  const object::LoadedSymbol* symbol = other.find_symbol(kernel.name());
  // The prologue for preloaded arguments is left out, as in our own listing.
  const unsigned skipped =
      kernel.descriptor.user_sgpr_kernarg_preload_length != 0 ? object::kPreloadPrologueBytes : 0;
  if (symbol == nullptr || symbol->size < skipped) return code;
  code.code_bytes = symbol->size - skipped;
  describe_bytes(other.bytes_at(symbol->address + skipped, symbol->size - skipped), target, code);
  return code;
}

void add_other_code(Report& report, const Options& options, std::string_view file, Target target) {
  const object::CodeObject other = object::read_code_object(file);
  if (other.processor != target.processor)
    fail("it is for {}, not for {}", other.processor->name, target.processor->name);
  report.beside_name = options.beside_name;
  for (Function& function : report.functions) {
    const auto kernel = std::ranges::find(other.kernels, function.name, &object::LoadedKernel::name);
    if (function.is_kernel && kernel != other.kernels.end())
      function.beside = other_code(other, *kernel, options.compile.dynamic_lds_bytes);
  }
  if (std::ranges::none_of(report.functions,
                           [](const Function& function) { return function.beside.has_value(); }))
    fail("it has none of the input's kernels");
}

/// Reads the lines from a little before a function's first to its last. A file that is gone leaves none.
void read_lines(const Function& function, File& file) {
  constexpr uint32_t kLinesBefore = 4;       // To show the signature. page.js has the same number.
  constexpr uintmax_t kMaxBytes = 64 << 20;  // An arbitrary bound, as the input may name any file.
  uint32_t first = UINT32_MAX, last = 0;
  for (const Instruction& instruction : function.code.instructions) {
    if (instruction.place.file != function.file) continue;
    first = std::min(first, instruction.place.line);
    last = std::max(last, instruction.place.line);
  }
  std::error_code not_regular;
  if (std::filesystem::file_size(file.path, not_regular) > kMaxBytes || not_regular) return;
  std::ifstream stream(file.path, std::ios::binary);
  const std::string bytes(std::istreambuf_iterator<char>(stream), {});
  std::string_view rest = bytes;
  if (rest.starts_with("\xef\xbb\xbf")) rest.remove_prefix(3);
  // Lines end where clang counts an end: at LF, CR or CR LF.
  for (uint32_t number = 1; number <= last && !rest.empty(); ++number) {
    const std::string_view line = rest.substr(0, rest.find_first_of("\r\n"));
    if (number + kLinesBefore >= first) file.lines[number] = line.substr(0, line.find_last_not_of(" \t") + 1);
    rest.remove_prefix(line.size());
    rest.remove_prefix(rest.starts_with("\r\n") ? 2 : rest.empty() ? 0 : 1);
  }
}

/// The file with the most instructions.
SourceFileId main_file(const Code& code) {
  std::map<SourceFileId, size_t> counts;
  for (const Instruction& instruction : code.instructions)
    if (instruction.place.file) ++counts[instruction.place.file];
  const auto most = std::ranges::max_element(counts, {}, [](const auto& entry) { return entry.second; });
  return counts.empty() ? SourceFileId() : most->first;
}

void keep_only(std::vector<Function>& functions, const std::string& name) {
  if (std::ranges::count(functions, name, &Function::name) == 0) {
    std::vector<std::string_view> names(functions.size());
    std::ranges::transform(functions, names.begin(), &Function::name);
    fail_usage("no kernel named '{}'; the nearest is '{}'", name, nearest(name, names));
  }
  std::erase_if(functions, [&](const Function& function) { return function.name != name; });
}

}  // namespace

Report explain(const std::string& input, const Options& options) {
  Recorder recorder;
  CompileOptions compile_options = options.compile;
  compile_options.file_type = FileType::none;
  compile_options.with_assembly = false;
  compile_options.print_after.clear();
  compile_options.print_before.clear();
  compile_options.observer = &recorder;
  compile(input, compile_options);
  if (recorder.functions.empty()) fail("the module has no kernel");

  const object::Image& image = recorder.image;
  Report report{.target = target_id(image.target),
                .wave_size = image.target.wave_size,
                .max_waves_per_simd = image.target.processor->max_waves_per_simd};
  for (const SourceFile& file : image.sources.files)
    report.files.add({file.name, std::filesystem::path(file.directory) / file.name});
  std::map<std::string, Function> recorded;
  for (Function& function : recorder.functions) recorded.try_emplace(function.name, std::move(function));
  for (const object::Symbol& symbol : image.symbols) {
    if (symbol.section != object::Section::text) continue;
    report.functions.push_back(std::move(recorded.at(symbol.name)));
    report.functions.back().code = own_code(symbol, recorder, options.compile.dynamic_lds_bytes);
  }
  if (!options.kernel.empty()) keep_only(report.functions, options.kernel);
  for (const Function& function : report.functions) {
    const uint32_t added = options.compile.dynamic_lds_bytes;
    const uint32_t limit = image.target.processor->max_group_lds_bytes;
    if (added > limit || function.code.lds_bytes > limit)
      fail("{}: with {} bytes of LDS added at launch, it passes the limit of {}", function.name, added,
           limit);
  }
  if (options.beside)
    naming_errors(options.beside_name,
                  [&] { add_other_code(report, options, *options.beside, image.target); });
  for (Function& function : report.functions) {
    function.title = emulator::demangle(function.name);
    function.file = main_file(function.code);
    if (function.file && options.reads_sources) read_lines(function, report.files[function.file]);
    function.summary = summarize(report, function);
  }
  return report;
}

}  // namespace lanewise::explain
