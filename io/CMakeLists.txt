find_package(ALSA REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(framefuse_io STATIC ${sources})
target_link_libraries(framefuse_io PUBLIC framefuse_kernels PRIVATE PkgConfig::FFmpeg ALSA::ALSA nlohmann_json::nlohmann_json spdlog::spdlog Threads::Threads)
