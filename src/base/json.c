#include "base/json.h"

json_t *json_parse_object(const char *text, struct status *status)
{
    json_error_t error;
    json_t *value = json_loads(text, JSON_REJECT_DUPLICATES, &error);
    if (json_is_object(value))
        return value;
    if (value)
        status_fail(status, "not a JSON object");
    else
        status_fail(status, "not valid JSON: line %d: %s", error.line, error.text);
    json_decref(value);
    return NULL;
}

char *json_render(struct arena *arena, json_t *value)
{
    const size_t flags = JSON_INDENT(2);
    size_t length = json_dumpb(value, NULL, 0, flags);
    char *text = arena_allocate(arena, length + sizeof "\n", 1);
    json_dumpb(value, text, length, flags);
    text[length] = '\n';
    json_decref(value);
    return text;
}

json_t *json_text(struct arena *arena, const char *text)
{
    return text ? json_string(text_clean(arena, text)) : json_null();
}

json_t *json_texts(struct arena *arena, const text_array *texts)
{
    json_t *array = json_array();
    ARRAY_EACH (const char, text, texts)
        json_array_append_new(array, json_text(arena, text));
    return array;
}

json_t *json_known(uint64_t number)
{
    return number && number <= INT64_MAX ? json_integer((json_int_t)number) : json_null();
}

const char *json_get_text(struct arena *arena, const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text_clean(arena, text) : NULL;
}

int64_t json_get_integer(const json_t *object, const char *key)
{
    return json_integer_value(json_object_get(object, key));
}

text_array json_get_texts(struct arena *arena, const json_t *object, const char *key)
{
    text_array texts = {0};
    size_t index;
    const json_t *item;
    json_array_foreach (json_object_get(object, key), index, item)
        if (json_is_string(item))
            ARRAY_PUSH(arena, &texts, text_clean(arena, json_string_value(item)));
    return texts;
}
