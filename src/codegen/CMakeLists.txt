add_subdirectory(finish)
add_subdirectory(pair)
