/* The sticky first error of a back end. */
#include "backend/backend.h"

#include <stdarg.h>
#include <stdio.h>

void backend_fail(backend *self, stria_status status, const char *format, ...)
{
    if (self->status != STRIA_OK)
        return;
    self->status = status;

    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(self->message, sizeof self->message, format, arguments);
    va_end(arguments);
}
