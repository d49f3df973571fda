/* What we know about each of the driver's functions. The table is driver_functions.def. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum driver_role {
    ROLE_PLAIN,
    ROLE_QUIET, /* a getter */
    ROLE_INIT,
    ROLE_RESOLVE,
    ROLE_LAUNCH,          /* (kernel, grid x y z, block x y z, shared bytes, ...) */
    ROLE_LAUNCH_CONFIG,   /* (config, kernel, ...) */
    ROLE_LAUNCH_UNSHAPED, /* the forms from before CUDA 4 */
    ROLE_GRAPH_LAUNCH,
    ROLE_ENQUEUE,
    ROLE_BLOCKING_COPY,
    ROLE_STREAM_WAIT,
    ROLE_STREAM_POLL,
    ROLE_EVENT_WAIT,
    ROLE_EVENT_POLL,
    ROLE_CONTEXT_WAIT,
    ROLE_EVENT_RECORD,
    ROLE_STREAM_JOIN,
    ROLE_STREAM_CREATE, /* from here to ROLE_CONTEXT_RETAIN, argument 1 points to the result */
    ROLE_EVENT_CREATE,
    ROLE_DEVICE_ALLOCATE,
    ROLE_PITCH_ALLOCATE, /* (&address, &pitch, width, height, ...) */
    ROLE_HOST_ALLOCATE,
    ROLE_FUNCTION_LOOKUP, /* (&function, module, name) */
    ROLE_KERNEL_LOOKUP,   /* (&kernel, library, name) */
    ROLE_KERNEL_FUNCTION, /* (&function, kernel) */
    ROLE_CONTEXT_CREATE,
    ROLE_CONTEXT_RETAIN, /* (&context, device) */
    ROLE_CONTEXT_SWITCH,
    ROLE_CONTEXT_END,
    ROLE_UNLOAD,
    ROLE_CAPTURE_BEGIN,
    ROLE_CAPTURE_END,
    ROLE_COUNT,
};

enum {
    ANY_SIGNATURE = 16, /* stack words to forward when the signature is unusual or unknown */
    DRIVER_SYMBOL_SIZE = 64,
};

/* Holds no pointer, so that the table costs a process nothing until it is read. */
struct driver_function {
    uint8_t role;
    uint8_t stack_words;
    uint8_t stream;
    uint8_t object;
    uint8_t amount;
    char symbol[DRIVER_SYMBOL_SIZE];
};

enum {
#define DRIVER_FUNCTION(symbol, role, stack_words, stream, object, amount) DRIVER_ROW_##symbol,
#include "nvidia/driver_functions.def"
#undef DRIVER_FUNCTION
    DRIVER_FUNCTION_COUNT
};

extern const struct driver_function driver_functions[DRIVER_FUNCTION_COUNT];

/* NULL if the symbol is not in the table. */
const struct driver_function *driver_function_find(const char *symbol);

/*
 * The variant that cuGetProcAddress gives for a name, version and flags. NULL unless that follows
 * from the table for certain. Needed only for a pointer that is not an exported symbol.
 */
const struct driver_function *driver_function_variant(const char *name, int32_t version,
                                                      uint64_t flags);

/* Whether the null stream means the calling thread's own, as in the _ptsz and _ptds variants. */
bool driver_symbol_is_per_thread(const char *symbol);
