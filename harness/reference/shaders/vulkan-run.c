// Runs one compute shader on the first Vulkan device that is a CPU, for shader-reference.
//
//   vulkan-run SHADER.spv X Y Z PUSH_FILE [bN FILE | pOFFSET FILE]...
//
// bN binds a file's bytes as storage buffer N of set 0. pOFFSET writes their address into the push constants.
// Each file is updated in place.

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <vulkan/vulkan.h>

#define REQUIRE(condition) ((condition) ? (void)0 : (fprintf(stderr, "failed: %s\n", #condition), exit(1)))
#define CALL(call) REQUIRE((call) >= VK_SUCCESS)
#define TYPE(name) .sType = VK_STRUCTURE_TYPE_##name

enum { kMostBuffers = 32, kPushBytes = 256, kFirstBuffer = 6 };

typedef struct {
  VkBuffer handle;
  void* bytes;
  size_t size;
} Buffer;

static void* read_file(const char* path, size_t* size) {
  FILE* file = fopen(path, "rb");
  REQUIRE(file != NULL && fseek(file, 0, SEEK_END) == 0);
  *size = ftell(file);
  rewind(file);
  void* bytes = calloc(*size + kPushBytes, 1);
  REQUIRE(bytes != NULL && fread(bytes, 1, *size, file) == *size && fclose(file) == 0);
  return bytes;
}

/// With every feature but robust access.
static VkDevice open_device(void) {
  const VkApplicationInfo application = {TYPE(APPLICATION_INFO), .apiVersion = VK_API_VERSION_1_3};
  VkInstance instance;
  CALL(vkCreateInstance(&(VkInstanceCreateInfo){TYPE(INSTANCE_CREATE_INFO), .pApplicationInfo = &application},
                        NULL, &instance));
  VkPhysicalDevice all[16];
  uint32_t count = 16;
  CALL(vkEnumeratePhysicalDevices(instance, &count, all));
  VkPhysicalDeviceProperties properties = {0};
  while (count > 0 && properties.deviceType != VK_PHYSICAL_DEVICE_TYPE_CPU)
    vkGetPhysicalDeviceProperties(all[--count], &properties);
  REQUIRE(properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU);

  VkPhysicalDeviceVulkan13Features v13 = {TYPE(PHYSICAL_DEVICE_VULKAN_1_3_FEATURES)};
  VkPhysicalDeviceVulkan12Features v12 = {TYPE(PHYSICAL_DEVICE_VULKAN_1_2_FEATURES), &v13};
  VkPhysicalDeviceVulkan11Features v11 = {TYPE(PHYSICAL_DEVICE_VULKAN_1_1_FEATURES), &v12};
  VkPhysicalDeviceFeatures2 features = {TYPE(PHYSICAL_DEVICE_FEATURES_2), &v11};
  vkGetPhysicalDeviceFeatures2(all[count], &features);
  features.features.robustBufferAccess = VK_FALSE;
  const VkDeviceQueueCreateInfo queue = {TYPE(DEVICE_QUEUE_CREATE_INFO), .queueCount = 1,
                                         .pQueuePriorities = &(float){1}};
  const VkDeviceCreateInfo info = {TYPE(DEVICE_CREATE_INFO), &features, .queueCreateInfoCount = 1,
                                   .pQueueCreateInfos = &queue};
  VkDevice device;
  CALL(vkCreateDevice(all[count], &info, NULL, &device));
  return device;
}

/// A CPU device has one kind of memory, which the host sees.
static Buffer make_buffer(VkDevice device, const char* path) {
  Buffer buffer;
  void* contents = read_file(path, &buffer.size);
  const VkBufferCreateInfo info = {
      TYPE(BUFFER_CREATE_INFO), .size = buffer.size,
      .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT};
  CALL(vkCreateBuffer(device, &info, NULL, &buffer.handle));
  const VkMemoryAllocateFlagsInfo flags = {TYPE(MEMORY_ALLOCATE_FLAGS_INFO),
                                           .flags = VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT};
  VkDeviceMemory memory;
  CALL(vkAllocateMemory(device, &(VkMemoryAllocateInfo){TYPE(MEMORY_ALLOCATE_INFO), &flags, buffer.size},
                        NULL, &memory));
  CALL(vkBindBufferMemory(device, buffer.handle, memory, 0));
  CALL(vkMapMemory(device, memory, 0, VK_WHOLE_SIZE, 0, &buffer.bytes));
  memcpy(buffer.bytes, contents, buffer.size);
  free(contents);
  return buffer;
}

static VkDescriptorSet make_set(VkDevice device, VkDescriptorSetLayout* layout) {
  VkDescriptorSetLayoutBinding bindings[kMostBuffers];
  for (uint32_t i = 0; i < kMostBuffers; ++i)
    bindings[i] =
        (VkDescriptorSetLayoutBinding){i, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1, VK_SHADER_STAGE_COMPUTE_BIT};
  const VkDescriptorSetLayoutCreateInfo info = {TYPE(DESCRIPTOR_SET_LAYOUT_CREATE_INFO),
                                                .bindingCount = kMostBuffers, .pBindings = bindings};
  CALL(vkCreateDescriptorSetLayout(device, &info, NULL, layout));
  const VkDescriptorPoolCreateInfo pool = {
      TYPE(DESCRIPTOR_POOL_CREATE_INFO), .maxSets = 1, .poolSizeCount = 1,
      .pPoolSizes = &(VkDescriptorPoolSize){VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, kMostBuffers}};
  VkDescriptorSetAllocateInfo wanted = {TYPE(DESCRIPTOR_SET_ALLOCATE_INFO), .descriptorSetCount = 1,
                                        .pSetLayouts = layout};
  CALL(vkCreateDescriptorPool(device, &pool, NULL, &wanted.descriptorPool));
  VkDescriptorSet set;
  CALL(vkAllocateDescriptorSets(device, &wanted, &set));
  return set;
}

static void dispatch(VkDevice device, VkDescriptorSet set, VkDescriptorSetLayout set_layout, const char* push,
                     char** argv) {
  VkShaderModuleCreateInfo module = {TYPE(SHADER_MODULE_CREATE_INFO)};
  module.pCode = read_file(argv[1], &module.codeSize);
  const VkPipelineLayoutCreateInfo layout = {
      TYPE(PIPELINE_LAYOUT_CREATE_INFO), .setLayoutCount = 1, .pSetLayouts = &set_layout,
      .pushConstantRangeCount = 1,
      .pPushConstantRanges = &(VkPushConstantRange){VK_SHADER_STAGE_COMPUTE_BIT, 0, kPushBytes}};
  VkComputePipelineCreateInfo info = {TYPE(COMPUTE_PIPELINE_CREATE_INFO),
                                      .stage = {TYPE(PIPELINE_SHADER_STAGE_CREATE_INFO),
                                                .stage = VK_SHADER_STAGE_COMPUTE_BIT, .pName = "main"}};
  CALL(vkCreateShaderModule(device, &module, NULL, &info.stage.module));
  CALL(vkCreatePipelineLayout(device, &layout, NULL, &info.layout));
  VkPipeline pipeline;
  CALL(vkCreateComputePipelines(device, VK_NULL_HANDLE, 1, &info, NULL, &pipeline));

  VkCommandBufferAllocateInfo wanted = {TYPE(COMMAND_BUFFER_ALLOCATE_INFO), .commandBufferCount = 1};
  CALL(vkCreateCommandPool(device, &(VkCommandPoolCreateInfo){TYPE(COMMAND_POOL_CREATE_INFO)}, NULL,
                           &wanted.commandPool));
  VkCommandBuffer commands;
  CALL(vkAllocateCommandBuffers(device, &wanted, &commands));
  CALL(vkBeginCommandBuffer(commands, &(VkCommandBufferBeginInfo){TYPE(COMMAND_BUFFER_BEGIN_INFO)}));
  vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
  vkCmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_COMPUTE, info.layout, 0, 1, &set, 0, NULL);
  vkCmdPushConstants(commands, info.layout, VK_SHADER_STAGE_COMPUTE_BIT, 0, kPushBytes, push);
  vkCmdDispatch(commands, atoi(argv[2]), atoi(argv[3]), atoi(argv[4]));
  CALL(vkEndCommandBuffer(commands));
  VkQueue queue;
  vkGetDeviceQueue(device, 0, 0, &queue);
  const VkSubmitInfo submit = {TYPE(SUBMIT_INFO), .commandBufferCount = 1, .pCommandBuffers = &commands};
  CALL(vkQueueSubmit(queue, 1, &submit, VK_NULL_HANDLE));
  CALL(vkQueueWaitIdle(queue));
}

int main(int argc, char** argv) {
  const int count = (argc - kFirstBuffer) / 2;
  REQUIRE(argc >= kFirstBuffer && count <= kMostBuffers);
  VkDevice device = open_device();
  VkDescriptorSetLayout set_layout;
  VkDescriptorSet set = make_set(device, &set_layout);
  size_t push_size;
  char* push = read_file(argv[5], &push_size);
  Buffer buffers[kMostBuffers];
  for (int i = 0; i < count; ++i) {
    const char* place = argv[kFirstBuffer + 2 * i];
    const uint32_t number = atoi(place + 1);
    buffers[i] = make_buffer(device, argv[kFirstBuffer + 2 * i + 1]);
    if (place[0] == 'p') {
      const VkBufferDeviceAddressInfo info = {TYPE(BUFFER_DEVICE_ADDRESS_INFO), .buffer = buffers[i].handle};
      const VkDeviceAddress address = vkGetBufferDeviceAddress(device, &info);
      REQUIRE(number + sizeof address <= push_size);
      memcpy(push + number, &address, sizeof address);
      continue;
    }
    const VkWriteDescriptorSet write = {
        TYPE(WRITE_DESCRIPTOR_SET),
        .dstSet = set,
        .dstBinding = number,
        .descriptorCount = 1,
        .descriptorType = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER,
        .pBufferInfo = &(VkDescriptorBufferInfo){buffers[i].handle, 0, VK_WHOLE_SIZE}};
    vkUpdateDescriptorSets(device, 1, &write, 0, NULL);
  }
  dispatch(device, set, set_layout, push, argv);
  for (int i = 0; i < count; ++i) {
    FILE* file = fopen(argv[kFirstBuffer + 2 * i + 1], "wb");
    REQUIRE(file != NULL && fwrite(buffers[i].bytes, 1, buffers[i].size, file) == buffers[i].size);
    REQUIRE(fclose(file) == 0);
  }
  return 0;
}
