// The buffer intrinsics. An access's arguments are: data; the resource; an index in the `struct` forms; the
// offset; the scalar offset; a format in the `tbuffer` forms; cache policy.

#include "frontend/llvm/fat_pointers.h"
#include "frontend/llvm/resources.h"
#include "isa/request.h"
#include "support/bits.h"
#include "support/error.h"
#include "target/model/memory_limits.h"
#include "target/model/operand_fields.h"
#include "target/model/resource_words.h"

namespace lanewise::frontend {
namespace {

using Call = const IntrinsicCall&;
using ir::ResourceForm;

/// The resource's 48-bit base shares a dword with the stride.
void make_resource(Call call) {
  Emitter& out = call.out;
  const Scalar base = call.scalar(0);
  if (base.bits() != 64) call.refuse();
  const Value high =
      out.with_constant(Op::bit_and, out.extract(base.value(), 1), low_bits(model::kBufferStrideShift));
  const Value stride = out.with_constant(Op::shl, call.value(1), model::kBufferStrideShift);
  const std::array words{out.extract(base.value(), 0), out.op(Op::bit_or, {high, stride}),
                         resize(out, call.scalar(2), 32, Sign::zero).value(), call.value(3)};
  const Element result = call.result();
  if (!result.wide()) call.refuse();
  call.translator.define_spread(call.source, cast_buffer_pointer(out, words, result.limbs()));
}

void load_constant(Call call) {
  const Shape shape = shape_of(call.source.getType());
  if (shape.bits() % 32 != 0 || shape.bits() > 32 * model::kMaxScalarLoadDwords) call.refuse();
  ir::ResourceAccess access;
  set_cache_policy(access, call.immediate(2));
  define_from(call, call.out.emit(Op::buffer_load_constant, ir::type_of_bits(shape.bits()),
                                  {tuple_of(call.out, argument_dwords(call, 0)), call.value(1)}, access));
}

BufferRef buffer_ref_at(Call call, unsigned next, ir::ResourceAccess access) {
  BufferRef ref{.resource = tuple_of(call.out, argument_dwords(call, next++)), .access = access};
  ref.index = access.indexed ? call.value(next++) : call.out.undef(Type::b32);
  ref.offset = call.value(next++);
  ref.scalar_offset = call.value(next++);
  if (access.form == ResourceForm::typed) {
    if (call.immediate(next) >= model::kBufferFormatCount)
      fail("there is no buffer format {}", call.immediate(next));
    ref.access.format = call.immediate(next++);
  }
  set_cache_policy(ref.access, call.immediate(next));
  return ref;
}

void count_components(Call call, ir::ResourceAccess& access, Shape shape) {
  if (shape.lanes > 4 || (shape.element.bits != 16 && shape.element.bits != 32)) call.refuse();
  access.channels = shape.lanes;
  access.half_data = shape.element.bits == 16;
  if (access.half_data) call.require(call.out.target().has(Feature::packed_16_bit));
}

void load(Call call, ir::ResourceAccess access) {
  const Shape shape = shape_of(loaded_type(call));
  const bool has_status = call.source.getType()->isStructTy();
  if (has_status) {
    require_fetch_status(call);
    if (access.form == ResourceForm::typed) call.refuse();
    access.options.set(ir::ImageOption::fetch_status);
  }
  if (access.form != ResourceForm::plain) {
    count_components(call, access, shape);
  } else if (has_status) {
    if (shape.dwords() > model::kMaxVectorAccessDwords || (shape.bytes() > 2 && shape.bytes() % 4 != 0))
      call.refuse();
    access.format = shape.bytes();
  } else {
    const Parts dwords = load_buffer_bytes(call.out, buffer_ref_at(call, 0, access), shape.bytes());
    return call.translator.define_stored(call.source, from_dwords(call.out, shape, dwords));
  }
  const Type type = ir::type_of_bits(32 * (shape.dwords() + (has_status ? 1 : 0)));
  define_from(call, access_buffer(call.out, Op::buffer_load, type, buffer_ref_at(call, 0, access)));
}

void store(Call call, ir::ResourceAccess access) {
  const Shape shape = shape_of(call.argument(0)->getType());
  const Parts dwords = argument_dwords(call, 0);
  if (access.form == ResourceForm::plain)
    return store_buffer_bytes(call.out, buffer_ref_at(call, 1, access), dwords, shape.bytes());
  count_components(call, access, shape);
  const Value data = tuple_of(call.out, dwords);
  access_buffer(call.out, Op::buffer_store, Type::none, buffer_ref_at(call, 1, access), data);
}

void update(Call call, ir::ResourceAccess access) {
  const Value data = atomic_data(call, access);
  const Type type = ir::type_of_bits(shape_of(call.source.getType()).bits());
  const Target target = call.out.target();
  call.require(isa::atomic_instruction(AddressSpace::buffer, ir::bits_of(type), access.atomic, true, target)
                   .has_value());
  if (!is_basic_integer(access.atomic) && !call.source.use_empty())
    call.require(!target.has(Feature::float_atomics_return_nothing));
  const BufferRef ref = buffer_ref_at(call, access.compares ? 2 : 1, access);
  define_from(call, access_buffer(call.out, Op::buffer_atomic, type, ref, data));
}

}  // namespace

void translate_buffer(Call call, llvm::StringRef words) {
  if (words == "make.buffer.rsrc") return make_resource(call);
  if (words == "s.buffer.load") return load_constant(call);
  ir::ResourceAccess access;
  access.indexed = words.consume_front("struct.");
  if (!access.indexed && !words.consume_front("raw.")) call.refuse();
  words.consume_front("ptr.");
  // No buffer load is ever moved or merged, which is all that the atomic ones ask.
  words.consume_front("atomic.");
  if (words.consume_front("t")) access.form = ResourceForm::typed;
  if (words.consume_back(".format")) access.form = ResourceForm::formatted;
  if (words == "buffer.load") return load(call, access);
  if (words == "buffer.load.lds") return load_from_buffer_to_lds(call, access);
  if (words == "buffer.store") return store(call, access);
  if (!words.consume_front("buffer.atomic.") || !set_atomic(access, words)) call.refuse();
  update(call, access);
}

}  // namespace lanewise::frontend
