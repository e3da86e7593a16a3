#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace lanewise {

/// A 32-bit index whose tag keeps it apart from other kinds of index. The default value is "none".
template <typename Tag>
struct Id {
  static constexpr uint32_t kNone = UINT32_MAX;
  uint32_t index = kNone;

  constexpr Id() = default;
  constexpr explicit Id(size_t position) : index(static_cast<uint32_t>(position)) {}
  constexpr explicit operator bool() const { return index != kNone; }
  constexpr auto operator<=>(const Id&) const = default;
};

/// The ids from 0 up to a count, for range-for.
template <typename Key>
struct IdRange {
  struct Iterator {
    uint32_t index;
    Key operator*() const { return Key(index); }
    void operator++() { ++index; }
    bool operator==(const Iterator&) const = default;
  };
  uint32_t count;
  Iterator begin() const { return {0}; }
  Iterator end() const { return {count}; }
};

/// A dense array indexed by one kind of id. For flags use `uint8_t`: std::vector<bool> gives no references.
template <typename Key, typename T>
class IdVector : public std::vector<T> {
 public:
  using std::vector<T>::vector;
  T& operator[](Key key) { return std::vector<T>::operator[](key.index); }
  const T& operator[](Key key) const { return std::vector<T>::operator[](key.index); }
  IdRange<Key> ids() const { return {static_cast<uint32_t>(this->size())}; }

  Key add(T element) {
    this->push_back(std::move(element));
    return Key(this->size() - 1);
  }
};

}  // namespace lanewise
