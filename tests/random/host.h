#pragma once

#include <span>

#include "emulator/emulator.h"
#include "program.h"

namespace lanewise::random {

/// Programs built for x86 by llc, in one library.
class Host {
 public:
  /// Throws `Error` if they do not build.
  explicit Host(std::span<const Program> programs);
  ~Host();
  Host(const Host&) = delete;
  Host& operator=(const Host&) = delete;

  /// Runs the work-items one after another, and updates the buffers.
  void run(size_t program, emulator::Launch& launch) const;

 private:
  void* library_ = nullptr;
};

}  // namespace lanewise::random
