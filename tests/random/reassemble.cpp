#include "reassemble.h"

#include <algorithm>

#include "memory_file.h"
#include "support/error.h"
#include "support/format.h"

namespace lanewise::random {
namespace {

std::string code_of(const MemoryFile& object) {
  const MemoryFile code;
  run_command("llvm-objcopy",
              format_text("llvm-objcopy-22 --output-target=binary --only-section=.text - - <{} >{}",
                          object.path(), code.path()));
  return code.contents();
}

}  // namespace

void check_assembly_text(const std::string& module, CompileOptions options) {
  options.file_type = FileType::relocatable;
  options.with_assembly = true;
  options.verify = false;
  const CompileResult compiled = compile(module, options);
  std::string features = options.wave_size == 64 ? "+wavefrontsize64" : "";
  for (const std::string& feature : options.features) features += "," + feature;
  const MemoryFile text(compiled.assembly);
  const MemoryFile assembled;
  run_command(
      "llvm-mc",
      format_text(
          "llvm-mc-22 -triple=amdgcn-amd-amdhsa -mcpu={} -mattr={} -filetype=obj --fatal-warnings <{} >{}",
          options.processor, features, text.path(), assembled.path()));
  const std::string ours = code_of(MemoryFile(compiled.output));
  const std::string theirs = code_of(assembled);
  if (ours != theirs)
    fail("llvm-mc's code differs at .text+{:#x}", std::ranges::mismatch(ours, theirs).in1 - ours.begin());
}

}  // namespace lanewise::random
