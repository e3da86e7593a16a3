#pragma once

// The figures of the cycle estimate: what a processor's units take for each instruction. The rates come from
// AMD's manuals and white papers. The compiler has no access to them.

#include <cstdint>
#include <vector>

#include "emulator/profile.h"
#include "isa/codec.h"

namespace lanewise::emulator {

/// A compute unit of four SIMDs: for RDNA, a work-group processor.
struct Machine {
  static constexpr unsigned kSimds = 4;
  static constexpr unsigned kLdsBanks = 32;
  // These three, in cycles, are round guesses.
  static constexpr unsigned kLdsLatency = 64;
  static constexpr unsigned kScalarLatency = 40;  ///< All waves read the same data, so it is in the cache.
  static constexpr unsigned kTakenBranch = 16;
  static constexpr unsigned kOutstanding =
      63;  ///< A wave's memory operations of one kind: what six bits count.

  explicit Machine(Target target);

  unsigned issue_interval;  ///< Cycles between two instructions of a wave.
  unsigned simds_per_port;  ///< That share a path to vector memory, and one to LDS.
  unsigned line_bytes;
  unsigned port_bytes;  ///< That vector memory moves in a cycle.
  /// A vector instruction that s_delay_alu does not hold back waits for its operands inside the ALU.
  bool stalls_in_alu;
};

/// A SIMD issues to each of these from a different wave in the same cycle.
enum class Pipe : uint8_t { vector, transcendental, matrix, scalar, branch, vector_memory, lds, none };
constexpr unsigned kPipeCount = 8;

/// These pipes also share one issue port, that of `Pipe::vector`.
constexpr bool is_valu_pipe(Pipe pipe) {
  return pipe == Pipe::vector || pipe == Pipe::transcendental || pipe == Pipe::matrix;
}

struct Cost {
  enum class Role : uint8_t {
    plain,
    delay,      ///< s_delay_alu.
    drain_alu,  ///< Waits for every VALU result.
    signal,
    await,
    barrier,  ///< Both signals and awaits.
  };
  struct Registers {
    uint16_t first;
    uint16_t count;
  };

  uint64_t Counts::* counter = &Counts::control;
  Pipe pipe = Pipe::none;
  Role role = Role::plain;
  bool is_pair = false;
  uint16_t immediate = 0;
  uint16_t issue = 0;    ///< Cycles until the wave, and for a vector instruction the SIMD, can issue again.
  uint16_t busy = 0;     ///< Until the pipe is free.
  uint16_t latency = 0;  ///< Until the results can be read; memory's are waited for instead.
  std::vector<Registers> reads;
  std::vector<Registers> writes;

  bool is_vector_alu() const { return is_valu_pipe(pipe); }
};

Cost cost_of(const isa::Issue& issue, Target target);

}  // namespace lanewise::emulator
