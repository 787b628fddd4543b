# core/ says what a kernel is, and is all that the engine may see.
add_library(ganglion_kernel_core INTERFACE)
target_link_libraries(ganglion_kernel_core INTERFACE OpenMP::OpenMP_CXX)
expose_folder(ganglion_kernel_core INTERFACE kernels/core)

add_library(ganglion_kernels INTERFACE)
target_link_libraries(ganglion_kernels INTERFACE ganglion_kernel_core)
expose_folder(ganglion_kernels INTERFACE kernels)

if(NOT GANGLION_HAS_CUDA)
  return()
endif()

file(GLOB headers CONFIGURE_DEPENDS */*.hpp)
list(FILTER headers EXCLUDE REGEX "/(embedded|short_row).hpp$")
file(GLOB fusion_headers CONFIGURE_DEPENDS core/*.cuh)

list(TRANSFORM headers REPLACE "(.+)" "#include \"\\1\"\n" OUTPUT_VARIABLE includes)
list(JOIN includes "" includes)
string(APPEND includes "#include \"kernels/core/condition.cu\"\n")
file(CONFIGURE OUTPUT all.cu CONTENT "${includes}")

include(Nvcc)
nvcc_host_options(host_options ${CUDAToolkit_NVCC_EXECUTABLE})
nvcc_machine_codes(codes ${CUDAToolkit_NVCC_EXECUTABLE})
list(JOIN codes "," codes)

# A driver refuses the PTX of a newer toolkit, so each family of GPUs gets machine code, and the PTX is for those to come.
# All of it comes from one PTX, which halves the time. Without --fmad=false these kernels and the fused ones would round
# differently.
set(image ${CMAKE_CURRENT_BINARY_DIR}/all.fatbin)
add_custom_command(
  OUTPUT ${image}
  COMMAND ${CUDAToolkit_NVCC_EXECUTABLE} --fatbin --threads 0 -std=c++20 --fmad=false -I${PROJECT_SOURCE_DIR} ${host_options}
          $<$<CONFIG:Debug,RelWithDebInfo>:-lineinfo> $<$<BOOL:${GANGLION_STRICT}>:-Werror=all-warnings>
          -arch=compute_75 -code=compute_75,${codes} -o ${image} all.cu
  DEPENDS ${headers} core/condition.cu ${CMAKE_CURRENT_BINARY_DIR}/all.cu
  COMMENT "Compiling the CUDA kernels"
  COMMAND_EXPAND_LISTS VERBATIM)

include(Embed)
add_library(ganglion_embedded STATIC)
target_link_libraries(ganglion_embedded PUBLIC ganglion_kernel_core)
embed_files(ganglion_embedded embedded_headers BASE ${PROJECT_SOURCE_DIR} FILES ${headers} ${fusion_headers})
embed_files(ganglion_embedded embedded_images BASE ${CMAKE_CURRENT_BINARY_DIR} FILES ${image})
