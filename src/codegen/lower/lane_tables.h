#pragma once

#include <vector>

#include "mir/function.h"

namespace lanewise::codegen {

/// Appends the instructions for a pseudo instruction that reads or writes a lane table.
void lower_table_access(mir::Function& fn, const mir::Inst& access, std::vector<mir::Inst*>& out);

}  // namespace lanewise::codegen
