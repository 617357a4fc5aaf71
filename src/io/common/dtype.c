#include "io/common/dtype.h"

#include "io/common/arguments.h"

#include <math.h>
#include <string.h>

static int part_size(dtype stored)
{
    return stored.kind == COMPLEX ? stored.size / 2 : stored.size;
}

enum { EXTENDED = sizeof(long double) };

/* NumPy's letters and names, and the sizes that each kind may have. */
static const struct family {
    const char *name;
    number_kind kind;
    int sizes[5];
} families[] = {{"bool", BOOLEAN, {1}},
                {"int", SIGNED, {1, 2, 4, 8}},
                {"uint", UNSIGNED, {1, 2, 4, 8}},
                {"float", FLOATING, {2, 4, 8, EXTENDED}},
                {"complex", COMPLEX, {4, 8, 16, 2 * EXTENDED}}};

void describe_dtype(dtype stored, char *text, size_t size)
{
    if (stored.swapped)
        append_text(text, size, "%s-endian ", MACHINE_IS_BIG_ENDIAN ? "little" : "big");
    for (const struct family *each = families; each < families + COUNT_OF(families); each++)
        if (each->kind == stored.kind)
            append_text(text, size, "%s%.0d", each->name,
                        each->kind == BOOLEAN ? 0 : 8 * stored.size);
}

static bool is_called(dtype stored, const char *name)
{
    static const char *const own_names[] = {[STRIA_FLOAT] = "float",
                                            [STRIA_DOUBLE] = "double",
                                            [STRIA_COMPLEX_FLOAT] = "complex-float",
                                            [STRIA_COMPLEX_DOUBLE] = "complex-double"};
    const stria_type type = type_for(stored);
    char names[2][32] = {"", ""};

    describe_dtype(stored, names[0], sizeof names[0]);
    append_text(names[1], sizeof names[1], "%c%d", stored.kind, stored.size);
    return strcmp(name, names[0]) == 0 || strcmp(name, names[1]) == 0 ||
           (is_native(stored, type) && strcmp(name, own_names[type]) == 0);
}

bool parse_dtype(const char *text, dtype *result)
{
    const bool has_order = text[0] && strchr("<>|=", text[0]);

    for (const struct family *each = families; each < families + COUNT_OF(families); each++) {
        for (const int *size = each->sizes; *size; size++) {
            if (is_called((dtype){each->kind, *size, false}, text + has_order)) {
                *result = (dtype){each->kind, *size,
                                  *size > 1 && text[0] == (MACHINE_IS_BIG_ENDIAN ? '<' : '>')};
                return true;
            }
        }
    }
    return false;
}

dtype dtype_of(stria_type type)
{
    return (dtype){is_complex(type) ? COMPLEX : FLOATING, (int)stria_type_size(type), false};
}

bool is_native(dtype stored, stria_type type)
{
    const dtype own = dtype_of(type);

    return stored.kind == own.kind && stored.size == own.size && !stored.swapped;
}

stria_type type_for(dtype stored)
{
    if (stored.kind == COMPLEX)
        return stored.size == 8 ? STRIA_COMPLEX_FLOAT : STRIA_COMPLEX_DOUBLE;
    return stored.kind == FLOATING && stored.size == 4 ? STRIA_FLOAT : STRIA_DOUBLE;
}

typedef union scalar {
    unsigned char bytes[sizeof(long double)];
    int8_t i8;
    int16_t i16;
    int32_t i32;
    int64_t i64;
    uint16_t u16;
    uint32_t u32;
    uint64_t u64;
    float f32;
    double f64;
    long double extended;
} scalar;

/* On x86, GCC has _Float16 only from version 12, and Clang from 15. */
static double from_half(uint16_t bits)
{
#ifdef __FLT16_MAX__
    __extension__ _Float16 half = 0;

    memcpy(&half, &bits, sizeof half);
    return half;
#else
    const uint32_t top = (bits & 0x7c00) == 0x7c00 ? 0xff : 0; /* infinity and NaN */
    const scalar x = {.u32 = (bits & 0x8000U) << 16 | top << 23 | (bits & 0x7fffU) << 13};

    return x.f32 * 0x1p112;
#endif
}

static inline double value_of(const scalar *x, number_kind kind, int size)
{
    if (kind == BOOLEAN)
        return x->bytes[0] != 0;
    switch (size) {
    case 1:
        return kind == SIGNED ? (double)x->i8 : (double)x->bytes[0];
    case 2:
        if (kind == SIGNED)
            return x->i16;
        return kind == UNSIGNED ? (double)x->u16 : from_half(x->u16);
    case 4:
        if (kind == SIGNED)
            return x->i32;
        return kind == UNSIGNED ? (double)x->u32 : (double)x->f32;
    case 8:
        if (kind == SIGNED)
            return (double)x->i64;
        return kind == UNSIGNED ? (double)x->u64 : x->f64;
    default:
        return (double)x->extended;
    }
}

/* Inlined for each size, so that the copies become loads. */
static inline bool decode_parts(dtype stored, int size, const unsigned char *bytes, int64_t count,
                                double *values)
{
    for (int64_t i = 0; i < count; i++, bytes += size) {
        scalar x = {{0}};

        memcpy(x.bytes, bytes, (size_t)size);
        for (int k = 0; stored.swapped && k < size; k++)
            x.bytes[k] = bytes[size - 1 - k];
        values[i] = value_of(&x, stored.kind, size);
        if (size > 8 && isinf(values[i]) && !isinf(x.extended))
            return false;
    }
    return true;
}

bool decode(dtype stored, const unsigned char *bytes, int64_t count, double *values)
{
    const int64_t parts = stored.kind == COMPLEX ? 2 * count : count;

    switch (part_size(stored)) {
    case 4:
        return decode_parts(stored, 4, bytes, parts, values);
    case 8:
        return decode_parts(stored, 8, bytes, parts, values);
    default:
        return decode_parts(stored, part_size(stored), bytes, parts, values);
    }
}

uint32_t word_at(const unsigned char *bytes, bool big_endian)
{
    uint32_t word = 0;

    for (int i = 0; i < 4; i++)
        word = word << 8 | bytes[big_endian ? i : 3 - i];
    return word;
}
