if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "The kind of build" FORCE)
endif()

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

# The same objects go into the programs and into the shared library.
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
add_compile_options(-fno-semantic-interposition)

# Another launcher than ours may not know what to do with a precompiled header.
include(CMakeDependentOption)
cmake_dependent_option(GANGLION_PRECOMPILE "Precompile the system's headers" ON
                       "CMAKE_CXX_COMPILER_ID STREQUAL GNU;NOT CMAKE_CXX_COMPILER_LAUNCHER" OFF)

find_program(CCACHE ccache)
if(CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  # Without this sloppiness ccache keeps nothing that uses a precompiled header. Its depend mode spares each
  # miss a run of the preprocessor.
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CMAKE_COMMAND} -E env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR}
      CCACHE_SLOPPINESS=pch_defines,time_macros CCACHE_DEPEND=1 ${CCACHE})
endif()

# Designated initialisers leave fields at their defaults on purpose.
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers $<$<BOOL:${GANGLION_STRICT}>:-Werror>)

# g++ 12 sees overlapping copies in "literal" + string (GCC bug 105329).
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  add_compile_options(-Wno-restrict)
endif()

# These let loops with functions and selections vectorise. Unlike -ffast-math they change no result.
add_compile_options(-fno-math-errno -fno-trapping-math)

include(CheckCXXSourceCompiles)
check_cxx_source_compiles("extern \"C\" void _ZGVeN16v_erff(); int main() { _ZGVeN16v_erff(); }" GANGLION_HAS_VECTOR_MATH)
if(GANGLION_HAS_VECTOR_MATH)
  add_compile_definitions(GANGLION_VECTOR_MATH)
endif()
