/* Jansson, with text that is always clean and results that live in an arena. */
#pragma once

#include "base/array.h"
#include "base/status.h"

#include <jansson.h>

/* Parses an object. On failure the reason names the line. The caller owns the result. */
json_t *json_parse_object(const char *text, struct status *status);

/* Takes `value` over, and returns its indented text with a final newline. */
char *json_render(struct arena *arena, json_t *value);

/* Any bytes as a string, and NULL as null. */
json_t *json_text(struct arena *arena, const char *text);
json_t *json_texts(struct arena *arena, const text_array *texts);

/* A number that is 0 when it is not known, as null. */
json_t *json_known(uint64_t number);

/* These give NULL, 0 or nothing where the member is absent or of another type. */
const char *json_get_text(struct arena *arena, const json_t *object, const char *key);
int64_t json_get_integer(const json_t *object, const char *key);
text_array json_get_texts(struct arena *arena, const json_t *object, const char *key);
