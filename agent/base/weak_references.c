/* zstd would call tracing functions of these names, if the host happened to define them. A weak
 * reference that is hidden stays null. The linker has an option for that on x86-64 only. */
#define STAYS_NULL(name)                                                                           \
    extern char(name) __attribute__((weak, visibility("hidden")));                                 \
    __attribute__((used)) static const void *const reference_to_##name = &(name)

STAYS_NULL(ZSTD_trace_compress_begin);
STAYS_NULL(ZSTD_trace_compress_end);
