/* A canvas as a PNG file, where libpng was found. */
#include "cli/picture/canvas.h"

const bool has_png = STRIA_HAVE_PNG;

#if STRIA_HAVE_PNG
#include <png.h>

_Static_assert(sizeof(colour) == 3, "a row of pixels is a row of the file");

bool write_png(FILE *to, const void *picture)
{
    const canvas *c = picture;
    png_image image = {.version = PNG_IMAGE_VERSION,
                       .width = (png_uint_32)c->width,
                       .height = (png_uint_32)c->height,
                       .format = PNG_FORMAT_RGB};

    return png_image_write_to_stdio(&image, to, 0, c->pixels, 0, NULL) != 0;
}
#else
bool write_png(FILE *to, const void *picture)
{
    (void)to, (void)picture;
    return false;
}
#endif
