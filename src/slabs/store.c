#include "slabs/store.h"

#include "slabs/checksum.h"

void close_store(store *s)
{
    for (int i = 0; i < MOST_SCRATCH_FOLDERS; i++)
        close_file(&s->files[i]);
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

int64_t filed_bytes(view shape, int64_t panel_width, int64_t first, int file_count)
{
    const int64_t cols = shape.cols - first;

    if (file_count > 1)
        return pieces(pieces(cols, panel_width), file_count) * panel_bytes(shape, panel_width);
    return cols / panel_width * panel_bytes(shape, panel_width) +
           panel_bytes(shape, cols % panel_width);
}

/* A page each to align the buffer, to shift the data as the file has them, and for the last page.
 */
int64_t slot_bytes(view shape, int64_t width)
{
    return panel_bytes(shape, width) + 3 * (int64_t)PAGE_BYTES;
}

filed_block place_block(const store *s, part which, span range, void *slot)
{
    const span panel = panel_of(s, range.begin);
    const int64_t index = s->panel_width ? (panel.begin - s->first_filed) / s->panel_width : 0;
    const int64_t height = length(rows_of(s, which, panel));
    const int64_t before = (which == PART_LOWER ? panel.end * length(panel) : 0) +
                           (range.begin - panel.begin) * height;
    const int64_t offset = s->offset +
                           index / s->file_count * panel_bytes(s->shape, s->panel_width) +
                           before * element_size(s->shape);
    char *page = (char *)slot + (PAGE_BYTES - (uintptr_t)slot % PAGE_BYTES) % PAGE_BYTES;

    return (filed_block){
        .file = &s->files[index % s->file_count],
        .offset = offset,
        .image = packed(page + offset % PAGE_BYTES, s->shape.type, height, length(range)),
        .checksums = which == PART_WHOLE ? NULL : s->checksums[which] + range.begin,
    };
}

void place_panel(const store *s, span panel, void *slot, filed_block parts[2])
{
    parts[PART_UPPER] = place_block(s, PART_UPPER, panel, slot);
    parts[PART_LOWER] = place_block(s, PART_LOWER, panel, slot);
    parts[PART_LOWER].image.data =
        (char *)parts[PART_UPPER].image.data + bytes_in(parts[PART_UPPER].image);
}

filed_block columns_of_block(const filed_block *b, span range)
{
    return (filed_block){
        .file = b->file,
        .offset = b->offset + bytes_in(columns(b->image, between(0, range.begin))),
        .image = columns(b->image, range),
        .checksums = b->checksums ? b->checksums + range.begin : NULL,
    };
}

static uint64_t column_checksum(const filed_block *b, int64_t j)
{
    return checksum(column(b->image, j).data, b->image.rows * element_size(b->image), 0);
}

int read_block(const filed_block *b)
{
    const int error = read_pages(b->file, b->image.data, bytes_in(b->image), b->offset);

    for (int64_t j = 0; !error && b->checksums && j < b->image.cols; j++)
        if (column_checksum(b, j) != b->checksums[j])
            return FILE_IS_ALTERED;
    return error;
}

int write_block(const filed_block *b)
{
    for (int64_t j = 0; j < b->image.cols; j++)
        b->checksums[j] = column_checksum(b, j);
    return write_pages(b->file, b->image.data, bytes_in(b->image), b->offset);
}
