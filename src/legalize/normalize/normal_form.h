#pragma once

#include "ir/function.h"

namespace lanewise::legalize {

/// The forms of control flow that passes need. Each includes those before it.
enum class Form : uint8_t {
  any,
  /// Every block is reachable, and they are numbered in reverse post-order.
  sorted,
  /// Every cycle is a natural loop, and there is no multiway.
  reducible,
  /// A loop header's predecessors are, in either order, a preheader that ends in `jump` and a latch that is
  /// in no inner loop. Outside its loop, a value is used only by a phi, on an edge from inside the loop.
  lcssa,
  /// What `normalize` leaves and code generation takes. There is no dead instruction, no `unreachable`, and
  /// at most one `ret`, which an endless function lacks. A branch has two different successors and a
  /// condition that is not constant. Critical edges are not split.
  normal,
};

/// Throws `InternalError` unless the function has that form.
void verify_form(const ir::Function& fn, Form form);

}  // namespace lanewise::legalize
