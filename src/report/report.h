/* A verdict as text, ending in a newline. docs/verdicts.md describes both forms. */
#pragma once

#include "diagnosis/verdict.h"

const char *report_json(struct arena *arena, const struct verdict *verdict);

struct text_style {
    bool colour;
    bool with_routine; /* also lists the routine failures */
};

const char *report_text(struct arena *arena, const struct verdict *verdict,
                        struct text_style style);
