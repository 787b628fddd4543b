cmake_minimum_required(VERSION 3.22)
project(ganglion VERSION 0.1.0 LANGUAGES CXX)

option(GANGLION_CUDA "Build the CUDA executors if the toolkit is found" ON)
option(GANGLION_TESTS "Build the tests" OFF)
option(GANGLION_STRICT "Treat warnings as errors" OFF)

list(APPEND CMAKE_MODULE_PATH ${PROJECT_SOURCE_DIR}/cmake)
include(Compiler)
include(Dependencies)
include(Rooms)

add_subdirectory(formats)
add_subdirectory(kernels)
add_subdirectory(engine)
add_subdirectory(tasks)
add_subdirectory(nodes)
add_subdirectory(runner)
configure_file(cmake/ganglionConfig.cmake.in ganglionConfig.cmake @ONLY)

if(GANGLION_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
