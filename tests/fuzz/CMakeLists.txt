add_library(fuzz_targets STATIC targets.cpp)
target_link_libraries(fuzz_targets PUBLIC ganglion_exchange ganglion_remote)
expose_folder(fuzz_targets PUBLIC tests)

if(GANGLION_FUZZER)
  add_executable(fuzzer main.cpp)
  target_link_libraries(fuzzer PRIVATE fuzz_targets -fsanitize=fuzzer)
endif()
