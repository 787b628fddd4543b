add_room(nodes USES ganglion_tasks)
