#include "cli/options.h"
#include "supervisor/notice.h"
#include "supervisor/supervise.h"

#include <errno.h>
#include <string.h>

/* As env(1) has them. */
enum {
    EXIT_OWN_FAILURE = 125,
    EXIT_CANNOT_EXECUTE = 126,
    EXIT_NOT_FOUND = 127
};

static const char usage[] =
    "Usage: firstfault run [--dir STORE] [--] PROGRAM [ARGUMENT...]\n"
    "\n"
    "Runs a program and its children under the recorder. If something fails, prints the\n"
    "verdict on standard error when the program ends. Otherwise prints nothing.\n"
    "\n"
    "  --dir STORE  where to record (default: $FIRSTFAULT_DIR, or ~/.local/state/firstfault)\n"
    "\n"
    "Exits as the program did, or with 125 (our own failure), 126 (the program cannot be\n"
    "run) or 127 (it was not found).\n";

int command_run(char **arguments)
{
    const char *store = NULL;
    const struct option options[] = {{"--dir", .value = &store}, {0}};
    enum parse_outcome outcome = parse_options(arguments, options, true, usage);
    if (outcome != PARSE_DONE)
        return outcome == PARSE_HELP_SHOWN ? 0 : EXIT_OWN_FAILURE;
    if (!arguments[0]) {
        notice("no program to run; usage: firstfault run [--dir STORE] -- PROGRAM [ARGUMENT...]");
        return EXIT_OWN_FAILURE;
    }

    const struct supervision result = supervise(store, arguments);
    if (result.start == OS_STARTED)
        return os_imitate_ending(result.ending);
    notice("cannot run '%s': %s", arguments[0], strerror(result.error));
    if (result.start == OS_NO_PROCESS)
        return EXIT_OWN_FAILURE;
    return result.error == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_EXECUTE;
}
