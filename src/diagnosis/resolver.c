#include "diagnosis/resolver.h"

#include "diagnosis/codes.h"

static findings believe(const struct inquiry *inquiry)
{
    findings believed = {0};
    ARRAY_EACH (const struct finding, finding, &inquiry->findings) {
        const struct finding **last = believed.count ? &believed.items[believed.count - 1] : NULL;
        if (!last || (*last)->event != finding->event)
            ARRAY_PUSH(inquiry->arena, &believed, finding);
        else if (finding->rank > (*last)->rank ||
                 (finding->rank == (*last)->rank && (*last)->provisional))
            *last = finding;
    }
    return believed;
}

static bool is_fatal(const struct finding *finding)
{
    return finding->fatal;
}

static bool is_strong(const struct finding *finding)
{
    return finding->confidence >= LIKELY;
}

static bool is_any(const struct finding *finding)
{
    (void)finding;
    return true;
}

static const struct finding *earliest_cause(const findings *believed,
                                            bool (*qualifies)(const struct finding *finding))
{
    const struct finding *earliest = NULL;
    ARRAY_EACH (const struct finding, finding, believed)
        if (finding->role == ROLE_CAUSE && qualifies(finding) &&
            (!earliest || event_order(finding->event, earliest->event) == BEFORE))
            earliest = finding;
    return earliest;
}

/* What comes of using a null address or handle. A certain finding has a reason of its own. */
static bool suggests_null(const struct finding *finding)
{
    const struct event *event = finding->event;
    return finding->confidence < CERTAIN &&
           (failed_with(event, INVALID_VALUE) || failed_with(event, INVALID_CONTEXT) ||
            failed_with(event, INVALID_HANDLE) || failed_with(event, ILLEGAL_ADDRESS));
}

static bool is_linked(const struct finding *cause, const struct finding *effect)
{
    return cause->event->process == effect->event->process &&
           (effect->event->kind == EVENT_PROCESS_END ||
            (cause->leaves_nothing && suggests_null(effect)));
}

/* A failure that the program ignored may be the real start of what then killed it. */
static const struct finding *find_forerunner(const findings *believed, const struct finding *fatal)
{
    ARRAY_EACH (const struct finding, finding, believed)
        if (finding->role == ROLE_CAUSE && event_order(finding->event, fatal->event) == BEFORE &&
            event_is_followed_within(finding->event, fatal->event->at, EPISODE) &&
            (is_linked(finding, fatal) || is_strong(finding) || !is_strong(fatal)))
            return finding;
    return NULL;
}

static bool contradicts(const struct finding *first, const struct finding *other)
{
    if (other->role != ROLE_CAUSE || other->fault_class == first->fault_class ||
        is_linked(first, other) ||
        !event_is_followed_within(first->event, other->event->at, EPISODE))
        return false;
    /* An error that may be the driver's or the hardware's is not explained by a slip before it. */
    if (other->fault_class == CLASS_UNKNOWN)
        return other->fatal && !first->fatal && other->event->kind == EVENT_FAILED_CALL;
    return is_strong(first) && is_strong(other);
}

/* The routine failure that came nearest to a bad end, as its best rule would see it. */
static const struct finding *find_last_resort(const struct inquiry *inquiry,
                                              const findings *believed)
{
    const struct event *latest = NULL;
    ARRAY_EACH (const struct finding, finding, believed)
        if (finding->provisional)
            latest = finding->event;
    const struct finding *best = NULL;
    ARRAY_EACH (const struct finding, finding, &inquiry->findings)
        if (finding->event == latest && finding->role == ROLE_CAUSE &&
            (!best || finding->rank > best->rank))
            best = finding;
    return best;
}

struct resolution resolve(const struct inquiry *inquiry)
{
    struct resolution resolution = {.believed = believe(inquiry)};
    const findings *believed = &resolution.believed;
    const struct finding *fatal = earliest_cause(believed, is_fatal);
    const struct finding *first = fatal ? find_forerunner(believed, fatal) : NULL;
    enum confidence limit = inquiry->evidence->has_gaps ? LIKELY : CERTAIN;
    if (first) {
        resolution.fatal = fatal;
        /* That it came first was observed. That it caused the other was not. */
        if (fatal->event->kind == EVENT_FAILED_CALL)
            limit = LIKELY;
    }
    if (!first)
        first = fatal ? fatal : earliest_cause(believed, is_strong);
    if (!first)
        first = earliest_cause(believed, is_any);
    if (!first) {
        first = find_last_resort(inquiry, believed);
        limit = POSSIBLE;
    }
    if (!first)
        return resolution;

    resolution.first = first;
    resolution.confidence = confidence_at_most(first->confidence, limit);
    ARRAY_EACH (const struct finding, other, believed)
        if (!resolution.rival && contradicts(first, other))
            resolution.rival = other;
    return resolution;
}
