// Bindings: their kernel arguments, and pointers to them.

#include <utility>

#include "frontend/spirv/translator.h"
#include "support/bits.h"
#include "support/format.h"

namespace lanewise::frontend::spirv {
namespace {

/// An arbitrary bound on what a few bytes of input can make us allocate: each descriptor of an array takes 8.
constexpr uint64_t kMaxArgumentBytes = 1 << 16;

}  // namespace

/// Variables of different kinds may name one binding. It then has arguments for each kind.
void Translator::note_binding(In variable) {
  const DataType* held = &type((*type(variable[0]).source)[2]);
  const auto [set, number] = binding_of(variable[1]);
  Binding& binding = bindings_[{set, number}];
  if (held->form == Form::array) {
    binding.is_array = true;
    binding.count =
        std::max(binding.count, held->count != 0 ? held->count : options_.shader.unsized_descriptors);
    held = held->child;
  }
  if (variable[2] == spv::StorageClassUniformConstant ? !held->is_opaque() : !held->is_block)
    fail("set {}, binding {} must be buffers, images or samplers", set, number);
  binding.has_buffer |= held->is_block;
  binding.has_image |= held->form == Form::image || held->form == Form::sampled_image;
  binding.has_sampler |= held->form == Form::sampler || held->form == Form::sampled_image;
  binding.is_aliased |= decoration(variable[1], spv::DecorationAliased).has_value();
}

void Translator::lay_out_arguments() {
  uint64_t push_constant_bytes = 0;
  for (const Instruction* variable : variables_) {
    const DataType* held = &type((*type((*variable)[0]).source)[2]);
    if ((*variable)[2] == spv::StorageClassPushConstant)
      push_constant_bytes = std::max(push_constant_bytes, held->bytes);
    if (is_bound((*variable)[2])) note_binding(*variable);
  }

  uint64_t end = 0;
  const auto add = [&](std::string name, std::string_view kind, uint64_t size, uint64_t align) {
    const uint64_t offset = align_up(end, align);
    end = offset + size;
    if (end > kMaxArgumentBytes) fail("the arguments take more than {} bytes", kMaxArgumentBytes);
    signature_.arguments.push_back({.name = std::move(name),
                                    .value_kind = std::string(kind),
                                    .address_space = kind == "global_buffer" ? "global" : "",
                                    .offset = static_cast<uint32_t>(offset),
                                    .size = static_cast<uint32_t>(size)});
    return offset;
  };
  const auto add_each = [&](const auto& entry, std::string_view suffix, std::string_view kind,
                            uint32_t size) {
    const auto& [key, binding] = entry;
    const uint64_t first = align_up(end, size);
    for (uint32_t i = 0; i < binding.count; ++i) {
      const std::string index = binding.is_array ? format_text(".{}", i) : "";
      add(format_text("set{}.binding{}{}{}", key.first, key.second, index, suffix), kind, size, size);
    }
    return first;
  };
  for (auto& entry : bindings_) {
    Binding& binding = entry.second;
    if (!binding.is_aliased) binding.alias_scope = new_alias_scope();
    if (binding.has_buffer) binding.buffer_offset = add_each(entry, "", "global_buffer", 8);
    if (binding.has_image)
      binding.image_offset = add_each(entry, binding.has_buffer ? ".image" : "", "image", 8);
    if (binding.has_sampler)
      binding.sampler_offset =
          add_each(entry, binding.has_buffer || binding.has_image ? ".sampler" : "", "sampler", 8);
  }
  for (auto& entry : bindings_) {
    if (entry.second.has_buffer && passes_sizes_)
      entry.second.size_offset = add_each(entry, ".size", "by_value", 4);
  }
  if (push_constant_bytes != 0)
    push_constant_offset_ = add("push_constants", "by_value", align_up(push_constant_bytes, 4), 8);
  signature_.kernarg_bytes = end;
  signature_.kernarg_align = 8;
}

std::pair<uint32_t, uint32_t> Translator::binding_of(uint32_t variable) const {
  return {decoration(variable, spv::DecorationDescriptorSet).value_or(0),
          decoration(variable, spv::DecorationBinding).value_or(0)};
}

uint16_t Translator::new_alias_scope() { return alias_scopes_ + 1 == kFirstLdsRecord ? 0 : ++alias_scopes_; }

/// In the prologue, neighbouring arguments can be loaded together.
Value Translator::load_argument(Type type, Value offset) {
  const auto load = [&] {
    const Value start = out_.emit(Op::kernarg_ptr, Type::b64, {});
    const Value address = out_.op(Op::ptr_add, {start, out_.emit(Op::zext, Type::b64, {offset})},
                                  {ir::Flag::no_unsigned_wrap, ir::Flag::in_bounds});
    return out_.load(type, address, kArgumentAccess);
  };
  return fn_.constant_bits(offset) ? in_prologue(load) : load();
}

void Translator::point_to_binding(Entity& pointer, uint32_t variable) {
  const Binding& binding = bindings_[binding_of(variable)];
  const bool is_opaque = pointer.type->points_into(spv::StorageClassUniformConstant);
  pointer.access.alias_scope = binding.alias_scope;
  pointer.access.align_log2 = 2;
  pointer.parts = out_.join(
      std::array{out_.constant(Type::b64, is_opaque ? binding.image_offset : binding.buffer_offset),
                 out_.b32(binding.count), out_.b32(is_opaque ? binding.sampler_offset : binding.size_offset)},
      {});
  if (pointer.pointee->form != Form::array) choose_descriptor(pointer, out_.b32(0));
}

/// An element that the array does not have is null, and its size 0: using it faults, where the argument at
/// its place would be another binding's.
void Translator::choose_descriptor(Entity& pointer, Value index) {
  const Parts array = pointer.parts;
  const bool is_wide = out_.type_of(index) == Type::b64;
  const Value exists = out_.icmp(ir::IntPredicate::ult, index,
                                 is_wide ? out_.emit(Op::zext, Type::b64, {array[1]}) : array[1]);
  index = out_.op(Op::umin,
                  {is_wide ? out_.extract(index, 0) : index, out_.with_constant(Op::usub_sat, array[1], 1)});
  const auto element = [&](Value first, unsigned bytes) {
    constexpr ir::Flag kSmall = ir::Flag::no_unsigned_wrap;
    return out_.op(Op::add, {out_.with_constant(Op::mul, index, bytes, kSmall), first}, kSmall);
  };
  const Value first = element(out_.extract(array[0], 0), 8);
  if (pointer.pointee->is_opaque()) {
    pointer.parts = out_.join(std::array{out_.emit(Op::zext, Type::b64, {first}),
                                         out_.emit(Op::zext, Type::b32, {exists}), element(array[2], 8)},
                              {});
    return;
  }
  const Value base = out_.select(exists, load_argument(Type::b64, first), out_.constant(Type::b64, 0));
  const Value size = passes_sizes_
                         ? out_.select(exists, load_argument(Type::b32, element(array[2], 4)), out_.b32(0))
                         : out_.undef(Type::b32);
  pointer.parts = out_.join(std::array{base, out_.b32(0), size}, {});
}

Parts Translator::load_descriptor(const Entity& pointer) {
  if (!pointer.pointee->is_opaque()) fail("a whole array of descriptors cannot be loaded");
  const Value exists = out_.compare_with(ir::IntPredicate::ne, pointer.parts[1], 0);
  const auto at = [&](Value offset) {
    return out_.keep(out_.select(exists, load_argument(Type::b64, offset), out_.constant(Type::b64, 0)));
  };
  const Parts image =
      pointer.pointee->form == Form::sampler ? Parts() : at(out_.extract(pointer.parts[0], 0));
  return pointer.pointee->form == Form::image ? image : out_.join(image, at(pointer.parts[2]));
}

}  // namespace lanewise::frontend::spirv
