#include <sqlite3.h>

// The bytes that are allocated and not yet freed. Unlike the resident size, this falls with each free.
#ifdef __APPLE__
#include <malloc/malloc.h>
static inline long bench_heap_bytes(void) { return (long)mstats().bytes_used; }
#else
#include <malloc.h>
static inline long bench_heap_bytes(void) {
  struct mallinfo2 heap = mallinfo2();
  return (long)(heap.uordblks + heap.hblkhd);
}
#endif
