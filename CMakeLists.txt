cmake_minimum_required(VERSION 3.20)
project(kuntur VERSION 0.1.0 LANGUAGES C)

option(SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(THREADS "Build with ThreadSanitizer" OFF)
option(FUZZ "Build tests/fuzz for libFuzzer; needs clang and SANITIZE" OFF)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo)
endif()

set(CMAKE_C_STANDARD 17)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
add_compile_definitions(_GNU_SOURCE KUNTUR_VERSION="${PROJECT_VERSION}")
add_compile_options(-Wall -Wextra -Werror -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wold-style-definition
                    -Wformat-security -Wundef -Wvla -Wwrite-strings -fstack-protector-strong)
add_link_options(LINKER:--as-needed)
if(SANITIZE)
  add_compile_options(-O1 -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=address,undefined)
endif()

if(THREADS)
  add_compile_options(-O0 -fsanitize=thread)
  add_link_options(-fsanitize=thread)
endif()

if(FUZZ)
  add_compile_options(-fsanitize=fuzzer-no-link -Wno-error)
endif()

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(Libraries REQUIRED IMPORTED_TARGET glib-2.0>=2.74 libpcre2-8 openssl>=3)
include_directories(src)

# These come from their static archives, because to load them would take a third of every short command's time.
pkg_check_modules(Archives REQUIRED libevent_extra libevent_core sqlite3 jansson zlib)
pkg_search_module(Msgpack REQUIRED msgpack-c msgpack)
include_directories(SYSTEM ${Archives_INCLUDE_DIRS} ${Msgpack_INCLUDE_DIRS})
set(archives ${Archives_LDFLAGS} ${Msgpack_LDFLAGS})
list(TRANSFORM archives REPLACE "^-l(.+)" "-l:lib\\1.a")
if(NOT SANITIZE AND NOT THREADS) # whose stacks should name GLib, and whose tests stand in for its locks
  list(APPEND archives -l:libglib-2.0.a -l:libpcre2-8.a)
endif()
link_libraries(${archives} PkgConfig::Libraries Threads::Threads m)

# Gives a source the file that its EMBED (base/embed.h) makes part of the program.
function(embed source file)
  set_source_files_properties(${source} PROPERTIES COMPILE_DEFINITIONS EMBEDDED_FILE="${file}" OBJECT_DEPENDS ${file})
endfunction()
find_file(CHART_LIBRARY chart.min.js PATHS /usr/share/javascript/chart.js REQUIRED DOC "Chart.js 3, from libjs-chart.js")
embed(src/base/chart_library.c ${CHART_LIBRARY})
embed(src/simulate/export_page.c ${CMAKE_SOURCE_DIR}/src/simulate/page.html)
embed(src/simulate/page_script.c ${CMAKE_SOURCE_DIR}/src/simulate/page.js)
file(GLOB pages CONFIGURE_DEPENDS src/web/page/*)
list(TRANSFORM pages REPLACE ".*/" "" OUTPUT_VARIABLE page_names)
list(JOIN page_names "," page_names)
set_source_files_properties(src/web/page_files.c PROPERTIES OBJECT_DEPENDS "${pages}" COMPILE_DEFINITIONS
                            "PAGE_FOLDER=\"${CMAKE_SOURCE_DIR}/src/web/page\";PAGE_FILES=\"${page_names}\"")

enable_testing()
add_custom_target(unit-tests)

# Each folder is a static library that links only with those before it. In tests/unit/<folder>/, each test_*.c is
# a program, and any other source is shared by them.
add_executable(kuntur src/main.c)
set_target_properties(kuntur PROPERTIES RUNTIME_OUTPUT_DIRECTORY bin)
set(earlier "")
foreach(folder base classad config job submit sched store eventlog wire proc sandbox client dag glidein simulate
               web server worker cli)
  file(GLOB sources CONFIGURE_DEPENDS src/${folder}/*.c)
  add_library(${folder} STATIC ${sources})
  set_target_properties(${folder} PROPERTIES LINKER_LANGUAGE C ARCHIVE_OUTPUT_DIRECTORY lib)
  target_link_libraries(${folder} PUBLIC ${earlier})
  list(PREPEND earlier ${folder})
  # The program takes every object, so that two folders cannot define one name unnoticed.
  target_sources(kuntur PRIVATE $<TARGET_OBJECTS:${folder}>)

  file(GLOB tests CONFIGURE_DEPENDS tests/unit/${folder}/test_*.c)
  file(GLOB support CONFIGURE_DEPENDS tests/unit/${folder}/*.c)
  list(FILTER support EXCLUDE REGEX "/test_[^/]*$")
  set(under_test ${folder})
  if(support)
    set(under_test ${folder}_support)
    add_library(${under_test} OBJECT EXCLUDE_FROM_ALL ${support})
    target_link_libraries(${under_test} ${folder})
  endif()
  foreach(source ${tests})
    get_filename_component(name ${source} NAME_WE)
    string(REPLACE test_ ${folder}_ name ${name})
    add_executable(${name} EXCLUDE_FROM_ALL ${source})
    set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY tests)
    target_link_libraries(${name} ${under_test})
    add_dependencies(unit-tests ${name})
    add_test(NAME ${name} COMMAND ${name})
  endforeach()
endforeach()

add_subdirectory(src/manual)
add_subdirectory(tests/crashes)
# With the shared SQLite, whose own calls the linker cannot turn into fault points.
target_link_options(faulty PRIVATE LINKER:--push-state,--no-as-needed,-lsqlite3,--pop-state)
add_subdirectory(tests/fuzz)
if(THREADS)
  add_subdirectory(tests/threads)
endif()

# Never built: this gives the linter a compile command for the files that tests or other builds compile.
file(GLOB linted CONFIGURE_DEPENDS tests/e2e/*.c tests/threads/*.c)
add_library(linted OBJECT EXCLUDE_FROM_ALL ${linted})
set_source_files_properties(tests/e2e/mock_nvml.c PROPERTIES COMPILE_OPTIONS -Wno-missing-prototypes)

add_executable(witness EXCLUDE_FROM_ALL tests/chaos/witness.c)
set_target_properties(witness PROPERTIES RUNTIME_OUTPUT_DIRECTORY tests)
add_dependencies(unit-tests witness)

add_executable(crowd EXCLUDE_FROM_ALL bench/crowd.c)
set_target_properties(crowd PROPERTIES RUNTIME_OUTPUT_DIRECTORY tests)
target_link_libraries(crowd worker)
add_dependencies(unit-tests crowd)

file(MAKE_DIRECTORY ${CMAKE_BINARY_DIR}/condor)
foreach(tool config_val continue dag_checker dagman drain history hold off on prio q qedit reconfig release rm status
             submit submit_dag suspend tail transfer_data transform_ads userprio vacate_job version wait watch_q)
  file(CREATE_LINK ../bin/kuntur ${CMAKE_BINARY_DIR}/condor/condor_${tool} SYMBOLIC)
endforeach()
file(CREATE_LINK ../bin/kuntur ${CMAKE_BINARY_DIR}/condor/classad_eval SYMBOLIC)

include(cmake/install.cmake)
include(cmake/deb.cmake)
include(cmake/dist.cmake)
