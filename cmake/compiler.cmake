# How everything is compiled.
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

include_directories(${PROJECT_SOURCE_DIR}/src)
add_compile_definitions(_GNU_SOURCE)
add_compile_options(
    -Wall -Wextra -Wconversion -Wshadow -Wstrict-prototypes -Wmissing-prototypes
    -Wold-style-definition -Wformat=2 -Wundef -Wvla -Wwrite-strings -Wno-missing-field-initializers
    -ffunction-sections -fdata-sections)
if(FIRSTFAULT_WERROR)
    add_compile_options(-Werror)
endif()
if(FIRSTFAULT_SANITIZE)
    add_compile_options(-fsanitize=${FIRSTFAULT_SANITIZE} -fno-sanitize-recover=all)
    add_link_options(-fsanitize=${FIRSTFAULT_SANITIZE})
endif()
