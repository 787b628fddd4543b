find_package(Threads REQUIRED)
add_folder_library(live USES ganglion_editing ganglion_exchange Threads::Threads HOT connection_picture.cpp spike_history.cpp)
