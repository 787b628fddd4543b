# The system's headers, parsed once for all units that are not hot. The project's own change too often to be worth it.

# The target `name`, whose HEADERS come with the libraries that it USES.
function(add_precompiled_headers name)
  if(NOT GANGLION_PRECOMPILE)
    return()
  endif()
  cmake_parse_arguments(ARG "" "" "HEADERS;USES" ${ARGN})
  set(headers algorithm array bit chrono cmath cstring filesystem fmt/format.h functional map memory numeric optional
              set span sstream string unordered_map variant vector ${ARG_HEADERS})
  list(TRANSFORM headers REPLACE "(.+)" "<\\1>")
  file(CONFIGURE OUTPUT ${name}.cpp CONTENT "")
  add_library(${name} OBJECT ${CMAKE_CURRENT_BINARY_DIR}/${name}.cpp)
  target_precompile_headers(${name} PRIVATE ${headers})
  target_link_libraries(${name} PRIVATE fmt::fmt ${ARG_USES})
  target_compile_options(${name} PRIVATE ${cold_options})
  match_precompiled_options(${name})
endfunction()

function(use_precompiled_headers target name)
  if(GANGLION_PRECOMPILE)
    target_precompile_headers(${target} REUSE_FROM ${name})
    match_precompiled_options(${target})
  endif()
endfunction()

# g++ takes a precompiled header only where these are set as they were for it, and ccache needs the last.
function(match_precompiled_options target)
  target_compile_options(${target} PRIVATE -fPIC ${OpenMP_CXX_FLAGS} -fpch-preprocess)
endfunction()
