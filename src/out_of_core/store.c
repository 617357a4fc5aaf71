#include "out_of_core/store.h"

#include "base/checksum.h"

#include <stdlib.h>

void close_store(store *s)
{
    for (int i = 0; i < MOST_SCRATCH_FOLDERS; i++)
        close_file(&s->files[i]);
    free(s->checksums[PART_WHOLE]);
    *s = (store){0};
}

void keep_in_memory(store *s, view a, bool resident)
{
    close_store(s);
    s->shape = shape_of(a.type, a.rows, a.cols);
    s->memory = a;
    s->resident = resident;
}

span panel_of(const store *s, int64_t column)
{
    const int64_t width = s->panel_width ? s->panel_width : s->shape.cols;
    const int64_t begin = column / width * width;

    return between(begin, least(begin + width, s->shape.cols));
}

span rows_of(const store *s, part which, span range)
{
    return between(which == PART_LOWER ? range.begin : 0,
                   which == PART_UPPER ? range.end : s->shape.rows);
}

static int64_t panel_bytes(view shape, int64_t width)
{
    return (shape.rows + width) * width * element_size(shape);
}

/* Of `count` whole panels from column `first` on, each `step` columns after the last. */
static int64_t panels_bytes(view shape, int64_t width, int64_t first, int64_t step, int64_t count,
                            bool lower_only)
{
    if (!lower_only)
        return count * panel_bytes(shape, width);
    return (count * (shape.rows - first) - step * count * (count - 1) / 2) * width *
           element_size(shape);
}

view stored_block(const store *s, span row_range, span column_range)
{
    if (!s->is_packed)
        return block(s->memory, row_range, column_range);

    const span panel = panel_of(s, column_range.begin);
    const int64_t width = s->panel_width;
    const int64_t offset = panels_bytes(s->shape, width, 0, width, panel.begin / width, true);
    const view lower = packed((char *)s->memory.data + offset, s->shape.type,
                              s->shape.rows - panel.begin, length(panel));

    return block(lower, between(row_range.begin - panel.begin, row_range.end - panel.begin),
                 between(column_range.begin - panel.begin, column_range.end - panel.begin));
}

int64_t packed_columns(view shape, int64_t panel_width, int64_t cols)
{
    const int64_t bytes =
        panels_bytes(shape, panel_width, 0, panel_width, pieces(cols, panel_width), true);

    return least(pieces(bytes, greatest(shape.rows, 1) * element_size(shape)), cols);
}

int64_t filed_bytes(view shape, int64_t panel_width, int64_t first, int file_count, bool lower_only)
{
    const int64_t cols = shape.cols - first;
    const int64_t rest = cols % panel_width;

    if (file_count > 1)
        return panels_bytes(shape, panel_width, first, file_count * panel_width,
                            pieces(pieces(cols, panel_width), file_count), lower_only);
    return panels_bytes(shape, panel_width, first, panel_width, cols / panel_width, lower_only) +
           panels_bytes(shape, rest, shape.cols - rest, 0, 1, lower_only);
}

/* A page each to align the buffer, to shift the data as the file has them, and for the last page.
 */
int64_t slot_bytes(view shape, int64_t width)
{
    return panel_bytes(shape, width) + 3 * page_bytes();
}

filed_block place_block(const store *s, part which, span range, void *slot)
{
    const span panel = panel_of(s, range.begin);
    const int64_t index = s->panel_width ? (panel.begin - s->first_filed) / s->panel_width : 0;
    const int64_t height = length(rows_of(s, which, panel));
    const int64_t before = (which == PART_LOWER && !s->lower_only ? panel.end * length(panel) : 0) +
                           (range.begin - panel.begin) * height;
    const int64_t offset =
        s->offset +
        panels_bytes(s->shape, s->panel_width,
                     s->first_filed + index % s->file_count * s->panel_width,
                     s->file_count * s->panel_width, index / s->file_count, s->lower_only) +
        before * element_size(s->shape);
    char *page = (char *)slot + (round_up((intptr_t)slot, page_bytes()) - (intptr_t)slot);

    return (filed_block){
        .file = &s->files[index % s->file_count],
        .offset = offset,
        .image = packed(page + offset % page_bytes(), s->shape.type, height, length(range)),
        .checksums = s->checksums[which] + range.begin,
        .is_input = which == PART_WHOLE,
    };
}

int place_panel(const store *s, span panel, void *slot, filed_block parts[2])
{
    if (s->lower_only) {
        parts[0] = place_block(s, PART_LOWER, panel, slot);
        return 1;
    }
    parts[PART_UPPER] = place_block(s, PART_UPPER, panel, slot);
    parts[PART_LOWER] = place_block(s, PART_LOWER, panel, slot);
    parts[PART_LOWER].image.data =
        (char *)parts[PART_UPPER].image.data + bytes_in(parts[PART_UPPER].image);
    return 2;
}

filed_block columns_of_block(const filed_block *b, span range)
{
    return (filed_block){
        .file = b->file,
        .offset = b->offset + bytes_in(columns(b->image, between(0, range.begin))),
        .image = columns(b->image, range),
        .checksums = b->checksums + range.begin,
        .is_input = b->is_input,
    };
}

static uint64_t column_checksum(const filed_block *b, int64_t j)
{
    return checksum(column(b->image, j).data, b->image.rows * element_size(b->image), 0);
}

int read_block(const filed_block *b)
{
    return read_pages(b->file, b->image.data, bytes_in(b->image), b->offset);
}

int check_block(const filed_block *b)
{
    for (int64_t j = 0; j < b->image.cols; j++) {
        const uint64_t found = column_checksum(b, j);

        if (b->is_input && !b->checksums[j])
            b->checksums[j] = found;
        if (found != b->checksums[j])
            return b->is_input ? FILE_HAS_CHANGED : FILE_IS_ALTERED;
    }
    return 0;
}

int record_checksums(const filed_block *b)
{
    for (int64_t j = 0; j < b->image.cols; j++)
        b->checksums[j] = column_checksum(b, j);
    return 0;
}

int write_block(const filed_block *b)
{
    return write_pages(b->file, b->image.data, bytes_in(b->image), b->offset);
}
