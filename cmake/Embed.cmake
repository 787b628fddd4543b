# Adds to `target` the function kernels::<function>(), which lists FILES by their paths below BASE.
function(embed_files target function)
  cmake_parse_arguments(EMBED "" "BASE" "FILES" ${ARGN})
  set(data "")
  set(entries "")
  foreach(path IN LISTS EMBED_FILES)
    file(RELATIVE_PATH name ${EMBED_BASE} ${path})
    string(MAKE_C_IDENTIFIER "ganglion_embedded_${name}" symbol)
    string(APPEND data
           "asm(R\"(.pushsection .rodata\n.balign 16\n${symbol}: .incbin \"${path}\"\n${symbol}_end: .byte 0\n.popsection)\");\n"
           "extern \"C\" [[gnu::visibility(\"hidden\")]] const char ${symbol}[], ${symbol}_end[];\n")
    string(APPEND entries "      {\"${name}\", {&${symbol}[0], &${symbol}_end[0]}},\n")
  endforeach()
  set(source ${CMAKE_CURRENT_BINARY_DIR}/${function}.cpp)
  # ccache does not see what the assembler reads, and would give an old object. So the source includes the files' sums.
  set(sums ${CMAKE_CURRENT_BINARY_DIR}/${function}_sums.hpp)
  add_custom_command(
    OUTPUT ${sums}
    COMMAND ${CMAKE_COMMAND} -E echo "#if 0" > ${sums}
    COMMAND ${CMAKE_COMMAND} -E sha256sum ${EMBED_FILES} >> ${sums}
    COMMAND ${CMAKE_COMMAND} -E echo "#endif" >> ${sums}
    DEPENDS ${EMBED_FILES}
    COMMENT "Summing the files of ${function}"
    VERBATIM)
  file(CONFIGURE OUTPUT ${source} @ONLY CONTENT [[
#include "@function@_sums.hpp"
#include "kernels/core/embedded.hpp"

@data@
namespace ganglion::kernels {
std::span<const EmbeddedFile> @function@() {
  static const EmbeddedFile files[] = {
@entries@  };
  return files;
}
}
]])
  set_source_files_properties(${source} PROPERTIES OBJECT_DEPENDS ${sums})
  target_sources(${target} PRIVATE ${source})
endfunction()
