/* The two routes by which a program asks for a driver function: dlsym and cuGetProcAddress. */
#pragma once

#include <stdint.h>

/* Wraps the pointer that a successful cuGetProcAddress has just stored. */
void lookup_wrap_resolved(const uint64_t *words);
