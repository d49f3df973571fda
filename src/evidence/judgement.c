#include "evidence/judgement.h"

const char *const fault_class_names[CLASS_COUNT] = {
    [CLASS_NONE] = "none",
    [CLASS_UNKNOWN] = "unknown",
    [CLASS_APPLICATION] = "application",
    [CLASS_ENVIRONMENT] = "environment",
    [CLASS_DRIVER] = "driver",
    [CLASS_HARDWARE] = "hardware",
};

const char *const confidence_names[CONFIDENCE_COUNT] = {
    [POSSIBLE] = "possible",
    [LIKELY] = "likely",
    [CERTAIN] = "certain",
};
