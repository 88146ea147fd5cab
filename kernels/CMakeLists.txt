add_library(framefuse_kernels STATIC image.cpp)
target_link_libraries(framefuse_kernels PUBLIC fmt::fmt)
