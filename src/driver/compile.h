#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "object/image.h"
#include "target/choice.h"
#include "target/events.h"
#include "target/shader.h"

namespace lanewise {

enum class FileType : uint8_t { code_object, assembly, relocatable, none };

/// When a multiplication and an addition may become one FMA: always, where the input allows it, or never.
enum class Contraction : uint8_t { fast, on, off };

namespace ir {
class Function;
}
namespace mir {
class Function;
}

/// Watches one function after another go through code generation.
class Observer {
 public:
  virtual ~Observer() = default;
  virtual void start(const ir::Function& fn, const SourceMap& sources) = 0;
  /// It may renumber the instructions' locations, if the file type is `none`.
  virtual void before_allocation(mir::Function& fn) = 0;
  virtual void after_allocation(const mir::Function& fn) = 0;
  virtual void finish(const object::Image& image) = 0;
};

struct CompileOptions {
  std::string processor;              ///< A name or a target id; empty for what the module names.
  std::optional<unsigned> wave_size;  ///< None for the module's, or else the processor's default.
  std::vector<std::string> features;  ///< Such as +xnack. They override the two above.
  ShaderOptions shader;               ///< For SPIR-V.
  FileType file_type = FileType::code_object;
  bool with_assembly = false;  ///< Fills `CompileResult::assembly` too.
  unsigned optimization_level = 3;
  Contraction contraction = Contraction::on;
  unsigned threads = 1;
  uint32_t dynamic_lds_bytes = 0;     ///< What the launch will add, for occupancy.
  std::optional<uint32_t> max_sgprs;  ///< Caps below the processor's and the kernel's own. VCC comes on top.
  std::optional<uint32_t> max_vgprs;
  bool spill_to_lds = false;
  bool dual_issue = true;
  bool preload = true;                  ///< False loads even the `inreg` arguments of kernels from memory.
  uint32_t preloaded_arguments = 0;     ///< Treats this many of each kernel's first arguments as `inreg`.
  unsigned code_object_version = 6;     ///< For a module that names none.
  bool infer_hidden_arguments = false;  ///< For bitcode that LLVM's link-time passes have not seen.
  Observer* observer = nullptr;
  bool verify = false;
  bool check_allocation = false;  ///< The part of `verify` that proves the register allocation.
  bool time_passes = true;        ///< Fills `CompileResult::passes`, for a system call a pass and function.
  bool free_memory = true;        ///< A process that is about to exit saves time by setting this to false.
  std::vector<std::string> disabled_passes;     ///< Names of optional passes, which are then skipped.
  std::vector<std::string> print_after;         ///< Pass names, or "all".
  std::vector<std::string> print_before;        ///< Likewise.
  std::function<void(std::string_view)> print;  ///< Receives what those two ask for.
  std::function<void(std::string_view)> warn;   ///< Receives each warning.
};

struct KernelStats {
  std::string name;
  object::Resources resources;
  uint32_t instructions = 0;
  uint32_t code_bytes = 0;
  uint32_t waves_per_simd = 0;
  Events events;
};

struct PassTime {
  std::string_view name;
  double seconds = 0;
};

struct CompileResult {
  std::string output;
  std::string assembly;
  std::vector<KernelStats> kernels;
  std::vector<PassTime> passes;  ///< CPU time in pipeline order, each summed over the functions.
};

/// What the options say of the target. Throws `UsageError`.
TargetChoice target_choice(const CompileOptions& options);

/// The passes that `compile` runs with these options, in order, one on each line.
std::string pipeline_text(const CompileOptions& options);

/// Compiles LLVM bitcode, text IR or SPIR-V. Throws `UsageError` for a wrong option, and `ErrorList`, with
/// every cause that it found, for input that is invalid or not supported.
CompileResult compile(const std::string& input, const CompileOptions& options);

}  // namespace lanewise
