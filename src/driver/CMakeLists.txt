find_package(CLI11 REQUIRED)

lanewise_folder(driver USES support target ir frontend/llvm frontend/spirv opt legalize mir codegen object)

add_executable(lanewise-pass main.cpp)
target_link_libraries(lanewise-pass PRIVATE lanewise_driver CLI11::CLI11)
set_target_properties(lanewise-pass PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
set_source_files_properties(main.cpp PROPERTIES COMPILE_OPTIONS -O0)
