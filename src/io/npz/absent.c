/* .npz in a build without libzip. */
#include "io/reader.h"

static bool open_npz(stria_reader *reader)
{
    return fail(&reader->call, STRIA_UNSUPPORTED,
                "it is a zip archive, such as .npz or .xlsx, and this build of Stria has no "
                "libzip: save the matrix as .npy or CSV");
}

const format_ops npz_format = {.open = open_npz};
