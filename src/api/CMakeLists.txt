file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(lanewise_shared SHARED ${sources})
add_library(lanewise::lanewise ALIAS lanewise_shared)
set(uses support driver explain check emulator options)
lanewise_restrict_includes(lanewise_shared ${uses})
list(TRANSFORM uses PREPEND lanewise_)
target_link_libraries(lanewise_shared PRIVATE ${uses})
target_include_directories(lanewise_shared PUBLIC
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)

# nodelete: tables that are made on first use stay for good, so unloading would leak them.
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
target_link_options(lanewise_shared PRIVATE LINKER:--gc-sections,--version-script=${exports},-z,nodelete
                                            ${lanewise_lto_link})

# The API only grows, so the name that programs load stays liblanewise.so.0.
set_target_properties(lanewise_shared PROPERTIES
  OUTPUT_NAME lanewise EXPORT_NAME lanewise VERSION ${PROJECT_VERSION} SOVERSION 0
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR} LINK_DEPENDS ${exports})
