# What `cmake --install` puts in place, and the Debian package that `cpack` makes of it.
include(CMakePackageConfigHelpers)
set(here ${CMAKE_CURRENT_BINARY_DIR})

install(TARGETS lanewise)
install(TARGETS lanewise-device DESTINATION ${CMAKE_INSTALL_LIBEXECDIR}/lanewise)
install(TARGETS lanewise_shared EXPORT lanewise)
install(FILES ../include/lanewise.h TYPE INCLUDE)
install(DIRECTORY ../docs ../examples TYPE DOC USE_SOURCE_PERMISSIONS PATTERN __pycache__ EXCLUDE)
install(FILES ../README.md ../CHANGELOG.md ../CONTRIBUTING.md TYPE DOC)
install(FILES ../LICENSE TYPE DOC RENAME copyright)

file(RELATIVE_PATH program ${CMAKE_INSTALL_FULL_LIBEXECDIR}/lanewise ${CMAKE_INSTALL_FULL_BINDIR}/lanewise)
foreach(name lld clang-linker-wrapper)
  file(CREATE_LINK ${program} ${here}/${name} SYMBOLIC)
  install(FILES ${here}/${name} DESTINATION ${CMAKE_INSTALL_LIBEXECDIR}/lanewise)
endforeach()

set(cmake_folder ${CMAKE_INSTALL_LIBDIR}/cmake/lanewise)
install(EXPORT lanewise NAMESPACE lanewise:: FILE lanewise-targets.cmake DESTINATION ${cmake_folder})
write_basic_package_version_file(lanewise-config-version.cmake COMPATIBILITY AnyNewerVersion)
file(RELATIVE_PATH libexec_from_cmake ${CMAKE_INSTALL_FULL_LIBDIR}/cmake/lanewise ${CMAKE_INSTALL_FULL_LIBEXECDIR})
configure_file(lanewise-config.cmake.in lanewise-config.cmake @ONLY)
install(FILES ${here}/lanewise-config.cmake ${here}/lanewise-config-version.cmake DESTINATION ${cmake_folder})

# Paths start from the file's own place, so `cmake --install --prefix` may choose any.
file(RELATIVE_PATH include_from_lib ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(lanewise.pc.in lanewise.pc @ONLY)
install(FILES ${here}/lanewise.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

add_custom_command(OUTPUT lanewise.1 DEPENDS lanewise Manual.cmake lanewise.1.in VERBATIM
  COMMAND ${CMAKE_COMMAND} -DPROGRAM=$<TARGET_FILE:lanewise> -DVERSION=${PROJECT_VERSION}
          -P ${CMAKE_CURRENT_SOURCE_DIR}/Manual.cmake)
install(FILES ${here}/lanewise.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)

# The notices of all that the program and the library link statically or compile from headers.
set(notices llvm-22-dev spirv-tools spirv-headers libfmt-dev libcli11-dev nlohmann-json3-dev libmsgpack-cxx-dev
            zlib1g-dev libzstd-dev libc6-dev linux-libc-dev libhsa-runtime-dev libdrm-dev
            libstdc++6)  # GCC has one file, which covers libgcc too.
list(TRANSFORM notices REPLACE ".+" /usr/share/doc/\\0/copyright)
# LLVM's support library holds the code of others. Debian's file omits two notices, and the text of the BSD licence.
list(APPEND notices /usr/include/llvm-22/llvm/Support/ConvertUTF.h /usr/include/llvm-22/llvm/Support/xxhash.h
                    /usr/share/common-licenses/BSD)
if(DEFINED LANEWISE_NOTICES)
  set(notices ${LANEWISE_NOTICES})
endif()
add_custom_command(OUTPUT THIRD-PARTY-NOTICES DEPENDS lanewise Notices.cmake VERBATIM
  COMMAND ${CMAKE_COMMAND} "-DFILES=${notices}" -P ${CMAKE_CURRENT_SOURCE_DIR}/Notices.cmake)
install(FILES ${here}/THIRD-PARTY-NOTICES TYPE DOC)

# Builds all that `cmake --install` needs, and no tests.
add_custom_target(installable ALL DEPENDS lanewise.1 THIRD-PARTY-NOTICES)
add_dependencies(installable lanewise lanewise_shared)

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The lanewise authors")
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR})
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_COMPRESSION_TYPE zstd)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY ">=")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "clang-22, lld-22, python3, python3-numpy")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
  "lanewise compiles LLVM IR to HSA code objects, checks them and runs them,
or whole HIP programs, on the CPU. This package holds the program, the C library and the Python package.")
include(CPack)
