/* Text, in a font of strokes. A server need have no fonts installed, and a picture is the same
 * everywhere. */
#include "cli/picture/canvas.h"

#include <math.h>

enum { BASELINE = 2, CAPITAL = 8, UNIT = TEXT_HEIGHT / (CAPITAL - BASELINE), GAP = 3 };

/* Each pair of digits is a point, x and then y upwards. A space lifts the pen. */
/* clang-format off */
static const char *const glyphs[127] = {
    [' '] = "", ['!'] = "0804 0202", ['"'] = "0807 2827", ['#'] = "1218 3238 0444 0646",
    ['$'] = "4717061535443303 2822", ['%'] = "0248 0818170708 3343423233",
    ['&'] = "4216172837360403122244", ['\''] = "0807", ['('] = "19070311", [')'] = "09171301",
    ['*'] = "2327 0446 0644", ['+'] = "0545 2327", [','] = "131201", ['-'] = "0535", ['.'] = "0202",
    ['/'] = "0238", ['0'] = "120307183847433212", ['1'] = "072822 0242", ['2'] = "07183847460242",
    ['3'] = "07183847463525 354443321203", ['4'] = "32380444", ['5'] = "480806364543321203",
    ['6'] = "38180703123243453606", ['7'] = "084812", ['8'] = "15060718384746351504031232434435",
    ['9'] = "12324347381807051444", [':'] = "0202 0505", [';'] = "131201 1515", ['<'] = "370533",
    ['='] = "0444 0646", ['>'] = "073503", ['?'] = "07183847462524 2222",
    ['@'] = "4212030718384744242646", ['A'] = "022842 1434", ['B'] = "02083847463505 3544433202",
    ['C'] = "4738180703123243", ['D'] = "02083847433202", ['E'] = "48080242 0535",
    ['F'] = "480802 0535", ['G'] = "47381807031232434525", ['H'] = "0208 4248 0545",
    ['I'] = "1218 0222 0828", ['J'] = "3833221203", ['K'] = "0208 480542", ['L'] = "080242",
    ['M'] = "0208244842", ['N'] = "02084248", ['O'] = "120307183847433212",
    ['P'] = "02083847463505", ['Q'] = "120307183847433212 2441", ['R'] = "02083847463505 2542",
    ['S'] = "473818070615354443321203", ['T'] = "0848 2822", ['U'] = "080312324348",
    ['V'] = "082248", ['W'] = "0812253248", ['X'] = "0248 0842", ['Y'] = "082548 2522",
    ['Z'] = "08480242", ['['] = "19090111", ['\\'] = "0832", [']'] = "09191101", ['^'] = "062846",
    ['_'] = "0141", ['`'] = "0817", ['a'] = "16364542 441403123243", ['b'] = "0802 063645433202",
    ['c'] = "361605031232", ['d'] = "4842 461605031242", ['e'] = "044445361605031232",
    ['f'] = "38281712 0636", ['g'] = "46413010 461605031242", ['h'] = "0802 06364542",
    ['i'] = "0206 0808", ['j'] = "161100 1818", ['k'] = "0802 360432", ['l'] = "080312",
    ['m'] = "0206566562 3632", ['n'] = "0206364542", ['o'] = "120305163645433212",
    ['p'] = "0006 063645433202", ['q'] = "4046 461605031242", ['r'] = "0206 051636",
    ['s'] = "3616051424332202", ['t'] = "18132232 0636", ['u'] = "0603124246", ['v'] = "062246",
    ['w'] = "0612355266", ['x'] = "0246 0642", ['y'] = "0622 461000", ['z'] = "06460242",
    ['{'] = "29181605141221", ['|'] = "0901", ['}'] = "09181625141201", ['~'] = "05163445",
};
/* clang-format on */

/* The name of the Greek letter that starts UTF-8 text, or NULL. */
static const char *greek_name(const char *text, bool *is_capital)
{
    enum { CAPITAL_ALPHA = 0x391, SMALL_ALPHA = 0x3b1, LETTERS = 25 };
    static const char *const names[LETTERS] = {
        "alpha", "beta",   "gamma",   "delta", "epsilon", "zeta",    "eta",  "theta", "iota",
        "kappa", "lambda", "mu",      "nu",    "xi",      "omicron", "pi",   "rho",   "sigma",
        "sigma", "tau",    "upsilon", "phi",   "chi",     "psi",     "omega"};
    const unsigned char *bytes = (const unsigned char *)text;
    const int code = bytes[0] >> 5 == 6 ? (bytes[0] & 0x1f) << 6 | (bytes[1] & 0x3f) : 0;
    const int letter = code - (code < SMALL_ALPHA ? CAPITAL_ALPHA : SMALL_ALPHA);

    *is_capital = code < SMALL_ALPHA;
    return letter >= 0 && letter < LETTERS ? names[letter] : NULL;
}

/* Any other letter beyond ASCII shows as one question mark. */
static const char *glyph_of(unsigned char byte)
{
    if (byte >= ' ' && byte < 127)
        return glyphs[byte];
    return byte >= 0x80 && byte < 0xc0 ? NULL : glyphs['?'];
}

/* Returns the pixels that the glyph takes with its gap. Without a canvas it only measures. */
static double draw_glyph(const canvas *c, point at, const char *strokes)
{
    double width = *strokes ? 0 : 3 * UNIT;
    point last = {0};

    for (bool is_down = false; *strokes; strokes += 2, is_down = true) {
        if (*strokes == ' ') {
            is_down = false;
            strokes++;
        }

        const point next = {at.x + UNIT * (strokes[0] - '0'),
                            at.y - UNIT * (strokes[1] - '0' - BASELINE)};
        if (c && is_down)
            draw_line(c, last, next, last.x == next.x && last.y == next.y ? 2.4 : 1.3,
                      (colour){30, 30, 30});
        width = fmax(width, next.x - at.x);
        last = next;
    }
    return width + GAP + (width < UNIT);
}

static double draw_glyphs(const canvas *c, point at, const char *text)
{
    double width = 0;

    for (; *text; text++) {
        bool is_capital = false;
        const char *name = greek_name(text, &is_capital);
        const char *strokes = name ? NULL : glyph_of((unsigned char)*text);

        for (; name && *name; name++, is_capital = false)
            width += draw_glyph(c, (point){at.x + width, at.y},
                                glyphs[is_capital ? *name - 'a' + 'A' : *name]);
        if (strokes)
            width += draw_glyph(c, (point){at.x + width, at.y}, strokes);
    }
    return width - GAP;
}

double label_width(const char *text)
{
    return draw_glyphs(NULL, (point){0}, text);
}

/* Strokes run through the middles of pixels, where they are sharpest. */
void draw_label(const canvas *c, point at, double anchor, const char *text)
{
    draw_glyphs(c, (point){floor(at.x - anchor * label_width(text)) + 0.5, floor(at.y) + 0.5},
                text);
}
