// The expected sequences are those that llc 22 emits at -O0, but for the errata of docs/errata.md.

#include "codegen/finish/memory_model.h"

#include <gtest/gtest.h>

#include "listing.h"
#include "support/format.h"

namespace lanewise::codegen {
namespace {

constexpr const char* kLoad = "v1 = global_load_b32 v0, s[0:1]";
constexpr const char* kStore = "global_store_b32 v0, s[0:1], v1";
constexpr const char* kAtomic = "off = global_atomic_add_u32 v0, s[0:1], v1";
constexpr const char* kLdsLoad = "v1 = ds_load_b32 v0";
constexpr const char* kFlatLoad = "v1 = flat_load_b32 v[2:3], off";

/// The sequence in short: `X` is the access, with its cache bits.
std::string sequence(std::string_view inst, std::string_view access,
                     std::string_view header = "gfx1100 wave32") {
  constexpr std::pair<const char*, const char*> words[] = {
      {"_b32", "X"},           {"_dword", "X"},        {"_atomic", "X"},      {"wbl2", "wb"},
      {"global_wb", "wb"},     {"buffer_inv ", "inv"}, {"global_inv", "inv"}, {"invl2", "l2"},
      {"wbinvl1_vol", "l1"},   {"gl1_inv", "gl1"},     {"gl0_inv", "gl0"},    {"glc", "glc"},
      {"slc", "slc"},          {"dlc", "dlc"},         {"sc0", "sc0"},        {"sc1", "sc1"},
      {" nt", "nt"},           {"_NT", "nt"},          {"RETURN", "return"},  {"_SE", "se"},
      {"_DEV", "dev"},         {"_SYS", "sys"},        {"vmcnt(0)", "vm"},    {"lgkmcnt(0)", "lgkm"},
      {"vscnt", "vs"},         {"loadcnt", "load"},    {"storecnt", "store"}, {"dscnt", "ds"},
      {"samplecnt", "sample"}, {"_kmcnt", "km"}};
  mir::Function fn = allocated(format_text("{} [{}]", inst, access), header);
  apply_memory_model(fn);
  std::string text;
  for (const std::string& line : listing(fn)) {
    for (const auto& [part, word] : words) {
      if (line.find(part) != std::string::npos) text.append(text.empty() ? "" : " ").append(word);
    }
  }
  return text;
}

TEST(MemoryModel, VolatileAndNontemporal) {
  EXPECT_EQ(sequence(kLoad, "is_volatile nontemporal"), "X glc dlc vm");
  EXPECT_EQ(sequence(kStore, "is_volatile"), "X dlc vs");
  EXPECT_EQ(sequence(kLoad, "nontemporal"), "X slc dlc");
  EXPECT_EQ(sequence(kStore, "nontemporal"), "X glc slc dlc");
  EXPECT_EQ(sequence(kLdsLoad, "is_volatile"), "X");
  EXPECT_EQ(sequence("v1 = scratch_load_b32 v0, off", "is_volatile"), "X glc dlc vm");
}

TEST(MemoryModel, LoadsAndStores) {
  EXPECT_EQ(sequence(kLoad, "ordering=sequential scope=wave"), "X");
  EXPECT_EQ(sequence(kLoad, "ordering=relaxed scope=group"), "X glc");
  EXPECT_EQ(sequence(kLoad, "ordering=acquire scope=group"), "X glc vm gl0");
  EXPECT_EQ(sequence(kLoad, "ordering=sequential scope=agent"), "vm lgkm vs X glc vm gl1 gl0");
  EXPECT_EQ(sequence(kStore, "ordering=relaxed"), "X");
  EXPECT_EQ(sequence(kStore, "ordering=sequential"), "vm lgkm vs X");
  EXPECT_EQ(sequence(kStore, "ordering=release one_address_space"), "vm vs X");
  EXPECT_EQ(sequence(kLdsLoad, "ordering=acquire scope=agent"), "X lgkm gl0");
  EXPECT_EQ(sequence(kLdsLoad, "ordering=sequential one_address_space"), "X");
  EXPECT_EQ(sequence(kFlatLoad, "ordering=acquire scope=group"), "X glc vm lgkm gl0");
}

TEST(MemoryModel, ReadModifyWrites) {
  EXPECT_EQ(sequence(kAtomic, "ordering=relaxed is_volatile"), "X");
  EXPECT_EQ(sequence(kAtomic, "ordering=acquire_release"), "vm lgkm vs X vs gl1 gl0");
  EXPECT_EQ(sequence("v1 = global_atomic_add_u32 v0, s[0:1], v1", "glc ordering=acquire scope=group"),
            "X glc vm gl0");
}

TEST(MemoryModel, Fences) {
  EXPECT_EQ(sequence("fence", "ordering=sequential scope=wave"), "");
  EXPECT_EQ(sequence("fence", "ordering=release scope=group"), "vm lgkm vs");
  EXPECT_EQ(sequence("fence", "ordering=acquire scope=group"), "vm lgkm vs gl0");
  EXPECT_EQ(sequence("fence", "ordering=acquire space=local"), "lgkm");
  EXPECT_EQ(sequence("fence", "ordering=acquire space=global"), "vm vs gl1 gl0");
  EXPECT_EQ(sequence("fence", "ordering=release one_address_space"), "vm vs");
}

TEST(MemoryModel, Gcn) {
  for (const char* header : {"gfx700 wave64", "gfx803 wave64", "gfx906 wave64"}) {
    EXPECT_EQ(sequence(kFlatLoad, "ordering=sequential scope=group", header), "lgkm X lgkm");
    EXPECT_EQ(sequence(kFlatLoad, "ordering=acquire space=global", header), "X glc vm l1");
    EXPECT_EQ(sequence(kFlatLoad, "nontemporal", header), "X glc slc");
    EXPECT_EQ(sequence(kLdsLoad, "ordering=acquire", header), "X lgkm");
    EXPECT_EQ(sequence("fence", "ordering=sequential", header), "vm lgkm l1");
  }
  EXPECT_EQ(sequence(kAtomic, "ordering=sequential", "gfx90a wave64"), "wb vm lgkm X vm l2 l1");
  EXPECT_EQ(sequence(kAtomic, "ordering=sequential scope=agent", "gfx90a wave64"), "vm lgkm X vm l1");
}

TEST(MemoryModel, Gfx942) {
  constexpr const char* header = "gfx942 wave64";
  EXPECT_EQ(sequence(kStore, "is_volatile", header), "X sc0 sc1 vm");
  EXPECT_EQ(sequence(kLoad, "nontemporal", header), "X nt");
  EXPECT_EQ(sequence(kLoad, "ordering=acquire scope=group", header), "X sc0");
  EXPECT_EQ(sequence(kLoad, "ordering=sequential scope=agent", header), "vm lgkm X sc1 vm inv sc1");
  EXPECT_EQ(sequence(kStore, "ordering=release", header), "wb sc0 sc1 vm lgkm X sc0 sc1");
  EXPECT_EQ(sequence(kAtomic, "ordering=relaxed scope=agent", header), "X");
  EXPECT_EQ(sequence(kAtomic, "ordering=relaxed", header), "X sc1");
  EXPECT_EQ(sequence("fence", "ordering=acquire scope=agent", header), "vm lgkm inv sc1");
}

TEST(MemoryModel, Gfx10) {
  constexpr const char* header = "gfx1030 wave32";
  EXPECT_EQ(sequence(kStore, "is_volatile", header), "X vs");
  EXPECT_EQ(sequence(kStore, "nontemporal", header), "X glc slc");
  EXPECT_EQ(sequence(kLoad, "ordering=acquire scope=agent", header), "X glc dlc vm gl1 gl0");
}

TEST(MemoryModel, CuMode) {
  EXPECT_EQ(sequence(kLoad, "ordering=acquire scope=group", "gfx1100 wave32 [cu_mode]"), "X vm");
  EXPECT_EQ(sequence(kStore, "ordering=release scope=group", "gfx1030 wave32 [cu_mode]"), "vm lgkm vs X");
  EXPECT_EQ(sequence(kLoad, "ordering=acquire scope=group", "gfx1201 wave32 [cu_mode]"), "X load");
  EXPECT_EQ(sequence(kLoad, "ordering=acquire scope=agent", "gfx1100 wave32 [cu_mode]"), "X glc vm gl1 gl0");
}

TEST(MemoryModel, SplitWorkGroups) {
  EXPECT_EQ(sequence(kLoad, "ordering=acquire scope=group", "gfx90a wave64 [tg_split]"), "X glc vm l1");
  EXPECT_EQ(sequence(kLoad, "ordering=acquire scope=group", "gfx942 wave64 [tg_split]"), "X sc0 vm inv sc0");
  EXPECT_EQ(sequence(kStore, "ordering=release scope=group", "gfx942 wave64 [tg_split]"), "vm lgkm X sc0");
}

TEST(MemoryModel, Gfx12DrainsBeforeEveryStoreOfSystemScope) {
  constexpr const char* header = "gfx1201 wave32";
  EXPECT_EQ(sequence(kStore, "cache_scope=3", header), "load store sample km X sys");
  EXPECT_EQ(sequence(kStore, "ordering=relaxed", header), "load store sample km X sys");
  EXPECT_EQ(sequence(kStore, "cache_scope=2", header), "X dev");
}

TEST(MemoryModel, Gfx12) {
  constexpr const char* header = "gfx1201 wave32";
  EXPECT_EQ(sequence(kStore, "is_volatile", header), "load store sample km X sys store");
  EXPECT_EQ(sequence(kLoad, "nontemporal", header), "X nt");
  EXPECT_EQ(sequence(kLoad, "ordering=acquire scope=group", header), "X se load inv se");
  EXPECT_EQ(sequence(kStore, "ordering=release", header),
            "wb sys load ds store sample load store sample km X sys");
  EXPECT_EQ(sequence(kAtomic, "ordering=acquire scope=agent", header), "X dev store inv dev");
  EXPECT_EQ(sequence("v1 = global_atomic_add_u32 v0, s[0:1], v1", "glc ordering=relaxed", header),
            "X return sys");
}

}  // namespace
}  // namespace lanewise::codegen
