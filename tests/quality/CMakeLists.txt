add_test(NAME quality COMMAND ${PROJECT_SOURCE_DIR}/scripts/harness quality)
set_tests_properties(quality PROPERTIES
                     ENVIRONMENT "LANEWISE=${PROJECT_BINARY_DIR}/lanewise;XDG_CACHE_HOME=${PROJECT_BINARY_DIR}/cache")
