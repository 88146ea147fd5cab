# Runs during `cmake --install`, with `source`, and with `share`, `bin` and `data` as GNUInstallDirs gives them.
get_filename_component(prefix "${CMAKE_INSTALL_PREFIX}/" ABSOLUTE)
foreach(folder share bin data)
  cmake_path(ABSOLUTE_PATH ${folder} BASE_DIRECTORY "${prefix}")
endforeach()

# Debian's zsh reads another folder under /usr than under /usr/local.
set(zsh_folder site-functions)
if(prefix STREQUAL /usr AND EXISTS /etc/debian_version)
  set(zsh_folder vendor-completions)
endif()
file(INSTALL "${source}/completion/framefuse.zsh" DESTINATION "${share}/zsh/${zsh_folder}" RENAME _framefuse)

string(REPLACE % %% bin "${bin}")
string(REPLACE % %% data "${data}")
set(unit "${share}/systemd/user/framefuse-camera.service")
message(STATUS "Installing: $ENV{DESTDIR}${unit}")
configure_file("${source}/framefuse-camera.service.in" "$ENV{DESTDIR}${unit}" @ONLY NO_SOURCE_PERMISSIONS)
list(APPEND CMAKE_INSTALL_MANIFEST_FILES "${unit}")
