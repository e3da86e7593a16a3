find_package(LLVM 22.1 REQUIRED CONFIG HINTS /usr/lib/llvm-22)
find_library(LANEWISE_ZLIB libz.a REQUIRED)
find_library(LANEWISE_ZSTD libzstd.a REQUIRED)

# The archives are named by path: LLVM's own targets would bring in shared libraries, such as Z3,
# that reading IR never calls.
set(archives BitReader AsmParser Core Remarks BitstreamReader BinaryFormat TargetParser Support Demangle)
list(TRANSFORM archives REPLACE ".+" "${LLVM_LIBRARY_DIR}/libLLVM\\0.a")

lanewise_folder(frontend_llvm USES support target isa ir frontend/common LINKS ${archives} ${LANEWISE_ZLIB} ${LANEWISE_ZSTD})
target_include_directories(lanewise_frontend_llvm SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS})
