/* CUDA could not start. That matters only to a program that needed it. */
#include "diagnosis/rules/rules.h"

#include <string.h>

/* Whether the program went on to ask for more than answers. */
static bool insisted(const struct inquiry *inquiry, const struct event *event)
{
    ARRAY_EACH (const struct event, later, &inquiry->evidence->events)
        if (later->process == event->process && later->kind == EVENT_FAILED_CALL &&
            later->call->effect != EFFECT_QUERY && later->call->effect != EFFECT_INIT &&
            !later->during_exit && event_order(event, later) == BEFORE)
            return true;
    return false;
}

/* Only time links the two, so the ending must be prompt, deliberate, and not just a helper's. */
static bool gave_up_at_once(const struct inquiry *inquiry, const struct event *event)
{
    const int number = ending_of(inquiry, event->process)->signal;
    const struct known_signal *signal = knowledge_signal(inquiry->knowledge, number);
    const bool deliberate = !number || (signal && strcmp(signal->name, "SIGABRT") == 0);
    return deliberate && ended_badly_within(inquiry, event, 2 * SECOND) &&
           !others_carried_on(inquiry, event);
}

static struct finding *judge_no_device(struct inquiry *inquiry, const struct event *event)
{
    struct finding *finding = add_named_cause(inquiry, event, "no-device");
    const char *visible = event->process->visible_devices;
    finding->summary = "The process could see no GPU.";
    add_remark(inquiry, finding, "journal",
               visible ? text_format(inquiry->arena, "CUDA_VISIBLE_DEVICES was \"%s\".", visible)
                       : "CUDA_VISIBLE_DEVICES was not set.");
    if (gave_up_at_once(inquiry, event) || insisted(inquiry, event))
        return finding;
    if (ending_is_bad(ending_of(inquiry, event->process)))
        finding->confidence = POSSIBLE;
    else
        add_context(inquiry, event, "the program went on without a GPU");
    return finding;
}

static struct finding *judge_fork(struct inquiry *inquiry, const struct event *event)
{
    struct finding *finding = add_named_cause(inquiry, event, "fork");
    finding->summary = "CUDA was used in a child that was forked after its parent initialised it.";
    /* A worker usually hands its error to its parent, and exits in good order. */
    const struct ending *outcome = &inquiry->evidence->run.ending;
    const bool probes = event->call->effect == EFFECT_QUERY || event->call->effect == EFFECT_INIT;
    if (!probes || (event->call->effect == EFFECT_INIT && insisted(inquiry, event)))
        finding->confidence = CERTAIN;
    else if (event->call->effect == EFFECT_QUERY && !was_last_word(inquiry, event))
        add_context(inquiry, event, "a query in a forked child")->provisional =
            ending_is_bad(outcome) && event_is_followed_within(event, outcome->at, EPISODE);
    return finding;
}

static struct finding *judge_uninitialised(struct inquiry *inquiry, const struct event *event)
{
    if (event->process->forked_after_init)
        return judge_fork(inquiry, event);
    if (event->call->effect == EFFECT_INIT)
        return add_named_cause(inquiry, event, "startup");
    struct finding *finding = add_named_cause(inquiry, event, "no-init");
    if (event->call->effect == EFFECT_QUERY)
        add_context(inquiry, event, "a probe before CUDA was initialised")->provisional =
            !event->process->initialised && was_last_word(inquiry, event);
    return finding;
}

static struct finding *judge_library(struct inquiry *inquiry, const struct event *event)
{
    struct finding *finding =
        add_cause(inquiry, event, RANK_SPECIFIC, error_of(inquiry, event)->assessment);
    const bool is_stub = failed_with(event, STUB_LIBRARY);
    if (is_stub) {
        finding->confidence = CERTAIN;
        finding->summary = "The program loaded the toolkit's stub of libcuda, not the driver.";
    }
    if (event->process->driver_path)
        add_remark(
            inquiry, finding, "journal",
            text_format(inquiry->arena, "The driver library was %s", event->process->driver_path));
    if (event->recovery != UNRECOVERED ||
        (is_stub && event->process->initialised && event->call->effect == EFFECT_QUERY))
        add_context(inquiry, event, "a later attempt succeeded");
    return finding;
}

void rule_startup(struct inquiry *inquiry, const struct event *event)
{
    if (!error_is(inquiry, event, ERROR_OF_STARTUP))
        return;
    struct finding *finding = failed_with(event, NO_DEVICE) ? judge_no_device(inquiry, event)
                              : failed_with(event, NOT_INITIALISED)
                                  ? judge_uninitialised(inquiry, event)
                                  : judge_library(inquiry, event);
    finding->leaves_nothing = true;
}
