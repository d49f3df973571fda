#pragma once

#include "diagnosis/resolver.h"

/* Sorts every other event into the verdict's consequences or its history, folding like with like.
 */
void tally_events(const struct inquiry *inquiry, const struct resolution *resolution,
                  struct verdict *verdict);
