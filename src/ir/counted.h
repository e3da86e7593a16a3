#pragma once

// The `counted` mark of legalize/assembly/mark_counted_accesses.h, in whichever payload has one.

#include "ir/function.h"

namespace lanewise::ir {

/// Whether a wait that the program's author wrote counts the access.
inline bool is_counted(const Inst& inst) {
  switch (inst.payload.kind()) {
    case PayloadKind::Access: return inst.access().counted;
    case PayloadKind::ResourceAccess: return inst.as<ResourceAccess>().counted;
    case PayloadKind::Request: return inst.as<Request>().counted;
    case PayloadKind::LaneExchange: return inst.as<LaneExchange>().counted;
    default: return false;
  }
}

inline void set_counted(Inst& inst) {
  visit_type(inst.payload.kind(), [&]<typename T>(std::type_identity<T>) {
    if constexpr (requires(T value) { value.counted; })
      inst.payload.update<T>([](T& value) { value.counted = true; });
  });
  LW_ASSERT(is_counted(inst));
}

}  // namespace lanewise::ir
