#include "journal/names.h"

#include "base/calendar.h"
#include "base/text.h"
#include "os/clock.h"
#include "os/process.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

/* Appends to a path, or returns false. */
static bool append(char path[OS_PATH_SIZE], const char *more)
{
    size_t length = strlen(path);
    return snprintf(path + length, OS_PATH_SIZE - length, "%s", more) <
           (int)(OS_PATH_SIZE - length);
}

bool journal_default_store(char store[OS_PATH_SIZE])
{
    char named[OS_PATH_SIZE];
    if (os_environment(STORE_VARIABLE, named) && named[0])
        return os_absolute_path(named, store) == 0;
    return os_state_folder(store) && append(store, "/firstfault");
}

/* The result is safe as a file name on any platform, and in a shell command. */
static void name_run(const char *program, char id[RUN_ID_SIZE])
{
    static const char safe[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_.";
    struct calendar_time now = calendar_utc(os_wall_time());
    snprintf(id, RUN_ID_SIZE, "%04u%02u%02u-%02u%02u%02u-%.40s", now.year, now.month, now.day,
             now.hour, now.minute, now.second, text_file_name(program));
    for (char *at = id; *at; at++)
        if (!strchr(safe, *at))
            *at = '_';
}

int journal_make_run_folder(const char *store, const char *program, char folder[OS_PATH_SIZE])
{
    enum {
        ATTEMPTS = 4096
    };
    folder[0] = '\0';
    if (!append(folder, store) || !append(folder, "/" RUNS_FOLDER))
        return ENAMETOOLONG;
    int error = os_make_folders(folder);
    if (error)
        return error;

    char id[RUN_ID_SIZE];
    name_run(program, id);
    if (!append(folder, "/") || !append(folder, id))
        return ENAMETOOLONG;
    size_t length = strlen(folder);
    error = os_make_folder(folder);
    for (unsigned attempt = 2; error == EEXIST && attempt < ATTEMPTS; attempt++) {
        snprintf(id, sizeof id, "-%u", attempt);
        folder[length] = '\0';
        error = append(folder, id) ? os_make_folder(folder) : ENAMETOOLONG;
    }
    return error;
}
