// aco-stats: compile time and code statistics of Mesa's RADV/ACO for SPIR-V compute shaders.
// It runs on RADV's null device, so it needs no GPU.
//
// Needs: mesa-vulkan-drivers libvulkan-dev spirv-headers
// Build: g++ -std=c++20 -O2 -o aco-stats aco-stats.cpp -lvulkan
//
// "cpu_ms" is the process CPU time of vkCreateComputePipelines (SPIR-V to NIR, NIR passes and the
// back end), best of --runs, with caches and statistics off; one more compile gathers the
// statistics. Robust buffer access is off. Specialisation constants keep their defaults, so freeze
// them first (spirv-opt --set-spec-const-default-value=... --freeze-spec-const).
// The statistics are the driver's own: "vgprs" is rounded up to the allocation granule, and ACO's
// "sgprs" is always 128 from gfx10 on.
// To measure another Mesa, such as 25.0 from bookworm-backports, unpack its mesa-vulkan-drivers,
// libdrm2 and libdrm-amdgpu1 with dpkg -x, name its radeon_icd.json in VK_DRIVER_FILES and
// put its library folder on LD_LIBRARY_PATH.

#include <vulkan/vulkan.h>

#include <algorithm>
#include <cctype>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <filesystem>
#include <fstream>
#include <limits>
#include <map>
#include <span>
#include <spirv/unified1/spirv.hpp>
#include <stdexcept>
#include <string>
#include <vector>

namespace {

constexpr const char* kUsage =
    R"(usage: aco-stats [OPTION]... FILE.spv...      prints one JSON line a file
  --family NAME  RADV's name for the GPU (default navi21); gfx1100 is "gfx1100"
                 in Mesa 22.3 and "navi31" in Mesa 25.0
  --wave 32|64   subgroup size (default 32)
  --runs N       timed compiles of each file (default 3)
  --llvm         use RADV's LLVM back end instead of ACO
  --asm          add the disassembly as "asm"
)";

struct Options {
  std::string family = "navi21";
  uint32_t wave = 32;
  int runs = 3;
  bool llvm = false;
  bool assembly = false;
  std::vector<std::string> files;
};

void check(VkResult result, const std::string& what) {
  if (result < 0) throw std::runtime_error(what + " failed: VkResult " + std::to_string(result));
}

// Vulkan's two-call idiom: ask for the count, then for the items.
template <class T, class Query, class... Args>
std::vector<T> enumerate(T blank, Query query, Args... args) {
  uint32_t count = 0;
  check(query(args..., &count, nullptr), "enumeration");
  std::vector<T> items(count, blank);
  check(query(args..., &count, items.data()), "enumeration");
  return items;
}

std::string quote(const std::string& text) {
  std::string out = "\"";
  for (unsigned char c : text) {
    char escape[8];
    std::snprintf(escape, sizeof escape, c < 0x20 ? "\\u%04x" : "\\%c", c);
    out += c < 0x20 || c == '"' || c == '\\' ? std::string(escape) : std::string(1, c);
  }
  return out + '"';
}

// "Subgroups per SIMD" becomes "subgroups_per_simd".
std::string snake_case(std::string name) {
  for (char& c : name) c = std::isalnum(c) ? std::tolower(c) : '_';
  return name;
}

double cpu_ms() {
  timespec now;
  clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
  return now.tv_sec * 1e3 + now.tv_nsec / 1e6;
}

// A module and what a pipeline layout needs to know of it. The module must pass spirv-val.
struct Shader {
  std::vector<uint32_t> words;
  std::string entry;
  std::vector<std::vector<VkDescriptorSetLayoutBinding>> sets;
};

VkDescriptorType descriptor_type(std::span<const uint32_t> type, bool storage_buffer) {
  switch (type[0] & spv::OpCodeMask) {
    case spv::OpTypeStruct:
      return storage_buffer ? VK_DESCRIPTOR_TYPE_STORAGE_BUFFER : VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER;
    case spv::OpTypeSampler: return VK_DESCRIPTOR_TYPE_SAMPLER;
    case spv::OpTypeSampledImage: return VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER;
    case spv::OpTypeImage: {
      const bool storage = type[7] == 2;
      if (type[3] != spv::DimBuffer)
        return storage ? VK_DESCRIPTOR_TYPE_STORAGE_IMAGE : VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE;
      return storage ? VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER : VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER;
    }
    default: throw std::runtime_error("unsupported descriptor type");
  }
}

Shader load_shader(const std::string& path) {
  constexpr size_t kHeaderWords = 5;
  constexpr uint32_t kUnsizedArrayLength = 16;
  Shader shader;
  auto& words = shader.words;
  words.resize(std::filesystem::file_size(path) / 4);
  std::ifstream(path, std::ios::binary).read(reinterpret_cast<char*>(words.data()), words.size() * 4);
  if (words.size() < kHeaderWords || words[0] != spv::MagicNumber)
    throw std::runtime_error("not a SPIR-V module");

  std::map<uint32_t, std::span<const uint32_t>> defs;            // by result id
  std::map<uint32_t, std::map<uint32_t, uint32_t>> decorations;  // by target, then by kind
  for (size_t at = kHeaderWords, size; at < words.size(); at += size) {
    size = words[at] >> spv::WordCountShift;
    if (size == 0 || at + size > words.size()) throw std::runtime_error("truncated SPIR-V module");
    const std::span<const uint32_t> inst(&words[at], size);
    const uint32_t op = inst[0] & spv::OpCodeMask;
    if (op == spv::OpEntryPoint && inst[1] == spv::ExecutionModelGLCompute) {
      shader.entry = reinterpret_cast<const char*>(&inst[3]);
    } else if (op == spv::OpDecorate) {
      decorations[inst[1]][inst[2]] = size > 3 ? inst[3] : 0;
    } else if (op >= spv::OpTypeImage && op <= spv::OpTypePointer) {
      defs[inst[1]] = inst;
    } else if (op == spv::OpConstant || op == spv::OpSpecConstant) {
      defs[inst[2]] = inst;
    } else if (op == spv::OpVariable && decorations[inst[2]].contains(spv::DecorationBinding)) {
      auto type = defs.at(defs.at(inst[1])[3]);
      uint32_t count = 1;
      const uint32_t type_op = type[0] & spv::OpCodeMask;
      if (type_op == spv::OpTypeArray || type_op == spv::OpTypeRuntimeArray) {
        count = type_op == spv::OpTypeArray ? defs.at(type[3])[3] : kUnsizedArrayLength;
        type = defs.at(type[2]);
      }
      const bool storage_buffer = inst[3] == spv::StorageClassStorageBuffer ||
                                  decorations[type[1]].contains(spv::DecorationBufferBlock);
      const uint32_t set = decorations[inst[2]][spv::DecorationDescriptorSet];
      const uint32_t binding = decorations[inst[2]][spv::DecorationBinding];
      if (set >= shader.sets.size()) shader.sets.resize(set + 1);
      // Several variables may alias one binding.
      if (!std::ranges::count(shader.sets[set], binding, &VkDescriptorSetLayoutBinding::binding))
        shader.sets[set].push_back(
            {binding, descriptor_type(type, storage_buffer), count, VK_SHADER_STAGE_COMPUTE_BIT});
    }
  }
  if (shader.entry.empty()) throw std::runtime_error("no compute entry point");
  return shader;
}

// RADV's null device. Its Vulkan objects, pipelines apart, last as long as the process.
class Radv {
 public:
  explicit Radv(const Options& options) : options_(options) {
    const char* extra_debug = std::getenv("RADV_DEBUG");
    const std::string debug = options.llvm ? "nocache,llvm," : "nocache,";
    setenv("RADV_DEBUG", (debug + (extra_debug ? extra_debug : "")).c_str(), 1);
    setenv("RADV_FORCE_FAMILY", options.family.c_str(), 1);
    setenv("MESA_SHADER_CACHE_DISABLE", "true", 1);
    setenv("VK_LOADER_DRIVERS_SELECT", "radeon*", 1);
    create_device(find_device());
  }

  // Returns the JSON members that describe the shader.
  std::string measure(const Shader& shader) const {
    const VkShaderModuleCreateInfo module_info{.sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                                               .codeSize = shader.words.size() * 4,
                                               .pCode = shader.words.data()};
    const VkPipelineShaderStageRequiredSubgroupSizeCreateInfo wave{
        .sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO,
        .requiredSubgroupSize = options_.wave};
    VkComputePipelineCreateInfo info{.sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
                                     .stage = {.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                                               .pNext = &wave,
                                               .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                                               .pName = shader.entry.c_str()},
                                     .layout = create_layout(shader)};
    check(vkCreateShaderModule(device_, &module_info, nullptr, &info.stage.module), "shader module");

    double best = std::numeric_limits<double>::max();
    for (int run = 0; run < options_.runs; ++run) {
      const double start = cpu_ms();
      const VkPipeline pipeline = compile(info);
      best = std::min(best, cpu_ms() - start);
      vkDestroyPipeline(device_, pipeline, nullptr);
    }

    info.flags = VK_PIPELINE_CREATE_CAPTURE_STATISTICS_BIT_KHR;
    if (options_.assembly) info.flags |= VK_PIPELINE_CREATE_CAPTURE_INTERNAL_REPRESENTATIONS_BIT_KHR;
    const VkPipeline pipeline = compile(info);
    const std::string json =
        ",\"driver\":" + quote(driver_.driverInfo) + ",\"family\":" + quote(options_.family) +
        ",\"backend\":" + quote(options_.llvm ? "llvm" : "aco") +
        ",\"wave\":" + std::to_string(options_.wave) + ",\"cpu_ms\":" + std::to_string(best) +
        statistics(pipeline) + (options_.assembly ? disassembly(pipeline) : "");
    vkDestroyPipeline(device_, pipeline, nullptr);
    return json;
  }

 private:
  VkPhysicalDevice find_device() {
    const VkApplicationInfo app{.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                .apiVersion = VK_API_VERSION_1_3};
    const VkInstanceCreateInfo info{.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                    .pApplicationInfo = &app};
    VkInstance instance;
    check(vkCreateInstance(&info, nullptr, &instance), "vkCreateInstance");
    for (auto gpu : enumerate(VkPhysicalDevice{}, vkEnumeratePhysicalDevices, instance)) {
      VkPhysicalDeviceProperties2 all{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, &driver_};
      vkGetPhysicalDeviceProperties2(gpu, &all);
      push_constant_bytes_ = all.properties.limits.maxPushConstantsSize;
      if (driver_.driverID == VK_DRIVER_ID_MESA_RADV) return gpu;
    }
    throw std::runtime_error("no RADV device");
  }

  void create_device(VkPhysicalDevice gpu) {
    VkPhysicalDevicePipelineExecutablePropertiesFeaturesKHR executables{
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PIPELINE_EXECUTABLE_PROPERTIES_FEATURES_KHR};
    VkPhysicalDeviceVulkan13Features v13{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES, &executables};
    VkPhysicalDeviceVulkan12Features v12{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES, &v13};
    VkPhysicalDeviceVulkan11Features v11{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_FEATURES, &v12};
    VkPhysicalDeviceFeatures2 features{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2, &v11};
    vkGetPhysicalDeviceFeatures2(gpu, &features);
    features.features.robustBufferAccess = v13.robustImageAccess = VK_FALSE;

    const float priority = 1;
    const VkDeviceQueueCreateInfo queue{
        .sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, .queueCount = 1, .pQueuePriorities = &priority};
    const char* extension = VK_KHR_PIPELINE_EXECUTABLE_PROPERTIES_EXTENSION_NAME;
    const VkDeviceCreateInfo info{.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                  .pNext = &features,
                                  .queueCreateInfoCount = 1,
                                  .pQueueCreateInfos = &queue,
                                  .enabledExtensionCount = 1,
                                  .ppEnabledExtensionNames = &extension};
    check(vkCreateDevice(gpu, &info, nullptr, &device_), "vkCreateDevice");
  }

  VkPipelineLayout create_layout(const Shader& shader) const {
    std::vector<VkDescriptorSetLayout> sets;
    for (const auto& bindings : shader.sets) {
      const VkDescriptorSetLayoutCreateInfo info{.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
                                                 .bindingCount = static_cast<uint32_t>(bindings.size()),
                                                 .pBindings = bindings.data()};
      check(vkCreateDescriptorSetLayout(device_, &info, nullptr, &sets.emplace_back()), "set layout");
    }
    const VkPushConstantRange push{VK_SHADER_STAGE_COMPUTE_BIT, 0, push_constant_bytes_};
    const VkPipelineLayoutCreateInfo info{.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                                          .setLayoutCount = static_cast<uint32_t>(sets.size()),
                                          .pSetLayouts = sets.data(),
                                          .pushConstantRangeCount = 1,
                                          .pPushConstantRanges = &push};
    VkPipelineLayout layout;
    check(vkCreatePipelineLayout(device_, &info, nullptr, &layout), "pipeline layout");
    return layout;
  }

  VkPipeline compile(const VkComputePipelineCreateInfo& info) const {
    VkPipeline pipeline;
    check(vkCreateComputePipelines(device_, VK_NULL_HANDLE, 1, &info, nullptr, &pipeline), "pipeline");
    return pipeline;
  }

  std::string statistics(VkPipeline pipeline) const {
    const auto query = reinterpret_cast<PFN_vkGetPipelineExecutableStatisticsKHR>(
        vkGetDeviceProcAddr(device_, "vkGetPipelineExecutableStatisticsKHR"));
    const VkPipelineExecutableInfoKHR info{VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_INFO_KHR, nullptr, pipeline};
    const VkPipelineExecutableStatisticKHR blank{VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_STATISTIC_KHR};
    std::string json;
    for (const auto& stat : enumerate(blank, query, device_, &info))
      if (!snake_case(stat.name).ends_with("hash"))  // RADV reports only u64 values.
        json += "," + quote(snake_case(stat.name)) + ":" + std::to_string(stat.value.u64);
    return json;
  }

  std::string disassembly(VkPipeline pipeline) const {
    const auto query = reinterpret_cast<PFN_vkGetPipelineExecutableInternalRepresentationsKHR>(
        vkGetDeviceProcAddr(device_, "vkGetPipelineExecutableInternalRepresentationsKHR"));
    const VkPipelineExecutableInfoKHR info{VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_INFO_KHR, nullptr, pipeline};
    const VkPipelineExecutableInternalRepresentationKHR blank{
        VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_INTERNAL_REPRESENTATION_KHR};
    auto forms = enumerate(blank, query, device_, &info);
    std::string text;
    for (auto& form : forms) {
      if (std::strcmp(form.name, "Assembly") != 0) continue;
      text.resize(form.dataSize);
      form.pData = text.data();
    }
    uint32_t count = forms.size();
    check(query(device_, &info, &count, forms.data()), "disassembly");
    return ",\"asm\":" + quote(text.c_str());
  }

  const Options& options_;
  // NOLINTNEXTLINE(bugprone-invalid-enum-default-initialization): the driver fills it
  VkPhysicalDeviceDriverProperties driver_{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DRIVER_PROPERTIES};
  uint32_t push_constant_bytes_ = 0;
  VkDevice device_ = VK_NULL_HANDLE;
};

[[noreturn]] void usage(int status) {
  std::fputs(kUsage, status ? stderr : stdout);
  std::exit(status);
}

Options parse_options(int argc, char** argv) {
  Options options;
  for (int i = 1; i < argc; ++i) {
    const std::string arg = argv[i];
    const bool has_value = i + 1 < argc;
    if (arg == "--help")
      usage(0);
    else if (arg == "--family" && has_value)
      options.family = argv[++i];
    else if (arg == "--wave" && has_value)
      options.wave = std::stoi(argv[++i]);
    else if (arg == "--runs" && has_value)
      options.runs = std::stoi(argv[++i]);
    else if (arg == "--llvm")
      options.llvm = true;
    else if (arg == "--asm")
      options.assembly = true;
    else if (arg.starts_with("-"))
      usage(2);
    else
      options.files.push_back(arg);
  }
  if (options.files.empty() || options.runs < 1 || (options.wave != 32 && options.wave != 64)) usage(2);
  return options;
}

}  // namespace

int main(int argc, char** argv) try {
  const Options options = parse_options(argc, argv);
  const Radv radv(options);
  int status = 0;
  for (const std::string& file : options.files) {
    std::string members;
    try {
      members = radv.measure(load_shader(file));
    } catch (const std::exception& error) {
      members = ",\"error\":" + quote(error.what());
      status = 1;
    }
    std::printf("{\"file\":%s%s}\n", quote(file).c_str(), members.c_str());
    std::fflush(stdout);
  }
  return status;
} catch (const std::exception& error) {
  std::fprintf(stderr, "aco-stats: %s\n", error.what());
  return 1;
}
