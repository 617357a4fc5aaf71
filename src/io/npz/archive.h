/* NumPy's .npz: a zip archive of .npy files. */
#ifndef STRIA_IO_NPZ_ARCHIVE_H
#define STRIA_IO_NPZ_ARCHIVE_H

#include "io/binary/npy.h"

#include <zip.h>

/* NULL after a failure. The descriptor stays the caller's. */
zip_t *open_archive(file_call *call, int descriptor);

/* The bytes of a member, after its header; or NULL after a failure. Close it before the archive. */
stream *open_member(file_call *call, zip_t *archive, int64_t index, npy_header *header);

/* Whether scipy.sparse.save_npz wrote the archive. */
bool holds_sparse_matrix(zip_t *archive);

/* Takes over the archive. */
bool open_sparse_npz(stria_reader *reader, zip_t *archive);

#endif
