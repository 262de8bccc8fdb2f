# tests/faulty/kuntur is the shipped program's objects, linked so that each call which fault_points.c names goes there.
file(STRINGS fault_points.c wrapped REGEX "^WRAP\\(")
list(TRANSFORM wrapped REPLACE "^WRAP\\((.*)\\).*" "LINKER:--wrap=\\1")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS fault_points.c)

add_executable(faulty EXCLUDE_FROM_ALL ${PROJECT_SOURCE_DIR}/src/main.c fault_points.c)
set_target_properties(faulty PROPERTIES OUTPUT_NAME kuntur RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/tests/faulty)
target_link_libraries(faulty cli)
target_link_options(faulty PRIVATE ${wrapped})
add_dependencies(unit-tests faulty)
