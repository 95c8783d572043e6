// What Python asks before it calls any kernel. This file is built only for the baseline.
#include "export.h"

#ifdef __x86_64__
#include <cpuid.h>
#endif

PUBLIC const char* fuselab_stamp() { return STAMP; }

PUBLIC int fuselab_can_run_avx2() {
#ifdef __x86_64__
    unsigned a = 0, b = 0, c = 0, d = 0;
    const unsigned needed = bit_FMA | bit_AVX | bit_OSXSAVE, sse_and_avx_state = 6;
    if (!__get_cpuid(1, &a, &b, &c, &d) || (c & needed) != needed) return 0;
    __asm__ volatile("xgetbv" : "=a"(a), "=d"(d) : "c"(0)); // the system must save the registers
    if ((a & sse_and_avx_state) != sse_and_avx_state) return 0;
    return __get_cpuid_count(7, 0, &a, &b, &c, &d) && (b & bit_AVX2);
#else
    return 0;
#endif
}
