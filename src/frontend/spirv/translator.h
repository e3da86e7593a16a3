#pragma once

// What the parts of the SPIR-V front end share.

#include <deque>
#include <functional>
#include <map>
#include <optional>

#include "frontend/common/emit_packing.h"
#include "frontend/common/emit_rounding.h"
#include "frontend/spirv/binary.h"
#include "frontend/spirv/locations.h"
#include "frontend/spirv/small_floats.h"
#include "frontend/spirv/translate.h"
#include "isa/request.h"
#include "support/error.h"

namespace lanewise::frontend::spirv {

/// A SPIR-V type. A value of it is the list of its scalars, its *leaves*, in order.
struct DataType {
  enum class Form : uint8_t {
    nothing,
    scalar,
    vector,
    matrix,
    array,
    structure,
    pointer,
    image,
    sampler,
    sampled_image,
    cooperative_matrix,
  };
  struct Member {
    const DataType* type;
    uint64_t offset;
    uint64_t first_leaf;
  };

  Form form = Form::nothing;
  Element element;  ///< Of the scalars, where all are alike.
  Encoding encoding = Encoding::plain;
  bool is_signed = false;
  bool is_block = false;            ///< The type of a whole buffer.
  const DataType* child = nullptr;  ///< A component, a column or an element; a sampled image's image.
  uint32_t count = 1;               ///< Of the children; 0 if the buffer's size decides.
  uint64_t stride = 0;
  std::vector<Member> members;
  uint64_t leaves = 0;
  uint64_t bytes = 0;
  uint32_t align = 1;
  uint32_t depth = 0;
  Access access;                        ///< Holds what a member's decorations say of its accesses.
  const Instruction* source = nullptr;  ///< Has the rest of a pointer, an image or a cooperative matrix.

  bool is_opaque() const {
    return form == Form::image || form == Form::sampler || form == Form::sampled_image;
  }
  bool is_float() const { return element.kind != Kind::integer || encoding != Encoding::plain; }
  bool points_into(spv::StorageClass storage) const {
    return form == Form::pointer && (*source)[1] == storage;
  }
  bool is_physical_pointer() const { return points_into(spv::StorageClassPhysicalStorageBuffer); }
};

/// The kernel arguments of one binding: `count` pointers of each kind that it has, and as many sizes.
struct Binding {
  uint32_t count = 1;
  bool is_array = false;
  bool has_buffer = false;
  bool has_image = false;
  bool has_sampler = false;
  bool is_aliased = false;
  uint32_t buffer_offset = 0;
  uint32_t image_offset = 0;
  uint32_t sampler_offset = 0;
  uint32_t size_offset = 0;
  uint16_t alias_scope = 0;
};

/// What an id stands for.
///
/// A pointer's parts are an address; or, into a buffer, the buffer's address, an offset and the buffer's
/// size. A pointer to an image, a sampler or an array of descriptors says where its kernel arguments are: the
/// offset of the first buffer or image, how many there are from there, and the offset of the first size or
/// sampler.
struct Entity {
  const DataType* type = nullptr;  ///< Its type, or the type that it is.
  Parts parts;
  const Instruction* source = nullptr;  ///< Of what is defined outside functions.
  const DataType* pointee = nullptr;    ///< With the layout that the access chain's decorations gave it.
  Access access;

  bool points_to_descriptors() const {
    return type->points_into(spv::StorageClassUniformConstant) ||
           (parts.size() == 3 && pointee->form == DataType::Form::array && pointee->child->is_block &&
            (type->points_into(spv::StorageClassStorageBuffer) ||
             type->points_into(spv::StorageClassUniform)));
  }
};

inline constexpr Access kArgumentAccess{
    .space = AddressSpace::constant, .align_log2 = 2, .flags = AccessFlag::invariant};

inline void add_decorations(Access& access, const Access& decorated) {
  access.flags |= decorated.flags;
  if (decorated.ordering == Ordering::none) return;
  access.ordering = decorated.ordering;
  access.scope = decorated.scope;
}

inline bool is_bound(uint32_t storage) {
  return storage == spv::StorageClassStorageBuffer || storage == spv::StorageClassUniform ||
         storage == spv::StorageClassUniformConstant;
}

/// Float arithmetic with one instruction's flags.
struct Floats {
  Emitter& out;
  ir::InstFlags flags;

  Value like(Value value, double number) const {
    return float_constant(out, {ir::bits_of(out.type_of(value)), Kind::ieee_float}, number).value();
  }
  Value op(Op operation, std::initializer_list<Value> operands) const {
    return out.op(operation, operands, flags);
  }
  Value add(Value a, Value b) const { return op(Op::fadd, {a, b}); }
  Value sub(Value a, Value b) const { return op(Op::fsub, {a, b}); }
  Value mul(Value a, Value b) const { return op(Op::fmul, {a, b}); }
  Value div(Value a, Value b) const;
  Value sqrt(Value value) const;
  Value dot(Parts a, Parts b) const;
  /// On each lane of operands that are equally long, and on pairs of halves at once.
  Parts each(Op operation, std::initializer_list<Parts> operands) const;
};

class Translator {
 public:
  Translator(const Binary& binary, const SpirvOptions& options, ir::Module& module);
  void run();

 private:
  using Form = DataType::Form;
  using In = const Instruction&;
  static constexpr uint32_t kNoMember = UINT32_MAX;

  // translate.cpp
  [[noreturn]] static void refuse() { fail("it is not supported"); }
  void translate(In inst);
  void translate_extended(In inst);
  In choose_entry();
  /// Bounds what inlining and large values can make of a small module.
  void charge_work(uint64_t work);
  Entity& entity(uint32_t id);
  const DataType& type(uint32_t id);
  const Entity& operand(uint32_t id);
  Parts parts(uint32_t id) { return operand(id).parts; }
  /// A scalar, vector or matrix of `count` scalars.
  Parts lanes(uint32_t id, size_t count);
  Scalar scalar(uint32_t id) { return {lanes(id, 1), operand(id).type->element}; }
  Value integer32(uint32_t id);
  Value condition(uint32_t id);
  uint64_t constant(uint32_t id);
  void define(uint32_t type_id, uint32_t id, Parts values);
  void define(In inst, Parts values) { define(inst[0], inst[1], values); }
  void define(In inst, Value value) { define(inst, out_.keep(value)); }
  /// Defines each lane of the result from that lane of the operands that start at `first`.
  void define_lanes(In inst, unsigned first, unsigned count,
                    const std::function<Value(std::span<const Scalar>)>& make);
  void require_types(Parts values, Parts like) const;
  /// For what the validator does not check: the operands that start at `first` have the result's type, which
  /// is one of floats or of integers.
  void require_like_result(In inst, unsigned first, unsigned count, std::optional<Kind> kind);
  /// Zeros, or else `undef`.
  Parts filled(const DataType& type, bool zero);
  Value machine(Op kind, isa::Request request, Type type, std::initializer_list<Value> operands);
  bool has(isa::Op op) const { return isa::is_available(op, target_); }

  // declarations.cpp
  struct Decoration {
    uint32_t target;
    uint32_t member;
    uint32_t kind;
    uint32_t value;
  };
  void read_decorations();
  std::optional<uint32_t> decoration(uint32_t target, spv::Decoration kind,
                                     uint32_t member = kNoMember) const;
  void decorate_access(Access& access, uint32_t target, uint32_t member = kNoMember) const;
  void declare(In inst);
  void declare_type(In inst);
  void lay_out_members(In inst, DataType& structure);
  const DataType& with_matrix_layout(const DataType& type, uint32_t stride, bool row_major);
  void declare_constant(In inst);

  // float_controls.cpp
  /// Says whether the execution mode is one of those for floats.
  bool read_float_mode(In inst);
  void settle_rounding();
  Floats floats(In inst);
  /// Of a conversion to `result`.
  Rounding rounding_of(In inst, const DataType& result);

  // conversions.cpp
  bool translate_conversion(In inst);
  /// A scalar of a float type as one of an IEEE format, and back.
  Scalar decoded(const DataType& type, Value value);
  Value converted(Scalar value, const DataType& to, Rounding rounding, bool saturates = false);
  void convert_number(In inst);

  // descriptors.cpp
  void lay_out_arguments();
  std::pair<uint32_t, uint32_t> binding_of(uint32_t variable) const;
  void note_binding(In variable);
  uint16_t new_alias_scope();
  Value load_argument(Type type, Value offset);
  void point_to_binding(Entity& pointer, uint32_t variable);
  /// Makes a pointer to descriptors one to that at `index`.
  void choose_descriptor(Entity& pointer, Value index);
  Parts load_descriptor(const Entity& pointer);

  // interface.cpp
  void read_execution_modes(uint32_t function);
  void find_variable_uses();
  void define_variable(In inst);
  void fill_input(const Entity& pointer, std::optional<uint32_t> kind);
  Parts built_in(uint32_t kind);
  Value local_index();
  /// Puts a constant array in read-only memory, and gives its address.
  Value define_table(const DataType& type, Parts values);
  void clear_local_variables();
  /// Runs `make` in the entry block, so that what it emits dominates everything.
  template <typename Make>
  auto in_prologue(Make make) {
    const ir::BlockId here = out_.block();
    out_.move_to(ir::kEntry);
    const auto result = make();
    out_.move_to(here);
    return result;
  }

  // flow.cpp
  friend class Inliner;
  Parts inline_call(uint32_t function, Words arguments);
  void note_subgroup_operation();
  void keep_lanes_in_loops();

  // memory.cpp
  bool translate_memory(In inst);
  const Entity& pointer(uint32_t id);
  void describe_pointer(Entity& pointer);
  /// `pointer + index * stride`, which points to a `pointee`.
  Entity advanced(Entity pointer, const DataType& pointee, Value index, uint64_t stride);
  void access_chain(In inst);
  Entity with_operands(Entity pointer, Words& operands);
  Value address_of(const Entity& pointer);
  Value difference(const Entity& left, const Entity& right);
  /// Whether robust buffer access applies.
  bool is_checked(const Entity& pointer) const;
  Value move_bits(const Entity& pointer, Type type, Value stored);
  void transfer(const Entity& pointer, std::span<Value> values, bool is_store);
  Parts load(const Entity& pointer);
  void store(const Entity& pointer, Parts values);
  Scope scope(uint32_t id);
  void fence(Scope scope, uint32_t semantics, Ordering half);
  void barrier(Scope waiting, Scope ordered, uint32_t semantics);
  void atomic(In inst);

  // arithmetic.cpp
  bool translate_composite(In inst);
  bool translate_arithmetic(In inst);
  /// Between a vector's lanes and b32 values in memory order.
  Parts to_bits(Shape shape, Parts values);
  Parts from_bits(Shape shape, Parts dwords);
  Parts matrix_product(const Floats& f, Parts left, Parts right, size_t rows, size_t columns);
  void integer_dot(In inst);
  void replicate(In inst);

  // glsl.cpp
  void translate_glsl(In inst);

  // amd.cpp
  void translate_trinary(In inst);
  void translate_gcn(In inst);
  void translate_amd_ballot(In inst);
  Value read_clock(Scope scope);

  // subgroups.cpp
  bool translate_subgroup(In inst);
  /// Applies `move` to each dword of each component of the operand at `index`.
  void define_moved(In inst, unsigned index, const std::function<Value(Value)>& move);
  Value quad_vote(Value vote, bool all);
  Value lane_id();
  Value ballot(Value condition);
  Parts mask_as_vector(Value mask);
  Value vector_as_mask(uint32_t id);
  Value lanes_below(Value mask);
  Value lowest_bit(Value mask);
  Value shuffle(Value dword, Value lane);
  Value shuffle_any(Value value, Value lane);
  Value shuffle_xor(Value dword, Value mask);
  Value dpp(Value source, uint32_t control, Value old = {}, unsigned rows = 0xf);
  struct Reduction;
  Value reduce_by_dpp(const Reduction& how, Value value);
  Value reduce_in_loop(const Reduction& how, Value value);
  void reduce_or_scan(In inst, Op op);

  // matrices.cpp
  bool translate_matrix(In inst);
  DataType matrix_type(In inst);
  friend class Matrix;
  friend class MatrixProduct;

  // images.cpp
  bool translate_image(In inst);
  friend class ImageAccess;
  void define_texel(In inst, Value loaded);
  void sample_image(In inst);
  Value image_atomic(const Entity& texel, Access access, Value data, Value expected);

  const Binary& binary_;
  const SpirvOptions& options_;
  const Target target_;
  ir::Module& module_;
  ir::Function& fn_;
  KernelSignature& signature_;
  Emitter out_;
  Locations locations_;

  std::vector<Entity> entities_;
  std::deque<DataType> types_;
  std::vector<Decoration> decorations_;  // Sorted.
  struct Specialization {
    std::string text;
    bool is_used = false;
  };
  std::map<uint32_t, Specialization> specializations_;
  const Instruction* current_ = nullptr;
  uint64_t work_ = 0;
  bool has_vulkan_memory_model_ = false;
  bool keeps_special_floats_ = false;
  std::vector<std::pair<Element, uint32_t>> fast_math_defaults_;
  std::map<uint32_t, Rounding> roundings_;  // By width, where the shader asks.
  Access strictest_access_;                 // What any buffer's decorations ask of its accesses.

  std::vector<const Instruction*> variables_;  // Outside functions.
  std::map<std::pair<uint32_t, uint32_t>, Binding> bindings_;
  std::map<uint32_t, uint32_t> table_of_variable_;  // The one constant that it ever holds.
  std::map<uint32_t, Value> table_addresses_;
  uint32_t push_constant_offset_ = 0;
  uint32_t hidden_offset_ = UINT32_MAX;
  bool passes_sizes_ = false;
  uint16_t alias_scopes_ = 0;
  ir::GlobalId local_blocks_;  // The memory that all work-group variables with a layout share.
  std::vector<ir::GlobalId> cleared_;
  Value lane_id_;

  /// The loops of the source. One may hold blocks from which no path leads to its header.
  struct Loop {
    ir::BlockId header;
    Id<Loop> parent;
  };
  IdVector<Id<Loop>, Loop> loops_;
  Id<Loop> loop_;
  std::vector<std::pair<ir::BlockId, Id<Loop>>> subgroup_blocks_;
  unsigned call_depth_ = 0;
};

}  // namespace lanewise::frontend::spirv
