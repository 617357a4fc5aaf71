/* Takes the place of the drawing code in a build without Cairo's headers. */
#include "cli/plot/figure.h"

stria_status check_figure(run *self)
{
    return stria_fail(self->context, STRIA_UNSUPPORTED,
                      "--plot needs the library Cairo, and this build of Stria has none");
}

stria_status write_figure(run *self, const figure *f)
{
    (void)f;
    return check_figure(self);
}
