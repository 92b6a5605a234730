// QProcess starts a child that shares the parent's memory, which stops the thread sanitizer. Here it gets a copy.
#ifdef __has_feature
#if __has_feature(thread_sanitizer)

#include <sched.h>

using Entry = int (*)(void*);

extern "C" int __interceptor_clone(Entry entry, void* stack, int flags, void* argument, int* parent, void* storage,
                                   int* child);

// The label lets it stand in for the C library's, which is declared with an ellipsis.
int cloneAsCopy(Entry, void*, int, void*, int*, void*, int*) __asm__("clone");

int cloneAsCopy(Entry entry, void* stack, int flags, void* argument, int* parent, void* storage, int* child)
{
    return __interceptor_clone(entry, stack, flags & ~(CLONE_VM | CLONE_VFORK), argument, parent, storage, child);
}

#endif
#endif
