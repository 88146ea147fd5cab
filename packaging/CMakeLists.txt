# What `cmake --install` puts in a prefix, and CPack in a .deb.
include(CMakePackageConfigHelpers)

add_custom_command(OUTPUT framefuse.1.gz VERBATIM
  COMMAND ${CMAKE_COMMAND} -DPROGRAM=$<TARGET_FILE:framefuse> -DVERSION=${PROJECT_VERSION}
          -P ${CMAKE_CURRENT_SOURCE_DIR}/Manual.cmake
  DEPENDS framefuse framefuse.1.in Manual.cmake)
add_custom_target(framefuse_installable ALL DEPENDS framefuse.1.gz framefuse_shared)

set(data_folder ${CMAKE_INSTALL_DATADIR}/framefuse)
install(TARGETS framefuse)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/config/ DESTINATION ${data_folder}
  FILES_MATCHING PATTERN *.ini PATTERN *.cu PATTERN *.png)
install(PROGRAMS ${PROJECT_SOURCE_DIR}/cluster/submit DESTINATION ${data_folder}/cluster)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/cluster DESTINATION ${data_folder} FILES_MATCHING PATTERN *.sbatch)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/framefuse)
install(TARGETS framefuse_shared EXPORT framefuse INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/framefuse TYPE INCLUDE)
install(EXPORT framefuse NAMESPACE framefuse:: FILE framefuse-config.cmake DESTINATION ${package_folder})
write_basic_package_version_file(framefuse-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/framefuse-config-version.cmake DESTINATION ${package_folder})

set(share ${CMAKE_INSTALL_DATAROOTDIR})
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/framefuse.1.gz DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/CHANGELOG.md DESTINATION ${share}/doc/framefuse)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs DESTINATION ${share}/doc/framefuse)
install(FILES completion/framefuse.bash DESTINATION ${share}/bash-completion/completions RENAME framefuse)
install(FILES completion/framefuse.fish DESTINATION ${share}/fish/vendor_completions.d)

# Two things follow the prefix, which `cmake --install --prefix` and CPack give only at the end.
install(CODE "
  set(source [[${CMAKE_CURRENT_SOURCE_DIR}]])
  set(share [[${share}]])
  set(bin [[${CMAKE_INSTALL_BINDIR}]])
  set(data [[${data_folder}]])")
install(SCRIPT InstallByPrefix.cmake)

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR DEB)
  set(CPACK_SET_DESTDIR ON)
  set(CPACK_INSTALL_PREFIX /usr)
  set(CPACK_STRIP_FILES ON)
  set(CPACK_VERBATIM_VARIABLES ON)
  set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
    OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
  set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR})
  set(CPACK_PACKAGE_CONTACT "The framefuse project")
  set(CPACK_PACKAGE_DESCRIPTION "framefuse fuses a chain of filters, or your own arithmetic for one pixel, into
a few passes. This package holds the program, the C++ library and the presets.
It uses an NVIDIA GPU where it finds the driver and NVRTC, and else the CPU.")
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SECTION video)
  set(CPACK_DEBIAN_COMPRESSION_TYPE xz)
  # CUDA's libraries are opened at run time, so they are not among those that this finds.
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
  set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY ">=")
  set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "g++ | clang")  # Compiles users' kernels for the CPU.
  set(CPACK_DEBIAN_PACKAGE_SUGGESTS "v4l2loopback-dkms")
  include(CPack)
endif()
