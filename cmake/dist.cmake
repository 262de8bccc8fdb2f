# What packaging/make-archive puts in the archive. Its program needs no library but glibc, which stays shared because
# accounts from LDAP, names and NVIDIA's library are all loaded through the machine's own.
set(dist_libraries ${archives} -l:libssl.a -l:libcrypto.a)
relink(dist-program ${dist_libraries})
file(GENERATE OUTPUT dist-program/libraries CONTENT "$<JOIN:${dist_libraries},\n>\n") # for their licences

if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  target_sources(dist-program PRIVATE packaging/old_glibc.c)
  # Before glibc 2.34 threads and dlopen had libraries of their own, and those must be searched before libc.
  target_link_options(dist-program PRIVATE
                      LINKER:--push-state,--no-as-needed,-l:libpthread.so.0,-l:libdl.so.2,--pop-state)
endif()

set(in_archive COMPONENT dist EXCLUDE_FROM_ALL)
install_tree(dist-program . ${in_archive})
install(FILES LICENSE ${units} DESTINATION share/doc/kuntur ${in_archive})
