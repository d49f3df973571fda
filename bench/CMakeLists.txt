add_executable(per_call per_call.c)
target_link_libraries(per_call PRIVATE sim os)
