#include "options/npy.h"

#include "fuzzer.h"

void lanewise::fuzz(std::string_view input) {
  accepts([&] { LW_ASSERT(options::npy_data_offset(input) <= input.size()); });
}
