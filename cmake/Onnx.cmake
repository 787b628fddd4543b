# The library onnx_schema, from ONNX's own onnx.proto, if that and protobuf are there.
find_package(Protobuf QUIET)
find_file(GANGLION_ONNX_SCHEMA onnx/onnx.proto DOC "ONNX's schema, as in Debian's libonnx-dev or Python's onnx package")
if(NOT GANGLION_ONNX OR NOT TARGET protobuf::libprotobuf-lite OR NOT TARGET protobuf::protoc OR NOT GANGLION_ONNX_SCHEMA)
  message(STATUS "Building without ONNX: it needs protobuf, protoc and onnx.proto")
  return()
endif()

set(generated ${PROJECT_BINARY_DIR}/onnx)
file(MAKE_DIRECTORY ${generated})
cmake_path(GET GANGLION_ONNX_SCHEMA PARENT_PATH schema_folder)
add_custom_command(
  OUTPUT ${generated}/onnx.pb.cc ${generated}/onnx.pb.h
  COMMAND protobuf::protoc -I${schema_folder} --cpp_out=lite:${generated} ${GANGLION_ONNX_SCHEMA}
  DEPENDS ${GANGLION_ONNX_SCHEMA}
  VERBATIM)
add_library(onnx_schema STATIC ${generated}/onnx.pb.cc ${generated}/onnx.pb.h)
target_include_directories(onnx_schema SYSTEM PUBLIC ${generated})
target_link_libraries(onnx_schema PUBLIC protobuf::libprotobuf-lite)
target_compile_options(onnx_schema PRIVATE -w -O1 ${cold_debug_options})
# A program that embeds Ganglion may have its own ONNX.
set_target_properties(onnx_schema PROPERTIES CXX_VISIBILITY_PRESET hidden)
