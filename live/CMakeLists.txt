find_package(Threads REQUIRED)
add_room(live USES ganglion_editing Threads::Threads)
