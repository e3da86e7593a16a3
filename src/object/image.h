#pragma once

// A compiled module before layout: what the code generator hands to the writers.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "isa/register.h"
#include "support/id.h"
#include "support/source_map.h"
#include "target/abi.h"
#include "target/target.h"

namespace lanewise::object {

using SymbolId = Id<struct SymbolTag>;

enum class RelocationKind : uint8_t {
  rel32_lo,  ///< Code: the low half of symbol + addend - place, in a literal.
  rel32_hi,  ///< Code: its high half.
  abs64,     ///< Data: symbol + addend, which the loader fills in.
};

struct Relocation {
  uint64_t offset = 0;  ///< Of the place, in bytes from the start of the symbol that holds it.
  RelocationKind kind = RelocationKind::abs64;
  SymbolId symbol;
  int64_t addend = 0;
};

struct Resources {
  uint32_t sgprs = 0;  ///< The highest numbered SGPR used, plus one; VCC and the like are not counted.
  uint32_t vgprs = 0;
  uint32_t agprs = 0;
  uint32_t lds_bytes = 0;
  uint32_t scratch_bytes = 0;  ///< For each lane.
  uint32_t sgpr_spills = 0;
  uint32_t vgpr_spills = 0;
  bool uses_vcc = false;
  bool uses_dynamic_stack = false;
};

struct Kernel {
  KernelSignature signature;
  KernelInputs inputs;
  /// At least what `inputs` takes. The work-group ids start at this SGPR.
  uint32_t user_sgprs = 0;
  /// Of the arguments, from their start, in the last user SGPRs. It needs `kernarg_ptr`: the writers put code
  /// before the kernel's own that loads them where the firmware does not.
  uint32_t preloaded_dwords = 0;
  FloatMode float_mode;
  Resources resources;
};

/// With VCC, the XNACK mask and, if `flat_scratch_init` is an input, flat scratch, where they take SGPRs.
unsigned total_sgprs(const Kernel& kernel, Target target);

/// The waves that one SIMD can hold, by every kind of register and by LDS.
unsigned occupancy(const Kernel& kernel, Target target, unsigned dynamic_lds_bytes);

enum class Section : uint8_t { text, rodata, data, bss, enqueue_handles };

/// The code from `offset` up to the next row comes from `location`.
struct LineRow {
  uint32_t offset = 0;
  Location location;
};

/// From `offset` on, this is where the value is that `reg` had when the function was entered.
struct UnwindRule {
  enum class Kind : uint8_t { lost, in_register, in_frame };

  uint32_t offset = 0;
  isa::Reg reg;
  Kind kind = Kind::lost;
  isa::Reg holder;
  std::optional<uint8_t> lane;  ///< Of an SGPR that is kept in a VGPR, or in the frame's copy of one.
  /// In the frame: the distance from the stack pointer on entry, in a lane's bytes. In a register: what has
  /// been added to the value, which happens only to the stack pointer.
  int32_t bytes = 0;
};

/// What debuggers are told of a function, besides its lines.
struct FunctionDebug {
  Location opening;           ///< Where its body starts in the source. The scope is its subprogram.
  uint32_t prologue_end = 0;  ///< The offset of the first instruction that has a location of its own.
  uint32_t frame_align = 4;
  std::vector<UnwindRule> unwinding;     ///< By offset. Until its first rule, a register holds its own value.
  std::vector<FrameVariable> variables;  ///< With offsets from the frame's aligned start.
  std::vector<FrameVariable> arguments;  ///< With offsets from the stack pointer on entry.
};

/// A function or a variable.
struct Symbol {
  std::string name;
  Section section = Section::text;
  Linkage linkage = Linkage::internal;
  bool is_hidden = false;    ///< Other objects can use it, but it stays out of the dynamic symbol table.
  bool is_external = false;  ///< Another object defines it.
  uint32_t align = 4;
  uint64_t size = 0;
  std::vector<uint8_t> bytes;  ///< Zeros follow, up to `size`. All of a function; empty in `bss`.
  std::vector<Relocation> relocations;
  std::vector<LineRow> lines;  ///< Empty, or from offset 0 on.
  std::optional<Kernel> kernel;
  std::vector<Alias> aliases;  ///< Each alias of a kernel has its own descriptor and metadata.
  FunctionDebug debug;
  /// In a relocatable object, the section that the linker gathers it in, such as `.init_array.101`; or empty.
  std::string section_name;
};

/// Where a variable of the source lies that is in no frame.
struct StaticPlace {
  /// An address in the variable `symbol`; or else one in LDS, which holds in the function `symbol`, or with
  /// none in all.
  struct Address {
    SymbolId symbol;
    uint32_t offset = 0;
  };

  DebugEntryId entry;
  bool is_in_lds = false;
  std::vector<Address> addresses;
};

struct Image {
  Target target;
  unsigned code_object_version = 6;
  IdVector<SymbolId, Symbol> symbols;
  std::vector<std::string> printf_formats;  ///< The `amdhsa.printf` metadata.
  SourceMap sources;
  std::vector<StaticPlace> statics;
};

}  // namespace lanewise::object
