#include "cli/plot/canvas.h"

#include "base/module.h"
#include "cli/format.h"

#include <cairo-svg.h>
#include <cairo.h>

#include <stdlib.h>
#include <string.h>

/* Cairo brings some twenty libraries with it, which a run that draws nothing need not have. */
static void *library;
#define CAIRO(name) FROM_LIBRARY(library, cairo_##name)

enum { FONT_SIZE = 13 };

typedef struct memory_stream {
    FILE *file;
    char *bytes;
    size_t size;
} memory_stream;

/* Cairo would turn an SVG's letters into outlines, which nobody can search or edit. So its text is
 * gathered apart, and goes in after the shapes. */
struct canvas {
    cairo_surface_t *surface;
    cairo_t *pen;
    bool is_svg;
    memory_stream shapes, text;
};

#ifdef __SANITIZE_ADDRESS__
/* Fontconfig keeps its tables by offsets, which LeakSanitizer takes for leaks. */
__attribute__((visibility("default"))) const char *__lsan_default_suppressions(void);
const char *__lsan_default_suppressions(void)
{
    return "leak:libfontconfig\n";
}
#endif

/* Cairo can be built without either format. */
const char *load_cairo(void)
{
    library = open_library("libcairo.so.2");
    return library && CAIRO(svg_surface_create_for_stream) && CAIRO(surface_write_to_png_stream)
               ? NULL
               : dlerror();
}

static cairo_status_t write_bytes(void *file, const unsigned char *bytes, unsigned size)
{
    return fwrite(bytes, 1, size, file) == size ? CAIRO_STATUS_SUCCESS : CAIRO_STATUS_WRITE_ERROR;
}

static void set_colour(canvas *c, colour paint)
{
    CAIRO(set_source_rgb)
    (c->pen, (paint >> 16) / 255.0, (paint >> 8 & 255) / 255.0, (paint & 255) / 255.0);
}

canvas *create_canvas(int width, int height, bool is_svg)
{
    canvas *c = calloc(1, sizeof *c);

    if (!c)
        return NULL;
    c->is_svg = is_svg;
    c->shapes.file = open_memstream(&c->shapes.bytes, &c->shapes.size);
    c->text.file = open_memstream(&c->text.bytes, &c->text.size);
    if (!c->shapes.file || !c->text.file) {
        destroy_canvas(c);
        return NULL;
    }
    c->surface =
        is_svg ? CAIRO(svg_surface_create_for_stream)(write_bytes, c->shapes.file, width, height)
               : CAIRO(image_surface_create)(CAIRO_FORMAT_RGB24, width, height);
    c->pen = CAIRO(create)(c->surface);
    CAIRO(set_font_size)(c->pen, FONT_SIZE);
    CAIRO(set_line_cap)(c->pen, CAIRO_LINE_CAP_ROUND);
    CAIRO(set_line_join)(c->pen, CAIRO_LINE_JOIN_ROUND);
    set_colour(c, 0xffffff);
    CAIRO(paint)(c->pen);
    return c;
}

static bool write_svg(canvas *c, FILE *to)
{
    CAIRO(surface_finish)(c->surface);
    if (CAIRO(surface_status)(c->surface) || fflush(c->shapes.file) || fflush(c->text.file))
        return false;

    const int before_end_tag = (int)(strrchr(c->shapes.bytes, '<') - c->shapes.bytes);
    return fprintf(to, "%.*s<g font-family='sans-serif' font-size='%d'>\n%s</g>\n</svg>\n",
                   before_end_tag, c->shapes.bytes, FONT_SIZE, c->text.bytes) > 0;
}

static void close_stream(memory_stream *stream)
{
    if (stream->file)
        (void)fclose(stream->file);
    free(stream->bytes);
}

bool write_canvas(canvas *c, FILE *to)
{
    if (CAIRO(status)(c->pen))
        return false;
    return c->is_svg ? write_svg(c, to)
                     : !CAIRO(surface_write_to_png_stream)(c->surface, write_bytes, to);
}

void destroy_canvas(void *picture)
{
    canvas *c = picture;

    if (!c)
        return;
    CAIRO(destroy)(c->pen);
    CAIRO(surface_destroy)(c->surface);
    close_stream(&c->shapes);
    close_stream(&c->text);
    free(c);
}

void draw_line(canvas *c, const point *points, int count, colour paint, double width,
               bool is_dashed)
{
    for (const point *p = points; p < points + count; p++) {
        if (!isfinite(p->x + p->y))
            continue;
        if (p == points || !isfinite(p[-1].x + p[-1].y))
            CAIRO(move_to)(c->pen, p->x, p->y);
        CAIRO(line_to)(c->pen, p->x, p->y);
    }
    set_colour(c, paint);
    CAIRO(set_line_width)(c->pen, width);
    CAIRO(set_dash)(c->pen, (const double[]){5}, is_dashed, 0);
    CAIRO(stroke)(c->pen);
}

void draw_image(canvas *c, rectangle where, colour *pixels)
{
    cairo_surface_t *image = CAIRO(image_surface_create_for_data)(
        (unsigned char *)pixels, CAIRO_FORMAT_RGB24, where.width, where.height,
        where.width * (int)sizeof *pixels);

    CAIRO(set_source_surface)(c->pen, image, where.left, where.top);
    CAIRO(rectangle)(c->pen, where.left, where.top, where.width, where.height);
    CAIRO(fill)(c->pen);
    CAIRO(surface_finish)(image); /* from here on it does not read `pixels` */
    CAIRO(surface_destroy)(image);
}

/* XML has no way to write a control character. */
static void write_text_element(FILE *to, point at, text_anchor anchor, const char *text)
{
    static const char *const anchors[] = {"start", "middle", "end"};

    (void)fprintf(to, "<text x='%.1f' y='%.1f' text-anchor='%s'>", at.x, at.y, anchors[anchor]);
    for (; *text; text++) {
        if (strchr("<&>", *text))
            (void)fprintf(to, "&#%d;", *text);
        else
            (void)fputc((unsigned char)*text < ' ' ? ' ' : *text, to);
    }
    (void)fputs("</text>\n", to);
}

void draw_text(canvas *c, point at, text_anchor anchor, const char *bytes)
{
    char *text = bytes && *bytes ? as_valid_utf8(bytes) : NULL;
    cairo_text_extents_t extents;

    if (text && c->is_svg) {
        write_text_element(c->text.file, at, anchor, text);
    } else if (text) {
        CAIRO(text_extents)(c->pen, text, &extents);
        CAIRO(move_to)(c->pen, round(at.x - extents.x_advance * anchor / 2), round(at.y));
        set_colour(c, 0);
        CAIRO(show_text)(c->pen, text);
        CAIRO(new_path)(c->pen);
    }
    free(text);
}
