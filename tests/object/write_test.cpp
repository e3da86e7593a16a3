#include "object/write.h"

#include <dlfcn.h>
#include <elf.h>
#include <gmock/gmock.h>

#include <cstring>

#include "samples.h"
#include "support/error.h"
#include "support/format.h"

namespace lanewise::object::test {
namespace {

using testing::ElementsAre;
using testing::FieldsAre;
using testing::HasSubstr;
using testing::Not;
using testing::ThrowsMessage;

uint32_t word_at(const CodeObject& object, uint64_t address) {
  uint32_t word = 0;
  std::memcpy(&word, object.bytes_at(address, 4).data(), 4);
  return word;
}

/// Checks a code object made from `sample_image`, whoever laid it out.
void expect_sample_is_linked(const CodeObject& object) {
  const auto address = [&](std::string_view name) { return symbol_of(object, name).address; };
  const uint64_t main = address("main"), after_getpc = main + 4;
  EXPECT_EQ(after_getpc + (word_at(object, main + 8) | uint64_t{word_at(object, main + 16)} << 32),
            address("table"));
  EXPECT_THAT(object.relocations,
              testing::UnorderedElementsAre(FieldsAre(address("pointers") + 8, address("zeros") - 4, 8, 0),
                                            FieldsAre(address("pointers") + 24, address("helper"), 8, 0)));
  EXPECT_EQ(object.kernel("main").entry_address, main);
  EXPECT_EQ(address("zeros") % 8192, 0);
  EXPECT_FALSE(object.segment_at(address("table"))->writable);
  EXPECT_FALSE(object.segment_at(main)->writable);
  EXPECT_TRUE(object.segment_at(address("pointers"))->writable);
}

/// The two differ at most in where things lie.
void expect_same_but_for_layout(const CodeObject& actual, const CodeObject& expected) {
  EXPECT_EQ(actual.version, expected.version);
  EXPECT_EQ(actual.printf_formats, expected.printf_formats);
  ASSERT_EQ(actual.kernels.size(), expected.kernels.size());
  for (const LoadedKernel& kernel : expected.kernels) {
    LoadedKernel other = actual.kernel(kernel.name());
    other.descriptor.entry_offset = kernel.descriptor.entry_offset;
    EXPECT_TRUE(other.descriptor == kernel.descriptor) << kernel.name();
    EXPECT_TRUE(other.metadata == kernel.metadata) << kernel.name();
  }
  EXPECT_EQ(actual.symbols.size(), expected.symbols.size());
  for (const LoadedSymbol& symbol : expected.symbols) {
    EXPECT_THAT(symbol_of(actual, symbol.name),
                FieldsAre(symbol.name, testing::_, symbol.size, symbol.is_function, symbol.linkage));
  }
}

TEST(WriteCodeObject, ReadsBack) {
  const Image image = sample_image();
  const CodeObject object = read_code_object(write_code_object(image));
  expect_sample_is_linked(object);
  EXPECT_EQ(object.printf_formats, image.printf_formats);
  for (const Symbol& symbol : image.symbols) {
    EXPECT_EQ(symbol_of(object, symbol.name).linkage, symbol.linkage);
    if (symbol.kernel) {
      EXPECT_TRUE(object.kernel(symbol.name).signature() == symbol.kernel->signature);
      EXPECT_TRUE(object.kernel(symbol.name).descriptor.inputs(*object.processor) == symbol.kernel->inputs);
    }
    std::vector<uint8_t> bytes = symbol.bytes;
    bytes.resize(symbol.size);
    if (symbol.name != "main") EXPECT_EQ(contents(object, symbol.name), bytes) << symbol.name;
  }
  const LoadedKernel& main = object.kernel("main");
  EXPECT_EQ(main.metadata.sgpr_count, 22);
  EXPECT_EQ(main.descriptor.vgprs(*object.processor), 48);
}

TEST(WriteCodeObject, KeepsZerosOutOfTheFileAndSegmentsOnPagesOfTheirOwn) {
  const std::string file = write_code_object(sample_image());
  EXPECT_LT(file.size(), 8192);
  const std::vector<Segment> segments = read_code_object(file).segments;
  ASSERT_EQ(segments.size(), 3);
  for (size_t i = 1; i < segments.size(); ++i) {
    EXPECT_LT((segments[i - 1].address + segments[i - 1].size - 1) / 4096, segments[i].address / 4096);
  }
}

TEST(WriteCodeObject, LlvmsToolsAcceptIt) {
  const Workspace work;
  work.put("sample", write_code_object(sample_image()));
  const std::string headers = work.run("llvm-readelf-22 --all --hash-symbols sample");
  EXPECT_THAT(headers, HasSubstr("0x41, gfx1100"));
  EXPECT_THAT(headers, HasSubstr("R_AMDGPU_RELATIVE64"));
  EXPECT_THAT(headers, HasSubstr(".sgpr_count:     22"));
  EXPECT_THAT(headers, Not(HasSubstr("Invalid")));
  const std::string listing = work.run("llvm-objdump-22 -d -j .text -j .rodata sample");
  EXPECT_THAT(listing, HasSubstr("v_add_f32_e32 v1, 0x40490fdb, v1"));
  EXPECT_THAT(listing, HasSubstr(".amdhsa_kernel main"));
  EXPECT_THAT(listing, HasSubstr("s_code_end"));

  work.put("nothing", write_code_object({.target = gfx1100()}));
  EXPECT_THAT(work.run("llvm-readelf-22 --all nothing"), HasSubstr("amdhsa.kernels:  []"));
}

/// Loads `file` with the host's dynamic loader, after relabelling it as the host's kind of ELF file.
void* load_on_host(const Workspace& work, std::string file) {
  const std::string host = work.run("cat /bin/sh");
  file.replace(0, EI_NIDENT, host, 0, EI_NIDENT);
  file.replace(offsetof(Elf64_Ehdr, e_machine), 2, host, offsetof(Elf64_Ehdr, e_machine), 2);
  return dlopen(work.put("host.so", file).c_str(), RTLD_NOW);
}

TEST(WriteCodeObject, ADynamicLoaderFindsEverySymbolThroughEitherHashTable) {
  constexpr uint8_t kCount = 200;
  const auto name = [](unsigned i) { return format_text("a_variable_with_the_number_{}", i); };
  Image image{.target = gfx1100()};
  for (uint8_t i = 0; i < kCount; ++i)
    image.symbols.add(variable(name(i), Section::data, Linkage::exported, {i}, 1));
  const std::string both = write_code_object(image);
  const auto tag = [](const int64_t& value) { return std::string(reinterpret_cast<const char*>(&value), 8); };
  std::string sysv_only = both;
  sysv_only.replace(both.find(tag(DT_GNU_HASH)), 8, tag(DT_LOOS));

  for (const std::string& file : {both, sysv_only}) {
    const Workspace work;
    void* library = load_on_host(work, file);
    ASSERT_NE(library, nullptr) << dlerror();
    for (uint8_t i = 0; i < kCount; ++i) {
      EXPECT_THAT(static_cast<uint8_t*>(dlsym(library, name(i).c_str())), testing::Pointee(i));
    }
    EXPECT_EQ(dlsym(library, name(kCount).c_str()), nullptr);
    dlclose(library);
  }
}

TEST(WriteCodeObject, NamesWhatItCannotWrite) {
  const auto writing = [](const Symbol& extra, unsigned version = 6) {
    Image image = sample_image(gfx1100(), version);
    image.symbols.add(extra);
    return [image] { write_code_object(image); };
  };
  const auto zeros = [](std::string name, uint64_t size) {
    return variable(std::move(name), Section::bss, Linkage::exported, {}, size);
  };
  EXPECT_THAT(writing(zeros("x", 1), 3), ThrowsMessage<Error>(HasSubstr("version 3")));
  EXPECT_THAT(writing(zeros("main.kd", 1)), ThrowsMessage<Error>(HasSubstr("descriptor of kernel 'main'")));
  EXPECT_THAT(writing(zeros("", 1)), ThrowsMessage<Error>(HasSubstr("no name")));
  EXPECT_THAT(writing(zeros("x", UINT64_MAX)), ThrowsMessage<Error>(HasSubstr("too large")));
}

TEST(WriteAssembly, AssemblesToTheSameCodeObject) {
  for (const Image& image : {sample_image(gfx1100(32), 6), sample_image(gfx1100(64), 5)}) {
    const CodeObject direct = read_code_object(write_code_object(image));
    const CodeObject assembled = read_code_object(Workspace().assemble(write_assembly(image), image.target));
    expect_sample_is_linked(assembled);
    expect_same_but_for_layout(assembled, direct);
    for (const char* name : {"table", "zeros", "counter", "pointers"}) {
      EXPECT_EQ(contents(assembled, name), contents(direct, name)) << name;
    }
    const auto code_without_addresses = [](const CodeObject& object) {
      const Segment& text = *object.segment_at(symbol_of(object, "main").address);
      std::vector<uint8_t> code = text.bytes;
      std::fill_n(&code[symbol_of(object, "main").address - text.address + 8], 4, 0);
      return code;
    };
    EXPECT_EQ(code_without_addresses(assembled), code_without_addresses(direct));
  }
}

TEST(WriteAssembly, DescribesKernelsAlikeOnEveryFamily) {
  const Workspace work;
  for (const char* name : kOneOfEachFamily) {
    SCOPED_TRACE(name);
    const Target target = target_named(name);
    Image image{.target = target};
    for (const uint32_t count : {1, 4, 5, 9, 10, 11, 12, 13, 17, 100}) {
      Symbol symbol = empty_kernel(format_text("k{}", count), target);
      Kernel kernel{.resources = {.sgprs = count, .vgprs = count, .uses_vcc = count % 2 != 0}};
      if (target.has(Feature::accumulator_registers)) kernel.resources.agprs = 2 * (count % 9);
      if (!target.has(Feature::architected_scratch) && count % 3 == 0) {
        kernel.inputs = {KernelInput::flat_scratch_init, KernelInput::scratch_wave_offset};
        kernel.user_sgprs = 2;
      }
      symbol.kernel = kernel;
      image.symbols.add(symbol);
    }
    const CodeObject direct = read_code_object(write_code_object(image));
    const CodeObject assembled = read_code_object(work.assemble(write_assembly(image), target));
    expect_same_but_for_layout(assembled, direct);
    EXPECT_EQ(assembled.segments.at(1).bytes, direct.segments.at(1).bytes);
  }
}

TEST(WriteAssembly, LoadsPreloadedArgumentsForFirmwareThatDoesNot) {
  Image image{.target = target_named("gfx942")};
  Symbol symbol = empty_kernel("k", image.target);
  symbol.kernel =
      Kernel{.inputs = {KernelInput::dispatch_ptr, KernelInput::kernarg_ptr, KernelInput::dispatch_id},
             .user_sgprs = 13,
             .preloaded_dwords = 7};
  image.symbols.add(symbol);
  const std::string text = write_assembly(image);
  EXPECT_THAT(text, HasSubstr(R"(k:
	s_load_dwordx2 s[6:7], s[2:3], 0x0
	s_load_dwordx4 s[8:11], s[2:3], 0x8
	s_load_dword s12, s[2:3], 0x18
	s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
	s_branch .LBB0_0
)"));
  EXPECT_THAT(text, HasSubstr(".LBB0_0:\n\ts_endpgm"));
  const CodeObject object = read_code_object(write_code_object(image));
  EXPECT_EQ(symbol_of(object, "k").size, kPreloadPrologueBytes + 4);
  EXPECT_EQ(object.kernel("k").descriptor.user_sgpr_kernarg_preload_length, 7);
}

TEST(Occupancy, IsLimitedBySgprsAndByTheUnifiedFile) {
  const auto waves = [](const char* name, Resources used) {
    return occupancy({.resources = used}, target_named(name), 0);
  };
  EXPECT_EQ(waves("gfx906", {.sgprs = 76}), 10);
  EXPECT_EQ(waves("gfx906", {.sgprs = 77}), 9);
  EXPECT_EQ(waves("gfx1030", {.sgprs = 106}), 16);
  EXPECT_EQ(waves("gfx908", {.vgprs = 125, .agprs = 128}), 2);
  EXPECT_EQ(waves("gfx942", {.vgprs = 128, .agprs = 128}), 2);
  EXPECT_EQ(waves("gfx942", {.vgprs = 129, .agprs = 125}), 1);
}

TEST(WriteAssembly, NamesBranchTargetsAndAddresses) {
  EXPECT_THAT(write_assembly(sample_image()), HasSubstr(R"(main:
	s_getpc_b64 s[0:1]
	s_add_u32 s0, s0, "table"@rel32@lo+4
	s_addc_u32 s1, s1, "table"@rel32@hi+12
.LBB5_0:
	v_add_f32_e32 v1, 0x40490fdb, v1
	s_cbranch_scc0 .LBB5_1
	s_branch .LBB5_0
.LBB5_1:
	s_endpgm
)"));
}

/// A kernel called `text` that uses it for every string, and takes the address of a variable named alike.
void add_kernel_full_of(const std::string& text, Image& image) {
  Symbol symbol = function(text + "_kernel", image.target, {"s_add_u32 s0, s0, 0x1000", "s_endpgm"});
  const SymbolId data = image.symbols.add(variable(text, Section::data, Linkage::exported, {1}, 16));
  image.symbols[data].relocations = {{8, RelocationKind::abs64, data, 0}};
  symbol.relocations = {{4, RelocationKind::rel32_lo, data, 0}};
  symbol.kernel =
      Kernel{{.arguments = {{.name = text, .type_name = text, .value_kind = "by_value", .size = 4}},
              .kernarg_bytes = 4}};
  image.symbols.add(symbol);
  image.printf_formats.push_back(text);
}

TEST(WriteAssembly, OddNamesStayText) {
  Image image{.target = gfx1100()};
  for (const char* text : {"v0",    "exec",
                           "s_nop", "123",
                           "true",  "No",
                           "inf",   "1.5",
                           "~",     "a b",
                           "a;b",   "a#b",
                           "a//b",  "/*",
                           "a: b",  "- a",
                           "a\"b",  "a'b",
                           "a\\n",  "a\nb",
                           "a\tb",  "{}",
                           "$x",    ".str",
                           "größe", "\n.end_amdgpu_metadata\n"}) {
    add_kernel_full_of(text, image);
  }
  expect_same_but_for_layout(read_code_object(Workspace().assemble(write_assembly(image), image.target)),
                             read_code_object(write_code_object(image)));
}

TEST(WriteAssembly, RenamesInternalSymbolsThatClash) {
  Image image{.target = gfx1100()};
  Symbol pointers = variable("pointers", Section::data, Linkage::exported, {}, 0);
  for (const char* name : {"", "", ".text", ".LBB0_0", "pointers"}) {
    const auto mark = static_cast<uint8_t>(image.symbols.size());
    const SymbolId id = image.symbols.add(variable(name, Section::rodata, Linkage::internal, {mark}, 4));
    pointers.relocations.push_back({pointers.size, RelocationKind::abs64, id, 0});
    pointers.size += 8;
  }
  image.symbols.add(pointers);
  const CodeObject object = read_code_object(Workspace().assemble(write_assembly(image), image.target));
  std::vector<uint32_t> marks;
  marks.reserve(object.relocations.size());
  for (const DynamicRelocation& relocation : object.relocations)
    marks.push_back(word_at(object, relocation.target));
  EXPECT_THAT(marks, ElementsAre(0, 1, 2, 3, 4));
}

}  // namespace
}  // namespace lanewise::object::test
