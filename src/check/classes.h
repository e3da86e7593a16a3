#pragma once

// The classes of finding, by which a user silences findings or changes their severity.

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

namespace lanewise::check {

/// An error breaks a rule of the hardware, and can give a wrong result. A warning is harmless by some
/// authority, or does harm only under a condition that the code object does not show.
enum class Severity : uint8_t { ignored, warning, error };

/// docs/checking.md gives the reason for each one's severity.
enum class Class : uint8_t {
  missing_wait,
  load_overwritten,
  memory_order,
  lds_store_at_barrier,
  wait_states,
  mfma_wait_states,
  hazard,
  replay,
  dual_issue,
  erratum,
  operands,
  descriptor,
  code,
  indexing,
  full_counter,
  ordered_overwrite,
  lds_load_at_barrier,
  disjoint_lds_store,
  overtaking,
  mask_forwarding,
  m0_buffer_load,
  dpp_other_operand,
  fp8_low_half,
  mfma_stalled,
  replay_if_xnack,
  mask_overlap,
  doubtful_indexing,
  register_count,
};
constexpr size_t kClassCount = static_cast<size_t>(Class::register_count) + 1;

struct ClassInfo {
  Class id;
  std::string_view name;
  Severity severity;  ///< By default.
  std::string_view summary;
};

/// By `Class`.
std::span<const ClassInfo, kClassCount> classes();

inline const ClassInfo& info(Class id) { return classes()[static_cast<size_t>(id)]; }

std::string_view name_of(Severity severity);

/// The severity that a user has chosen for each class.
class Policy {
 public:
  /// `name` is a class, or `all` for those that no other call names. Throws `UsageError` if it is neither, or
  /// already has another severity.
  void set(std::string_view name, Severity severity);

  Severity severity_of(Class id) const;

 private:
  std::array<std::optional<Severity>, kClassCount> named_;
  std::optional<Severity> others_;
};

}  // namespace lanewise::check
