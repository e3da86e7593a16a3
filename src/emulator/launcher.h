#pragma once

// What a runtime does for a launch: load the code object, lay out the arguments and write the packet.

#include <deque>
#include <vector>

#include "emulator/dispatch.h"
#include "emulator/emulator.h"
#include "emulator/host_calls.h"
#include "emulator/signature.h"

namespace lanewise::emulator {

class Launcher {
 public:
  /// Throws `UsageError` if `launch` does not fit the kernel. It must outlive this object.
  Launcher(object::CodeObject code_object, Launch& launch);

  Statistics run();

 private:
  /// One dispatch: of the launch's kernel, or of one that runs constructors or destructors.
  struct Run {
    const object::LoadedKernel& kernel;
    const Launch& shape;
    std::span<u8> kernargs;
    u64 kernarg_address;
    u64 lds_bytes;
  };

  u64 reserve_image(const object::CodeObject& code_object);
  void load();
  std::span<u8> make_storage(size_t size, u8 fill);
  u64 map_copy(std::string name, std::span<const std::byte> bytes);
  void map_host_memory();
  void place_arguments(std::span<u8> kernargs);
  Argument join(std::span<Argument* const> pieces, size_t index, const KernelArgument& parameter);
  u64 pointer_for(Argument& argument, size_t index, const KernelArgument& parameter);
  u64 hidden_value(std::string_view kind, const Run& run);
  Packet make_packet(const Run& run) const;
  Run prepare(const object::LoadedKernel& kernel, const Launch& shape);
  void place_hidden_arguments(const Run& run);
  Statistics dispatch(const Run& run);
  void run_kernels_of_kind(std::string_view kind);

  Launch& launch_;
  SparseMemory memory_;
  std::deque<std::vector<u8>> storage_;
  const u64 load_base_;
  Executable executable_;
  const object::LoadedKernel& kernel_;
  HostCalls host_calls_{memory_, launch_};
  WaveSync wave_sync_;
  std::deque<ImageStorage> images_;
  u64 lds_bytes_ = 0;
  u64 queue_ = 0;
  // All dispatches share these. An address is 0 until a kernel asks for it.
  u64 host_call_address_ = 0;
  u64 heap_address_ = 0;
  u64 printf_address_ = 0;
  std::span<u8> printf_buffer_;
};

}  // namespace lanewise::emulator
