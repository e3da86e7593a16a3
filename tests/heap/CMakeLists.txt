# Only the runs: the program's operator new would replace the test's own.
lanewise_unit_test(heap USES support)
target_sources(heap_test PRIVATE ${PROJECT_SOURCE_DIR}/src/cli/heap/runs.cpp)
target_include_directories(heap_test PRIVATE ${PROJECT_SOURCE_DIR}/src/cli/heap)
