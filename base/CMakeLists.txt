add_folder_library(base USES fmt::fmt HOT .)
target_link_libraries(ganglion_base PRIVATE utf8proc::utf8proc ZLIB::ZLIB)
