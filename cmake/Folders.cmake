# The std::stable_sort of libstdc++ 12 calls a function that it deprecates itself.
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers -Wno-deprecated-declarations
                    -ffunction-sections -fdata-sections)

# Objects that were made with different profiles cannot be optimised together.
function(lanewise_depend_on_profile target)
  get_target_property(sources ${target} SOURCES)
  set_source_files_properties(${sources} PROPERTIES OBJECT_DEPENDS ${PROJECT_SOURCE_DIR}/cmake/lanewise.profdata)
endfunction()

# Makes the current folder's sources the library lanewise_NAME.
#
#   lanewise_folder(NAME [USES folder...] [LINKS library...])
#
# A folder's include path holds only itself and what it USES, so a header from any other
# folder is not found: the build enforces the layering of docs/architecture.md.
function(lanewise_folder name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "USES;LINKS")
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
  add_library(lanewise_${name} STATIC ${sources})
  if(NOT name MATCHES "^(check|emulator|explain|cli)$")
    target_compile_options(lanewise_${name} PRIVATE ${lanewise_lto})
  endif()
  lanewise_depend_on_profile(lanewise_${name})

  file(RELATIVE_PATH path ${PROJECT_SOURCE_DIR}/src ${CMAKE_CURRENT_SOURCE_DIR})
  set(view ${PROJECT_BINARY_DIR}/include/${name})
  cmake_path(GET path PARENT_PATH parent)
  file(MAKE_DIRECTORY ${view}/${parent})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR} ${view}/${path} SYMBOLIC)
  target_include_directories(lanewise_${name} PUBLIC ${view})

  list(TRANSFORM arg_USES PREPEND lanewise_)
  target_link_libraries(lanewise_${name} PUBLIC ${arg_USES} PRIVATE ${arg_LINKS})
endfunction()

# Makes the current folder's sources the GoogleTest program NAME_test.
#
#   lanewise_unit_test(NAME [USES folder...] [LINKS library...])
function(lanewise_unit_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "USES;LINKS")
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  add_executable(${name}_test ${sources})
  target_compile_options(${name}_test PRIVATE -O0)
  list(TRANSFORM arg_USES PREPEND lanewise_)
  target_link_libraries(${name}_test PRIVATE ${arg_USES} ${arg_LINKS} GTest::gmock GTest::gtest_main)
  add_test(NAME ${name} COMMAND ${name}_test)
endfunction()
