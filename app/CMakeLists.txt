add_library(framefuse_app_libraries INTERFACE)
target_link_libraries(framefuse_app_libraries INTERFACE
  CLI11::CLI11 nlohmann_json::nlohmann_json spdlog::spdlog Threads::Threads)

add_executable(framefuse command_line.cpp console.cpp job_text.cpp main.cpp report_file.cpp stop_signals.cpp)
target_link_libraries(framefuse PRIVATE framefuse_pipeline framefuse_app_libraries)
set_target_properties(framefuse PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
set_source_files_properties(command_line.cpp PROPERTIES COMPILE_DEFINITIONS FRAMEFUSE_VERSION="${PROJECT_VERSION}")
