file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(ganglion ${sources})
target_link_libraries(ganglion PRIVATE ganglion_nodes CLI11::CLI11 nlohmann_json::nlohmann_json)
target_compile_definitions(ganglion PRIVATE GANGLION_VERSION="${PROJECT_VERSION}")
# Plug-ins call the engine in the program.
set_target_properties(ganglion PROPERTIES ENABLE_EXPORTS ON)
expose_folder(ganglion PRIVATE runner)
