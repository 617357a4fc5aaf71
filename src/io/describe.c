/* How a format describes its file to the reader. */
#include "io/reader.h"

#include <stdarg.h>
#include <stdio.h>

bool set_shape(stria_reader *reader, int axes, const int64_t *shape)
{
    stria_array *array = &reader->array;

    if (axes > STRIA_MOST_AXES)
        return malformed(&reader->call, "the array has %d axes, beyond the limit of %d", axes,
                         STRIA_MOST_AXES);
    array->axes = axes > 0 ? axes : 1;
    for (int i = 0; i < array->axes; i++)
        array->shape[i] = axes > 0 ? shape[i] : 1;
    return check_limits(&reader->call, STRIA_BAD_FILE, array);
}

void add_note(stria_reader *reader, const char *format, ...)
{
    char *note = reader->array.note;
    char remark[sizeof reader->array.note];
    va_list arguments;

    va_start(arguments, format);
    (void)vsnprintf(remark, sizeof remark, format, arguments);
    va_end(arguments);
    append_text(note, sizeof remark, "%s%s", note[0] ? "; " : "", remark);
}
