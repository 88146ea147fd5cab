# Where the presets and the example kernels lie, as seen from the program and from the library.
if(FRAMEFUSE_INSTALL)
  include(GNUInstallDirs)  # It sets cache variables, which a parent project would see too.
  file(RELATIVE_PATH data_from_program ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_DATADIR}/framefuse)
  file(RELATIVE_PATH data_from_library ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_DATADIR}/framefuse)
else()
  set(data_from_program ../share/framefuse)
  set(data_from_library ../share/framefuse)
endif()

# Before they are installed, a link beside them leads to config/.
set(data_link framefuse-presets)
function(link_presets_into folder)
  file(MAKE_DIRECTORY ${folder})
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/config ${folder}/${data_link} SYMBOLIC)
endfunction()
link_presets_into(${PROJECT_BINARY_DIR})
