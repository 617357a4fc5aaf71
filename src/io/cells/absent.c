/* Saved states in a build without libzip. */
#include "stria/io.h"

stria_status stria_check_save_cells(stria_context *context, const char *path)
{
    return stria_fail(context, STRIA_UNSUPPORTED,
                      "%s: a saved state is an .npz file, and this build of Stria has no libzip",
                      path ? path : "NULL");
}

stria_status stria_save_cells(stria_context *context, stria_cells *cells, const char *path)
{
    (void)cells;
    return stria_check_save_cells(context, path);
}

stria_status stria_load_cells(stria_context *context, stria_cells *cells, const char *path)
{
    return stria_save_cells(context, cells, path);
}

stria_status stria_read_cells_options(stria_context *context, const char *path,
                                      const stria_model *model, stria_cells_options *options)
{
    (void)model, (void)options;
    return stria_check_save_cells(context, path);
}
