#pragma once

#include <compare>

/// Declares that the order of an enumeration's members means nothing, so that a test of a range of them, or a
/// sort by them, does not compile. Write it in the enumeration's namespace.
#define LW_UNORDERED_ENUM(Enum)         \
  bool operator<(Enum, Enum) = delete;  \
  bool operator<=(Enum, Enum) = delete; \
  bool operator>(Enum, Enum) = delete;  \
  bool operator>=(Enum, Enum) = delete; \
  std::strong_ordering operator<=>(Enum, Enum) = delete
