include(Onnx)
set(libraries nlohmann_json::nlohmann_json yaml-cpp::yaml-cpp zip::zip ZLIB::ZLIB)

if(PNG_FOUND AND JPEG_FOUND)
  set(without images/no_codecs)
  list(APPEND libraries PNG::PNG JPEG::JPEG)
else()
  message(STATUS "Building without images: found no libpng and libjpeg")
  set(without images/codecs)
endif()

if(TARGET onnx_schema)
  list(APPEND without models/no_onnx)
  list(APPEND libraries onnx_schema)
else()
  list(APPEND without models/onnx)
endif()

add_folder_library(formats USES ganglion_base WITHOUT ${without}
                   HOT arrays/array.cpp arrays/npy.cpp images samples/row_hashes.cpp samples/samples.cpp sounds
                       spikes table)
target_link_libraries(ganglion_formats PRIVATE ${libraries})
