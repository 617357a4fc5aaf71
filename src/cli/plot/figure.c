/* The layout of a figure, and its file. */
#include "base/replacement.h"
#include "cli/paths.h"
#include "cli/plot/subplot.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

/* In pixels: the figure's title, the margins round a subplot's frame, and a line of the legend. */
enum { HEADING = 30, LEFT = 110, TOP = 32, BOTTOM = 56, RIGHT = 30, COLOUR_BAR = 120 };
enum { LEGEND_LINE = 21, LEGEND_SAMPLE = 28, LETTER_WIDTH = 9 };
enum { MOST_STACKED = 4 };

void check_figure(run *self)
{
    const char *path = self->given.stepper.plot;

    if (!has_suffix(path, ".png") && !has_suffix(path, ".svg"))
        fail_run(self, STRIA_BAD_ARGUMENT, "--plot: %s must end in .png or .svg", path);

    const char *fault = load_cairo();
    if (fault)
        fail_run(self, STRIA_UNSUPPORTED,
                 "--plot needs the library Cairo (libcairo2 in Debian and Ubuntu): %s", fault);
    check_regular_output(self, path);
}

/* Curves are wide. A map has the shape of its domain, up to three to one. */
static rectangle frame_size(const figure *f, int columns)
{
    const double side = columns == 1 ? 640 : 420;
    double ratio = f->x.data ? 1 : 0.6;

    if (f->kind == SUBPLOT_CURVES && f->count > 1)
        ratio = 190 / side;
    if (f->kind == SUBPLOT_MAP)
        ratio = fmin(
            fmax((f->y_range[1] - f->y_range[0]) / (f->x_range[1] - f->x_range[0]), 1 / 3.0), 3);
    return (rectangle){.width = (int)(side * fmin(1 / ratio, 1)),
                       .height = (int)(side * fmin(ratio, 1))};
}

static int legend_width(const figure *f)
{
    int width = 0;

    for (int k = 0; k < MOST_CURVES && f->legend[k][0]; k++)
        width = (int)fmax(width, 2 * LEGEND_SAMPLE + LETTER_WIDTH * (int)strlen(f->legend[k]));
    return width;
}

static void draw_legend(canvas *c, const figure *f, double left)
{
    for (int k = 0; k < MOST_CURVES && f->legend[k][0]; k++) {
        const double y = HEADING + TOP + 10 + LEGEND_LINE * k;

        draw_in_style(c, (point[]){{left, y}, {left + LEGEND_SAMPLE, y}}, 2, k);
        draw_text(c, (point){left + LEGEND_SAMPLE + 8, y + 4}, ANCHOR_START, f->legend[k]);
    }
}

static canvas *draw_figure(run *self, const figure *f)
{
    const bool has_curves = f->kind == SUBPLOT_CURVES;
    const int columns = has_curves ? (f->count - 1) / MOST_STACKED + 1 : (int)ceil(sqrt(f->count));
    const int rows = (f->count - 1) / columns + 1;
    rectangle frame = frame_size(f, columns);
    const int width = LEFT + frame.width + RIGHT + (has_curves ? 0 : COLOUR_BAR);
    const int height = TOP + frame.height + BOTTOM;
    canvas *c = create_canvas(columns * width + legend_width(f), HEADING + rows * height,
                              has_suffix(self->given.stepper.plot, ".svg"));

    if (!c)
        fail_run(self, STRIA_OUT_OF_MEMORY, "--plot: out of memory");
    own(self, c, destroy_canvas);
    draw_text(c, (point){LEFT, HEADING - 8}, ANCHOR_START, f->title);
    draw_legend(c, f, columns * width);
    for (int i = 0; i < f->count; i++) {
        subplot next = {0};

        frame.left = i % columns * width + LEFT;
        frame.top = i / columns * height + HEADING + TOP;
        f->describe(f->data, i, &next);
        draw_subplot(c, f, &next, frame);
    }
    return c;
}

/* Returns 0 or a value of errno. */
static int save_canvas(canvas *c, const char *path)
{
    replacement file;
    int error = open_replacement(&file, path);
    FILE *stream = error ? NULL : fopen(file.draft, "we");

    if (!error &&
        !(stream && write_canvas(c, stream) && !fflush(stream) && !fsync(file.descriptor)))
        error = errno ? errno : ENOMEM;
    if (stream)
        (void)fclose(stream);
    error = error ? error : commit_replacement(&file);
    close_replacement(&file);
    return error;
}

void write_figure(run *self, const figure *f)
{
    const char *path = self->given.stepper.plot;
    const int error = save_canvas(draw_figure(self, f), path);

    if (error)
        fail_run(self, STRIA_IO_ERROR, "%s: cannot write: %s", path, strerror(error));
}
