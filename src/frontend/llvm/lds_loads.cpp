// Loads that go straight into LDS, and loads that transpose across the wave.

#include "frontend/llvm/async_marks.h"
#include "frontend/llvm/fat_pointers.h"
#include "frontend/llvm/requests.h"
#include "frontend/llvm/resources.h"
#include "support/error.h"

namespace lanewise::frontend {
namespace {

using Call = const IntrinsicCall&;

/// Every such intrinsic has the LDS address and the size as its second and third arguments, and ends with an
/// offset for both addresses and the cache policy.
void load_to_lds(Call call, Op op, BufferRef from) {
  const unsigned last = call.source.arg_size() - 1;
  const uint64_t bytes = call.immediate(2);
  if (bytes != 1 && bytes != 2 && bytes != 4 && bytes != 12 && bytes != 16)
    fail("a load of {} bytes into LDS is not supported", bytes);
  const Target target = call.out.target();
  if (bytes > 4) require_instruction(call, isa::Op::global_load_lds_b128);
  call.require(op == Op::load_to_lds
                   ? isa::is_available(isa::Op::global_load_lds_b32, target)
                   : isa::info(isa::Op::buffer_load_b32, target).traits.has(isa::Trait::takes_lds));
  from.access.format = bytes;
  from.access.asynchronous = is_asynchronous(call.source);
  call.translator.lds_tags.tag(from.access.alias_scope, call.source, call.argument(1));
  set_cache_policy(from.access, call.immediate(last));
  const Value offset = call.out.b32(call.immediate(last - 1));
  if (op == Op::load_to_lds) {
    call.out.emit(op, Type::none, {from.offset, call.value(1), offset}, from.access);
  } else {
    call.out.emit(op, Type::none,
                  {from.resource, from.offset, from.scalar_offset, from.index, call.value(1), offset},
                  from.access);
  }
}

}  // namespace

void load_from_pointer_to_lds(Call call) {
  Emitter& out = call.out;
  const MemoryRef from = call.translator.memory_ref(call.argument(0), llvm::Align(1));
  if (from.resource && !from.index)
    return load_to_lds(call, Op::buffer_load_to_lds,
                       {from.resource, from.address, out.b32(0), out.undef(Type::b32)});
  if (from.access.space != AddressSpace::global) call.refuse();
  load_to_lds(call, Op::load_to_lds, {.offset = from.address});
}

void load_from_buffer_to_lds(Call call, ir::ResourceAccess access) {
  const unsigned offset = access.indexed ? 4 : 3;
  load_to_lds(call, Op::buffer_load_to_lds,
              {tuple_of(call.out, argument_dwords(call, 0)), call.value(offset), call.value(offset + 1),
               access.indexed ? call.value(3) : call.out.undef(Type::b32), access});
}

void load_transposed(Call call) {
  uint16_t alias_scope = 0;
  call.translator.lds_tags.tag(alias_scope, call.source, call.argument(0));
  const isa::Request request{.op = call.instruction, .alias_scope = alias_scope};
  require_instruction(call, request.op);
  const unsigned dwords = isa::info(request.op, call.out.target()).defs[0].dwords;
  call.require(shape_of(call.source.getType()).bits() == 32 * dwords);
  define_from(call, emit_request(call, request, ir::type_of_bits(32 * dwords), call.scalar(0).limbs));
}

}  // namespace lanewise::frontend
