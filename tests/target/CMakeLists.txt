find_package(LLVM 22.1 REQUIRED CONFIG HINTS /usr/lib/llvm-22)

lanewise_unit_test(target USES target LINKS LLVM)
target_include_directories(target_test SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS})
