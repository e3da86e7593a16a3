#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace lanewise::random {

struct Campaign {
  uint64_t first_seed = 0;
  uint64_t count = 1;
  std::vector<std::string> processors;  ///< They take turns by seed. Empty for all.
  bool caps = true;
  bool stack = true;
  unsigned narrow_percent = 15;     ///< The share with `Features::narrow`.
  unsigned calls_percent = 10;      ///< The share with `Features::calls`.
  unsigned reassemble_percent = 5;  ///< The share whose assembly text goes through llvm-mc.
  bool shrink = false;
  bool save_all = false;
  std::string directory;  ///< Where failures are saved; empty for nowhere.
};

/// Prints each failure and the totals. Whether all the programs agreed.
bool run(const Campaign& campaign);

}  // namespace lanewise::random
