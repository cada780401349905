/* Shared buffers, with the settings that govern them. */
#include "core/form.h"
#include "core/settings.h"
#include "shmem/buffers.h"

#include <corale_lab.h>

corale_status corale_alloc(size_t bytes, void **buffer)
{
    const struct settings *settings = settings_get();
    const struct segment *arena = NULL;
    if (!buffer)
        return FAIL(CORALE_ERR_ARGUMENT, "corale_alloc: `buffer` is NULL");
    *buffer = NULL;
    corale_status status = settings_check_values();
    if (status != CORALE_OK || (status = form_open_arena(&arena)) != CORALE_OK)
        return status;
    return buffer_alloc(bytes, settings->shared_limit, settings_placement(settings->data_placement, form_reader_node()),
                        settings->huge_pages == ANSWER_YES, buffer);
}

corale_status corale_free(void *buffer)
{
    if (buffer && !buffer_free(buffer, 0))
        return FAIL(CORALE_ERR_ARGUMENT, "corale_free: %p is not a live buffer from corale_alloc", buffer);
    return CORALE_OK;
}
