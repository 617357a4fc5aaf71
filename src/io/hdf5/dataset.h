/* What an HDF5 dataset holds, and whether its numbers can be read. */
#ifndef STRIA_IO_HDF5_DATASET_H
#define STRIA_IO_HDF5_DATASET_H

#include "io/hdf5/common.h"

typedef struct dataset {
    hid_t id;
    hid_t memory_type; /* negative if it is not numeric */
    dtype stored;
    int dimensions;
    int64_t shape[H5S_MAX_RANK];
    hsize_t chunk[H5S_MAX_RANK]; /* zeros if it has none */
    bool is_column_major;        /* its writer says so */
    double missing[2];           /* values that stand for none */
} dataset;

/* Takes over `id`. */
dataset inspect_dataset(hid_t id);
void close_dataset(const dataset *set);

/* Finds the variable that the reader's path names, or the only numeric one. */
bool find_dataset(stria_reader *reader, hid_t file, dataset *chosen);

/* Links every other file that holds the dataset's numbers to the input. Fails if one is missing.
 * `depth` counts the virtual datasets that led to this one. */
bool link_sources(stria_reader *reader, hid_t id, int depth);

/* Fails if its data or a filter is missing, or if the stored numbers are not the values. */
bool check_dataset(file_call *call, const dataset *set, int64_t elements);

/* Fails if one of the numbers that were read stands for a missing value. */
bool check_not_missing(file_call *call, const dataset *set, const void *numbers, int64_t count);

#endif
