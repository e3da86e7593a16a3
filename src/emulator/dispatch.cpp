#include "emulator/dispatch.h"

#include <cstring>

#include "emulator/bindings.h"
#include "emulator/bit_functions.h"
#include "emulator/scratch.h"
#include "emulator/semantics.h"
#include "support/error.h"
#include "support/format.h"

namespace lanewise::emulator {
namespace {

/// An arbitrary bound on what a code object can make the host allocate at once.
constexpr u64 kMaxStorageBytes = u64{1} << 32;
/// The arguments are padded to this, as compilers widen their loads of them.
constexpr unsigned kKernargAlignment = 16;
constexpr unsigned kMaxGroupSize = 1024;

/// The part of AMD's queue structure that kernels read: the upper halves of the two apertures.
constexpr size_t kQueueBytes = 256, kQueueSharedBase = 0x40, kQueuePrivateBase = 0x44;

/// HSA's kernel dispatch packet.
struct Packet {
  u16 header;
  u16 dimensions;
  std::array<u16, 4> group_size;
  std::array<u32, 3> grid_size;
  u32 private_segment_size;
  u32 group_segment_size;
  u64 kernel_object;
  u64 kernarg_address;
  std::array<u64, 2> reserved_and_signal;
};
static_assert(sizeof(Packet) == 64);

void put(std::span<u8> bytes, size_t offset, size_t size, u64 value) {
  for (size_t n = 0; n < size; ++n) bytes[offset + n] = n < sizeof(value) ? value >> (8 * n) : 0;
}

std::string spell(const std::array<u32, 3>& size) {
  return format_text("{},{},{}", size[0], size[1], size[2]);
}

struct ArgumentKind {
  std::string_view value_kind;
  std::string_view description;
};

/// By `Argument::Kind`.
constexpr std::array<ArgumentKind, 6> kArgumentKinds{{
    {"global_buffer", "a buffer"},
    {"global_buffer", "null"},
    {"dynamic_shared_pointer", "local memory"},
    {"by_value", "a value"},
    {"image", "an image"},
    {"sampler", "a sampler"},
}};

std::string label(size_t index, const KernelArgument& parameter) {
  return parameter.name.empty() ? format_text("argument {}", index)
                                : format_text("argument {} ({})", index, parameter.name);
}

void check_argument(const Argument& argument, size_t index, const KernelArgument& parameter,
                    std::string_view kernel) {
  const auto* wanted = std::ranges::find(kArgumentKinds, parameter.value_kind, &ArgumentKind::value_kind);
  if (wanted == kArgumentKinds.end()) {
    fail("{} of kernel '{}' is of kind {}, which is not modelled", label(index, parameter), kernel,
         parameter.value_kind);
  }
  const ArgumentKind& given = kArgumentKinds[static_cast<size_t>(argument.kind)];
  if (given.value_kind != parameter.value_kind) {
    fail_usage("{} of kernel '{}' takes {}, not {}", label(index, parameter), kernel, wanted->description,
               given.description);
  }
  if (argument.kind == Argument::Kind::value && argument.bytes.size() != parameter.size) {
    fail_usage("{} of kernel '{}' takes {} bytes, not {}", label(index, parameter), kernel, parameter.size,
               argument.bytes.size());
  }
}

Mode initial_mode(const object::KernelDescriptor& descriptor, Target target) {
  return {descriptor.float_round_mode_32 | descriptor.float_round_mode_16_64 << 2 |
              descriptor.float_denorm_mode_32 << 4 | descriptor.float_denorm_mode_16_64 << 6 |
              descriptor.dx10_clamp << Mode::kDx10Clamp | descriptor.ieee_mode << Mode::kIeee |
              descriptor.fp16_overflow << Mode::kHalfOverflow,
          target.has(Feature::ieee_mode)};
}

}  // namespace

Dispatch::Dispatch(const object::CodeObject& code_object, Launch& launch)
    : kernel_(code_object.kernel(launch.kernel)), launch_(launch) {
  allocation_.target = code_object.target(kernel_);
  resolve_sizes(kernel_.signature(), launch);
  check_sizes();
  load(code_object);

  const std::span<u8> queue = make_storage(kQueueBytes, 0);
  put(queue, kQueueSharedBase, 4, kSharedAperture >> 32);
  put(queue, kQueuePrivateBase, 4, kPrivateAperture >> 32);
  queue_ = memory_.map("the queue", queue, false);

  const std::span<u8> kernargs =
      make_storage(align_up(kernel_.signature().kernarg_bytes, kKernargAlignment), kJunkByte);
  const u64 kernarg_address = memory_.map("the kernel arguments", kernargs, false);
  place_arguments(kernargs);
  allocate(*code_object.processor);
  collect_user_sgprs(make_packet(kernarg_address), kernarg_address);
  preload(kernargs);
}

void Dispatch::check_sizes() const {
  const KernelSignature& signature = kernel_.signature();
  if (launch_.dimensions < 1 || launch_.dimensions > 3) fail_usage("a launch has 1 to 3 dimensions");
  u64 items = 1;
  for (unsigned axis = 0; axis < 3; ++axis) {
    if (launch_.global_size[axis] == 0 || launch_.local_size[axis] == 0) fail_usage("sizes start at 1");
    items *= std::min(launch_.local_size[axis], kMaxGroupSize + 1);
  }
  if (signature.required_group_size[0] != 0 && signature.required_group_size != launch_.local_size) {
    fail_usage("kernel '{}' requires a work-group of {}, not {}", kernel_.name(),
               spell(signature.required_group_size), spell(launch_.local_size));
  }
  const unsigned most = std::min(signature.max_group_size, kMaxGroupSize);
  if (items > most) {
    fail_usage("a work-group of {} is larger than the {} work-items that kernel '{}' allows",
               spell(launch_.local_size), most, kernel_.name());
  }
}

std::span<u8> Dispatch::make_storage(size_t size, u8 fill) {
  if (size > kMaxStorageBytes) fail("the code object asks for {} bytes of memory, which is too much", size);
  return storage_.emplace_back(size, fill);
}

void Dispatch::load(const object::CodeObject& code_object) {
  const object::Segment& last = code_object.segments.back();
  const std::span<u8> image = make_storage(last.address + last.size, 0);
  const u64 base = allocation_.load_base = align_up(memory_.reserve(image.size()), u64{1} << 16);
  for (const object::Segment& segment : code_object.segments) {
    const std::span<u8> bytes = image.subspan(segment.address, segment.size);
    std::ranges::copy(segment.bytes, bytes.begin());
    const char* name = segment.executable ? "the code"
                       : segment.writable ? "the global data"
                                          : "the constant data";
    memory_.map_at(base + segment.address, name, bytes, segment.writable);
  }
  for (const object::DynamicRelocation& relocation : code_object.relocations) {
    put(image, relocation.address, relocation.bytes, (base + relocation.target) >> relocation.shift);
  }
}

void Dispatch::place_arguments(std::span<u8> kernargs) {
  const std::vector<KernelArgument>& parameters = kernel_.signature().arguments;
  const std::vector<Binding> bound = bind_arguments(kernel_.signature(), launch_);
  // Dynamic LDS starts where the fixed part ends, so the local arguments come after it.
  lds_bytes_ = u64{kernel_.descriptor.group_segment_fixed_size} + launch_.dynamic_lds_bytes;
  size_t index = 0;
  for (const KernelArgument& parameter : parameters) {
    if (parameter.hidden()) continue;
    const std::vector<Argument*>& pieces = bound[index].pieces;
    if (pieces.empty()) {
      put(kernargs, parameter.offset, parameter.size, bound[index].implied);
    } else if (parameter.value_kind == "by_value") {
      const Argument value = pieces[0]->name.empty() ? *pieces[0] : join(pieces, index, parameter);
      check_argument(value, index, parameter, kernel_.name());
      std::ranges::copy(value.bytes, kernargs.begin() + parameter.offset);
    } else {
      if (pieces.size() > 1) fail_usage("{} is given more than once", label(index, parameter));
      check_argument(*pieces[0], index, parameter, kernel_.name());
      put(kernargs, parameter.offset, parameter.size, pointer_for(*pieces[0], index, parameter));
    }
    ++index;
  }
  for (const KernelArgument& parameter : parameters) {
    if (parameter.hidden())
      put(kernargs, parameter.offset, parameter.size, hidden_value(parameter.value_kind));
  }
}

Argument Dispatch::join(std::span<Argument* const> pieces, size_t index, const KernelArgument& parameter) {
  Argument value{Argument::Kind::value};
  for (Argument* piece : pieces) {
    if (piece->kind == Argument::Kind::value) {
      value.bytes.insert(value.bytes.end(), piece->bytes.begin(), piece->bytes.end());
    } else if (piece->kind == Argument::Kind::buffer || piece->kind == Argument::Kind::null) {
      value.bytes.resize(value.bytes.size() + sizeof(u64));
      put(value.bytes, value.bytes.size() - sizeof(u64), sizeof(u64), pointer_for(*piece, index, parameter));
    } else {
      return *piece;
    }
  }
  return value;
}

u64 Dispatch::pointer_for(Argument& argument, size_t index, const KernelArgument& parameter) {
  if (argument.kind == Argument::Kind::null) return 0;
  if (argument.kind == Argument::Kind::buffer)
    return memory_.map(label(index, parameter), argument.borrowed.value_or(argument.bytes),
                       !argument.read_only);
  if (argument.kind == Argument::Kind::sampler)
    return map_descriptor(label(index, parameter), sampler_descriptor(argument.sampler));
  if (argument.kind == Argument::Kind::image) {
    ImageStorage& image = images_.emplace_back(argument.image, argument.bytes);
    const u64 texels = memory_.map(label(index, parameter), image.bytes(), parameter.access != "read_only");
    return map_descriptor(label(index, parameter), image.descriptor(texels, allocation_.target.generation()));
  }
  const u64 address = align_up(lds_bytes_, parameter.pointee_align == 0 ? 16 : parameter.pointee_align);
  lds_bytes_ = address + argument.local_bytes;
  return address;
}

u64 Dispatch::map_descriptor(const std::string& owner, std::span<const u32> words) {
  const std::span<u8> bytes = make_storage(words.size_bytes(), 0);
  std::memcpy(bytes.data(), words.data(), bytes.size());
  return memory_.map("the descriptor of " + owner, bytes, false);
}

void Dispatch::write_back_images() const {
  for (const ImageStorage& image : images_) image.write_back();
}

/// The pointers to services that the emulator lacks (OpenCL's printf, device enqueue) are null.
u64 Dispatch::hidden_value(std::string_view kind) {
  take(kind, "hidden_");
  if (kind == "hostcall_buffer") return host_calls_.make_buffer();
  if (kind == "heap_v1") return host_calls_.make_heap();
  if (kind == "grid_dims") return launch_.dimensions;
  if (kind == "dynamic_lds_size") return lds_bytes_ - kernel_.descriptor.group_segment_fixed_size;
  if (kind == "shared_base") return kSharedAperture >> 32;
  if (kind == "private_base") return kPrivateAperture >> 32;
  if (kind == "queue_ptr") return queue_;
  const auto [stem, suffix] = Mnemonic(kind);
  if (suffix != "x" && suffix != "y" && suffix != "z") return 0;
  const unsigned axis = suffix[0] - 'x';
  if (stem == "block_count") return launch_.global_size[axis] / launch_.local_size[axis];
  if (stem == "remainder") return launch_.global_size[axis] % launch_.local_size[axis];
  if (stem == "group_size") return launch_.local_size[axis];
  return stem == "global_offset" ? launch_.global_offset[axis] : 0;
}

void Dispatch::allocate(const Processor& processor) {
  const object::KernelDescriptor& descriptor = kernel_.descriptor;
  if (lds_bytes_ > processor.max_group_lds_bytes) {
    fail_usage("kernel '{}' would have {} bytes of LDS, but {} allows {}", kernel_.name(), lds_bytes_,
               processor.name, processor.max_group_lds_bytes);
  }
  if (descriptor.tg_split != 0 && lds_bytes_ != 0)
    fail("kernel '{}' would have {} bytes of LDS, but tg_split allows none", kernel_.name(), lds_bytes_);
  if (descriptor.vgprs(processor) > processor.vgprs) {
    fail("kernel '{}' asks for {} VGPRs, but {} has {}", kernel_.name(), descriptor.vgprs(processor),
         processor.name, processor.vgprs);
  }
  const u64 most_scratch = processor.max_wave_scratch_bytes / descriptor.wave_size();
  if (descriptor.private_segment_fixed_size > most_scratch) {
    fail("kernel '{}' asks for {} bytes of scratch a lane, but {} allows {}", kernel_.name(),
         descriptor.private_segment_fixed_size, processor.name, most_scratch);
  }
  const u64 stack = descriptor.uses_dynamic_stack != 0 ? launch_.dynamic_stack_bytes : 0;
  if (descriptor.enable_private_segment != 0) {
    allocation_.scratch_bytes = std::min(descriptor.private_segment_fixed_size + stack, most_scratch);
  }
  allocation_.sgprs = descriptor.sgprs(processor);
  allocation_.agprs = std::min<unsigned>(descriptor.agprs(processor), processor.vgprs);
  allocation_.vgprs = descriptor.vgprs(processor);
  allocation_.lds_bytes = lds_bytes_;
  allocation_.spans_caches = descriptor.workgroup_processor_mode != 0 || descriptor.tg_split != 0;
}

u64 Dispatch::make_packet(u64 kernargs) {
  constexpr u16 kKernelDispatch = 2;
  Packet packet{.header = kKernelDispatch,
                .dimensions = static_cast<u16>(launch_.dimensions),
                .grid_size = launch_.global_size,
                .private_segment_size = allocation_.scratch_bytes,
                .group_segment_size = allocation_.lds_bytes,
                .kernel_object = allocation_.load_base + kernel_.descriptor_address,
                .kernarg_address = kernargs};
  std::ranges::copy(launch_.local_size, packet.group_size.begin());
  const std::span<u8> bytes = make_storage(sizeof(packet), 0);
  std::memcpy(bytes.data(), &packet, sizeof(packet));
  return memory_.map("the dispatch packet", bytes, false);
}

void Dispatch::collect_user_sgprs(u64 packet, u64 kernargs) {
  const object::KernelDescriptor& descriptor = kernel_.descriptor;
  const auto add = [&](u32 enabled, u64 value, unsigned dwords) {
    for (unsigned n = 0; enabled != 0 && n < dwords; ++n) user_sgprs_.push_back(value >> (32 * n));
  };
  for (const u32 word : private_segment_buffer(allocation_.target))
    add(descriptor.user_sgpr_private_segment_buffer, word, 1);
  add(descriptor.user_sgpr_dispatch_ptr, packet, 2);
  add(descriptor.user_sgpr_queue_ptr, queue_, 2);
  add(descriptor.user_sgpr_kernarg_segment_ptr, kernargs, 2);
  add(descriptor.user_sgpr_dispatch_id, 0, 2);
  add(descriptor.user_sgpr_flat_scratch_init, flat_scratch_init(allocation_), 2);
  add(descriptor.user_sgpr_private_segment_size, allocation_.scratch_bytes, 1);
}

void Dispatch::preload(std::span<const u8> kernargs) {
  const object::KernelDescriptor& descriptor = kernel_.descriptor;
  for (unsigned n = 0; n < descriptor.user_sgpr_kernarg_preload_length; ++n) {
    const size_t offset = size_t{4} * (descriptor.user_sgpr_kernarg_preload_offset + n);
    if (offset >= kernargs.size())
      fail("kernel '{}' preloads more than its {} bytes of arguments", kernel_.name(), kernargs.size());
    std::memcpy(&user_sgprs_.emplace_back(), &kernargs[offset], 4);
  }
  if (user_sgprs_.size() > descriptor.user_sgpr_count) {
    fail("kernel '{}' enables {} user SGPRs but counts {}", kernel_.name(), user_sgprs_.size(),
         descriptor.user_sgpr_count);
  }
}

std::array<u32, 3> Dispatch::group_counts() const {
  std::array<u32, 3> counts{};
  for (unsigned axis = 0; axis < 3; ++axis) {
    counts[axis] = divide_up(launch_.global_size[axis], launch_.local_size[axis]);
  }
  return counts;
}

std::array<u32, 3> Dispatch::group_size(const std::array<u32, 3>& id) const {
  std::array<u32, 3> size = launch_.local_size;
  for (unsigned axis = 0; axis < 3; ++axis) {
    size[axis] = std::min(size[axis], launch_.global_size[axis] - id[axis] * size[axis]);
  }
  return size;
}

void Dispatch::start(Wave& wave) const {
  const object::KernelDescriptor& descriptor = kernel_.descriptor;
  wave.reset();
  wave.next = allocation_.load_base + kernel_.entry_address;
  if (descriptor.user_sgpr_kernarg_preload_length != 0 && launch_.preloads_arguments)
    wave.next += object::kPreloadPrologueBytes;
  wave.mode = initial_mode(descriptor, wave.target);
  set_sgprs(wave);
  set_work_item_ids(wave);
}

void Dispatch::set_sgprs(Wave& wave) const {
  const object::KernelDescriptor& descriptor = kernel_.descriptor;
  const size_t withheld = launch_.preloads_arguments ? 0 : descriptor.user_sgpr_kernarg_preload_length;
  for (unsigned n = 0; n < user_sgprs_.size() - withheld; ++n) wave.preset(isa::sgpr(n), user_sgprs_[n]);

  unsigned sgpr = descriptor.user_sgpr_count;
  const auto add = [&](u32 enabled, u32 value) {
    if (enabled != 0) wave.preset(isa::sgpr(sgpr++), value);
  };
  const auto [x, y, z] = wave.group.id;
  if (wave.target.has(Feature::group_ids_in_trap_registers)) {
    const bool has_z = descriptor.system_sgpr_workgroup_id_z != 0;
    if (descriptor.system_sgpr_workgroup_id_x != 0) wave.preset(kGroupIdX, x);
    if (descriptor.system_sgpr_workgroup_id_y != 0 || has_z)
      wave.preset(kGroupIdYz, pack_halves(y, has_z ? z : 0));
    wave.preset(kWaveId, wave.index << 25);
  } else {
    add(descriptor.system_sgpr_workgroup_id_x, x);
    add(descriptor.system_sgpr_workgroup_id_y, y);
    add(descriptor.system_sgpr_workgroup_id_z, z);
  }
  add(descriptor.system_sgpr_workgroup_info,
      u32{wave.index == 0} << 31 | wave.index << 20 | wave.group.waves.size());
  if (!wave.target.has(Feature::architected_scratch))
    add(descriptor.enable_private_segment, scratch_wave_offset(wave));
}

void Dispatch::set_work_item_ids(Wave& wave) const {
  const auto [width, height, depth] = group_size(wave.group.id);
  const unsigned first = wave.index * wave.size, lanes = std::min(wave.size, width * height * depth - first);
  const bool packed = wave.target.has(Feature::packed_work_item_ids);
  const std::array<u32, 3> steps{1, width, width * height}, sizes{width, height, depth};
  for (unsigned axis = 0; axis <= std::min(kernel_.descriptor.system_vgpr_workitem_id, 2U); ++axis) {
    u32* ids = wave.write_vgpr(isa::vgpr(packed ? 0 : axis));
    for (unsigned lane = 0; lane < lanes; ++lane) {
      const u32 id = (first + lane) / steps[axis] % sizes[axis];
      ids[lane] = packed && axis != 0 ? ids[lane] | id << 10 * axis : id;
    }
  }
  wave.write_scalar(isa::kExec, Type::b64, low_bits(lanes));
}

}  // namespace lanewise::emulator
