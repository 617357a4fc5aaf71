#include "io/hdf5/common.h"

hdf5_printer silence_hdf5(void)
{
    hdf5_printer printer = {NULL, NULL};

    H5Eget_auto2(H5E_DEFAULT, &printer.print, &printer.data);
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
    return printer;
}

void restore_hdf5(const hdf5_printer *printer)
{
    H5Eset_auto2(H5E_DEFAULT, printer->print, printer->data);
}

enum { CAUSE_SIZE = 256 };

static herr_t keep_innermost(unsigned depth, const H5E_error2_t *error, void *cause)
{
    if (depth == 0 && error->desc)
        append_text(cause, CAUSE_SIZE, ": %s", error->desc);
    return 0;
}

bool fail_hdf5(file_call *call, stria_status status, const char *action)
{
    char cause[CAUSE_SIZE] = "";

    H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, keep_innermost, cause);
    return fail(call, status, "cannot %s%s", action, cause);
}

void release_hdf5(const hid_t *object)
{
    if (*object > 0)
        H5Idec_ref(*object);
}

hid_t hdf5_type_for(stria_type type, const char *real, const char *imaginary)
{
    const hid_t part = is_single(type) ? H5T_NATIVE_FLOAT : H5T_NATIVE_DOUBLE;

    if (!is_complex(type))
        return H5Tcopy(part);

    const hid_t pair = H5Tcreate(H5T_COMPOUND, stria_type_size(type));
    H5Tinsert(pair, real, 0, part);
    H5Tinsert(pair, imaginary, stria_type_size(type) / 2, part);
    return pair;
}
