#include "base/text.h"

#include "base/array.h"
#include "base/calendar.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

char *text_format(struct arena *arena, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);

    size_t size = length > 0 ? (size_t)length + 1 : 1;
    char *text = arena_allocate(arena, size, 1);
    va_start(arguments, format);
    vsnprintf(text, size, format, arguments);
    va_end(arguments);
    return text;
}

char *text_copy(struct arena *arena, const char *text)
{
    size_t size = strlen(text) + 1;
    return memcpy(arena_allocate(arena, size, 1), text, size);
}

/* The length of the UTF-8 character at `at`, or 0 if it is invalid or unsafe to show. */
static size_t printable_length(const unsigned char *at)
{
    if (at[0] < 0x80)
        return at[0] >= 0x20 && at[0] != 0x7f;
    if (at[0] < 0xc2 || at[0] > 0xf4)
        return 0;

    static const uint32_t smallest[] = {[2] = 0xa0, [3] = 0x800, [4] = 0x10000};
    size_t length = at[0] >= 0xf0 ? 4 : at[0] >= 0xe0 ? 3 : 2;
    uint32_t point = at[0] & (0x7fU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((at[i] & 0xc0) != 0x80)
            return 0;
        point = point << 6 | (at[i] & 0x3fU);
    }
    bool surrogate = point >= 0xd800 && point <= 0xdfff;
    bool reorders = (point >= 0x2028 && point <= 0x202e) || (point >= 0x2066 && point <= 0x2069);
    return point < smallest[length] || point > 0x10ffff || surrogate || reorders ? 0 : length;
}

char *text_clean(struct arena *arena, const char *text)
{
    enum {
        ESCAPE_LENGTH = 4
    };
    char *clean = arena_allocate(arena, strlen(text) + 1, ESCAPE_LENGTH);
    char *out = clean;
    for (const unsigned char *at = (const unsigned char *)text; *at;) {
        size_t length = printable_length(at);
        if (length) {
            memcpy(out, at, length);
            out += length;
            at += length;
        } else {
            out += snprintf(out, ESCAPE_LENGTH + 1, "\\x%02x", *at++);
        }
    }
    return clean;
}

bool text_starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool text_ends_with(const char *text, const char *suffix)
{
    size_t length = strlen(text);
    return length >= strlen(suffix) && strcmp(text + length - strlen(suffix), suffix) == 0;
}

bool text_matches(const char *text, const char *pattern)
{
    const char *after_star = NULL;
    const char *star_covers_to = NULL;
    while (*text) {
        if (*pattern == '*') {
            after_star = ++pattern;
            star_covers_to = text;
        } else if (*pattern == *text) {
            pattern++;
            text++;
        } else if (after_star) {
            pattern = after_star;
            text = ++star_covers_to;
        } else {
            return false;
        }
    }
    return pattern[strspn(pattern, "*")] == '\0';
}

const char *text_file_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    if (slash)
        return slash + 1;
    /* Only in a Windows path is a backslash a separator; elsewhere it may start an escape. */
    bool windows = path[0] && (path[1] == ':' || path[1] == '\\');
    const char *backslash = windows ? strrchr(path, '\\') : NULL;
    return backslash ? backslash + 1 : path;
}

/* One decimal, and none for a whole number. */
static char *quantity(struct arena *arena, double value, const char *unit)
{
    uint64_t tenths = (uint64_t)(value * 20 + 1) / 2;
    if (tenths % 10 == 0)
        return text_format(arena, "%" PRIu64 " %s", tenths / 10, unit);
    return text_format(arena, "%" PRIu64 ".%" PRIu64 " %s", tenths / 10, tenths % 10, unit);
}

char *text_bytes(struct arena *arena, uint64_t bytes)
{
    static const char *const units[] = {"KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    if (bytes < 1024)
        return text_count(arena, bytes, "byte", "bytes");
    double value = (double)bytes / 1024;
    size_t unit = 0;
    for (; value >= 1024 && unit + 1 < COUNT_OF(units); unit++)
        value /= 1024;
    return quantity(arena, value, units[unit]);
}

char *text_duration(struct arena *arena, int64_t nanoseconds)
{
    static const struct {
        const char *name;
        double nanoseconds;
    } units[] = {{"h", 3600e9}, {"min", 60e9}, {"s", 1e9}, {"ms", 1e6}, {"us", 1e3}};
    double value = nanoseconds < 0 ? 0 : (double)nanoseconds;
    size_t unit = 0;
    while (unit + 1 < COUNT_OF(units) && value < units[unit].nanoseconds)
        unit++;
    return quantity(arena, value / units[unit].nanoseconds, units[unit].name);
}

char *text_count(struct arena *arena, uint64_t count, const char *one, const char *many)
{
    return text_format(arena, "%" PRIu64 " %s", count, count == 1 ? one : many);
}

char *text_time(struct arena *arena, int64_t unix_nanoseconds)
{
    struct calendar_time utc = calendar_utc(unix_nanoseconds);
    return text_format(arena, "%04u-%02u-%02uT%02u:%02u:%02u.%03uZ", utc.year, utc.month, utc.day,
                       utc.hour, utc.minute, utc.second, utc.millisecond);
}
