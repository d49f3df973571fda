#include "cli/options.h"
#include "journal/names.h"
#include "os/process.h"
#include "report/report.h"
#include "store/store.h"
#include "supervisor/examine.h"
#include "supervisor/notice.h"
#include "supervisor/search.h"

#include <string.h>

static const char usage[] =
    "Usage: firstfault explain [--json] [--dir STORE] [PATH...]\n"
    "\n"
    "Says what failed first, whose fault that is, and what to do next. A PATH is a store, an\n"
    "incident, a run or a journal, and several are taken as one body of evidence. A store\n"
    "stands for its newest fault, or if it has none, its newest run.\n"
    "\n"
    "  --json       print the verdict as one JSON object\n"
    "  --dir STORE  the store to use when no PATH is given (default: $FIRSTFAULT_DIR, or\n"
    "               ~/.local/state/firstfault)\n"
    "\n"
    "Exits with 0 if nothing was found, 1 for a finding, and 2 for trouble.\n";

struct explanation {
    struct arena arena;
    struct knowledge knowledge;
    struct stored_run run;
    struct search_result search;
    struct status status;
};

static bool add_path(struct explanation *job, const char *path)
{
    if (strcmp(path, "-") == 0)
        return status_fail(&job->status, "a journal cannot be read from standard input");
    if (store_is_at(&job->arena, path)) {
        if (!search_store(&job->arena, &job->knowledge, path, &job->search, &job->status))
            return false;
        path = job->search.folder;
    }
    return stored_run_add(&job->arena, path, &job->run, &job->status);
}

static bool gather(struct explanation *job, const char *store, char **paths)
{
    char default_store[OS_PATH_SIZE];
    if (!knowledge_load(&job->arena, knowledge_built_in, &job->knowledge, &job->status))
        return false;
    if (store && *paths)
        return status_fail(&job->status, "give either --dir or paths, not both");
    if (!store && !*paths && !journal_default_store(default_store))
        return status_fail(&job->status, "there is no store: give a path, or set " STORE_VARIABLE);
    if (!*paths)
        return add_path(job, store ? store : text_copy(&job->arena, default_store));
    for (; *paths; paths++)
        if (!add_path(job, *paths))
            return false;
    return true;
}

static void mention_the_search(struct explanation *job, struct verdict *verdict)
{
    struct arena *arena = &job->arena;
    if (job->search.later_runs && verdict->first_fault) {
        const char *runs = text_count(arena, job->search.later_runs, "run has", "runs have");
        const struct remark remark = {
            "store",
            text_format(arena, "This is the store's newest fault. %s started since.", runs)};
        ARRAY_PUSH(arena, &verdict->evidence, remark);
    }
    if (job->search.runs_skipped)
        ARRAY_PUSH(arena, &verdict->missing,
                   text_format(arena, "the %zu oldest undiagnosed runs: give explain their paths",
                               job->search.runs_skipped));
}

static int explain(struct explanation *job, const char *store, char **paths, bool as_json)
{
    if (!gather(job, store, paths)) {
        notice("%s", job->status.message);
        return EXIT_TROUBLE;
    }
    ARRAY_EACH (const char, damage, &job->run.damage)
        notice("%s", damage);
    if (job->run.damage.count && !job->run.journals.count)
        return EXIT_TROUBLE;

    struct verdict *verdict = examine(&job->arena, &job->knowledge, &job->run);
    mention_the_search(job, verdict);
    const struct text_style style = {.colour = os_shows_colour(stdout), .with_routine = true};
    if (!print_result(as_json ? report_json(&job->arena, verdict)
                              : report_text(&job->arena, verdict, style)) ||
        verdict->inconclusive)
        return EXIT_TROUBLE;
    return verdict->fault_class == CLASS_NONE ? EXIT_NOTHING_FOUND : EXIT_FINDING;
}

int command_explain(char **arguments)
{
    bool as_json = false;
    const char *store = NULL;
    const struct option options[] = {{"--json", .flag = &as_json}, {"--dir", .value = &store}, {0}};
    enum parse_outcome outcome = parse_options(arguments, options, false, usage);
    if (outcome != PARSE_DONE)
        return outcome == PARSE_HELP_SHOWN ? 0 : EXIT_TROUBLE;

    struct explanation job = {0};
    int status = explain(&job, store, arguments, as_json);
    arena_release(&job.arena);
    return status;
}
