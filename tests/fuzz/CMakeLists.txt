# Each fuzz_NAME.c is a program. With FUZZ, libFuzzer drives it; without, it replays the files in inputs/NAME/.
# Every call by which a parser could reach a file, a command or the user database goes through cell.c first.
set(confined access g_file_get_contents g_file_set_contents g_file_test g_spawn_async_with_pipes getpwnam_r glob open
             opendir realpath stat)
list(TRANSFORM confined PREPEND LINKER:--wrap=)

add_library(fuzz_cell OBJECT EXCLUDE_FROM_ALL cell.c)
target_link_libraries(fuzz_cell dag)
target_link_options(fuzz_cell INTERFACE ${confined})
if(FUZZ)
  target_link_options(fuzz_cell INTERFACE -fsanitize=fuzzer)
else()
  target_sources(fuzz_cell PRIVATE replay.c)
endif()

file(GLOB targets CONFIGURE_DEPENDS fuzz_*.c)
foreach(source ${targets})
  get_filename_component(name ${source} NAME_WE)
  string(REPLACE fuzz_ "" subject ${name})
  add_executable(${name} EXCLUDE_FROM_ALL ${source})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/tests)
  target_link_libraries(${name} fuzz_cell)
  add_dependencies(unit-tests ${name})
  add_test(NAME ${name} COMMAND ${name} ${CMAKE_CURRENT_SOURCE_DIR}/inputs/${subject})
endforeach()

add_executable(fuzz-confinement EXCLUDE_FROM_ALL test_cell.c cell.c)
set_target_properties(fuzz-confinement PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/tests)
target_link_libraries(fuzz-confinement submit)
target_link_options(fuzz-confinement PRIVATE ${confined})
add_dependencies(unit-tests fuzz-confinement)
add_test(NAME fuzz-confinement COMMAND fuzz-confinement)
