cmake_minimum_required(VERSION 3.25)
project(lanewise VERSION 0.1.0 LANGUAGES C CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
option(LANEWISE_TESTS "Build the tests" ON)

find_package(fmt REQUIRED)
include(cmake/Folders.cmake)

foreach(folder support target isa object ir frontend/llvm opt mir codegen check emulator driver cli)
  add_subdirectory(src/${folder})
endforeach()

if(LANEWISE_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
