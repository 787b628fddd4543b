add_folder_library(remote USES ganglion_live HOT drafts.cpp)
target_link_libraries(ganglion_remote PRIVATE nlohmann_json::nlohmann_json zstd::zstd)
target_compile_definitions(ganglion_remote PRIVATE GANGLION_VERSION="${PROJECT_VERSION}")
