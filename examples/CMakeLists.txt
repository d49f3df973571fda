add_executable(blur blur.c)
target_link_libraries(blur PRIVATE sim)
# With no run path, the loader finds the real driver unless it is told of the simulated one.
set_target_properties(blur PROPERTIES SKIP_BUILD_RPATH ON)
