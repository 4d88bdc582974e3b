#include "base/trim.h"

#include <stdlib.h>

#ifdef __GLIBC__
#include <malloc.h>
#endif

/* glibc keeps free pages in the middle of its heaps until it is told; other allocators do not. */
void trim_heap(void)
{
#ifdef __GLIBC__
    malloc_trim(0);
#endif
}
