add_room(editing USES ganglion_engine)
