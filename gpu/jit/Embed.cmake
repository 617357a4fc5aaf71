# cmake -DOUTPUT=FILE -DHEADERS=NAME=PATH,... -P Embed.cmake writes embedded_headers() for the files.

set(text "#include \"jit/compiler.h\"\n\n")
string(APPEND text "const std::vector<gpu::jit::header> &gpu::jit::embedded_headers()\n{\n")
string(APPEND text "    static const std::vector<header> headers = {\n")
string(REPLACE "," ";" HEADERS "${HEADERS}")
foreach(pair IN LISTS HEADERS)
    string(REGEX MATCH "^([^=]+)=(.+)$" pair "${pair}")
    file(READ "${CMAKE_MATCH_2}" contents)
    string(APPEND text "{\"${CMAKE_MATCH_1}\", R\"embedded(${contents})embedded\"},\n")
endforeach()
string(APPEND text "    };\n    return headers;\n}\n")
file(WRITE "${OUTPUT}" "${text}")
