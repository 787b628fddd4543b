add_room(formats USES fmt::fmt)
target_link_libraries(ganglion_formats PRIVATE nlohmann_json::nlohmann_json yaml-cpp::yaml-cpp ZLIB::ZLIB)
