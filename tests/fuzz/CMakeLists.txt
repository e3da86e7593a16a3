option(LANEWISE_FUZZ "Link the fuzzers with libFuzzer; see the fuzz preset" OFF)

# Without libFuzzer they are still compiled, so that they keep up with the code.
function(lanewise_fuzzer name library)
  if(LANEWISE_FUZZ)
    add_executable(fuzz_${name} ${name}.cpp ${ARGN})
    target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  else()
    add_library(fuzz_${name} OBJECT ${name}.cpp)
  endif()
  target_include_directories(fuzz_${name} PRIVATE ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(fuzz_${name} PRIVATE ${library})
endfunction()

lanewise_fuzzer(code_object lanewise_object)
lanewise_fuzzer(assembly lanewise_isa)
lanewise_fuzzer(spirv lanewise_frontend_spirv)
lanewise_fuzzer(npy lanewise_support ${PROJECT_SOURCE_DIR}/src/options/npy.cpp ${PROJECT_SOURCE_DIR}/src/options/values.cpp)
