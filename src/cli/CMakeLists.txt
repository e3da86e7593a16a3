lanewise_folder(cli USES support target driver explain check emulator device options EXCEPT heap)
include(hip5/Embed.cmake)
file(RELATIVE_PATH libexec ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBEXECDIR})
set_source_files_properties(exec_command.cpp PROPERTIES COMPILE_DEFINITIONS LANEWISE_LIBEXEC_FROM_BIN="${libexec}")

add_executable(lanewise main.cpp)
target_link_libraries(lanewise PRIVATE lanewise_cli)
add_dependencies(lanewise lanewise-device)
set_target_properties(lanewise PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_compile_options(lanewise PRIVATE ${lanewise_lto})
target_link_options(lanewise PRIVATE -Wl,--gc-sections ${lanewise_lto_link})

# `clang -foffload-lto -B build/libexec/lanewise` runs the program under these names.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/libexec/lanewise)
foreach(name lld clang-linker-wrapper)
  file(CREATE_LINK ../../lanewise ${PROJECT_BINARY_DIR}/libexec/lanewise/${name} SYMBOLIC)
endforeach()

if(LANEWISE_STATIC)
  target_link_options(lanewise PRIVATE -static)
  target_sources(lanewise PRIVATE heap/heap.cpp heap/runs.cpp)
endif()
lanewise_depend_on_profile(lanewise)
