# Defines PkgConfig::FFmpeg: the system's libraries, or those under FRAMEFUSE_FFMPEG_PREFIX.
set(FRAMEFUSE_FFMPEG_PREFIX "" CACHE PATH "Take FFmpeg, and nothing else, from this prefix")
set(ffmpeg_libraries avformat avcodec avutil avfilter swscale swresample)

if(NOT FRAMEFUSE_FFMPEG_PREFIX)
  list(TRANSFORM ffmpeg_libraries PREPEND lib)
  pkg_check_modules(FFmpeg IMPORTED_TARGET libavformat>=59.27 ${ffmpeg_libraries})
  if(NOT FFmpeg_FOUND)
    message(FATAL_ERROR "framefuse needs the development files of FFmpeg 5.1 or later. Where the system's is "
      "older, see \"Another FFmpeg\" in docs/development.md.")
  endif()
  return()
endif()

# Such a prefix often holds its own Highway or fmt, so the compiler sees only links to FFmpeg's headers.
set(ffmpeg_headers ${PROJECT_BINARY_DIR}/ffmpeg/include)
file(MAKE_DIRECTORY ${ffmpeg_headers})
add_library(PkgConfig::FFmpeg INTERFACE IMPORTED)
target_include_directories(PkgConfig::FFmpeg INTERFACE ${ffmpeg_headers})
foreach(name IN LISTS ffmpeg_libraries)
  set(library ${FRAMEFUSE_FFMPEG_PREFIX}/lib/lib${name}.so)
  if(NOT EXISTS ${library})
    message(FATAL_ERROR "FRAMEFUSE_FFMPEG_PREFIX lacks ${library}.")
  endif()
  file(CREATE_LINK ${FRAMEFUSE_FFMPEG_PREFIX}/include/lib${name} ${ffmpeg_headers}/lib${name} SYMBOLIC)
  target_link_libraries(PkgConfig::FFmpeg INTERFACE ${library})
endforeach()
# Its codecs may need the prefix's newer C++ runtime, which the program loads but the linker does not see.
target_link_options(PkgConfig::FFmpeg INTERFACE LINKER:--allow-shlib-undefined)
