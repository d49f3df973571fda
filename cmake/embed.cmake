# Writes OUTPUT, a C file that holds the text of every JSON file in FOLDER.
file(GLOB names RELATIVE ${FOLDER} ${FOLDER}/*.json)
set(arrays "")
set(rows "")
foreach(name IN LISTS names)
    string(MAKE_C_IDENTIFIER ${name} symbol)
    file(READ ${FOLDER}/${name} bytes HEX)
    string(REGEX REPLACE "(..)" "0x\\1," bytes "${bytes}")
    string(APPEND arrays "static const unsigned char ${symbol}[] = {${bytes}0};\n")
    string(APPEND rows "    {\"${name}\", (const char *)${symbol}},\n")
endforeach()
file(WRITE ${OUTPUT} "#include \"knowledge/knowledge.h\"\n${arrays}"
    "const struct knowledge_file knowledge_built_in[] = {\n${rows}    {0},\n};\n")
