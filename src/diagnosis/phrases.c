#include "diagnosis/phrases.h"

#include <inttypes.h>
#include <string.h>

const char *phrase_kernel(struct arena *arena, const struct kernel *kernel)
{
    enum {
        LONG_NAME = 72
    };
    if (!kernel)
        return "an unnamed kernel";
    const char *arguments = strchr(kernel->name, '<');
    if (!arguments || strlen(kernel->name) < LONG_NAME)
        return kernel->name;
    return text_format(arena, "%.*s<...>", (int)(arguments - kernel->name), kernel->name);
}

const char *phrase_call(const struct inquiry *inquiry, const struct call *call)
{
    struct arena *arena = inquiry->arena;
    if (call->kernel)
        return text_format(arena, "%s(%s)", call->name, phrase_kernel(arena, call->kernel));
    if (call->bytes)
        return text_format(arena, "%s(%s)", call->name, text_bytes(arena, call->bytes));
    return call->name;
}

const char *phrase_error(const struct inquiry *inquiry, int32_t code)
{
    const struct cuda_error *error = knowledge_error(inquiry->knowledge, code);
    return text_format(inquiry->arena, "%" PRId32 ", %s", code,
                       error ? error->meaning : "an error that this firstfault does not know");
}

const char *phrase_ending(const struct inquiry *inquiry, const struct ending *ending)
{
    if (ending->kind == ENDING_RUNNING)
        return "is still running";
    if (ending->requested && ending->kind != ENDING_VANISHED)
        return "was stopped on request";
    if (ending->kind == ENDING_EXITED)
        return text_format(inquiry->arena, "exited with status %d", ending->status);
    if (ending->kind != ENDING_SIGNALLED)
        return ending->exiting ? "ended in the middle of its exit" : "ended without calling exit";

    const struct known_signal *signal = knowledge_signal(inquiry->knowledge, ending->signal);
    const char *when = ending->exiting ? " during its exit" : "";
    if (!signal)
        return text_format(inquiry->arena, "was killed by signal %d%s", ending->signal, when);
    return text_format(inquiry->arena, "was killed by %s (%s)%s", signal->name, signal->meaning,
                       when);
}

const char *phrase_event(const struct inquiry *inquiry, const struct event *event)
{
    struct arena *arena = inquiry->arena;
    if (event->kind == EVENT_FAILED_CALL)
        return text_format(arena, "%s returned %s", phrase_call(inquiry, event->call),
                           phrase_error(inquiry, event->call->result));
    const struct process *process = event->process;
    return text_format(
        arena, "Process %" PRIu32 " (%s) %s%s", process->pid,
        text_file_name(process->program ? process->program : "unknown program"),
        phrase_ending(inquiry, &process->ending),
        event->call ? text_format(arena, " while in %s", phrase_call(inquiry, event->call)) : "");
}

const char *phrase_gpu(struct arena *arena, const struct gpu *gpu)
{
    const char *name = gpu->name ? gpu->name : "GPU";
    return gpu->pci_address ? text_format(arena, "%s at %s", name, gpu->pci_address) : name;
}
