# The program on GPUs and drivers that this machine lacks, played by mock libraries.
add_library(mock_cuda SHARED mock_driver.cpp mock_blas.cpp $<$<BOOL:${CUDA_DNN_HEADERS}>:mock_dnn.cpp>)
target_include_directories(mock_cuda SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS} ${CUDA_BLAS_HEADERS}
                           $<$<BOOL:${CUDA_DNN_HEADERS}>:${CUDA_DNN_HEADERS}>)
target_link_libraries(mock_cuda PRIVATE ${CMAKE_DL_LIBS})

add_library(mock_old_driver SHARED mock_old_driver.cpp)
set_target_properties(mock_old_driver PROPERTIES OUTPUT_NAME cuda SUFFIX .so.1)

add_library(plugin_with_kernels MODULE plugin_with_kernels.cpp)
target_include_directories(plugin_with_kernels PRIVATE ${PROJECT_SOURCE_DIR})
target_compile_definitions(plugin_with_kernels PRIVATE GANGLION_VERSION="${PROJECT_VERSION}")
target_link_libraries(plugin_with_kernels PRIVATE fmt::fmt OpenMP::OpenMP_CXX)

set_target_properties(mock_cuda mock_old_driver plugin_with_kernels
                      PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

add_python_tests(cuda NVCC=${CUDAToolkit_NVCC_EXECUTABLE} CUDA_LIBRARIES=${CUDAToolkit_LIBRARY_DIR}
                 CUDA_RELEASE=${CUDAToolkit_VERSION_MAJOR}.${CUDAToolkit_VERSION_MINOR})

# ctest starts the costliest first, so that this one is not left to run alone at the end. The cost is in seconds.
set_tests_properties(cuda/oldest_nvrtc PROPERTIES COST 100)
