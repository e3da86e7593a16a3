// The program's operator new. A compile makes millions of small, short-lived objects, and with glibc's malloc
// it takes about a fifth longer. Debian has no static library of a quicker allocator that also starts
// quickly. This one keeps a free list for each small size and thread, uses huge pages, and gives nothing back
// to the system, so it suits a process that soon ends. The library leaves allocation to its host.

#include <malloc.h>

#include <algorithm>
#include <cstdlib>
#include <new>
#include <utility>

#include "runs.h"

namespace lanewise::heap {
namespace {

constexpr size_t kAlignment = __STDCPP_DEFAULT_NEW_ALIGNMENT__;
// Larger blocks take whole units. A higher bound would strand more memory in free lists, and a lower one
// would lose more to rounding and take the lock more often.
constexpr size_t kLargestSmall = 2048;
// The least size of a run that is cut into small blocks. These arbitrary bounds trade taking the lock against
// unused blocks.
constexpr size_t kFewestUnits = 4;
constexpr size_t kFewestBlocks = 8;

/// Size classes are 16 bytes apart up to 128, and then four to each doubling. Class 0 marks a large block.
constexpr unsigned class_of(size_t bytes) { return bin_of((bytes - (bytes != 0 ? 1 : 0)) / kAlignment) + 1; }
constexpr size_t size_of(unsigned size_class) { return least_size_in(size_class) * kAlignment; }

constexpr unsigned kClasses = class_of(kLargestSmall) + 1;
static_assert(size_of(kClasses - 1) == kLargestSmall && size_of(class_of(129)) == 160);

constexpr auto kClassesBySixteens = [] {
  std::array<uint8_t, kLargestSmall / kAlignment + 1> classes{};
  for (size_t index = 0; index < classes.size(); ++index) classes[index] = class_of(index * kAlignment);
  return classes;
}();

struct FreeBlock {
  FreeBlock* next;
};

/// One thread's blocks of one size class: a free list, and the rest of the newest run.
struct SizeClass {
  FreeBlock* freed;
  std::byte* unused;
  std::byte* end;
};

constinit Runs runs;
thread_local std::array<SizeClass, kClasses> size_classes;

[[gnu::constructor(101)]] void reserve() { runs.reserve(); }

void* from_malloc(size_t bytes, size_t alignment) {
  void* block = memalign(alignment, bytes);
  if (block == nullptr) throw std::bad_alloc();
  return block;
}

[[gnu::noinline]] void* allocate_large(size_t bytes) {
  void* block = runs.take((bytes - 1) / kUnit + 1);
  return block != nullptr ? block : from_malloc(bytes, kAlignment);
}

[[gnu::noinline]] void* take_unused(unsigned size_class) {
  SizeClass& blocks = size_classes[size_class];
  const size_t bytes = size_of(size_class);
  if (static_cast<size_t>(blocks.end - blocks.unused) < bytes) {
    const size_t units = std::max(kFewestUnits, kFewestBlocks * bytes / kUnit);
    auto* run = static_cast<std::byte*>(runs.take(units, size_class));
    if (run == nullptr) return from_malloc(bytes, kAlignment);
    blocks.unused = run;
    blocks.end = run + units * kUnit;
  }
  return std::exchange(blocks.unused, blocks.unused + bytes);
}

void* allocate(size_t bytes) {
  if (bytes > kLargestSmall) return allocate_large(bytes);
  const unsigned size_class = kClassesBySixteens[(bytes + kAlignment - 1) / kAlignment];
  FreeBlock*& freed = size_classes[size_class].freed;
  return freed != nullptr ? std::exchange(freed, freed->next) : take_unused(size_class);
}

void release(void* block) {
  if (!runs.holds(block)) return std::free(block);
  const unsigned size_class = runs.label_of(block);
  if (size_class == 0) return runs.give_back(block);
  FreeBlock*& freed = size_classes[size_class].freed;
  freed = new (block) FreeBlock{freed};
}

}  // namespace
}  // namespace lanewise::heap

namespace heap = lanewise::heap;

// The standard library's other forms call these.
void* operator new(size_t bytes) { return heap::allocate(bytes); }
void* operator new(size_t bytes, std::align_val_t alignment) {
  const auto wanted = static_cast<size_t>(alignment);
  return wanted <= heap::kAlignment ? heap::allocate(bytes) : heap::from_malloc(bytes, wanted);
}
void operator delete(void* block) noexcept { heap::release(block); }
void operator delete(void* block, size_t /*bytes*/) noexcept { heap::release(block); }
void operator delete(void* block, std::align_val_t /*alignment*/) noexcept { heap::release(block); }
void operator delete(void* block, size_t /*bytes*/, std::align_val_t /*alignment*/) noexcept {
  heap::release(block);
}
