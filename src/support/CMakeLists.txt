find_package(Threads REQUIRED)

# Loading and relocating shared libraries takes longer than compiling a small kernel.
option(LANEWISE_STATIC "Link the program statically; sanitizers need this off" ON)

# Debian has no static library of fmt. The header-only mode is slower to compile, so only static builds use it.
add_library(lanewise_fmt INTERFACE)
target_link_libraries(lanewise_fmt INTERFACE $<IF:$<BOOL:${LANEWISE_STATIC}>,fmt::fmt-header-only,fmt::fmt>)

lanewise_folder(support LINKS Threads::Threads)
target_link_libraries(lanewise_support PUBLIC lanewise_fmt)
set_source_files_properties(version.cpp PROPERTIES COMPILE_DEFINITIONS LANEWISE_VERSION="${PROJECT_VERSION}")
