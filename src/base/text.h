/* Text helpers. Returned strings live in the arena, or inside the argument where there is none. */
#pragma once

#include "base/arena.h"

#include <stdbool.h>
#include <stdint.h>

#ifdef __clang__
#define PRINTF_LIKE(string, first) __attribute__((format(printf, string, first)))
#else
#define PRINTF_LIKE(string, first) __attribute__((format(gnu_printf, string, first)))
#endif

char *text_format(struct arena *arena, const char *format, ...) PRINTF_LIKE(2, 3);
char *text_copy(struct arena *arena, const char *text);

/*
 * Makes text from a program or a file safe for a terminal and for JSON. Control characters,
 * invalid UTF-8 and characters that reorder a line become \xNN. Cleaning twice changes nothing.
 */
char *text_clean(struct arena *arena, const char *text);

bool text_starts_with(const char *text, const char *prefix);
bool text_ends_with(const char *text, const char *suffix);

/* Whether all of `text` matches `pattern`, in which '*' stands for any run of characters. */
bool text_matches(const char *text, const char *pattern);

/* The last component of a path from any platform. */
const char *text_file_name(const char *path);

/* "512 bytes", "1.5 GiB", "16 TiB" */
char *text_bytes(struct arena *arena, uint64_t bytes);

/* "40 us", "3 ms", "2.5 s", "7.1 h" */
char *text_duration(struct arena *arena, int64_t nanoseconds);

/* "1 call", "2 calls" */
char *text_count(struct arena *arena, uint64_t count, const char *one, const char *many);

/* "2026-03-18T14:02:11.204Z" */
char *text_time(struct arena *arena, int64_t unix_nanoseconds);
