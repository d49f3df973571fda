# Programs that link this find whichever libcuda.so.1 the loader does: the real one on a machine
# with a GPU, and this one under LD_LIBRARY_PATH=build/sim.
add_library(sim SHARED code.c devices.c gate.c memory.c objects.c resolve.c script.c work.c)
target_include_directories(sim PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(sim PRIVATE pthread)
# As in the real driver, its references to itself cannot be interposed.
target_link_options(sim PRIVATE LINKER:-Bsymbolic)
set_target_properties(sim PROPERTIES OUTPUT_NAME cuda SOVERSION 1)
