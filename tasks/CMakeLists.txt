add_room(tasks USES ganglion_engine ganglion_kernels)
