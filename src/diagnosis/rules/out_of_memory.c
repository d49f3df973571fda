/* Out of memory: was it retried, and could the request ever have been met? */
#include "diagnosis/rules/rules.h"

/* Managed memory may exceed the GPU's own. */
static bool is_oversized(const struct call *call)
{
    return call->effect == EFFECT_DEVICE_ALLOCATE && call->gpu && call->gpu->memory_bytes &&
           call->bytes > call->gpu->memory_bytes && !text_ends_with(call->name, "Managed");
}

static struct finding *add_device_cause(struct inquiry *inquiry, const struct event *event)
{
    struct arena *arena = inquiry->arena;
    const struct call *call = event->call;
    const uint64_t total = call->gpu ? call->gpu->memory_bytes : 0;
    if (call->effect != EFFECT_DEVICE_ALLOCATE || !total)
        return add_named_cause(inquiry, event, "memory");

    if (is_oversized(call)) {
        struct finding *finding = add_named_cause(inquiry, event, "oversized");
        finding->confidence = find_caller(inquiry, event).vendor ? LIKELY : CERTAIN;
        finding->summary =
            text_format(arena, "Out of memory: one request was for %s, and the GPU has %s in all.",
                        text_bytes(arena, call->bytes), text_bytes(arena, total));
        return finding;
    }
    /* Contexts and code take memory that no call shows, hence the wide margin. */
    const uint64_t allocated = event->process->allocated_bytes;
    const bool modest = allocated < total / 2 && call->bytes < total / 2 - allocated &&
                        !event->process->calls_are_damaged;
    struct finding *finding = add_named_cause(inquiry, event, modest ? "crowded" : "memory");
    add_remark(inquiry, finding, "journal",
               text_format(arena, "The GPU has %s. In its whole life, this process allocated %s.",
                           text_bytes(arena, total), text_bytes(arena, allocated)));
    ARRAY_PUSH(arena, &finding->missing, "how much of the GPU's memory other processes held");
    return finding;
}

void rule_out_of_memory(struct inquiry *inquiry, const struct event *event)
{
    if (!failed_with(event, OUT_OF_MEMORY))
        return;
    struct finding *finding = event->call->effect == EFFECT_HOST_ALLOCATE
                                  ? add_named_cause(inquiry, event, "host-memory")
                                  : add_device_cause(inquiry, event);
    finding->leaves_nothing = event->call->effect != EFFECT_LAUNCH;
    /* A caching allocator may have met the need from what it held, with no further call. */
    if (work_went_on(event))
        finding->confidence = confidence_at_most(finding->confidence, LIKELY);

    if (event->recovery == RECOVERED)
        add_context(inquiry, event, "a later request succeeded");
    else if (event->recovery == RECOVERED_WITH_LESS)
        add_context(inquiry, event, "a smaller request succeeded afterwards")->provisional =
            was_last_word(inquiry, event) ||
            (is_oversized(event->call) && ended_badly_within(inquiry, event, EPISODE));
}
