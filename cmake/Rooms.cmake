# A target sees only the folders of the targets that it links, so an include from any other fails to build.
function(expose_folder target scope folder)
  set(root ${PROJECT_BINARY_DIR}/rooms/${target})
  cmake_path(GET folder PARENT_PATH parent)
  file(MAKE_DIRECTORY ${root}/${parent})
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/${folder} ${root}/${folder} SYMBOLIC)
  target_include_directories(${target} ${scope} ${root})
endfunction()

# The library ganglion_<name>, from the sources in this folder and in SUBFOLDERS.
function(add_room name)
  cmake_parse_arguments(ROOM "" "" "USES;SUBFOLDERS" ${ARGN})
  list(TRANSFORM ROOM_SUBFOLDERS APPEND /*.cpp)
  file(GLOB sources CONFIGURE_DEPENDS *.cpp ${ROOM_SUBFOLDERS})
  add_library(ganglion_${name} STATIC ${sources})
  target_link_libraries(ganglion_${name} PUBLIC ${ROOM_USES})
  expose_folder(ganglion_${name} PUBLIC ${name})
endfunction()
