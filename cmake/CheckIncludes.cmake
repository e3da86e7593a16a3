# Fails if a source of FOLDER includes a header from a folder of src/ that ALLOWED does not list.
#
#   cmake -DFOLDER=opt -DALLOWED="opt;ir" -DFOLDERS="opt;ir;mir" -DSOURCES="..." -P CheckIncludes.cmake
#
# An include path cannot enforce this: a folder must find the headers that its dependencies' headers include.
cmake_minimum_required(VERSION 3.25)

# In this order codegen/select comes before codegen, so the first match is the innermost folder.
list(SORT FOLDERS ORDER DESCENDING)
list(JOIN FOLDERS "|" any_folder)

foreach(source ${SOURCES})
  file(STRINGS ${source} includes REGEX "^ *# *include *[\"<]")
  foreach(include ${includes})
    if(include MATCHES "\\.\\./")
      message(SEND_ERROR "${source}: ${include}: name a header by its path below src/")
    elseif(include MATCHES "[\"<](${any_folder})/")
      if(NOT CMAKE_MATCH_1 IN_LIST ALLOWED)
        message(SEND_ERROR "${source}: ${include}: ${FOLDER} does not use ${CMAKE_MATCH_1}")
      endif()
    endif()
  endforeach()
endforeach()
