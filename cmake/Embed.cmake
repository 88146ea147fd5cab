# cmake -DROOT=folder -DFILES=a;b -DOUTPUT=file.cpp -P Embed.cmake: defines embedded_files().
set(source "#include \"kernels/embedded.hpp\"\n\nstd::span<const framefuse::EmbeddedFile> framefuse::embedded_files() {\n")
string(APPEND source "  static constexpr EmbeddedFile files[] = {\n")
foreach(path IN LISTS FILES)
  file(READ "${ROOT}/${path}" text)
  string(APPEND source "{\"${path}\", R\"embedded(${text})embedded\"},\n")
endforeach()
file(WRITE "${OUTPUT}" "${source}  };\n  return files;\n}\n")
