#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <type_traits>
#include <vector>

namespace lanewise {

/// Bump allocation for objects that need no destructor. Addresses stay valid until the arena dies.
class Arena {
 public:
  template <typename T>
  std::span<T> allocate(size_t count) {
    T* first = reserve<T>(count);
    std::uninitialized_value_construct_n(first, count);
    return {first, count};
  }

  /// Concatenates two lists. Most have two or three elements, for which a loop is quicker than memmove.
  template <typename T>
  std::span<T> copy(std::span<const T> source, std::span<const T> more = {}) {
    T* const first = reserve<T>(source.size() + more.size());
    T* next = first;
    for (const T& element : source) std::construct_at(next++, element);
    for (const T& element : more) std::construct_at(next++, element);
    return {first, next};
  }

  /// Uninitialised storage, in which the caller constructs the objects.
  template <typename T>
  T* reserve(size_t count) {
    static_assert(std::is_trivially_destructible_v<T> && alignof(T) <= kAlignment);
    const size_t bytes = (count * sizeof(T) + kAlignment - 1) & ~(kAlignment - 1);
    if (bytes > room_) grow(bytes);
    void* first = next_;
    next_ += bytes;
    room_ -= bytes;
    return static_cast<T*>(first);
  }

 private:
  static constexpr size_t kAlignment = 8;  // Enough for pointers and 64-bit numbers.

  void grow(size_t bytes);

  std::vector<std::unique_ptr<std::byte[]>> chunks_;
  std::byte* next_ = nullptr;
  size_t room_ = 0;
};

}  // namespace lanewise
