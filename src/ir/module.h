#pragma once

#include <string>
#include <vector>

#include "ir/function.h"
#include "target/target.h"

namespace lanewise::ir {

/// A relocation: the address of a global or of a function, within a global's initial value.
struct StoredAddress {
  /// All 64 bits, or one half of the distance to it from the place that holds that half.
  enum class Form : uint8_t { absolute, relative_low, relative_high };

  uint64_t offset = 0;
  GlobalId global;
  FunctionId function;
  int64_t addend = 0;
  Form form = Form::absolute;
};

struct Global {
  std::string name;
  AddressSpace space = AddressSpace::global;
  Linkage linkage = Linkage::internal;
  uint32_t align = 1;
  uint64_t size = 0;           ///< In the local space, 0 means that the launch gives the size.
  std::vector<uint8_t> bytes;  ///< Zeros follow, up to `size`.
  std::vector<StoredAddress> addresses;
  bool is_hidden = false;  ///< These two as in `Function`.
  bool is_external = false;
  bool read_only = false;
  bool host_initialized = false;  ///< The host may replace `bytes`, so loads from it cannot be folded.
  bool is_enqueue_handle = false;
  std::optional<uint32_t> lds_address;  ///< If the input has placed it.
  std::vector<Alias> aliases;
  std::string section;  ///< Empty unless the linker must gather it with others, as in `.init_array`.
};

/// Inline assembly. Its registers only name values, and code generation chooses others.
struct Assembly {
  /// Stands for what M0 holds for a load into LDS whose LDS address is null. No register has this code.
  static constexpr uint32_t kM0ForNull = UINT16_MAX;

  std::string text;     ///< An instruction on each line.
  std::string inputs;   ///< The register that each dword starts in, with spaces between.
  std::string outputs;  ///< Likewise, where each ends.
};

struct Module {
  Target target;
  unsigned code_object_version = 6;
  bool is_relocatable = false;  ///< It will be linked with other objects, so it is not the whole program.
  bool avoids_calls = false;    ///< A register cap is too low for the calling convention.
  IdVector<GlobalId, Global> globals;
  IdVector<FunctionId, Function> functions;
  std::vector<std::string> printf_formats;
  IdVector<AssemblyId, Assembly> assemblies;
  std::vector<std::string> warnings;  ///< For the user.
  SourceMap sources;
};

}  // namespace lanewise::ir
