# What packaging/make-deb puts in the package. Its program uses the shared libraries, so their security updates reach it.
relink(deb-program ${Archives_LDFLAGS} ${Msgpack_LDFLAGS} ${Libraries_LDFLAGS})

set(in_package COMPONENT deb EXCLUDE_FROM_ALL)
install_tree(deb-program usr ${in_package})
install(FILES ${units} DESTINATION lib/systemd/system ${in_package})
install(FILES ${CMAKE_BINARY_DIR}/share/kuntur/config.example DESTINATION etc/kuntur RENAME config ${in_package})
install(FILES packaging/debian/needrestart.conf DESTINATION etc/needrestart/conf.d RENAME kuntur.conf ${in_package})
install(FILES packaging/debian/changelog DESTINATION usr/share/doc/kuntur ${in_package})
