add_subdirectory(finish)
