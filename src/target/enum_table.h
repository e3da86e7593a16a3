#pragma once

#include <array>
#include <cstddef>

namespace lanewise {

/// Has no definition. A table that calls it is no constant expression, and the error names this function.
void table_rows_must_follow_the_enumeration();

/// A constant table with one row for each of the `Count` members of an enumeration. Each row names its
/// member, and the table does not compile if a row is missing, repeated or out of order.
template <typename Enum, size_t Count, typename Row>
class EnumTable {
 public:
  struct Entry {
    Enum key;
    Row row;
  };

  template <size_t Given>
  consteval EnumTable(const Entry (&entries)[Given]) {
    static_assert(Given == Count, "this table needs one row for each member of its enumeration");
    for (size_t index = 0; index < Given; ++index) {
      if (static_cast<size_t>(entries[index].key) != index) table_rows_must_follow_the_enumeration();
      rows_[index] = entries[index].row;
    }
  }

  constexpr const Row& operator[](Enum key) const { return rows_[static_cast<size_t>(key)]; }
  constexpr auto begin() const { return rows_.begin(); }
  constexpr auto end() const { return rows_.end(); }

  /// A copy in which one row differs.
  constexpr EnumTable with(Enum key, const Row& row) const {
    EnumTable copy = *this;
    copy.rows_[static_cast<size_t>(key)] = row;
    return copy;
  }

 private:
  std::array<Row, Count> rows_{};
};

}  // namespace lanewise
