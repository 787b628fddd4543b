add_compile_definitions(QT_NO_KEYWORDS)
set(cold_headers qt_headers)
add_precompiled_headers(qt_headers USES Qt6::Widgets
                        HEADERS QApplication QBoxLayout QLabel QLineEdit QMenu QPainter QScrollArea QToolButton QWidget)

add_folder_library(gui USES ganglion_remote ganglion_nodes Qt6::Widgets GIF::GIF WITHOUT program
                   HOT observers/colours.cpp observers/connections.cpp observers/histogram.cpp observers/image.cpp observers/observer.cpp
                       observers/spikes.cpp)
target_compile_definitions(ganglion_gui PUBLIC QT_NO_KEYWORDS GANGLION_VERSION="${PROJECT_VERSION}")
file(GLOB_RECURSE headers CONFIGURE_DEPENDS *.hpp)
target_sources(ganglion_gui PRIVATE ${headers})
set_target_properties(ganglion_gui PROPERTIES AUTOMOC ON)
target_compile_options(ganglion_gui PRIVATE $<$<CONFIG:Release>:-O1>)

# A program of its own, which `ganglion edit` starts, so that the runner needs no Qt.
add_executable(ganglion-editor)
add_sources(ganglion-editor FOLDER program)
target_link_libraries(ganglion-editor PRIVATE ganglion_gui)
set_target_properties(ganglion-editor PROPERTIES ENABLE_EXPORTS ON)
