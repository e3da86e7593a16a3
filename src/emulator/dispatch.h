#pragma once

// What the runtime and the command processor do for a launch: load the code object, lay out the arguments,
// and give each wave the registers that the kernel descriptor asks for.

#include <deque>
#include <vector>

#include "emulator/emulator.h"
#include "emulator/host_calls.h"
#include "emulator/wave.h"
#include "object/code_object.h"

namespace lanewise::emulator {

class Dispatch {
 public:
  /// Throws `UsageError` if `launch` does not fit the kernel. Both arguments must outlive this object.
  Dispatch(const object::CodeObject& code_object, Launch& launch);

  Memory& memory() { return memory_; }
  HostCalls& host_calls() { return host_calls_; }
  const Allocation& allocation() const { return allocation_; }
  const object::LoadedKernel& kernel() const { return kernel_; }

  std::array<u32, 3> group_counts() const;

  /// In work-items; smaller than the launch's in the last group along an axis.
  std::array<u32, 3> group_size(const std::array<u32, 3>& id) const;

  void start(Wave& wave) const;

  void write_back_images() const;

 private:
  void check_sizes() const;
  void load(const object::CodeObject& code_object);
  void allocate(const Processor& processor);
  std::span<u8> make_storage(size_t size, u8 fill);
  void place_arguments(std::span<u8> kernargs);
  Argument join(std::span<Argument* const> pieces, size_t index, const KernelArgument& parameter);
  u64 pointer_for(Argument& argument, size_t index, const KernelArgument& parameter);
  u64 map_descriptor(const std::string& owner, std::span<const u32> words);
  u64 hidden_value(std::string_view kind);
  u64 make_packet(u64 kernargs);
  void collect_user_sgprs(u64 packet, u64 kernargs);
  void preload(std::span<const u8> kernargs);
  void set_sgprs(Wave& wave) const;
  void set_work_item_ids(Wave& wave) const;

  const object::LoadedKernel& kernel_;
  Launch& launch_;
  Memory memory_;
  HostCalls host_calls_{memory_, launch_};
  Allocation allocation_;
  std::deque<std::vector<u8>> storage_;
  std::deque<ImageStorage> images_;
  u64 lds_bytes_ = 0;
  u64 queue_ = 0;
  std::vector<u32> user_sgprs_;
};

}  // namespace lanewise::emulator
