#include "cli/picture/canvas.h"

#include <math.h>

static unsigned char mix(unsigned char a, unsigned char b, double share)
{
    return (unsigned char)lround(a + share * (b - a));
}

colour mix_colours(colour a, colour b, double share)
{
    return (colour){mix(a.red, b.red, share), mix(a.green, b.green, share),
                    mix(a.blue, b.blue, share)};
}

static double clamp(double x, double least, double most)
{
    return fmin(fmax(x, least), most);
}

void fill_box(const canvas *c, int left, int top, int width, int height, colour paint)
{
    for (int y = top > 0 ? top : 0; y < top + height && y < c->height; y++)
        for (int x = left > 0 ? left : 0; x < left + width && x < c->width; x++)
            c->pixels[(size_t)y * (size_t)c->width + (size_t)x] = paint;
}

static double distance_to_line(point p, point from, point to)
{
    const point along = {to.x - from.x, to.y - from.y};
    const point out = {p.x - from.x, p.y - from.y};
    const double square = along.x * along.x + along.y * along.y;
    const double share = square > 0 ? clamp((out.x * along.x + out.y * along.y) / square, 0, 1) : 0;
    const point gap = {out.x - share * along.x, out.y - share * along.y};

    return sqrt(gap.x * gap.x + gap.y * gap.y);
}

void draw_line(const canvas *c, point from, point to, double thickness, colour paint)
{
    const double reach = thickness / 2 + 0.5;
    const int left = (int)clamp(fmin(from.x, to.x) - reach, 0, c->width);
    const int right = (int)clamp(fmax(from.x, to.x) + reach + 1, 0, c->width);
    const int top = (int)clamp(fmin(from.y, to.y) - reach, 0, c->height);
    const int bottom = (int)clamp(fmax(from.y, to.y) + reach + 1, 0, c->height);

    for (int y = top; y < bottom; y++) {
        for (int x = left; x < right; x++) {
            colour *pixel = &c->pixels[(size_t)y * (size_t)c->width + (size_t)x];
            const double cover = reach - distance_to_line((point){x + 0.5, y + 0.5}, from, to);

            if (cover > 0)
                *pixel = mix_colours(*pixel, paint, fmin(cover, 1));
        }
    }
}
