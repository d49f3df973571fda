#include "store/record.h"

#include "base/json.h"
#include "store/files.h"

#include <errno.h>
#include <string.h>

bool record_write(struct arena *arena, const char *folder, const struct run_record *record,
                  struct status *status)
{
    json_t *root =
        json_pack("{s:i, s:o, s:o, s:o, s:I, s:I}", "version", STORE_VERSION, "id",
                  json_text(arena, record->id), "command", json_texts(arena, &record->command),
                  "boot", json_text(arena, record->boot), "pid", (json_int_t)record->pid, "started",
                  (json_int_t)record->started);
    if (record->ended)
        json_object_set_new(root, "ending",
                            json_pack("{s:I, s:i, s:i, s:b}", "time", (json_int_t)record->ended,
                                      "status", record->status, "signal", record->signal,
                                      "stop_requested", record->stop_requested));
    if (record->settled)
        json_object_set_new(root, "settled_journals",
                            json_integer((json_int_t)record->settled_journals));
    const char *text = json_render(arena, root);
    return store_write(arena, folder, RECORD_FILE, text, strlen(text), status);
}

static bool unpack(struct arena *arena, json_t *root, struct run_record *record,
                   struct status *status)
{
    if (json_get_integer(root, "version") > STORE_VERSION)
        return status_fail(status, "written by a newer firstfault: use that to read it");

    int version = 0;
    int stop_requested = 0;
    json_int_t pid = 0;
    json_int_t started = 0;
    json_int_t ended = 0;
    json_int_t settled = -1;
    json_error_t error;
    if (json_unpack_ex(root, &error, 0, "{s:i, s:I, s:I, s?{s:I, s:i, s:i, s:b}, s?I}", "version",
                       &version, "pid", &pid, "started", &started, "ending", "time", &ended,
                       "status", &record->status, "signal", &record->signal, "stop_requested",
                       &stop_requested, "settled_journals", &settled) != 0)
        return status_fail(status, "damaged: %s", error.text);
    if (version < 1 || pid < 0 || pid > UINT32_MAX || started < 0 || ended < 0 ||
        record->signal < 0)
        return status_fail(status, "damaged: a number is out of range");

    record->id = json_get_text(arena, root, "id");
    record->command = json_get_texts(arena, root, "command");
    record->boot = json_get_text(arena, root, "boot");
    record->pid = (uint32_t)pid;
    record->started = started;
    record->ended = ended;
    record->stop_requested = stop_requested;
    record->settled = settled >= 0;
    record->settled_journals = (size_t)settled;
    return true;
}

enum record_state record_read(struct arena *arena, const char *folder, struct run_record *record,
                              struct status *status)
{
    *record = (struct run_record){0};
    const char *text;
    int error = store_read_text(arena, folder, RECORD_FILE, &text);
    if (error) {
        status_fail(status, "%s", strerror(error));
        return error == ENOENT ? RECORD_ABSENT : RECORD_UNREADABLE;
    }
    json_t *root = json_parse_object(text, status);
    bool read = root && unpack(arena, root, record, status);
    json_decref(root);
    if (!read)
        *record = (struct run_record){0};
    return read ? RECORD_READ : RECORD_UNREADABLE;
}
