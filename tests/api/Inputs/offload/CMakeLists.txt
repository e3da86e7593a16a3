cmake_minimum_required(VERSION 3.25)
set(CMAKE_CXX_COMPILER_WORKS ON)
project(offload CXX)
find_package(lanewise REQUIRED)

add_compile_options(-Werror -xhip -fPIC --offload-arch=gfx1100 -nogpuinc -nogpulib)
add_library(theirs STATIC kernel.cpp)
add_library(ours STATIC kernel.cpp)
lanewise_enable(ours STRICT OPTIONS --stats)

# This library's device code is compiled by the link of its user.
add_library(relocatable OBJECT kernel.cpp)
target_compile_options(relocatable PRIVATE -fgpu-rdc --offload-new-driver)
lanewise_enable(relocatable OPTIONS --stats)
add_library(user SHARED)
target_link_libraries(user PRIVATE relocatable)
target_link_options(user PRIVATE --offload-link)
