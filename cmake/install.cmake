# The installed tree, which `make install`, the Debian package and the archive share. No file in it names its prefix,
# so it can be moved; base/self.c finds the links from the program.

# Links the objects of `kuntur` again as <target>/kuntur, with other libraries, OpenSSL among them.
function(relink target)
  get_target_property(objects kuntur SOURCES)
  list(TRANSFORM objects REPLACE ".*TARGET_OBJECTS:wire.*" "$<FILTER:\\0,EXCLUDE,/lazy_openssl>")
  add_executable(${target} EXCLUDE_FROM_ALL ${objects})
  set_target_properties(${target} PROPERTIES OUTPUT_NAME kuntur RUNTIME_OUTPUT_DIRECTORY ${target}
                                             LINK_LIBRARIES "${ARGN};m")
  target_include_directories(${target} SYSTEM PRIVATE ${Libraries_INCLUDE_DIRS})
  target_link_options(${target} PRIVATE -s LINKER:-z,relro,-z,now)
endfunction()

file(GLOB links RELATIVE ${CMAKE_BINARY_DIR}/condor ${CMAKE_BINARY_DIR}/condor/*)
file(REMOVE_RECURSE ${CMAKE_BINARY_DIR}/libexec-links)
file(MAKE_DIRECTORY ${CMAKE_BINARY_DIR}/libexec-links)
foreach(link ${links})
  file(CREATE_LINK ../../bin/kuntur ${CMAKE_BINARY_DIR}/libexec-links/${link} SYMBOLIC)
endforeach()

set(units packaging/kuntur-server.service packaging/kuntur-worker.service)

# Further arguments go to each install(), to name a component.
function(install_tree program prefix)
  set(zsh_folder site-functions)
  if(prefix STREQUAL usr)
    set(zsh_folder vendor-completions) # where Debian's zsh looks for packages' files, and nowhere but in /usr
  endif()
  install(PROGRAMS $<TARGET_FILE:${program}> DESTINATION ${prefix}/bin ${ARGN})
  install(DIRECTORY ${CMAKE_BINARY_DIR}/libexec-links/ DESTINATION ${prefix}/libexec/kuntur ${ARGN})
  install(DIRECTORY ${CMAKE_BINARY_DIR}/share DESTINATION ${prefix} ${ARGN} PATTERN zsh EXCLUDE)
  install(FILES ${CMAKE_BINARY_DIR}/share/zsh/vendor-completions/_kuntur DESTINATION ${prefix}/share/zsh/${zsh_folder}
          ${ARGN})
  install(DIRECTORY docs examples DESTINATION ${prefix}/share/doc/kuntur USE_SOURCE_PERMISSIONS ${ARGN}
          PATTERN __pycache__ EXCLUDE)
  install(FILES README.md CONTRIBUTING.md packaging/copyright DESTINATION ${prefix}/share/doc/kuntur ${ARGN})
endfunction()

install_tree(kuntur .)
install(FILES LICENSE ${units} DESTINATION share/doc/kuntur)
