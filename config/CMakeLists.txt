# The parsers take the filter types as an argument, so the fuzzers link them without the kernels.
add_library(framefuse_config_parsers STATIC
  check_filter.cpp check_job.cpp check_keys.cpp check_live.cpp ini_reader.cpp ini_value.cpp ini_writer.cpp
  named_files.cpp overrides.cpp text.cpp values.cpp)
target_link_libraries(framefuse_config_parsers PUBLIC fmt::fmt PRIVATE ${CMAKE_DL_LIBS})
set_property(SOURCE named_files.cpp PROPERTY COMPILE_DEFINITIONS FRAMEFUSE_DATA_LINK="${data_link}"
  FRAMEFUSE_DATA_FROM_PROGRAM="${data_from_program}" FRAMEFUSE_DATA_FROM_LIBRARY="${data_from_library}")

add_library(framefuse_config STATIC describe_filters.cpp job_settings.cpp)
target_link_libraries(framefuse_config PUBLIC framefuse_config_parsers framefuse_kernels)
