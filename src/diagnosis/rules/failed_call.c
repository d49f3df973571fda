/* Any failed call is a cause, with the class that its error usually has. */
#include "diagnosis/rules/rules.h"

void rule_failed_call(struct inquiry *inquiry, const struct event *event)
{
    if (event->kind != EVENT_FAILED_CALL)
        return;
    const struct cuda_error *error = error_of(inquiry, event);
    struct finding *finding =
        add_cause(inquiry, event, RANK_GENERAL, error ? error->assessment : NULL);

    const char *vendor = find_caller(inquiry, event).vendor;
    if (vendor && finding->fault_class == CLASS_APPLICATION) {
        finding->confidence = POSSIBLE;
        add_remark(inquiry, finding, "journal",
                   text_format(inquiry->arena,
                               "The call was made by %s, so the mistake is in what that was given, "
                               "or in the library itself.",
                               vendor));
    }
}
