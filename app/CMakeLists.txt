add_library(framefuse_app_libraries INTERFACE)
target_link_libraries(framefuse_app_libraries INTERFACE
  CLI11::CLI11 PkgConfig::Httplib nlohmann_json::nlohmann_json spdlog::spdlog Threads::Threads)

set(page controls.js icon.svg index.html main.js pictures.js style.css)
list(TRANSFORM page PREPEND page/ OUTPUT_VARIABLE page_paths)
add_custom_command(OUTPUT page_files.cpp
  COMMAND ${CMAKE_COMMAND} -DROOT=${CMAKE_CURRENT_SOURCE_DIR}/page "-DFILES=${page}" -DOUTPUT=page_files.cpp
          -DHEADER=app/page_files.hpp -DTYPE=framefuse::app::PageFile -DFUNCTION=framefuse::app::page_files
          -P ${PROJECT_SOURCE_DIR}/cmake/Embed.cmake
  DEPENDS ${page_paths} ${PROJECT_SOURCE_DIR}/cmake/Embed.cmake
  VERBATIM)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(framefuse ${sources} page_files.cpp)
target_link_libraries(framefuse PRIVATE framefuse_pipeline framefuse_app_libraries)
set_target_properties(framefuse PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
set_source_files_properties(command_line.cpp PROPERTIES COMPILE_DEFINITIONS FRAMEFUSE_VERSION="${PROJECT_VERSION}")
