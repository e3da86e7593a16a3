// NOLINTBEGIN(readability-identifier-naming): clang wants HIP's names
struct dim3 {
  unsigned x, y, z;
};
extern "C" int hipLaunchKernel(const void*, dim3, dim3, void**, unsigned long, struct ihipStream_t*);
// NOLINTEND(readability-identifier-naming)
__attribute__((global)) void one(int* out) { *out = 1; }
