# The shared library, and what `cmake --install` puts in a prefix. The program does not load this library.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

set(exports ${PROJECT_SOURCE_DIR}/cmake/exports.map)
add_library(framefuse_shared SHARED
  pipeline/library_log.cpp $<TARGET_OBJECTS:framefuse_pipeline> $<TARGET_OBJECTS:framefuse_config>)
target_link_libraries(framefuse_shared PRIVATE framefuse_pipeline)
target_link_options(framefuse_shared PRIVATE
  LINKER:--version-script=${exports} LINKER:--wrap=_ZN6spdlog18default_logger_rawEv)
target_compile_features(framefuse_shared PUBLIC cxx_std_20)
set_target_properties(framefuse_shared PROPERTIES
  OUTPUT_NAME framefuse EXPORT_NAME framefuse LINK_DEPENDS ${exports}
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
if(FRAMEFUSE_FFMPEG_PREFIX)
  set_target_properties(framefuse framefuse_shared PROPERTIES INSTALL_RPATH ${FRAMEFUSE_FFMPEG_PREFIX}/lib)
endif()

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/framefuse)
install(TARGETS framefuse)
install(TARGETS framefuse_shared EXPORT framefuse INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/framefuse TYPE INCLUDE)
install(DIRECTORY config/ DESTINATION ${CMAKE_INSTALL_DATADIR}/framefuse
  FILES_MATCHING PATTERN *.ini PATTERN *.cu PATTERN *.png)
install(EXPORT framefuse NAMESPACE framefuse:: FILE framefuse-config.cmake DESTINATION ${package_folder})
write_basic_package_version_file(framefuse-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/framefuse-config-version.cmake DESTINATION ${package_folder})
