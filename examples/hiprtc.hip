// Compiles a kernel at run time: hipRTC is the front end, and lanewise the back end.
// docs/hip-and-opencl.md has the command that builds and runs this.

#include <hip/hip_runtime.h>
#include <hip/hiprtc.h>
#include <lanewise.h>

#include <cstdio>
#include <cstdlib>
#include <string>

// The header of HIP 5.2, which Debian 12 has, lacks these two.
extern "C" hiprtcResult hiprtcGetBitcodeSize(hiprtcProgram program, size_t* size);
extern "C" hiprtcResult hiprtcGetBitcode(hiprtcProgram program, char* bitcode);

constexpr const char* kSource = R"(
extern "C" __global__ void roots(float* y) {
  unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  y[i] = cbrtf(i * i * i);
})";

void require(int status, const char* what) {
  if (status == 0) return;
  std::fprintf(stderr, "%s failed with %d\n", what, status);
  std::exit(1);
}

// With -fgpu-rdc, hipRTC stops at bitcode, which holds what it needs of the device library.
std::string bitcode_of(const char* source, const std::string& target) {
  hiprtcProgram program;
  require(hiprtcCreateProgram(&program, source, "roots.hip", 0, nullptr, nullptr), "hiprtcCreateProgram");
  const std::string architecture = "--offload-arch=" + target;
  const char* options[] = {"-fgpu-rdc", architecture.c_str()};
  require(hiprtcCompileProgram(program, 2, options), "hiprtcCompileProgram");
  size_t size;
  require(hiprtcGetBitcodeSize(program, &size), "hiprtcGetBitcodeSize");
  std::string bitcode(size, '\0');
  require(hiprtcGetBitcode(program, &bitcode[0]), "hiprtcGetBitcode");
  hiprtcDestroyProgram(&program);
  return bitcode;
}

int main() {
  hipDeviceProp_t device;
  require(hipGetDeviceProperties(&device, 0), "hipGetDeviceProperties");
  const std::string target = device.gcnArchName, bitcode = bitcode_of(kSource, target);

  const char* options[] = {"-mcpu", target.c_str(), nullptr};
  lanewise_result* compiled = lanewise_compile(bitcode.data(), bitcode.size(), options);
  require(lanewise_status(compiled), lanewise_message(compiled));
  hipModule_t module;
  require(hipModuleLoadData(&module, lanewise_part(compiled, "output", nullptr)), "hipModuleLoadData");

  hipFunction_t kernel;
  require(hipModuleGetFunction(&kernel, module, "roots"), "hipModuleGetFunction");
  float* y;
  require(hipMallocManaged(&y, 128 * sizeof(float)), "hipMallocManaged");
  void* arguments[] = {&y};
  require(hipModuleLaunchKernel(kernel, 2, 1, 1, 64, 1, 1, 0, nullptr, arguments, nullptr), "the launch");
  require(hipDeviceSynchronize(), "the kernel");
  std::printf("y = %.4g %.4g %.4g ... %.4g\n", y[0], y[1], y[2], y[127]);

  require(hipModuleUnload(module), "hipModuleUnload");
  lanewise_free(compiled);
}
