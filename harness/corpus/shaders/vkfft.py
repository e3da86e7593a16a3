"""The shaders that VkFFT generates for an AMD GPU."""

import re
import tempfile
from collections.abc import Iterator
from pathlib import Path

from harness.common.process import run
from harness.corpus.shaders import rows

# One plan a line: name, then VkFFTConfiguration fields. Each pass of a plan is one module.
VKFFT = """
c2c_64 .FFTdim=1, .size={64}, .numberBatches=1024
c2c_1024 .FFTdim=1, .size={1024}
c2c_4096_lut .FFTdim=1, .size={4096}, .useLUT=1
c2c_1000 .FFTdim=1, .size={1000}
c2c_1001 .FFTdim=1, .size={1001}
c2c_243 .FFTdim=1, .size={243}, .numberBatches=256
c2c_1m .FFTdim=1, .size={1048576}
c2c_512_f64 .FFTdim=1, .size={512}, .doublePrecision=1
c2c_360_f64 .FFTdim=1, .size={360}, .doublePrecision=1
c2c_2048_f16 .FFTdim=1, .size={2048}, .halfPrecision=1
bluestein_509 .FFTdim=1, .size={509}
r2c_1920x1080 .FFTdim=2, .size={1920, 1080}, .performR2C=1
dct2_256x256 .FFTdim=2, .size={256, 256}, .performDCT=2
dct4_512 .FFTdim=1, .size={512}, .performDCT=4
"""

# VkFFT plans against a stand-in for Vulkan that has an AMD GPU's limits and executes nothing.
VKFFT_PLANNER = r"""
#include <vulkan/vulkan.h>
#include <stdlib.h>
static void describe(VkPhysicalDeviceProperties* p) {
  *p = (VkPhysicalDeviceProperties){.vendorID = 0x1002, .limits = {
      .maxComputeSharedMemorySize = 65536, .maxComputeWorkGroupInvocations = 1024,
      .maxComputeWorkGroupCount = {65535, 65535, 65535},
      .maxComputeWorkGroupSize = {1024, 1024, 1024}}};
}
#define vkGetPhysicalDeviceProperties(gpu, out) describe(out)
#define vkGetPhysicalDeviceMemoryProperties(gpu, out) (*(out) = (VkPhysicalDeviceMemoryProperties){ \
    .memoryTypeCount = 1, .memoryTypes = {{~0u}}, .memoryHeaps = {{1ull << 34}}})
#define vkGetBufferMemoryRequirements(dev, buf, out) (*(out) = (VkMemoryRequirements){1, 1, 1})
#define vkMapMemory(dev, mem, offset, size, flags, out) (*(out) = malloc(size), VK_SUCCESS)
#include "no_ops.h"

// This VkFFT fills in glslang's table of limits in a layout older than glslang 12's.
#include <glslang/Include/glslang_c_interface.h>
#include <glslang/Public/resource_limits_c.h>
static int parse(glslang_shader_t* shader, glslang_input_t input) {
  input.resource = glslang_default_resource();
  return glslang_shader_parse(shader, &input);
}
#define glslang_shader_parse(shader, input) parse(shader, *(input))
#include <vkFFT.h>

static void plan(const char* name, VkFFTConfiguration c) {
  static void* handle;
  static uint64_t bytes = 1u << 28;
  c.physicalDevice = (void*)&handle, c.device = (void*)&handle, c.queue = (void*)&handle;
  c.commandPool = (void*)&handle, c.fence = (void*)&handle, c.buffer = (void*)&handle;
  c.bufferSize = &bytes, c.makeForwardPlanOnly = c.saveApplicationToString = 1;
  VkFFTApplication app = {0};
  const VkFFTResult error = initializeVkFFT(&app, c);
  if (error) fprintf(stderr, "%s: VkFFT error %d\n", name, error), exit(1);
  for (unsigned axis = 0, pass = 0; axis < c.FFTdim; ++axis)
    for (unsigned i = 0; i < app.localFFTPlan->numAxisUploads[axis]; ++i) {
      const VkFFTAxis* kernel = &app.localFFTPlan->axes[axis][i];
      char path[256];
      snprintf(path, sizeof path, "%s.pass%u.spv", name, pass++);
      FILE* file = fopen(path, "wb");
      if (!file || !fwrite(kernel->binary, kernel->binarySize, 1, file) || fclose(file))
        perror(path), exit(1);
    }
}
int main(void) {
#include "plans.h"
}
"""
GLSLANG_LIBS = (
    "glslang MachineIndependent OSDependent OGLCompiler GenericCodeGen SPIRV "
    "glslang-default-resource-limits SPIRV-Tools-opt SPIRV-Tools stdc++ m"
)


def write_planner(work: Path) -> None:
    calls = set(re.findall(r"\b(vk[A-Z]\w+)\(", Path("/usr/include/vkFFT.h").read_text()))
    (work / "no_ops.h").write_text(
        "".join(f"#ifndef {call}\n#define {call}(...) VK_SUCCESS\n#endif\n" for call in calls)
    )
    (work / "plans.h").write_text(
        "".join(f'plan("{name}", (VkFFTConfiguration){{{fields}}});\n' for name, fields in rows(VKFFT))
    )
    (work / "planner.c").write_text(VKFFT_PLANNER)


def shaders() -> Iterator[tuple[str, bytes]]:
    libraries = ["-Wl,--start-group", *(f"-l{name}" for name in GLSLANG_LIBS.split()), "-Wl,--end-group"]
    with tempfile.TemporaryDirectory() as name:
        work = Path(name)
        write_planner(work)
        run("clang-22", "-w", "-DVKFFT_BACKEND=0", "planner.c", "-o", "planner", *libraries, cwd=work)
        run(work / "planner", cwd=work)
        for path in sorted(work.glob("*.spv")):
            yield path.stem, path.read_bytes()
