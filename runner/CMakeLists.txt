add_executable(ganglion)
add_sources(ganglion HOT spike_recording.cpp)
target_link_libraries(ganglion PRIVATE ganglion_exchange ganglion_remote CLI11::CLI11 nlohmann_json::nlohmann_json)
target_compile_definitions(ganglion PRIVATE GANGLION_VERSION="${PROJECT_VERSION}"
                           GANGLION_MPI_LIBRARY="${GANGLION_MPI_LIBRARY}")
if(TARGET ganglion_mpi)
  add_dependencies(ganglion ganglion_mpi)
endif()
# Plug-ins call the engine in the program.
set_target_properties(ganglion PROPERTIES ENABLE_EXPORTS ON)
expose_folder(ganglion PRIVATE runner)
