# The shared library, framefuse::framefuse. The program does not load it.
set(exports ${PROJECT_SOURCE_DIR}/cmake/exports.map)
add_library(framefuse_shared SHARED
  pipeline/library_log.cpp $<TARGET_OBJECTS:framefuse_pipeline> $<TARGET_OBJECTS:framefuse_config>)
target_link_libraries(framefuse_shared PRIVATE framefuse_pipeline)
target_link_options(framefuse_shared PRIVATE
  LINKER:--version-script=${exports} LINKER:--wrap=_ZN6spdlog18default_logger_rawEv)
target_include_directories(framefuse_shared INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_compile_features(framefuse_shared PUBLIC cxx_std_20)
set_target_properties(framefuse_shared PROPERTIES
  OUTPUT_NAME framefuse EXPORT_NAME framefuse LINK_DEPENDS ${exports}
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
if(FRAMEFUSE_FFMPEG_PREFIX)
  set_target_properties(framefuse framefuse_shared PROPERTIES INSTALL_RPATH ${FRAMEFUSE_FFMPEG_PREFIX}/lib)
  # A program that uses the library must load the prefix's C++ runtime too.
  get_target_property(ffmpeg_link_options PkgConfig::FFmpeg INTERFACE_LINK_OPTIONS)
  target_link_options(framefuse_shared INTERFACE ${ffmpeg_link_options} LINKER:-rpath,${FRAMEFUSE_FFMPEG_PREFIX}/lib)
endif()
add_library(framefuse::framefuse ALIAS framefuse_shared)
# A parent project may have moved the library.
add_custom_command(TARGET framefuse_shared POST_BUILD VERBATIM COMMAND ${CMAKE_COMMAND} -E create_symlink
  ${PROJECT_SOURCE_DIR}/config $<TARGET_FILE_DIR:framefuse_shared>/${data_link})
