#include <elf.h>
#include <gmock/gmock.h>

#include <random>

#include "object/metadata.h"
#include "object/write.h"
#include "samples.h"
#include "support/error.h"
#include "support/format.h"

namespace lanewise::object::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

constexpr std::string_view kModule = R"(
@value = addrspace(1) global i32 7
@pointer = protected addrspace(1) global ptr addrspace(1) getelementptr (i8, ptr addrspace(1) @value, i64 2)
@table = internal addrspace(4) constant [2 x i32] [i32 1, i32 2]
@table_pointer = protected addrspace(1) global ptr addrspace(4) @table
@shared = internal addrspace(3) global [16 x i32] poison

define amdgpu_kernel void @first(ptr addrspace(1) %out, i16 %index) #0 !reqd_work_group_size !1 {
  %y = call i32 @llvm.amdgcn.workitem.id.y()
  %z = call i32 @llvm.amdgcn.workgroup.id.z()
  %slot = getelementptr i32, ptr addrspace(3) @shared, i32 %y
  store volatile i32 %z, ptr addrspace(3) %slot
  %private = alloca [8 x i32], addrspace(5)
  %element = getelementptr i32, ptr addrspace(5) %private, i16 %index
  %loaded = load volatile i32, ptr addrspace(5) %element
  %less = icmp ult i32 %loaded, %y
  %chosen = select i1 %less, i32 %y, i32 %z
  store i32 %chosen, ptr addrspace(1) %out
  ret void
}

define amdgpu_kernel void @second() { ret void }

attributes #0 = { "denormal-fp-math-f32"="preserve-sign" "amdgpu-flat-work-group-size"="64,64"
                  "uniform-work-group-size"="true" }
!1 = !{i32 16, i32 4, i32 1}
!llvm.module.flags = !{!0}
)";

std::string module_of_version(unsigned version) {
  return format_text("{}!0 = !{{i32 1, !\"amdhsa_code_object_version\", i32 {}00}}\n", kModule, version);
}

auto refused_with(const std::string& words) { return ThrowsMessage<Error>(HasSubstr(words)); }

auto reading(std::string file) {
  return [file = std::move(file)] { read_code_object(file); };
}

class ReadVersion : public testing::TestWithParam<unsigned> {};
INSTANTIATE_TEST_SUITE_P(, ReadVersion, testing::Values(4, 5, 6));

TEST_P(ReadVersion, FindsWhatLlcWrote) {
  const CodeObject object = read_code_object(Workspace().compile(module_of_version(GetParam())));
  EXPECT_EQ(object.processor->name, "gfx1100");
  EXPECT_EQ(object.version, GetParam());
  ASSERT_EQ(object.kernels.size(), 2);

  const LoadedKernel& kernel = object.kernel("first");
  EXPECT_EQ(kernel.entry_address, symbol_of(object, "first").address);
  EXPECT_EQ(kernel.descriptor.group_segment_fixed_size, 64);
  EXPECT_EQ(kernel.descriptor.float_denorm_mode_32, 0);
  EXPECT_EQ(kernel.descriptor.float_denorm_mode_16_64, 3);
  EXPECT_EQ(kernel.descriptor.enable_private_segment, 1);
  EXPECT_EQ(kernel.descriptor.wave_size(), 32);
  EXPECT_TRUE(kernel.descriptor.inputs(*object.processor)
                  .has_all({KernelInput::kernarg_ptr, KernelInput::group_id_z}));
  EXPECT_THAT(kernel.signature().required_group_size, ElementsAre(16, 4, 1));
  EXPECT_EQ(kernel.signature().arguments.at(1),
            (KernelArgument{.name = "index", .value_kind = "by_value", .offset = 8, .size = 2}));
  EXPECT_TRUE(kernel.signature().arguments.at(2).hidden());

  EXPECT_THAT(contents(object, "value"), ElementsAre(7, 0, 0, 0));
  EXPECT_TRUE(object.segment_at(symbol_of(object, "value").address)->writable);
  EXPECT_FALSE(object.segment_at(symbol_of(object, "table").address)->writable);
  EXPECT_THAT(object.relocations,
              testing::UnorderedElementsAre(testing::FieldsAre(symbol_of(object, "pointer").address,
                                                               symbol_of(object, "value").address + 2, 8, 0),
                                            testing::FieldsAre(symbol_of(object, "table_pointer").address,
                                                               symbol_of(object, "table").address, 8, 0)));
}

/// The image from which llc could have written the kernels of `object`.
Image image_of(const CodeObject& object) {
  Image image{.target = object.target(object.kernels.at(0)), .code_object_version = object.version};
  for (const LoadedKernel& loaded : object.kernels) {
    const KernelMetadata& said = loaded.metadata;
    const uint32_t agprs = said.agpr_count.value_or(0);
    const bool shares_file = image.target.has(Feature::unified_register_file);
    Kernel kernel{.signature = said.signature,
                  .inputs = loaded.descriptor.inputs(*object.processor),
                  .user_sgprs = loaded.descriptor.user_sgpr_count,
                  .float_mode = {.f32_denormals = loaded.name() != "first"},
                  .resources = {.sgprs = said.sgpr_count,
                                .vgprs = said.vgpr_count - (shares_file ? agprs : 0),
                                .agprs = agprs,
                                .lds_bytes = said.group_segment_fixed_size,
                                .scratch_bytes = said.private_segment_fixed_size}};
    kernel.resources.sgprs -= total_sgprs(kernel, image.target) - said.sgpr_count;
    const std::vector<uint8_t> code = contents(object, loaded.name());
    image.symbols.add({.name = loaded.name(), .size = code.size(), .bytes = code, .kernel = kernel});
  }
  return image;
}

TEST(Read, LlcsDescriptorsAndNoteAreWhatWeWouldWrite) {
  const Workspace work;
  std::vector<std::pair<int, std::string>> cases{{5, ""},
                                                 {6, "-mattr=+wavefrontsize64"},
                                                 {5, "-mcpu=gfx90a -mattr=+xnack,-sramecc"},
                                                 {6, "-mcpu=gfx906 -mattr=-xnack,+sramecc"}};
  for (const char* name : kOneOfEachFamily) cases.emplace_back(6, format_text("-mcpu={}", name));
  for (const auto& [version, flags] : cases) {
    SCOPED_TRACE(flags);
    std::string module = module_of_version(version);
    if (flags.ends_with("908") || flags.ends_with("942"))
      module.insert(module.rfind("ret void"), R"(call void asm sideeffect "", "~{a10},~{v17}"() )");
    const std::string theirs = work.compile(module, flags);
    const CodeObject expected = read_code_object(theirs);
    const std::string ours = write_code_object(image_of(expected));
    EXPECT_EQ(ours.substr(0, offsetof(Elf64_Ehdr, e_shoff)), theirs.substr(0, offsetof(Elf64_Ehdr, e_shoff)));
    EXPECT_EQ(ours.substr(offsetof(Elf64_Ehdr, e_flags), 4), theirs.substr(offsetof(Elf64_Ehdr, e_flags), 4));
    const auto note_of = [&](const std::string& file) {
      return work.run("llvm-objcopy-22 -O binary -j .note " + work.put("file", file) + " -");
    };
    EXPECT_EQ(note_of(ours), note_of(theirs));
    for (const char* name : {"first.kd", "second.kd"}) {
      const auto without_entry_offset = [name](const CodeObject& object) {
        std::vector<uint8_t> bytes = contents(object, name);
        bytes.erase(bytes.begin() + 16, bytes.begin() + 24);
        return bytes;
      };
      EXPECT_EQ(without_entry_offset(read_code_object(ours)), without_entry_offset(expected)) << name;
    }
  }
}

TEST(Read, JoinsTheNotesOfLinkedObjectsAndNeedsNoSymtab) {
  const Workspace work;
  work.compile("define amdgpu_kernel void @one() { ret void }");
  work.run("mv llc.o one.o");
  work.compile("define amdgpu_kernel void @two() { ret void }");
  const CodeObject object = read_code_object(work.run("ld.lld-22 -shared --strip-all one.o llc.o -o -"));
  EXPECT_NE(object.kernel("one").entry_address, object.kernel("two").entry_address);
  EXPECT_THAT([&] { object.kernel("too"); }, ThrowsMessage<UsageError>(HasSubstr("the nearest is 'two'")));
}

TEST(Read, NamesWhatIsNotALoadableCodeObject) {
  const Workspace work;
  EXPECT_THAT(reading(work.compile("@p = addrspace(1) global ptr @missing\n@missing = external global i8\n"
                                   "define amdgpu_kernel void @k() { ret void }")),
              refused_with("'missing'"));
  EXPECT_THAT(reading(work.get("llc.o")), refused_with("ld.lld -shared"));
  EXPECT_THAT(reading(work.run("llvm-as-22 llc.ll -o -")), refused_with("LLVM bitcode"));
  EXPECT_THAT(reading(work.run("cat /bin/sh")), refused_with("another machine"));
  EXPECT_THAT(reading(work.compile("define amdgpu_kernel void @k() { ret void }", "-mcpu=gfx600")),
              refused_with("unsupported processor"));
  EXPECT_THAT(reading(""), refused_with("not an ELF file"));

  std::string old = write_code_object(sample_image());
  old[EI_ABIVERSION] = 1;
  EXPECT_THAT(reading(old), refused_with("version 3 is not supported"));
}

TEST(Read, RefusesEveryTruncation) {
  const std::string file = write_code_object(sample_image());
  for (size_t size = 0; size < file.size(); size += 7) {
    EXPECT_THROW(read_code_object(file.substr(0, size)), Error) << size;
  }
}

TEST(Read, RefusesAnArgumentOutsideTheKernargSegment) {
  Image image{.target = gfx1100()};
  Symbol symbol = empty_kernel("k", image.target);
  symbol.kernel =
      Kernel{{.arguments = {{.value_kind = "by_value", .offset = 4, .size = 8}}, .kernarg_bytes = 8}};
  image.symbols.add(symbol);
  EXPECT_THAT(reading(write_code_object(image)), refused_with("outside the kernarg segment"));
}

TEST(Read, RefusesBadMetadata) {
  const auto unpacking = [](const std::string& note) { return [note] { unpack_metadata(note); }; };
  EXPECT_THAT(unpacking("\x01"), refused_with("is not a map"));
  EXPECT_THAT(unpacking("\x80"), refused_with("lacks amdhsa.version"));
  EXPECT_THAT(unpacking("\xdd\x7f\xff\xff\xff"), refused_with("invalid MessagePack"));
  EXPECT_THAT(unpacking(std::string(1000, '\x91')), refused_with("invalid MessagePack"));
}

TEST(Read, CorruptionGivesAnErrorOrAnObjectThatKeepsItsPromises) {
  const std::string file = Workspace().compile(module_of_version(6));
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed)
  unsigned refused = 0;
  for (unsigned round = 0; round < 5000; ++round) {
    std::string corrupt = file;
    for (unsigned i = 0; i < 3; ++i) corrupt[random() % file.size()] = static_cast<char>(random());
    CodeObject object;
    try {
      object = read_code_object(corrupt);
    } catch (const Error&) {
      ++refused;
    }
    for (const Segment& segment : object.segments) EXPECT_LE(segment.bytes.size(), segment.size);
    for (const LoadedKernel& kernel : object.kernels) EXPECT_TRUE(object.segment_at(kernel.entry_address));
    for (const DynamicRelocation& relocation : object.relocations) {
      EXPECT_TRUE(object.segment_at(relocation.address, relocation.bytes));
    }
  }
  EXPECT_GT(refused, 500);
}

}  // namespace
}  // namespace lanewise::object::test
