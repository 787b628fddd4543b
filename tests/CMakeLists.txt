find_package(GTest REQUIRED)
find_package(Python3 3.10 REQUIRED COMPONENTS Interpreter)

# A test's own code seldom loops, and compiles in half the time without optimisation.
set(cold_options $<$<CONFIG:Release>:-O0>${cold_debug_options})
set(cold_headers test_headers)
add_precompiled_headers(test_headers USES GTest::gtest HEADERS gtest/gtest.h)

# The tests share the kernels that NVRTC compiles, since the cache replaces whole files, but not with the user.
# Training that the editor saves by itself stays apart from the user's too.
set(test_environment XDG_CACHE_HOME=${CMAKE_CURRENT_BINARY_DIR}/cache XDG_DATA_HOME=${CMAKE_CURRENT_BINARY_DIR}/data)

# The program <name>_tests, from the folder `name`. With SHARDS, ctest runs it in as many parts, which GoogleTest deals
# its tests out to in turn. Other arguments go to add_sources.
function(add_test_program name)
  cmake_parse_arguments(ARG "" "SHARDS" "" ${ARGN})
  add_executable(${name}_tests)
  add_sources(${name}_tests FOLDER ${name} ${ARG_UNPARSED_ARGUMENTS})
  target_link_libraries(${name}_tests PRIVATE test_support GTest::gtest_main)
  if(NOT ARG_SHARDS)
    set(ARG_SHARDS 1)
  endif()
  foreach(number RANGE 1 ${ARG_SHARDS})
    math(EXPR index "${number} - 1")
    add_test(NAME ${name}/${number} COMMAND ${name}_tests --gtest_brief=1)
    set_property(TEST ${name}/${number} PROPERTY ENVIRONMENT ${test_environment} GTEST_TOTAL_SHARDS=${ARG_SHARDS}
                 GTEST_SHARD_INDEX=${index})
  endforeach()
endfunction()

# The test <folder>/<name> for each <folder>/test_<name>.py. Other arguments are variables for their environment.
function(add_python_tests folder)
  set(root ${PROJECT_SOURCE_DIR}/tests)
  file(GLOB files CONFIGURE_DEPENDS ${root}/${folder}/test_*.py)
  foreach(file IN LISTS files)
    cmake_path(GET file STEM module)
    string(REGEX REPLACE "^test_" "${folder}/" name ${module})
    add_test(NAME ${name} COMMAND Python3::Interpreter -B -m unittest -v ${module})
    set_property(TEST ${name} PROPERTY ENVIRONMENT ${test_environment} GANGLION=$<TARGET_FILE:ganglion>
                 PYTHONPATH=${root}/${folder}:${root}/cli:${PROJECT_BINARY_DIR}/python ${ARGN})
  endforeach()
endfunction()

add_library(test_support STATIC)
add_sources(test_support FOLDER support)
target_link_libraries(test_support PUBLIC ganglion_nodes GTest::gtest)
target_compile_definitions(test_support PUBLIC $<$<BOOL:${GANGLION_HAS_CUDA}>:GANGLION_HAS_CUDA>)
target_compile_definitions(test_support PRIVATE GANGLION_SOURCE="${PROJECT_SOURCE_DIR}")
expose_folder(test_support PUBLIC tests)

add_test_program(unit)
target_link_libraries(unit_tests PRIVATE fuzz_targets)
# Each case comes at nine sizes in a row, so a multiple of three would give one shard all the largest.
add_test_program(harness SHARDS 16 HOT gradients_test.cpp outcome.cpp)
add_test_program(engine)
add_test_program(compiler)
add_test_program(live)
target_link_libraries(live_tests PRIVATE ganglion_live)
add_test_program(remote)
target_link_libraries(remote_tests PRIVATE fuzz_targets)
add_dependencies(remote_tests ganglion)
if(GANGLION_HAS_EDITOR)
  find_package(Qt6 REQUIRED COMPONENTS Test)
  add_test_program(gui SHARDS 2)
  target_link_libraries(gui_tests PRIVATE ganglion_gui Qt6::Test)
  add_dependencies(gui_tests ganglion)
  add_executable(editor_driver)
  add_sources(editor_driver FOLDER editor_driver)
  target_link_libraries(editor_driver PRIVATE ganglion_gui)
  set_target_properties(editor_driver PROPERTIES DISABLE_PRECOMPILE_HEADERS ON)  # it has no GoogleTest
  add_executable(sample_pictures EXCLUDE_FROM_ALL)
  add_sources(sample_pictures FOLDER sample_pictures)
  target_link_libraries(sample_pictures PRIVATE ganglion_gui)
  set_target_properties(sample_pictures PROPERTIES DISABLE_PRECOMPILE_HEADERS ON)
endif()
if(GANGLION_HAS_CUDA)
  target_include_directories(unit_tests SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS} ${CUDA_RANDOM_HEADERS})
endif()

add_python_tests(cli)

if(GANGLION_HAS_CUDA)
  add_subdirectory(cuda)
endif()

# These need the packages of scripts/test-requirements.txt.
if(GANGLION_PYTHON)
  add_python_tests(ecosystem)
  set_tests_properties(ecosystem/fronts ecosystem/onnx_cases PROPERTIES COST 30)
endif()
