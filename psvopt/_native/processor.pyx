# instructions: plain
"""What the processor can run."""

cdef extern from *:
    """
    #if defined(__x86_64__) && defined(__GNUC__)
    #define HAS(feature) __builtin_cpu_supports(feature)
    #define has_avx2() (HAS("avx2") && HAS("fma"))
    #define has_avx512() (HAS("avx512f") && HAS("avx512dq") && HAS("avx512bw") && HAS("avx512vl"))
    #elif defined(_M_X64)
    #include <windows.h>
    #define has_avx2() IsProcessorFeaturePresent(PF_AVX2_INSTRUCTIONS_AVAILABLE)
    #define has_avx512() IsProcessorFeaturePresent(PF_AVX512F_INSTRUCTIONS_AVAILABLE)
    #else
    #define has_avx2() 0
    #define has_avx512() 0
    #endif
    """
    bint has_avx2()
    bint has_avx512()


def instruction_sets():
    runs = {"plain": True, "avx2": has_avx2(), "avx512": has_avx512()}
    return [name for name in runs if runs[name]]
