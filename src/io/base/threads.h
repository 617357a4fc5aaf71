/* Sharing short tasks among threads. They are made for each call and not kept: OpenMP's would spin
 * while the next part of the file is read, which doubles the time on a busy machine. */
#ifndef STRIA_IO_BASE_THREADS_H
#define STRIA_IO_BASE_THREADS_H

/* Calls task(data, k) for each 0 <= k < count, on the processors that this process may use and no
 * more than OMP_NUM_THREADS. */
void run_tasks(int count, void (*task)(void *data, int k), void *data);

#endif
