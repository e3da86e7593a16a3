#pragma once

#include <cstdint>
#include <vector>

#include "codegen/encode/encode.h"
#include "isa/inst.h"

namespace lanewise::codegen {

/// A jump over any distance, through an SGPR pair that the function does not otherwise touch. It clobbers
/// SCC. Which branches need one is known only after the hazard rules have run, so the jump goes through them
/// by itself, as a function would: it assumes the worst of the code before it, and leaves no hazard open.
class LongJump {
 public:
  LongJump() = default;
  LongJump(Target target, isa::Reg pair, MakeSafe make_safe);

  unsigned dwords() const { return dwords_; }

  /// Appends a jump to the dword of `code` that has this index.
  void encode(uint32_t destination, std::vector<uint32_t>& code) const;

 private:
  Target target_;
  std::vector<isa::Inst> insts_;
  unsigned dwords_ = 0;
};

}  // namespace lanewise::codegen
