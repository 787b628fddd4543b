# The components are `program`, `development` and, for the tarball and the wheel, `bundled`.
include(CMakePackageConfigHelpers)

set(programs ganglion)
if(TARGET ganglion-editor)
  list(APPEND programs ganglion-editor)
  install(FILES gui/program/ganglion.desktop DESTINATION share/applications COMPONENT program)
  install(FILES gui/program/ganglion.svg DESTINATION share/icons/hicolor/scalable/apps COMPONENT program)
endif()
add_custom_target(programs)
add_dependencies(programs ${programs})
set_target_properties(${programs} PROPERTIES INSTALL_RPATH "$ORIGIN/../lib/ganglion")
set_target_properties(ganglion_api PROPERTIES INSTALL_RPATH "$ORIGIN/ganglion")
# Otherwise CMake pads the build's RPATH with empty entries, which make the loader search the working folder.
set_target_properties(${programs} ganglion_api PROPERTIES BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH_USE_LINK_PATH ON)
# An RPATH, unlike a RUNPATH, also serves a bundled library that needs another, as libzip needs libbz2.
set_property(TARGET ${programs} ganglion_api APPEND PROPERTY LINK_OPTIONS LINKER:--disable-new-dtags)
install(TARGETS ${programs} DESTINATION bin COMPONENT program)
install(TARGETS ganglion_api LIBRARY DESTINATION lib COMPONENT program NAMELINK_COMPONENT development)
if(TARGET ganglion_mpi)
  install(TARGETS ganglion_mpi DESTINATION lib/ganglion COMPONENT program)
endif()
install(DIRECTORY projects library examples DESTINATION share/ganglion COMPONENT program)
install(DIRECTORY docs DESTINATION share/doc/ganglion COMPONENT program)
install(FILES README.md CHANGELOG.md LICENSE DESTINATION share/doc/ganglion COMPONENT program)

# Xbyak is compiled into the program, and its licence asks for this notice.
if(GANGLION_HAS_JIT)
  install(FILES /usr/share/doc/libxbyak-dev/copyright DESTINATION share/doc/ganglion/bundled RENAME xbyak.txt
          COMPONENT program OPTIONAL)
endif()

install(DIRECTORY ganglion DESTINATION include COMPONENT development)
install(DIRECTORY base engine formats DESTINATION include/ganglion/internal COMPONENT development
        FILES_MATCHING PATTERN "*.hpp" REGEX "/(cuda|no_[a-z]*|codecs|onnx|table)$" EXCLUDE)
install(DIRECTORY kernels/core DESTINATION include/ganglion/internal/kernels COMPONENT development)

function(write_package_files folder config_headers config_internal_headers config_libraries)
  configure_file(cmake/ganglionConfig.cmake.in ${folder}/ganglionConfig.cmake @ONLY)
  write_basic_package_version_file(${folder}/ganglionConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
endfunction()
write_package_files(${PROJECT_BINARY_DIR} ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR} lib)
write_package_files(${PROJECT_BINARY_DIR}/package ../../../include ../../../include/ganglion/internal ../..)
install(DIRECTORY ${PROJECT_BINARY_DIR}/package/ DESTINATION lib/cmake/ganglion COMPONENT development)

install(CODE "set(program \"$<TARGET_FILE:ganglion>\")" COMPONENT bundled EXCLUDE_FROM_ALL)
install(SCRIPT cmake/Bundle.cmake COMPONENT bundled EXCLUDE_FROM_ALL)

set(CPACK_GENERATOR TGZ)
find_program(DPKG_SHLIBDEPS dpkg-shlibdeps)
if(DPKG_SHLIBDEPS)
  list(APPEND CPACK_GENERATOR DEB)
endif()
set(CPACK_PROJECT_CONFIG_FILE ${PROJECT_SOURCE_DIR}/cmake/Packages.cmake)
set(CPACK_PACKAGE_CONTACT "The Ganglion project")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "node-graph engine for neural systems that run step by step")
set(CPACK_PACKAGE_DESCRIPTION "Layers, formulas, worlds and agents are wired in an editor or a YAML file,
and each step is compiled for an NVIDIA GPU or the CPU.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "dataset-fashion-mnist, fonts-inter, libsndfile1")
# HDF5 is for NIR. The library alone has another name in each release.
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "ffmpeg, libfmt-dev, libhdf5-dev, openmpi-bin")
if(TARGET ganglion-editor)
  set(CPACK_DEBIAN_PACKAGE_DEPENDS qt6-qpa-plugins)
endif()
include(CPack)
