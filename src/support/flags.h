#pragma once

#include <initializer_list>
#include <type_traits>

namespace lanewise {

/// A bit set of an enumeration's members. Each member's value is its bit position.
template <typename Enum, typename Storage>
class Flags {
 public:
  constexpr Flags() = default;
  constexpr Flags(Enum member) : bits_(bit(member)) {}
  constexpr Flags(std::initializer_list<Enum> members) {
    for (const Enum member : members) bits_ |= bit(member);
  }

  constexpr bool has(Enum member) const { return (bits_ & bit(member)) != 0; }
  constexpr bool has_any(Flags other) const { return (bits_ & other.bits_) != 0; }
  constexpr bool has_all(Flags other) const { return (bits_ & other.bits_) == other.bits_; }
  constexpr bool empty() const { return bits_ == 0; }
  constexpr Storage bits() const { return bits_; }

  constexpr void set(Enum member, bool on = true) { bits_ = on ? bits_ | bit(member) : bits_ & ~bit(member); }
  constexpr Flags& operator|=(Flags other) { return *this = *this | other; }
  constexpr Flags operator|(Flags other) const { return from_bits(bits_ | other.bits_); }
  constexpr Flags operator&(Flags other) const { return from_bits(bits_ & other.bits_); }
  constexpr Flags without(Flags other) const { return from_bits(bits_ & ~other.bits_); }
  constexpr bool operator==(const Flags&) const = default;

  static constexpr Flags from_bits(Storage bits) {
    Flags flags;
    flags.bits_ = bits;
    return flags;
  }

 private:
  static constexpr Storage bit(Enum member) {
    return static_cast<Storage>(Storage{1} << static_cast<std::underlying_type_t<Enum>>(member));
  }

  Storage bits_ = 0;
};

}  // namespace lanewise
