#pragma once

#include <map>
#include <optional>

#include "ir/module.h"

namespace lanewise::test {

/// The bytes of global and local memory that a run wrote.
using Writes = std::map<std::pair<AddressSpace, uint64_t>, uint8_t>;

enum class Promises : uint8_t { checked, ignored };

/// Runs one lane of the module's first function, sharing no code with the folder. Memory that it has
/// not written holds noise made from `seed`. Gives none if the program reaches `unreachable` or, with
/// promises checked, depends on a result whose flags are untrue. Throws if an access's alignment or
/// invariance is untrue.
std::optional<Writes> interpret(const ir::Module& module, uint64_t seed, Promises promises);

}  // namespace lanewise::test
