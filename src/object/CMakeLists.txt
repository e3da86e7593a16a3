lanewise_folder(object USES support target isa)

# Debian's CMake package for msgpack-cxx demands Boost, which the headers themselves can do without.
target_compile_definitions(lanewise_object PRIVATE MSGPACK_NO_BOOST)
