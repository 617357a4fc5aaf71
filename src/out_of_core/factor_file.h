/* The file of saved factors. docs/factor-file.md specifies it. */
#ifndef STRIA_OUT_OF_CORE_FACTOR_FILE_H
#define STRIA_OUT_OF_CORE_FACTOR_FILE_H

#include "out_of_core/store.h"

/* A file has the first version that can hold it. */
enum { LU_FILE_VERSION = 1, CHOLESKY_FILE_VERSION = 2 };

enum {
    FACTORS_COMPLETE = 1,
    FACTORS_PIVOTED = 2,
    FACTORS_EQUILIBRATED = 4,
    FACTORS_OF_TRANSPOSE = 8,
    FACTORS_CHOLESKY = 16,
    FACTORS_FROM_LOWER = 32, /* the rest of the matrix is to be ignored */
    FACTORS_KNOWN_FLAGS = 63
};

/* The norms are given as multiples of the largest modulus, as they may overflow a double. */
typedef struct saved_norms {
    double largest, one, infinity;
} saved_norms;

/* The first 256 bytes of the file. */
typedef struct factor_header {
    char magic[8];
    uint32_t version, type;
    int64_t n, panel_width, slab_width;
    int64_t finished; /* columns */
    uint64_t flags;
    uint64_t fingerprint; /* of the matrix */
    saved_norms norms, scaled_norms;
    double pivot_growth, log_abs_det, det_sign[2]; /* of the finished columns */
    double rcond, rcond_equilibrated;
    double trial_error; /* these three are the certificate; 0 is unknown */
    uint64_t regularity;
    double inverse_norm[2];
    uint64_t unused[6];
    uint64_t tables_checksum, header_checksum;
} factor_header;

/* Each is n entries of 8 bytes. */
typedef enum table_id {
    TABLE_ROW_SCALES,
    TABLE_COL_SCALES,
    TABLE_PIVOTS,
    TABLE_UPPER_CHECKSUMS,
    TABLE_LOWER_CHECKSUMS,
    TABLE_COUNT
} table_id;

/* A header for a job with no column finished. */
factor_header new_header(view shape, int64_t panel_width, int64_t slab_width, bool cholesky);

/* A block's share of its matrix's fingerprint. The shares add up to the same whatever the blocks
 * and their order. The block is whole columns, from `first` on, of the matrix or of its transpose.
 */
uint64_t fingerprint_of(backend *cpu, view host, int64_t first, bool of_transpose);

/* Where the panels begin, and where the file ends. */
int64_t panels_offset(const factor_header *h);
int64_t factor_file_bytes(const factor_header *h);

/* NULL if the file has a sound header, and the length that it implies; or else what is wrong, to
 * follow the file's name. A failed read makes the call fail too. */
const char *read_header(queue q, const data_file *file, factor_header *h);

/* Reads the scales and the finished columns' entries, and makes the call fail if they are not
 * sound. */
void read_tables(queue q, const data_file *file, const factor_header *h,
                 void *const tables[TABLE_COUNT]);

/* Makes the panels written so far, then their entries, and only then the header, last a crash. */
void commit_header(queue q, const data_file *file, factor_header *h,
                   void *const tables[TABLE_COUNT]);

#endif
