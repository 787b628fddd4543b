add_folder_library(tasks USES ganglion_engine ganglion_kernels HOT spiking/wiring.cpp)

file(GLOB folders CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/kernels ${PROJECT_SOURCE_DIR}/kernels/*)
list(REMOVE_ITEM folders core CMakeLists.txt)
foreach(folder IN LISTS folders)
  file(GLOB headers CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/kernels/${folder}/*.hpp)
  add_cpu_kernels(ganglion_tasks ${folder} ${headers})
endforeach()
