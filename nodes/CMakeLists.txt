add_folder_library(nodes USES ganglion_tasks
                   HOT data/dataset/preprocessing.cpp data/dataset/sources.cpp data/dataset/statistics.cpp data/arrays.cpp
                       layers/orthogonal.cpp)
