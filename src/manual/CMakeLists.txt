# A program of its own writes the manual from the tables in the libraries, so that kuntur does not carry the writer.
file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(manual-writer ${sources})
target_link_libraries(manual-writer cli)

set(build ${CMAKE_BINARY_DIR})
add_custom_command(
  OUTPUT ${build}/share/kuntur/config.example # the last that it writes
  COMMAND ${CMAKE_COMMAND} -E rm -rf ${build}/share/man ${build}/share/bash-completion
  COMMAND manual-writer ${CMAKE_CURRENT_SOURCE_DIR} ${build}
  DEPENDS manual-writer completion.bash completion.zsh
  COMMENT "Writing the manual")
add_custom_target(manual ALL DEPENDS ${build}/share/kuntur/config.example)

add_custom_target(docs COMMAND ${CMAKE_COMMAND} -E copy_directory ${build}/reference ${CMAKE_SOURCE_DIR}/docs/reference)
add_dependencies(docs manual)
