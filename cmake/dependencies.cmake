include(CheckFunctionExists)

# dependency(TARGET PACKAGE HEADER FUNCTION LIBRARY [ARCHIVE...]) finds a library. The archives are
# what it needs in turn when it is static. Some distributions ship a libdw.a that cannot be linked,
# so a static set is used only after a trial.
function(dependency target package header function library)
    find_path(${target}_HEADERS ${header})
    find_library(${target}_LIBRARY ${library})
    if(NOT ${target}_HEADERS OR NOT ${target}_LIBRARY)
        message(FATAL_ERROR "${target} was not found. On Debian or Ubuntu: apt-get install ${package}")
    endif()

    set(libraries ${${target}_LIBRARY})
    if(FIRSTFAULT_STATIC_LIBRARIES)
        set(CMAKE_REQUIRED_QUIET ON)
        set(CMAKE_REQUIRED_LIBRARIES "")
        foreach(name ${library} ${ARGN})
            list(APPEND CMAKE_REQUIRED_LIBRARIES -l:lib${name}.a)
        endforeach()
        list(APPEND CMAKE_REQUIRED_LIBRARIES ${CMAKE_DL_LIBS} pthread)
        check_function_exists(${function} ${target}_LINKS_STATICALLY)
        if(${target}_LINKS_STATICALLY)
            set(libraries ${CMAKE_REQUIRED_LIBRARIES})
        else()
            message(NOTICE "${target} cannot be linked statically here, so it is needed at run time")
        endif()
    endif()

    add_library(${target} INTERFACE)
    target_link_libraries(${target} INTERFACE ${libraries})
    target_include_directories(${target} SYSTEM INTERFACE ${${target}_HEADERS})
endfunction()

dependency(jansson libjansson-dev jansson.h json_loads jansson)
dependency(libiberty libiberty-dev libiberty/demangle.h cplus_demangle_v3 iberty)
dependency(elfutils libdw-dev elfutils/libdwfl.h dwfl_report_elf dw elf z lzma bz2 zstd)
if(NOT FIRSTFAULT_STATIC_LIBRARIES OR NOT elfutils_LINKS_STATICALLY)
    target_link_libraries(elfutils INTERFACE elf)
endif()
