#include "opt/passes.h"

#include "opt/expand.h"
#include "opt/inline_calls.h"
#include "opt/lay_out_kernels.h"
#include "opt/normalize.h"

namespace lanewise::opt {
namespace {

constexpr ModulePass kModulePasses[] = {
    {"inline", inline_calls, 0},
    {"lay-out-kernels", lay_out_kernels, 0},
};

constexpr FunctionPass kFunctionPasses[] = {
    {"expand", expand, 0},
    {"normalize", normalize, 0},
};

}  // namespace

std::span<const ModulePass> module_passes() { return kModulePasses; }
std::span<const FunctionPass> function_passes() { return kFunctionPasses; }

}  // namespace lanewise::opt
