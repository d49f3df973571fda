#include "recorder/attachment.h"

#include "os/clock.h"
#include "os/lifecycle.h"
#include "os/loader.h"
#include "os/process.h"
#include "os/stack.h"
#include "recorder/session.h"

#include <string.h>

static struct driver initialised_driver;
static atomic_flag initialisation_claimed = ATOMIC_FLAG_INIT;
static _Atomic(const struct driver *) attached;

/* The driver that has our callback, known by the address of its registering function. */
static _Atomic uintptr_t listened_to;

const struct driver *attached_driver(void)
{
    return session_is_exiting() ? NULL : atomic_load_explicit(&attached, memory_order_acquire);
}

static void keep_for_failure(const char *text)
{
    size_t at = this_thread.message_length;
    if (at + 2 >= sizeof this_thread.message)
        return;
    if (at)
        this_thread.message[at++] = '\n';
    size_t length = strnlen(text, sizeof this_thread.message - at - 1);
    memcpy(this_thread.message + at, text, length);
    this_thread.message[at + length] = '\0';
    this_thread.message_length = (uint16_t)(at + length);
    this_thread.message_ticks = os_ticks();
}

/* The driver calls this on the thread of the failing call, before that call returns. */
static void driver_logged(void *user_data, int32_t level, char *message, size_t length)
{
    (void)user_data;
    if (!message || this_thread.in_own_call || !session_is_recording())
        return;
    char text[JOURNAL_MESSAGE_WORDS * sizeof(uint64_t)];
    length = strnlen(message, length < sizeof text ? length : sizeof text - 1);
    while (length && message[length - 1] == '\n')
        length--;
    memcpy(text, message, length);
    text[length] = '\0';

    journal_add_message(&session_journal, this_thread.id, (uint32_t)level, text);
    /* This one ends every group, and says only what the call's record says already. */
    static const char closing_message[] = "Returning ";
    if (strncmp(text, closing_message, strlen(closing_message)) != 0)
        keep_for_failure(text);
}

static void note_path(void *context, size_t index, const struct os_code_place *place)
{
    (void)context;
    (void)index;
    journal_set_note(&session_journal, JOURNAL_NOTE_DRIVER_PATH, place->path);
}

void attachment_note_library(const void *target)
{
    uintptr_t address = (uintptr_t)target;
    if (!atomic_load(&session_journal.header->notes[JOURNAL_NOTE_DRIVER_PATH]))
        os_locate_code(&address, 1, note_path, NULL);
}

static void *hold_driver(void)
{
    void *library = os_library_hold(DRIVER_LIBRARY);
    return library ? library : os_library_hold(DRIVER_LIBRARY_STEM);
}

static void introduce_ourselves(const struct driver *driver)
{
    int32_t version = 0;
    if (driver->get_version && driver->get_version(&version) == CU_OK)
        atomic_store(&session_journal.header->driver_version, (uint32_t)version);

    cu_handle registration;
    uintptr_t registrar = (uintptr_t)driver->register_log_callback;
    if (registrar && atomic_exchange(&listened_to, registrar) != registrar &&
        driver->register_log_callback(driver_logged, NULL, &registration) == CU_OK)
        atomic_fetch_or(&session_journal.header->driver_flags, JOURNAL_DRIVER_LOGS);
}

void attachment_before_init(const void *target)
{
    if (atomic_load(&attached) || session_is_exiting())
        return;
    struct os_shield shield = os_shield_raise();
    /* A program may try one library and then another, so the last attempt is the one noted. */
    uintptr_t address = (uintptr_t)target;
    os_locate_code(&address, 1, note_path, NULL);
    char setting[OS_PATH_SIZE];
    if (os_environment("CUDA_VISIBLE_DEVICES", setting))
        journal_set_note(&session_journal, JOURNAL_NOTE_VISIBLE_DEVICES, setting);
    if (os_environment("CUDA_LAUNCH_BLOCKING", setting) && strcmp(setting, "1") == 0)
        atomic_fetch_or(&session_journal.header->driver_flags, JOURNAL_DRIVER_BLOCKS);

    /* Not held beyond this: a program whose cuInit fails must be able to unload the library. */
    void *library = hold_driver();
    if (library) {
        struct driver driver;
        driver_bind(&driver, library);
        this_thread.in_own_call = true;
        introduce_ourselves(&driver);
        this_thread.in_own_call = false;
        os_library_let_go(library);
    }
    os_shield_lower(shield);
}

static uint32_t intern_answer(cu_result (*ask)(char *, int32_t, int32_t), int32_t device)
{
    char text[128] = "";
    if (!ask || ask(text, sizeof text - 1, device) != CU_OK)
        return 0;
    return journal_intern(&session_journal, text, JOURNAL_ESSENTIAL);
}

static uint16_t attribute(const struct driver *driver, int32_t which, int32_t device)
{
    int32_t value = 0;
    if (driver->device_attribute)
        driver->device_attribute(&value, which, device);
    return (uint16_t)value;
}

static void note_gpus(const struct driver *driver)
{
    int32_t count = 0;
    if (!driver->device_count || driver->device_count(&count) != CU_OK)
        return;
    for (int32_t device = 0; device < count && device < JOURNAL_GPU_CAPACITY; device++) {
        struct journal_gpu *gpu = &session_journal.gpus[device];
        gpu->name = intern_answer(driver->device_name, device);
        gpu->pci_address = intern_answer(driver->device_pci_address, device);
        gpu->compute_major = attribute(driver, CU_ATTRIBUTE_COMPUTE_MAJOR, device);
        gpu->compute_minor = attribute(driver, CU_ATTRIBUTE_COMPUTE_MINOR, device);
        if (driver->device_uuid)
            driver->device_uuid(gpu->uuid, device);
        if (driver->device_memory)
            driver->device_memory(&gpu->memory_bytes, device);
        atomic_store(&gpu->present, 1);
    }
}

void attachment_after_init(void)
{
    if (session_is_exiting())
        return;
    atomic_fetch_or(&session_journal.header->driver_flags, JOURNAL_DRIVER_INITIALISED);
    if (atomic_flag_test_and_set(&initialisation_claimed))
        return;

    struct os_shield shield = os_shield_raise();
    void *library = hold_driver(); /* for good, since we keep its addresses */
    if (library) {
        driver_bind(&initialised_driver, library);
        atomic_store(&attached, &initialised_driver);
        this_thread.in_own_call = true;
        introduce_ourselves(&initialised_driver);
        note_gpus(&initialised_driver);
        this_thread.in_own_call = false;
    }
    os_shield_lower(shield);
}
