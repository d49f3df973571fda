/* The two scales of a verdict, which knowledge, rules and reports share. */
#pragma once

enum fault_class {
    CLASS_NONE,
    CLASS_UNKNOWN,
    CLASS_APPLICATION,
    CLASS_ENVIRONMENT,
    CLASS_DRIVER,
    CLASS_HARDWARE,
    CLASS_COUNT,
};

/* In rising order. */
enum confidence {
    POSSIBLE,
    LIKELY,
    CERTAIN,
    CONFIDENCE_COUNT,
};

extern const char *const fault_class_names[CLASS_COUNT];
extern const char *const confidence_names[CONFIDENCE_COUNT];

static inline enum confidence confidence_at_most(enum confidence value, enum confidence limit)
{
    return value < limit ? value : limit;
}
