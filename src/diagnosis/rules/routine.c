/* Healthy programs fail calls all the time. Those are history. */
#include "diagnosis/rules/rules.h"

static bool is_closing(const struct event *event)
{
    const struct ending *ending = &event->process->ending;
    return event->during_exit ||
           (!work_went_on(event) && event_is_followed_within(event, ending->at, EPISODE) &&
            (ending->kind == ENDING_EXITED || ending->requested));
}

/* Then what succeeded later was something else, and the program used the handle it never got. */
static bool null_handle_followed(const struct inquiry *inquiry, const struct event *event)
{
    ARRAY_EACH (const struct event, later, &inquiry->evidence->events)
        if (later->process == event->process && failed_with(later, INVALID_HANDLE) &&
            later->call->effect != EFFECT_QUERY &&
            event_is_followed_within(event, later->at, EPISODE))
            return true;
    return false;
}

static bool applies(const struct inquiry *inquiry, const struct routine_failure *routine,
                    const struct event *event)
{
    if (!routine_matches(routine, event->call->name, event->call->result))
        return false;
    /* Nobody submits work just to see whether it is accepted. */
    if (routine->condition == ROUTINE_IF_SURVIVED)
        return !call_is_work(event->call);
    if (routine->condition == ROUTINE_IF_RETRIED)
        return event->recovery != UNRECOVERED && !null_handle_followed(inquiry, event);
    return routine->condition != ROUTINE_IF_CLOSING || is_closing(event);
}

static bool add_listed(struct inquiry *inquiry, const struct event *event)
{
    ARRAY_EACH (const struct routine_failure, routine, &inquiry->knowledge->routines) {
        if (applies(inquiry, routine, event)) {
            struct finding *finding = add_context(inquiry, event, routine->reason);
            if (!routine->source->verified)
                ARRAY_PUSH(
                    inquiry->arena, &finding->missing,
                    text_format(
                        inquiry->arena,
                        "proof that this failure of %s is harmless: that rests on experience alone",
                        event->call->name));
            finding->provisional = routine->condition != ROUTINE_ALWAYS && !event->during_exit &&
                                   was_last_word(inquiry, event);
            return true;
        }
    }
    return false;
}

static bool vendor_coped(const struct inquiry *inquiry, const struct event *event)
{
    const struct ending *ending = ending_of(inquiry, event->process);
    bool ended_well = ending->kind == ENDING_EXITED && !ending->status;
    return ended_well || event->recovery == RECOVERED || work_went_on(event);
}

void rule_routine(struct inquiry *inquiry, const struct event *event)
{
    /* A kernel's fault is real whoever meets it, and however late. */
    if (event->kind != EVENT_FAILED_CALL || is_grave(inquiry, event) ||
        add_listed(inquiry, event) || error_is(inquiry, event, ERROR_OF_STARTUP))
        return;

    const char *vendor = find_caller(inquiry, event).vendor;
    if (event->during_exit)
        add_context(inquiry, event, "the process was exiting");
    else if (event->call->effect == EFFECT_QUERY)
        add_context(inquiry, event, "a query, which programs use as a probe")->provisional =
            was_last_word(inquiry, event);
    else if (vendor && vendor_coped(inquiry, event))
        add_context(inquiry, event,
                    text_format(inquiry->arena, "inside %s, and the program went on", vendor));
}
