lanewise_folder(target USES support)

# The table is sorted as it is compiled.
set_source_files_properties(settings.cpp PROPERTIES COMPILE_OPTIONS
  $<IF:$<CXX_COMPILER_ID:Clang>,-fconstexpr-steps=100000000,-fconstexpr-ops-limit=1000000000>)

# For every user too: a switch over generations, units or matrix cores must not miss a new one.
target_compile_options(lanewise_target PUBLIC -Werror=switch)
