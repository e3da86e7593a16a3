#include "emulator/launcher.h"

#include <cstring>

#include "emulator/arguments.h"
#include "emulator/bindings.h"
#include "emulator/printf_buffer.h"
#include "emulator/semantics.h"
#include "emulator/wave_setup.h"
#include "support/format.h"

namespace lanewise::emulator {
namespace {

/// An arbitrary bound on what a code object can make the host allocate at once.
constexpr u64 kMaxStorageBytes = u64{1} << 32;
/// The arguments are padded to this, as compilers widen their loads of them.
constexpr unsigned kKernargAlignment = 16;

/// The part of AMD's queue structure that kernels read: the upper halves of the two apertures.
constexpr size_t kQueueBytes = 256, kQueueSharedBase = 0x40, kQueuePrivateBase = 0x44;

void put(std::span<u8> bytes, size_t offset, size_t size, u64 value) {
  for (size_t n = 0; n < size; ++n) bytes[offset + n] = n < sizeof(value) ? value >> (8 * n) : 0;
}

struct ArgumentKind {
  std::string_view value_kind;
  std::string_view description;
};

/// By `Argument::Kind`.
constexpr std::array<ArgumentKind, 7> kArgumentKinds{{
    {"global_buffer", "a buffer"},
    {"global_buffer", "null"},
    {"dynamic_shared_pointer", "local memory"},
    {"by_value", "a value"},
    {"image", "an image"},
    {"sampler", "a sampler"},
    {"global_buffer", "a pointer"},
}};

void check_argument(const Argument& argument, size_t index, const KernelArgument& parameter,
                    std::string_view kernel) {
  const auto* wanted = std::ranges::find(kArgumentKinds, parameter.value_kind, &ArgumentKind::value_kind);
  if (wanted == kArgumentKinds.end()) {
    fail("{} of kernel '{}' is of kind {}, which is not modelled", label(index, parameter), kernel,
         parameter.value_kind);
  }
  const ArgumentKind& given = kArgumentKinds[static_cast<size_t>(argument.kind)];
  const bool is_descriptor = parameter.value_kind == "image" || parameter.value_kind == "sampler";
  if (given.value_kind != parameter.value_kind && !(is_descriptor && argument.kind == Argument::Kind::null)) {
    fail_usage("{} of kernel '{}' takes {}, not {}", label(index, parameter), kernel, wanted->description,
               given.description);
  }
  if (argument.kind == Argument::Kind::value && argument.bytes.size() != parameter.size) {
    fail_usage("{} of kernel '{}' takes {} bytes, not {}", label(index, parameter), kernel, parameter.size,
               argument.bytes.size());
  }
}

}  // namespace

Launcher::Launcher(object::CodeObject code_object, Launch& launch)
    : launch_(launch),
      load_base_(reserve_image(code_object)),
      executable_(std::move(code_object), load_base_),
      kernel_(executable_.code_object().kernel(launch.kernel)) {
  resolve_sizes(kernel_.signature(), launch);
  if (launch.dimensions < 1 || launch.dimensions > 3) fail_usage("a launch has 1 to 3 dimensions");
  check_sizes(kernel_, launch.global_size, launch.local_size);
}

Statistics Launcher::run() {
  load();
  const std::span<u8> queue = make_storage(kQueueBytes, 0);
  put(queue, kQueueSharedBase, 4, kSharedAperture >> 32);
  put(queue, kQueuePrivateBase, 4, kPrivateAperture >> 32);
  queue_ = memory_.map("the queue", queue, false);

  Run own = prepare(kernel_, launch_);
  place_arguments(own.kernargs);
  own.lds_bytes = lds_bytes_;
  place_hidden_arguments(own);
  map_host_memory();
  run_kernels_of_kind("init");
  const Statistics statistics = dispatch(own);
  for (const ImageStorage& image : images_) image.write_back();
  run_kernels_of_kind("fini");
  return statistics;
}

Launcher::Run Launcher::prepare(const object::LoadedKernel& kernel, const Launch& shape) {
  const std::span<u8> kernargs =
      make_storage(align_up(kernel.signature().kernarg_bytes, kKernargAlignment), kJunkByte);
  return {kernel, shape, kernargs, memory_.map("the kernel arguments", kernargs, false),
          kernel.descriptor.group_segment_fixed_size};
}

void Launcher::place_hidden_arguments(const Run& run) {
  for (const KernelArgument& parameter : run.kernel.signature().arguments) {
    if (parameter.hidden())
      put(run.kernargs, parameter.offset, parameter.size, hidden_value(parameter.value_kind, run));
  }
}

Statistics Launcher::dispatch(const Run& run) {
  const object::CodeObject& code_object = executable_.code_object();
  check_lds(run.kernel, *code_object.processor, run.lds_bytes);
  const Packet packet = make_packet(run);
  const Statistics statistics =
      emulator::run({.executable = executable_,
                     .kernel = run.kernel,
                     .memory = memory_,
                     .packet = packet,
                     .packet_address = map_copy("the dispatch packet", std::as_bytes(std::span(&packet, 1))),
                     .queue_address = queue_,
                     .preloads_arguments = launch_.preloads_arguments,
                     .serve_host_calls = [this] { return host_calls_.serve(); },
                     .wave_sync = wave_sync_},
                    run.shape.settings);
  print_records(printf_buffer_, code_object.printf_formats, launch_);
  return statistics;
}

/// As a runtime does on loading and unloading, with one work-item.
void Launcher::run_kernels_of_kind(std::string_view kind) {
  if (!launch_.runs_constructors) return;
  Launch single{.stack_bytes = launch_.stack_bytes};
  single.settings.step_limit = launch_.settings.step_limit;
  for (const object::LoadedKernel& kernel : executable_.code_object().kernels) {
    if (kernel.signature().kind != kind || &kernel == &kernel_) continue;
    const Run run = prepare(kernel, single);
    place_hidden_arguments(run);
    dispatch(run);
  }
}

u64 Launcher::map_copy(std::string name, std::span<const std::byte> bytes) {
  const std::span<u8> copy = make_storage(bytes.size(), 0);
  std::memcpy(copy.data(), bytes.data(), bytes.size());
  return memory_.map(std::move(name), copy, false);
}

void Launcher::map_host_memory() {
  std::ranges::stable_sort(launch_.mappings, {}, &Mapping::address);
  std::vector<Mapping> joined;
  for (const Mapping& mapping : launch_.mappings) {
    const u64 offset = joined.empty() ? 0 : mapping.address - joined.back().address;
    if (joined.empty() || offset >= joined.back().bytes.size() ||
        &joined.back().bytes[offset] != mapping.bytes.data()) {
      joined.push_back(mapping);
      continue;
    }
    Mapping& both = joined.back();
    both.bytes = {both.bytes.data(), std::max(both.bytes.size(), offset + mapping.bytes.size())};
    both.read_only &= mapping.read_only;
  }
  for (const Mapping& mapping : joined) {
    if (mapping.address >= kSharedAperture || mapping.bytes.size() > kSharedAperture - mapping.address)
      fail_usage("{} does not fit an address of 48 bits", mapping.name);
    memory_.map_at(mapping.address, mapping.name, mapping.bytes, !mapping.read_only);
  }
}

std::span<u8> Launcher::make_storage(size_t size, u8 fill) {
  if (size > kMaxStorageBytes) fail("the code object asks for {} bytes of memory, which is too much", size);
  return storage_.emplace_back(size, fill);
}

u64 Launcher::reserve_image(const object::CodeObject& code_object) {
  if (code_object.segments.empty()) return 0;
  const object::Segment& last = code_object.segments.back();
  return align_up(memory_.reserve(std::min(last.address + last.size, kMaxStorageBytes)), u64{1} << 16);
}

void Launcher::load() {
  const object::CodeObject& code_object = executable_.code_object();
  const object::Segment& last = code_object.segments.back();
  const std::span<u8> image = make_storage(last.address + last.size, 0);
  for (const object::Segment& segment : code_object.segments) {
    const std::span<u8> bytes = image.subspan(segment.address, segment.size);
    std::ranges::copy(segment.bytes, bytes.begin());
    const char* name = segment.executable ? "the code"
                       : segment.writable ? "the global data"
                                          : "the constant data";
    memory_.map_at(load_base_ + segment.address, name, bytes, segment.writable);
  }
  for (const object::DynamicRelocation& relocation : code_object.relocations) {
    put(image, relocation.address, relocation.bytes, (load_base_ + relocation.target) >> relocation.shift);
  }
}

void Launcher::place_arguments(std::span<u8> kernargs) {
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
}

Argument Launcher::join(std::span<Argument* const> pieces, size_t index, const KernelArgument& parameter) {
  Argument value{Argument::Kind::value};
  for (Argument* piece : pieces) {
    if (piece->kind == Argument::Kind::value) {
      value.bytes.insert(value.bytes.end(), piece->bytes.begin(), piece->bytes.end());
    } else if (kArgumentKinds[static_cast<size_t>(piece->kind)].value_kind == "global_buffer") {
      value.bytes.resize(value.bytes.size() + sizeof(u64));
      put(value.bytes, value.bytes.size() - sizeof(u64), sizeof(u64), pointer_for(*piece, index, parameter));
    } else {
      return *piece;
    }
  }
  return value;
}

u64 Launcher::pointer_for(Argument& argument, size_t index, const KernelArgument& parameter) {
  const auto map_descriptor = [&](std::span<const u32> words) {
    return map_copy("the descriptor of " + label(index, parameter), std::as_bytes(words));
  };
  if (argument.kind == Argument::Kind::null) return 0;
  if (argument.kind == Argument::Kind::pointer) return argument.address;
  if (argument.kind == Argument::Kind::buffer)
    return memory_.map(label(index, parameter), argument.borrowed.value_or(argument.bytes),
                       !argument.read_only);
  if (argument.kind == Argument::Kind::sampler) return map_descriptor(sampler_descriptor(argument.sampler));
  if (argument.kind == Argument::Kind::image) {
    ImageStorage& image = images_.emplace_back(argument.image, argument.bytes);
    const u64 texels = memory_.map(label(index, parameter), image.bytes(), parameter.access != "read_only");
    return map_descriptor(image.descriptor(texels, executable_.code_object().processor->generation));
  }
  const u64 address = align_up(lds_bytes_, parameter.pointee_align == 0 ? 16 : parameter.pointee_align);
  lds_bytes_ = address + argument.local_bytes;
  return address;
}

/// The pointers to services that the emulator lacks (device enqueue) are null.
u64 Launcher::hidden_value(std::string_view kind, const Run& run) {
  take(kind, "hidden_");
  const auto once = [](u64& address, auto make) { return address != 0 ? address : address = make(); };
  if (kind == "hostcall_buffer") return once(host_call_address_, [&] { return host_calls_.make_buffer(); });
  if (kind == "heap_v1") return once(heap_address_, [&] { return host_calls_.make_heap(); });
  if (kind == "printf_buffer") {
    return once(printf_address_, [&] {
      printf_buffer_ = storage_.emplace_back(make_printf_buffer());
      return memory_.map("the printf buffer", printf_buffer_, true);
    });
  }
  if (kind == "grid_dims") return run.shape.dimensions;
  if (kind == "dynamic_lds_size") return run.lds_bytes - run.kernel.descriptor.group_segment_fixed_size;
  if (kind == "shared_base") return kSharedAperture >> 32;
  if (kind == "private_base") return kPrivateAperture >> 32;
  if (kind == "queue_ptr") return queue_;
  const auto [stem, suffix] = Mnemonic(kind);
  if (suffix != "x" && suffix != "y" && suffix != "z") return 0;
  const unsigned axis = suffix[0] - 'x';
  if (stem == "block_count") return run.shape.global_size[axis] / run.shape.local_size[axis];
  if (stem == "remainder") return run.shape.global_size[axis] % run.shape.local_size[axis];
  if (stem == "group_size") return run.shape.local_size[axis];
  return stem == "global_offset" ? run.shape.global_offset[axis] : 0;
}

Packet Launcher::make_packet(const Run& run) const {
  constexpr u16 kKernelDispatch = 2;
  const object::KernelDescriptor& descriptor = run.kernel.descriptor;
  const u32 stack = descriptor.uses_dynamic_stack != 0 ? run.shape.stack_bytes : 0;
  Packet packet{.header = kKernelDispatch,
                .dimensions = static_cast<u16>(run.shape.dimensions),
                .grid_size = run.shape.global_size,
                .private_segment_size = std::max<u32>(descriptor.private_segment_fixed_size, stack),
                .group_segment_size = static_cast<u32>(run.lds_bytes),
                .kernel_object = load_base_ + run.kernel.descriptor_address,
                .kernarg_address = run.kernarg_address};
  std::ranges::copy(run.shape.local_size, packet.group_size.begin());
  return packet;
}

Statistics run(std::string_view code_object, Launch& launch) {
  return Launcher(object::read_code_object(code_object), launch).run();
}

}  // namespace lanewise::emulator
