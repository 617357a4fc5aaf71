/* Open files, and whole reads and writes at an offset. Several threads may use one file. */
#ifndef STRIA_BASE_FILE_H
#define STRIA_BASE_FILE_H

#include "base/span.h"

#include <stdbool.h>
#include <sys/stat.h>

/* Direct I/O moves whole pages, between addresses and offsets that are multiples of a page. It is
 * the kernel's page, up to 64 KiB on Arm, as direct and cached writes must never share one. */
int64_t page_bytes(void);

/* Calls return 0, a value of errno, or one of these. */
enum { FILE_ENDS_EARLY = -1, FILE_IS_ALTERED = -2, FILE_HAS_CHANGED = -3 };

/* All zeros is a closed file. */
typedef struct data_file {
    char *name; /* for messages */
    int descriptor;
    int direct; /* the same file past the page cache, or else `descriptor` again */
} data_file;

/* `flags` are those of open(). */
int open_file(data_file *file, const char *path, int flags, const char *name);

/* A file in `folder` that has no name, so that nothing is left however the process ends. */
int open_nameless(const char *folder, int *descriptor);
int open_scratch_file(data_file *file, const char *folder);

void close_file(data_file *file);

/* A name for an open file, which may have no other, or lose it. */
typedef struct descriptor_path {
    char text[32];
} descriptor_path;

descriptor_path path_of(int descriptor);

/* Whether both describe one file, under whatever names. */
static inline bool is_same_inode(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

/* Opens the folder that `path` lies in, as open() does. */
int open_folder_of(const char *path, int flags);

/* Makes the file's new name survive a power cut, on those file systems that can. */
void sync_folder_of(const char *path);

/* The bytes that this process may still put on the file system of `path`, or INT64_MAX if that does
 * not tell. Whether `path` can be used shows when it is opened. */
int64_t free_space(const char *path);

/* Whether files there take main memory, as on tmpfs. */
bool is_in_memory(const char *path);

/* Asks for direct I/O. A file system that has none goes on through the cache. */
void bypass_cache(data_file *file);

static inline bool bypasses_cache(const data_file *file)
{
    return file->direct != file->descriptor;
}

/* The length of a regular file, or -1. */
int64_t file_length(const data_file *file);

/* When the contents were last written, in nanoseconds. */
uint64_t last_change(const data_file *file);

/* Flushes the file, and returns a stamp that any later write changes, even one through a memory
 * map. It is 0 where the file system makes no such promise. */
uint64_t start_watching(const data_file *file);

/* True only if that stamp proves it. */
bool is_unwritten_since(const data_file *file, uint64_t stamp);

/* Takes the disk space now, so that a full disk shows before the work and not after it. */
int set_length(const data_file *file, int64_t bytes);

int read_at(const data_file *file, void *data, int64_t bytes, int64_t offset);
int write_at(const data_file *file, const void *data, int64_t bytes, int64_t offset);
int flush_file(const data_file *file);

/* The same for bulk data, which go past the cache if they can. `data` is at the same place within
 * a page as `offset`, and a read may fill the rest of its first and last pages. */
int read_pages(const data_file *file, char *data, int64_t bytes, int64_t offset);
int write_pages(const data_file *file, const char *data, int64_t bytes, int64_t offset);

/* Whether reading those bytes is likely to be a mere copy, as both their ends are in the cache. */
bool is_cached(const data_file *file, int64_t bytes, int64_t offset);

#endif
