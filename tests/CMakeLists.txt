find_package(GTest REQUIRED)
find_package(Python3 3.9 REQUIRED COMPONENTS Interpreter)

function(add_test_program name)
  file(GLOB sources CONFIGURE_DEPENDS ${name}/*.cpp)
  add_executable(${name}_tests ${sources})
  target_link_libraries(${name}_tests PRIVATE test_support GTest::gtest_main)
  add_test(NAME ${name} COMMAND ${name}_tests --gtest_brief=1)
endfunction()

add_library(test_support STATIC support/support.cpp)
target_link_libraries(test_support PUBLIC ganglion_nodes GTest::gtest)
target_compile_definitions(test_support PUBLIC $<$<BOOL:${GANGLION_HAS_CUDA}>:GANGLION_HAS_CUDA>)
expose_folder(test_support PUBLIC tests)

add_test_program(unit)
add_test_program(harness)
if(GANGLION_HAS_CUDA)
  target_include_directories(unit_tests SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS} ${CUDA_RANDOM_HEADERS})
endif()

add_test(NAME cli COMMAND Python3::Interpreter -B -m unittest discover -v -s ${CMAKE_CURRENT_SOURCE_DIR}/cli)
set_tests_properties(cli PROPERTIES ENVIRONMENT GANGLION=$<TARGET_FILE:ganglion>)
