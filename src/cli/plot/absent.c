/* Takes the place of the drawing code in a build without Cairo's headers. */
#include "cli/plot/figure.h"

void check_figure(run *self)
{
    fail_run(self, STRIA_UNSUPPORTED,
             "--plot needs the library Cairo, and this build of Stria has none");
}

void write_figure(run *self, const figure *f)
{
    (void)f;
    check_figure(self);
}
