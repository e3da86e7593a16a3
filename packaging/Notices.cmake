# cmake -DFILES=... -P Notices.cmake joins the licence notices in FILES into THIRD-PARTY-NOTICES.
set(notices "The lanewise program and library contain code of the projects below, under these terms.\n")
string(REPEAT = 80 rule)

# Adds a file; of a C++ header, only the comments up to the end of its copyright notice.
function(add_notice path)
  if(NOT EXISTS ${path})
    message(FATAL_ERROR "${path} is missing. Set LANEWISE_NOTICES to this system's licence files.")
  endif()
  file(READ ${path} text)
  if(path MATCHES "\\.h$")
    string(FIND "${text}" Copyright start)
    string(SUBSTRING "${text}" ${start} -1 rest)
    string(FIND "${rest}" */ length)
    math(EXPR length "${start} + ${length} + 2")
    string(SUBSTRING "${text}" 0 ${length} text)
  endif()
  set(notices "${notices}\n${rule}\n${path}\n${rule}\n\n${text}\n" PARENT_SCOPE)
endfunction()

foreach(path ${FILES})
  add_notice(${path})
endforeach()

# Debian's copyright files name the common licences instead of quoting them, and a wheel may go to any system.
string(REGEX MATCHALL "/usr/share/common-licenses/[-.A-Za-z0-9]*[A-Za-z0-9]" common "${notices}")
list(REMOVE_DUPLICATES common)
list(REMOVE_ITEM common ${FILES})
foreach(path ${common})
  add_notice(${path})
endforeach()
file(WRITE THIRD-PARTY-NOTICES "${notices}")
