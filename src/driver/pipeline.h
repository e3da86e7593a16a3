#pragma once

// The names of all passes, and which of them the options turn on.

#include <string_view>
#include <vector>

#include "driver/compile.h"

namespace lanewise {

// The passes that are in no table.
constexpr std::string_view kTranslatePass = "translate";
constexpr std::string_view kSelectPass = "select";
constexpr std::string_view kEmitPass = "emit";
constexpr std::string_view kWritePass = "write";
constexpr std::string_view kCheckAllocationPass = "check-allocation";

// Those of `codegen::passes` that the driver refers to.
constexpr std::string_view kFirstAllocationPass = "number-whole-wave";
constexpr std::string_view kAllocatePass = "allocate";
constexpr std::string_view kPairPass = "pair";

/// The passes that leave IR, each once, in pipeline order.
std::vector<std::string_view> pass_names();
/// Throws `UsageError`, listing the known passes, unless `name` is one.
void check_pass_name(std::string_view name);

/// Throws `UsageError` if the options name a pass that does not exist, or disable one that is required.
void check_pass_options(const CompileOptions& options);

/// Whether a pass runs whose lowest -O level is `level`. Those of level 0 are required, and the others
/// optional.
bool is_enabled(std::string_view name, unsigned level, const CompileOptions& options);

}  // namespace lanewise
