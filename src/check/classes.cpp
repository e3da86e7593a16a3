#include "check/classes.h"

#include <algorithm>

#include "support/error.h"

namespace lanewise::check {
namespace {

using enum Class;
using enum Severity;

// clang-format off
constexpr std::array<ClassInfo, kClassCount> kClasses{{
    {missing_wait, "missing-wait", error, "A register or LDS is read before its load is waited for"},
    {load_overwritten, "load-overwritten", error, "A register is written while a load may still write it"},
    {memory_order, "memory-order", error, "A release, an acquire or a volatile access lacks its wait"},
    {lds_store_at_barrier, "lds-store-at-barrier", error, "A store to LDS is under way at a barrier"},
    {wait_states, "wait-states", error, "Two instructions are too few wait states apart"},
    {mfma_wait_states, "mfma-wait-states", error, "The same, around a matrix or dot product"},
    {hazard, "hazard", error, "Another sequence that the hardware does not interlock"},
    {replay, "replay", error, "A clause cannot be replayed, in code built for xnack+"},
    {dual_issue, "dual-issue", error, "A dual-issue pair sets off an erratum"},
    {erratum, "erratum", error, "Another known fault of the hardware"},
    {operands, "operands", error, "Operands overlap illegally, or have the wrong wave size"},
    {descriptor, "descriptor", error, "The descriptor does not fit the code or the metadata"},
    {code, "code", error, "Code that cannot be decoded or followed, and so is not checked"},
    {indexing, "indexing", error, "The GPR index mode is left on, or an index leaves the registers"},
    {full_counter, "full-counter", warning, "No wait, but more accesses follow than the counter holds"},
    {ordered_overwrite, "ordered-overwrite", warning, "Two LDS loads under way have one destination"},
    {lds_load_at_barrier, "lds-load-at-barrier", warning, "A load from LDS is under way at a barrier"},
    {disjoint_lds_store, "disjoint-lds-store", warning, "A store to LDS passes a barrier, but no wave uses its bytes yet"},
    {overtaking, "overtaking", warning, "A write may overtake an access, if their addresses meet"},
    {mask_forwarding, "mask-forwarding", warning, "A lane mask or carry is read right after the VALU writes it"},
    {m0_buffer_load, "m0-buffer-load", warning, "A buffer load into LDS comes right after a write of M0"},
    {dpp_other_operand, "dpp-other-operand", warning, "DPP reads a new VGPR as an operand that it does not move"},
    {fp8_low_half, "fp8-low-half", warning, "An 8-bit conversion follows one into the same VGPR's low half"},
    {mfma_stalled, "mfma-stalled", warning, "Too few wait states, but MFMAs between take long enough"},
    {replay_if_xnack, "replay-if-xnack", warning, "A clause cannot be replayed, if XNACK is turned on"},
    {mask_overlap, "mask-overlap", warning, "In wave64, the low half of a written mask is a source"},
    {doubtful_indexing, "doubtful-indexing", warning, "An index may leave the registers, or the mode seems forgotten"},
    {register_count, "register-count", warning, "A register count is too low, but the wave gets enough"},
}};
// clang-format on

static_assert(std::ranges::all_of(kClasses, [](const ClassInfo& row) {
  return &row == &kClasses[static_cast<size_t>(row.id)];
}));

}  // namespace

std::span<const ClassInfo, kClassCount> classes() { return kClasses; }

std::string_view name_of(Severity severity) {
  return severity == error ? "error" : severity == warning ? "warning" : "ignored";
}

void Policy::set(std::string_view name, Severity severity) {
  const auto* row = std::ranges::find(kClasses, name, &ClassInfo::name);
  if (row == kClasses.end() && name != "all")
    fail_usage("'{}' is no class of finding; `lanewise check --help` lists them", name);
  std::optional<Severity>& chosen = row == kClasses.end() ? others_ : named_[static_cast<size_t>(row->id)];
  if (chosen && chosen != severity) fail_usage("'{}' is given two severities", name);
  chosen = severity;
}

Severity Policy::severity_of(Class id) const {
  return named_[static_cast<size_t>(id)].value_or(others_.value_or(info(id).severity));
}

}  // namespace lanewise::check
