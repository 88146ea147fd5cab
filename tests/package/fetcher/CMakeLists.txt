# A project that takes framefuse from the git URL in FRAMEFUSE_URL, and fails if that changes its own settings.
cmake_minimum_required(VERSION 3.22)
project(fetcher LANGUAGES CXX)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

function(read_settings result)
  foreach(name BUILD_TYPE CXX_COMPILER_LAUNCHER CXX_EXTENSIONS CXX_FLAGS CXX_FLAGS_RELEASE CXX_STANDARD
      EXPORT_COMPILE_COMMANDS INSTALL_LIBDIR POSITION_INDEPENDENT_CODE PROJECT_VERSION)
    list(APPEND settings "${name}=${CMAKE_${name}}")
  endforeach()
  foreach(name COMPILE_DEFINITIONS COMPILE_OPTIONS INCLUDE_DIRECTORIES LINK_OPTIONS)
    get_directory_property(value ${name})
    list(APPEND settings "${name}=${value}")
  endforeach()
  set(${result} "${settings}" PARENT_SCOPE)
endfunction()
read_settings(before)

include(FetchContent)
FetchContent_Declare(framefuse GIT_REPOSITORY ${FRAMEFUSE_URL} GIT_TAG main)
FetchContent_MakeAvailable(framefuse)

add_executable(fetcher main.cpp)
target_link_libraries(fetcher PRIVATE framefuse::framefuse)

read_settings(after)
if(NOT after STREQUAL before OR EXISTS ${PROJECT_BINARY_DIR}/CPackConfig.cmake)
  message(FATAL_ERROR "framefuse has changed this project's settings:\n${before}\n${after}")
endif()
