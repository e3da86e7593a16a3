#include "samples.h"

#include <gtest/gtest.h>

#include <cstdlib>
#include <fstream>
#include <sstream>

#include "isa/codec.h"
#include "support/error.h"
#include "support/format.h"

namespace lanewise::object::test {

Workspace::Workspace() {
  std::string name = std::filesystem::temp_directory_path() / "lanewise-object-XXXXXX";
  LW_ASSERT(mkdtemp(name.data()) != nullptr);
  folder_ = name;
}

Workspace::~Workspace() {
  std::error_code ignored;
  std::filesystem::remove_all(folder_, ignored);
}

std::string Workspace::put(const std::string& name, std::string_view bytes) const {
  std::ofstream(folder_ / name, std::ios::binary) << bytes;
  return folder_ / name;
}

std::string Workspace::get(const std::string& name) const {
  std::ostringstream bytes;
  bytes << std::ifstream(folder_ / name, std::ios::binary).rdbuf();
  return bytes.str();
}

std::string Workspace::run(const std::string& command) const {
  const std::string line = format_text("cd '{}' && ({}) >stdout 2>stderr", folder_.string(), command);
  EXPECT_EQ(std::system(line.c_str()), 0) << command;  // NOLINT(bugprone-command-processor)
  EXPECT_EQ(get("stderr"), "") << command;
  return get("stdout");
}

std::string Workspace::compile(std::string_view ir, const std::string& flags) const {
  put("llc.ll", ir);
  return run("llc-22 -mtriple=amdgcn-amd-amdhsa -filetype=obj llc.ll -o llc.o " + flags +
             (flags.starts_with("-mcpu") ? "" : " -mcpu=gfx1100") + " && ld.lld-22 -shared llc.o -o -");
}

std::string Workspace::assemble(std::string_view text, Target target) const {
  put("mc.s", text);
  return run(format_text(
      "llvm-mc-22 -triple=amdgcn-amd-amdhsa -mcpu={} -mattr=+wavefrontsize{} -filetype=obj mc.s -o mc.o && "
      "ld.lld-22 -shared --no-undefined mc.o -o -",
      target.processor->name, target.wave_size));
}

Target target_named(std::string_view name) {
  const Processor& processor = processor_named(name);
  return {&processor, static_cast<uint8_t>(processor.features.has(Feature::wave32) ? 32 : 64)};
}

Target gfx1100(uint8_t wave_size) { return {&processor_named("gfx1100"), wave_size}; }

Symbol function(std::string name, Target target, std::initializer_list<std::string_view> lines) {
  std::vector<uint32_t> code;
  for (const std::string_view line : lines) isa::encode(isa::parse(line, target), target, code);
  const auto* bytes = reinterpret_cast<const uint8_t*>(code.data());
  return {.name = std::move(name), .size = 4 * code.size(), .bytes = {bytes, bytes + 4 * code.size()}};
}

Symbol empty_kernel(std::string name, Target target) {
  Symbol symbol = function(std::move(name), target, {"s_endpgm"});
  symbol.linkage = Linkage::exported;
  symbol.kernel = Kernel{.inputs = KernelInput::work_item_id_x};
  return symbol;
}

Symbol variable(std::string name, Section section, Linkage linkage, std::vector<uint8_t> bytes,
                uint64_t size) {
  return {.name = std::move(name),
          .section = section,
          .linkage = linkage,
          .align = 8,
          .size = size,
          .bytes = std::move(bytes)};
}

namespace {

Kernel sample_kernel() {
  using enum KernelInput;
  const KernelSignature signature{
      .arguments = {{.name = "out",
                     .type_name = "float*",
                     .value_kind = "global_buffer",
                     .address_space = "global",
                     .access = "read_write",
                     .actual_access = "write_only",
                     .size = 8,
                     .is_const = true,
                     .is_restrict = true,
                     .is_volatile = true,
                     .is_pipe = true},
                    {.value_kind = "dynamic_shared_pointer",
                     .address_space = "local",
                     .offset = 8,
                     .size = 4,
                     .pointee_align = 16},
                    {.value_kind = "hidden_block_count_x", .offset = 16, .size = 4}},
      .kernarg_bytes = 272,
      .kernarg_align = 8,
      .max_group_size = 128,
      .required_group_size = {64, 2, 1},
      .group_size_hint = {32, 1, 1},
      .vec_type_hint = "float4",
      .language = "OpenCL C",
      .language_version = {2, 0},
      .uniform_group_size = true};
  return {.signature = signature,
          .inputs = {dispatch_ptr, kernarg_ptr, group_id_x, group_id_z, work_item_id_x, work_item_id_y},
          .user_sgprs = 14,
          .float_mode = {.f32_denormals = false, .ieee = false},
          .resources = {.sgprs = 20,
                        .vgprs = 41,
                        .lds_bytes = 1024,
                        .scratch_bytes = 48,
                        .sgpr_spills = 3,
                        .vgpr_spills = 5,
                        .uses_vcc = true,
                        .uses_dynamic_stack = true}};
}

}  // namespace

Image sample_image(Target target, unsigned version) {
  using enum Linkage;
  using enum RelocationKind;
  Image image{.target = target, .code_object_version = version, .printf_formats = {"1:1:4:%d; \\n"}};
  const SymbolId table = image.symbols.add(variable("table", Section::rodata, internal, {1, 2, 3, 4, 5}, 40));
  const SymbolId zeros = image.symbols.add(variable("zeros", Section::bss, exported, {}, 100'000));
  image.symbols[zeros].align = 8192;
  image.symbols.add(variable("counter", Section::data, weak, std::vector<uint8_t>(37, 0xa5), 37));
  const SymbolId helper = image.symbols.add(function("helper", target, {"s_setpc_b64 s[30:31]"}));

  Symbol pointers = variable("pointers", Section::rodata, exported, {9}, 32);
  pointers.relocations = {{24, abs64, helper, 0}, {8, abs64, zeros, -4}};
  image.symbols.add(pointers);

  Symbol main =
      function("main", target,
               {"s_getpc_b64 s[0:1]", "s_add_u32 s0, s0, 0x1000", "s_addc_u32 s1, s1, 0x1000",
                "v_add_f32_e32 v1, 0x40490fdb, v1", "s_cbranch_scc0 1", "s_branch 65532", "s_endpgm"});
  main.linkage = exported;
  main.relocations = {{8, rel32_lo, table, 4}, {16, rel32_hi, table, 12}};
  main.kernel = sample_kernel();
  image.symbols.add(main);
  image.symbols.add(empty_kernel("empty", target));
  return image;
}

const LoadedSymbol& symbol_of(const CodeObject& object, std::string_view name) {
  const LoadedSymbol* symbol = object.find_symbol(name);
  if (symbol == nullptr) fail("no symbol '{}'", name);
  return *symbol;
}

std::vector<uint8_t> contents(const CodeObject& object, std::string_view name) {
  const LoadedSymbol& symbol = symbol_of(object, name);
  const Segment* segment = object.segment_at(symbol.address, symbol.size);
  if (segment == nullptr) fail("'{}' is in no segment", name);
  std::vector<uint8_t> memory = segment->bytes;
  memory.resize(segment->size);
  const auto start = memory.begin() + (symbol.address - segment->address);
  return {start, start + symbol.size};
}

}  // namespace lanewise::object::test
