/* NumPy's .npz: a zip archive of .npy files. */
#ifndef STRIA_IO_NPZ_ARCHIVE_H
#define STRIA_IO_NPZ_ARCHIVE_H

#include "io/binary/npy.h"

#include <zip.h>

typedef struct npz_member {
    stream bytes; /* which stand behind the header at first */
    npy_header header;
    const char *name;
    zip_t *archive;
    zip_file_t *file;
    int64_t length, next; /* in numbers, if they are taken one at a time */
} npz_member;

/* Of a sparse matrix, MAJOR is `row`, `indptr` or `offsets`, and MINOR is `col` or `indices`. */
enum { DATA, MAJOR, MINOR, MEMBERS };

/* An open archive. Start from zeros, and end with close_npz(). */
typedef struct npz {
    dense_body body;
    zip_t *archive;
    npz_member *members[MEMBERS];
    const struct sparse_format *sparse;
} npz;

/* The descriptor stays the caller's. */
bool open_archive(npz *self, file_call *call, int descriptor);
void close_npz(void *state);

/* Opens NAME.npy as members[slot], in place of any other, or else gives NULL. Without that member
 * the file is not a `whole` one, as the message says. */
npz_member *open_member(npz *self, file_call *call, int slot, const char *name, const char *whole);

/* sparse.c: a format's `open` and `read`, for an archive of scipy.sparse.save_npz. */
bool open_sparse_npz(stria_reader *reader);
bool read_sparse_npz(stria_reader *reader, window w);

#endif
