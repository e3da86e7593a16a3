# Profile-guided optimisation. `scripts/harness train-profile` writes lanewise.profdata, and only Clang 22 reads it.
# A function that has changed since then is compiled as if there were no profile.
set(LANEWISE_PROFILE use CACHE STRING "Profile-guided optimisation: use, generate or off")
if(NOT CMAKE_CXX_COMPILER_ID STREQUAL Clang OR NOT CMAKE_CXX_COMPILER_VERSION MATCHES "^22\\.")
  return()
endif()

# Local functions are known by their file's name without its folders, so the profile serves any checkout.
set(lanewise_short_names "SHELL:-mllvm -static-func-full-module-prefix=false")
if(LANEWISE_PROFILE STREQUAL generate)
  add_compile_options(-fprofile-generate ${lanewise_short_names})
  add_link_options(-fprofile-generate)
elseif(LANEWISE_PROFILE STREQUAL use)
  add_compile_options(-fprofile-use=${CMAKE_CURRENT_LIST_DIR}/lanewise.profdata ${lanewise_short_names}
                      -Wno-backend-plugin)
endif()

# Link-time optimisation, for the program and the library only. Objects hold machine code too, which is what the
# test programs link.
option(LANEWISE_LTO "Optimise the program and the library across files; needs lld" OFF)
if(LANEWISE_LTO AND LANEWISE_PROFILE STREQUAL use)
  set(lanewise_lto -flto=thin -ffat-lto-objects)
  set(lanewise_lto_link ${lanewise_lto} LINKER:--thinlto-cache-dir=${PROJECT_BINARY_DIR}/lto-cache
                        LINKER:--thinlto-cache-policy=cache_size_bytes=200m)
endif()
