#pragma once

// What clang prints for -Rpass-analysis=kernel-resource-usage. Scripts parse it, so the words are LLVM's.

#include <string>

#include "driver/compile.h"

namespace lanewise::cli {

/// Whether the regular expression of -pass-remarks-analysis selects these remarks. Throws `UsageError`.
bool selects_resource_remarks(const std::string& pattern);

class ResourceRemarks final : public Observer {
 public:
  explicit ResourceRemarks(uint32_t dynamic_lds_bytes) : dynamic_lds_bytes_(dynamic_lds_bytes) {}

  void start(const ir::Function&, const SourceMap&) override {}
  void before_allocation(mir::Function&) override {}
  void after_allocation(const mir::Function&) override {}
  void finish(const object::Image& image) override;

  const std::string& text() const { return text_; }

 private:
  uint32_t dynamic_lds_bytes_;
  std::string text_;
};

}  // namespace lanewise::cli
