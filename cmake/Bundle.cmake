# Copies the small libraries that `program` needs, whose versions differ between systems, with their licences.
# The C and C++ runtimes, zlib, Qt and the OpenSSL that libzip links stay the system's.
file(GET_RUNTIME_DEPENDENCIES EXECUTABLES ${program} RESOLVED_DEPENDENCIES_VAR libraries
     PRE_INCLUDE_REGEXES "^lib(bz2|fmt|jpeg|png|protobuf|utf8proc|yaml-cpp|zip|zstd)" PRE_EXCLUDE_REGEXES ".")
foreach(library IN LISTS libraries)
  file(REAL_PATH ${library} real)
  get_filename_component(name ${library} NAME)
  file(INSTALL ${real} DESTINATION ${CMAKE_INSTALL_PREFIX}/lib/ganglion TYPE PROGRAM RENAME ${name})
  # dpkg knows some files of /usr/lib under /lib.
  string(REGEX REPLACE "^/usr/" "*/" pattern ${real})
  execute_process(COMMAND dpkg-query --search ${pattern} OUTPUT_VARIABLE owner ERROR_QUIET)
  string(REGEX MATCH "^[^:]+" package "${owner}")
  if(package AND EXISTS /usr/share/doc/${package}/copyright)
    file(REAL_PATH /usr/share/doc/${package}/copyright licence)
    file(INSTALL ${licence} DESTINATION ${CMAKE_INSTALL_PREFIX}/share/doc/ganglion/bundled RENAME ${package}.txt)
  endif()
endforeach()
