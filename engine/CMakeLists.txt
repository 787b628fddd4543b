if(GANGLION_HAS_CUDA AND CUDA_DNN_HEADERS)
  set(without no_cuda cuda/libraries/no_dnn)
elseif(GANGLION_HAS_CUDA)
  set(without no_cuda cuda/libraries/dnn)
else()
  set(without cuda cuda/libraries cuda/libraries/dnn cuda/libraries/no_dnn)
endif()

if(GANGLION_HAS_JIT)
  list(APPEND without cpu/jit/no_x86)
else()
  list(APPEND without cpu/jit/x86)
endif()

add_folder_library(engine USES ganglion_formats ganglion_kernel_core WITHOUT ${without}
                   HOT cpu cpu/gemm cpu/jit/x86/library_calls.cpp model/initial_values.cpp)
target_link_libraries(ganglion_engine PRIVATE nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})
target_compile_definitions(ganglion_engine PRIVATE GANGLION_VERSION="${PROJECT_VERSION}")

include(Embed)
file(GLOB_RECURSE shipped_types CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/library/*.yaml)
embed_files(ganglion_engine embedded_library BASE ${PROJECT_SOURCE_DIR} FILES ${shipped_types})

file(GLOB core_kernels CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/kernels/core/*.hpp)
add_cpu_kernels(ganglion_engine core ${core_kernels})
# The update of an outer product is a loop of 25 bytes, which takes a quarter longer if it crosses a cache line (Zen 3).
set_property(SOURCE ${CMAKE_CURRENT_BINARY_DIR}/kernels_core.cpp APPEND PROPERTY COMPILE_OPTIONS -falign-loops=32)

if(GANGLION_HAS_JIT)
  target_include_directories(ganglion_engine SYSTEM PRIVATE ${XBYAK_HEADERS})
endif()

if(GANGLION_HAS_CUDA)
  target_link_libraries(ganglion_engine PRIVATE ganglion_embedded)
  target_include_directories(ganglion_engine SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS} ${CUDA_BLAS_HEADERS})
  if(CUDA_DNN_HEADERS)
    target_include_directories(ganglion_engine SYSTEM PRIVATE ${CUDA_DNN_HEADERS})
  endif()
  target_compile_definitions(ganglion_engine PRIVATE GANGLION_CUDA_LIBRARIES="${CUDAToolkit_LIBRARY_DIR}")
endif()
