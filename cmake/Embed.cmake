# cmake -DROOT=folder -DFILES=a;b -DOUTPUT=file.cpp -P Embed.cmake: defines embedded_files().
# With -DHEADER, -DTYPE and -DFUNCTION, it defines another function of that shape.
if(NOT DEFINED HEADER)
  set(HEADER kernels/embedded.hpp)
  set(TYPE framefuse::EmbeddedFile)
  set(FUNCTION framefuse::embedded_files)
endif()
set(source "#include \"${HEADER}\"\n\nstd::span<const ${TYPE}> ${FUNCTION}() {\n")
string(APPEND source "  static constexpr ${TYPE} files[] = {\n")
foreach(path IN LISTS FILES)
  file(READ "${ROOT}/${path}" text)
  string(APPEND source "{\"${path}\", R\"embedded(${text})embedded\"},\n")
endforeach()
file(WRITE "${OUTPUT}" "${source}  };\n  return files;\n}\n")
