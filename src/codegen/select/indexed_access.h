#pragma once

// An array with a variable index reaches selection as a run of selects on `index == 0`, `index == 1` and so
// on. This recognises such a run.

#include <vector>

#include "ir/function.h"

namespace lanewise::codegen {

/// A select that asks whether `index` is `key`.
struct IndexTest {
  ir::Value index;  ///< None if the value is no such select.
  uint32_t key = 0;
};

IndexTest index_test_of(const ir::Function& fn, ir::Value value);

/// Selects that test one index against rising keys, in rows of one key each. A wide element may have been
/// split, and then has a column for each part.
///
/// In a read, each select passes on the one above it unless its key matches. In a write, each keeps an
/// element unless its key matches, and those of a column all put the same value there.
struct IndexedAccess {
  std::vector<ir::Value> selects;  ///< Row by row, which is their order in the block.
  size_t columns = 0;
  bool writes = false;
  /// What a read gives if no key matches is the array's first element, unless the read is only the next part
  /// of a longer one. That element has no select.
  bool has_first_element = false;
  /// The first of `selects` that gives a result, and before which all that the access reads is defined.
  size_t ready_at = 0;

  size_t rows() const { return selects.size() / columns; }
  std::span<const ir::Value> row(size_t number) const {
    return std::span(selects).subspan(number * columns, columns);
  }
  /// The selects from this one on are the results: all those of a write, and the last row of a read.
  size_t first_result() const { return writes ? 0 : selects.size() - columns; }
};

/// Makes `access` the run that starts at `insts[0]`, an index test, and takes in every test up to its end. It
/// has one row if no more fit. `insts` is the rest of a block. The elements span at most `most_dwords`, so a
/// longer array takes several accesses.
/// Costs: linear in the instructions up to the end of the next row.
void find_indexed_access(const ir::Function& fn, std::span<const ir::Value> insts, unsigned most_dwords,
                         IndexedAccess& access);

/// One dword of a value.
struct Dword {
  ir::Value value;
  unsigned index = 0;
};

/// The same register, named by the instruction that computes it, and not by a tuple or an extract.
Dword origin_of(const ir::Function& fn, Dword dword);

}  // namespace lanewise::codegen
