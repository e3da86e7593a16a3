#pragma once

// Images and buffer resources.

#include "frontend/llvm/intrinsics.h"
#include "ir/resource.h"

namespace lanewise::frontend {

/// Each takes the words of an intrinsic's name after its family's, without the types.
void translate_image(const IntrinsicCall& call, llvm::StringRef words);
void translate_buffer(const IntrinsicCall& call, llvm::StringRef words);

void load_from_buffer_to_lds(const IntrinsicCall& call, ir::ResourceAccess access);

/// An argument's bits as b32 values.
Parts argument_dwords(const IntrinsicCall& call, unsigned index);

/// The first `count` of `dwords`, with undefined ones added if they are too few.
Parts fitted(Emitter& out, Parts dwords, unsigned count);

/// Defines the call's result from the bits of `loaded`. Any further bits of it are undefined. A status is
/// the last dword.
void define_from(const IntrinsicCall& call, Value loaded);

/// The type of a load's data. Its result may be a struct of that and a status.
llvm::Type* loaded_type(const IntrinsicCall& call);

/// Refuses the call where the bit for tfe names AGPRs instead.
inline void require_fetch_status(const IntrinsicCall& call) {
  call.require(!call.out.target().has(Feature::unified_register_file));
}

/// From the `cachepolicy` argument of either family.
void set_cache_policy(ir::ResourceAccess& access, uint64_t policy);

/// From the word of an intrinsic's name. False if it names no atomic operation.
bool set_atomic(ir::ResourceAccess& access, llvm::StringRef word);

/// The data of an atomic: its first argument, and the second if it compares. Its type may make the
/// operation a packed one.
Value atomic_data(const IntrinsicCall& call, ir::ResourceAccess& access);

}  // namespace lanewise::frontend
