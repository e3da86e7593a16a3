// What a shader is given: execution modes, built-in values and variables.

#include <cstring>
#include <unordered_map>
#include <utility>

#include "frontend/spirv/translator.h"
#include "support/bits.h"
#include "support/format.h"
#include "target/model/hidden_arguments.h"
#include "target/model/launch.h"
#include "target/model/memory_limits.h"

namespace lanewise::frontend::spirv {
namespace {

using Form = DataType::Form;

constexpr uint64_t kMaxGroupSize = model::kMaxGroupSize;
/// An arbitrary bound on what a few bytes of input can make us allocate. No processor has LDS or scratch for
/// a variable near it.
constexpr uint64_t kMaxVariableBytes = 1 << 24;
constexpr uint8_t kWidestAlignLog2 = std::countr_zero(4 * model::kMaxVectorAccessDwords);
constexpr std::array kBlockCounts{model::Hidden::block_count_x, model::Hidden::block_count_y,
                                  model::Hidden::block_count_z};

bool is_access_chain(spv::Op opcode) {
  return opcode == spv::OpAccessChain || opcode == spv::OpInBoundsAccessChain;
}

void write_constant(const ir::Function& fn, const DataType& type, Parts values, uint8_t* bytes) {
  if (type.leaves == 0) return;
  if (type.form == Form::structure) {
    for (const DataType::Member& member : type.members)
      write_constant(fn, *member.type, values.subspan(member.first_leaf), bytes + member.offset);
  } else if (type.child != nullptr && !type.is_opaque()) {
    for (uint32_t i = 0; i < type.count; ++i)
      write_constant(fn, *type.child, values.subspan(i * type.child->leaves), bytes + i * type.stride);
  } else {
    const uint64_t bits = fn.constant_bits(values[0]).value_or(0);
    std::memcpy(bytes, &bits, std::min<uint64_t>(type.bytes, sizeof(uint64_t)));
  }
}

}  // namespace

void Translator::read_execution_modes(uint32_t function) {
  std::array<uint64_t, 3> size{};
  fn_.float_mode = {.f32_denormals = false, .ieee = false};
  for (In inst : binary_.instructions()) {
    if ((inst.opcode != spv::OpExecutionMode && inst.opcode != spv::OpExecutionModeId) || inst[0] != function)
      continue;
    current_ = &inst;
    switch (inst[1]) {
      case spv::ExecutionModeLocalSize: size = {inst[2], inst[3], inst[4]}; break;
      case spv::ExecutionModeLocalSizeId:
        size = {constant(inst[2]), constant(inst[3]), constant(inst[4])};
        break;
      // Lanes always reconverge where the merge blocks say, and no value is poison.
      case spv::ExecutionModeSubgroupUniformControlFlowKHR:
      case kModeMaximallyReconverges:
      case kModeArithmeticPoison: break;
      default:
        if (!read_float_mode(inst)) refuse();
    }
  }
  current_ = nullptr;
  settle_rounding();
  for (const Decoration& each : decorations_) {
    if (each.kind != spv::DecorationBuiltIn || each.value != spv::BuiltInWorkgroupSize) continue;
    const Parts values = lanes(each.target, 3);
    for (unsigned axis = 0; axis < 3; ++axis) size[axis] = fn_.constant_bits(values[axis]).value_or(0);
  }
  const uint64_t total = size[0] * size[1] * size[2];
  if (total == 0 || std::max({size[0], size[1], size[2], total}) > kMaxGroupSize)
    fail("a work-group of {} x {} x {} is not within 1 to {} invocations", size[0], size[1], size[2],
         kMaxGroupSize);
  std::ranges::copy(size, signature_.required_group_size.begin());
  signature_.max_group_size = total;
  signature_.uniform_group_size = true;
}

/// Finds the buffers whose size is asked for, and the private arrays that only ever hold one constant. GLSL's
/// constant arrays come as those, filled anew before each use.
void Translator::find_variable_uses() {
  constexpr uint32_t kVaries = UINT32_MAX;
  std::unordered_map<uint32_t, uint32_t> root;
  const auto assign = [&](uint32_t variable, uint32_t value) {
    const bool is_constant = entity(value).source != nullptr && !entity(value).parts.empty();
    uint32_t& held = table_of_variable_[variable];
    held = is_constant && (held == 0 || held == value) ? value : kVaries;
  };
  bool sizes_are_read = false;
  bool in_functions = false;
  for (In inst : binary_.instructions()) {
    in_functions |= inst.opcode == spv::OpFunction;
    sizes_are_read |= inst.opcode == spv::OpArrayLength;
    if (inst.opcode == spv::OpVariable) {
      const bool is_private = inst[2] == spv::StorageClassFunction || inst[2] == spv::StorageClassPrivate;
      if (!is_private || type((*type(inst[0]).source)[2]).form != Form::array) continue;
      root[inst[1]] = inst[1];
      if (inst.size() > 3) assign(inst[1], inst[3]);
    } else if (root.empty() || !in_functions || inst.opcode == spv::OpLoad) {
      continue;
    } else if (is_access_chain(inst.opcode)) {
      if (const auto base = root.find(inst[2]); base != root.end()) root[inst[1]] = uint32_t{base->second};
    } else if (inst.opcode == spv::OpStore && root.contains(inst[0]) && root[inst[0]] == inst[0]) {
      assign(inst[0], inst[1]);
    } else {
      // A literal may be mistaken for an id here, which only keeps an array out of constant memory.
      for (const uint32_t word : inst.operands) {
        if (const auto used = root.find(word); used != root.end()) table_of_variable_[used->second] = kVaries;
      }
    }
  }
  std::erase_if(table_of_variable_, [](const auto& entry) { return entry.second == kVaries; });
  passes_sizes_ = sizes_are_read || options_.shader.robust_buffers;
}

Value Translator::define_table(const DataType& type, Parts values) {
  ir::Global table{.name = format_text("{}.table{}", fn_.name, module_.globals.size()),
                   .space = AddressSpace::constant,
                   .align = 1 << kWidestAlignLog2,
                   .size = align_up(type.bytes, 4),
                   .read_only = true};
  charge_work(table.size / 4);
  table.bytes.resize(table.size);
  write_constant(fn_, type, values, table.bytes.data());
  return out_.emit(Op::global_address, Type::b64, {}, module_.globals.add(std::move(table)));
}

void Translator::define_variable(In inst) {
  const uint32_t id = inst[1];
  const uint32_t storage = inst[2];
  Entity made{.type = &type(inst[0])};
  describe_pointer(made);
  decorate_access(made.access, id);
  const DataType& held = *made.pointee;
  if (!is_bound(storage) && held.bytes > kMaxVariableBytes)
    fail("a variable takes more than {} bytes", kMaxVariableBytes);
  const auto at_start_of = [&](Value base) {
    return out_.join(std::array{base, out_.b32(0), out_.undef(Type::b32)}, {});
  };

  if (is_bound(storage)) {
    point_to_binding(made, id);
  } else if (storage == spv::StorageClassPushConstant) {
    made.parts =
        at_start_of(out_.offset_address(out_.emit(Op::kernarg_ptr, Type::b64, {}), push_constant_offset_));
    made.access = kArgumentAccess;
  } else if (storage == spv::StorageClassWorkgroup) {
    ir::GlobalId global = held.is_block ? local_blocks_ : ir::GlobalId();
    if (!global)
      global = module_.globals.add(
          {.name = format_text("shared{}", id), .space = AddressSpace::local, .align = 4});
    if (held.is_block) local_blocks_ = global;
    ir::Global& memory = module_.globals[global];
    memory.size = std::max({memory.size, align_up(held.bytes, 4), uint64_t{4}});
    memory.align = std::max(memory.align, memory.size % 16 == 0 ? 16 : held.align);
    made.access.align_log2 = std::countr_zero(memory.align);
    if (!held.is_block) made.access.alias_scope = new_alias_scope();
    made.parts = out_.keep(out_.emit(Op::global_address, Type::b32, {}, global));
    if (inst.size() > 3) {
      const Instruction* initial = entity(inst[3]).source;
      if (initial == nullptr || initial->opcode != spv::OpConstantNull)
        fail("a work-group variable's initialiser must be null");
      cleared_.push_back(global);
    }
  } else if (const auto table = table_of_variable_.find(id); table != table_of_variable_.end()) {
    if (operand(table->second).type != &held) fail_malformed();
    Value& address = table_addresses_[table->second];
    if (!address) address = in_prologue([&] { return define_table(held, parts(table->second)); });
    made.parts = at_start_of(address);
    made.access = kArgumentAccess;
    made.access.align_log2 = kWidestAlignLog2;
  } else if (storage == spv::StorageClassFunction || storage == spv::StorageClassPrivate ||
             storage == spv::StorageClassInput) {
    const ir::StackSlotId slot = fn_.slots.add({static_cast<uint32_t>(align_up(held.bytes, 4)), 4});
    made.access.align_log2 = 2;
    made.parts = out_.keep(out_.emit(Op::slot_address, Type::b32, {}, slot));
    if (storage == spv::StorageClassInput) {
      fill_input(made, decoration(id, spv::DecorationBuiltIn));
    } else if (inst.size() > 3) {
      store(made, parts(inst[3]));
    }
  } else {
    fail("the storage class of %{} is not supported", id);
  }
  entity(id) = made;
}

/// A structure may have a built-in value in each member.
void Translator::fill_input(const Entity& pointer, std::optional<uint32_t> kind) {
  const DataType& held = *pointer.pointee;
  if (!kind && held.form != Form::structure) fail("a compute shader's inputs must be built in");
  if (!kind) {
    for (uint32_t i = 0; i < held.members.size(); ++i)
      fill_input(advanced(pointer, *held.members[i].type, out_.b32(1), held.members[i].offset),
                 decoration((*held.source)[0], spv::DecorationBuiltIn, i));
    return;
  }
  Parts values = built_in(*kind);
  // GL_ARB_shader_ballot's lane masks are single integers.
  if (held.element == Element{64} && values.size() == 4)
    values = out_.keep(tuple_of(out_, values.first(2)));
  else if (held.element != Element{32})
    fail_malformed();
  store(pointer, values);
}

Value Translator::local_index() {
  const std::array<uint32_t, 3> size = signature_.required_group_size;
  Value index = out_.b32(0);
  for (unsigned axis = 3; axis-- > 0;) {
    if (size[axis] == 1) continue;
    index = out_.op(Op::add, {out_.with_constant(Op::mul, index, size[axis]),
                              out_.emit(Op::work_item_id, Type::b32, {}, ir::Axis{axis})});
  }
  return index;
}

Parts Translator::built_in(uint32_t kind) {
  const std::array<uint32_t, 3> size = signature_.required_group_size;
  const auto local = [&](unsigned axis) {
    return size[axis] == 1 ? out_.b32(0) : out_.emit(Op::work_item_id, Type::b32, {}, ir::Axis{axis});
  };
  const auto group = [&](unsigned axis) { return out_.emit(Op::group_id, Type::b32, {}, ir::Axis{axis}); };
  const auto lane_mask = [&](uint64_t bits, bool less) {
    const Value shifted =
        out_.op(Op::shl, {out_.constant(ir::type_of_bits(target_.wave_size), bits), lane_id()});
    return mask_as_vector(less ? out_.with_constant(Op::bit_xor, shifted, UINT64_MAX) : shifted);
  };
  const uint32_t waves = divide_up(signature_.max_group_size, target_.wave_size);
  switch (kind) {
    case spv::BuiltInLocalInvocationId: return out_.generate(3, local);
    case spv::BuiltInWorkgroupId: return out_.generate(3, group);
    case spv::BuiltInGlobalInvocationId:
      return out_.generate(3, [&](unsigned axis) {
        return out_.op(Op::add, {out_.with_constant(Op::mul, group(axis), size[axis]), local(axis)});
      });
    case spv::BuiltInNumWorkgroups:
      if (hidden_offset_ == UINT32_MAX) {
        hidden_offset_ = align_up(signature_.kernarg_bytes, model::kHiddenArgumentAlign);
        signature_.kernarg_bytes = hidden_offset_ + model::kHiddenArgumentBytes;
        for (const model::Hidden count : kBlockCounts) {
          const model::HiddenArgument& row = model::kHiddenArguments[count];
          signature_.arguments.push_back({.value_kind = std::string(row.value_kind),
                                          .offset = hidden_offset_ + row.offset,
                                          .size = row.size});
        }
      }
      return out_.generate(3, [&](unsigned axis) {
        return load_argument(Type::b32,
                             out_.b32(hidden_offset_ + model::kHiddenArguments[kBlockCounts[axis]].offset));
      });
    case spv::BuiltInLocalInvocationIndex: return out_.keep(local_index());
    case spv::BuiltInDeviceIndex: return out_.keep(out_.b32(0));
    case spv::BuiltInSubgroupSize: return out_.keep(out_.b32(target_.wave_size));
    case spv::BuiltInNumSubgroups: return out_.keep(out_.b32(waves));
    case spv::BuiltInSubgroupId: {
      if (waves == 1) return out_.keep(out_.b32(0));
      const Value first = out_.op(Op::read_first_lane, {local_index()});
      return out_.keep(out_.op(Op::ubfe, {first, out_.b32(std::countr_zero(target_.wave_size)),
                                          out_.b32(std::bit_width(waves - 1))}));
    }
    case spv::BuiltInSubgroupLocalInvocationId: return out_.keep(lane_id());
    case spv::BuiltInSubgroupEqMask: return lane_mask(1, false);
    case spv::BuiltInSubgroupGeMask: return lane_mask(UINT64_MAX, false);
    case spv::BuiltInSubgroupGtMask: return lane_mask(UINT64_MAX - 1, false);
    case spv::BuiltInSubgroupLtMask: return lane_mask(UINT64_MAX, true);
    case spv::BuiltInSubgroupLeMask: return lane_mask(UINT64_MAX - 1, true);
    default: fail("the built-in {} is not supported", kind);
  }
}

void Translator::clear_local_variables() {
  if (cleared_.empty()) return;
  for (const ir::GlobalId global : cleared_) {
    const Value base = out_.emit(Op::global_address, Type::b32, {}, global);
    const uint64_t bytes = module_.globals[global].size;
    // Lanes past the end clear the last dword again.
    out_.repeat(out_.keep(out_.with_constant(Op::shl, local_index(), 2)), [&](Parts offset) {
      const Value address = out_.op(Op::ptr_add, {base, out_.with_constant(Op::umin, offset[0], bytes - 4)});
      out_.store(address, out_.b32(0), {.space = AddressSpace::local, .align_log2 = 2});
      const Value next = out_.with_constant(Op::add, offset[0], uint64_t{4} * signature_.max_group_size);
      return Emitter::Iteration{out_.keep(next), out_.compare_with(ir::IntPredicate::ult, next, bytes)};
    });
  }
  barrier(Scope::group, Scope::group,
          spv::MemorySemanticsAcquireReleaseMask | spv::MemorySemanticsWorkgroupMemoryMask);
}

}  // namespace lanewise::frontend::spirv
