#pragma once

#include <llvm-c/Target.h>
#include <llvm/MC/MCSubtargetInfo.h>
#include <llvm/MC/TargetRegistry.h>

#include <memory>
#include <string>
#include <string_view>

namespace lanewise {

/// LLVM's description of a processor.
inline std::unique_ptr<llvm::MCSubtargetInfo> subtarget(std::string_view processor) {
  LLVMInitializeAMDGPUTargetInfo();
  LLVMInitializeAMDGPUTargetMC();
  const llvm::Triple triple("amdgcn-amd-amdhsa");
  std::string error;
  return std::unique_ptr<llvm::MCSubtargetInfo>(
      llvm::TargetRegistry::lookupTarget(triple, error)->createMCSubtargetInfo(triple, processor, ""));
}

}  // namespace lanewise
