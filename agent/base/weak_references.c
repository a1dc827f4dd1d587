/* zstd would call tracing functions of these names, if the host happened to define them. A weak
 * reference that is hidden stays null. The linker has an option for that on x86-64 only. */
#define STAYS_NULL(name) __asm__(".weak " #name "\n.hidden " #name)

STAYS_NULL(ZSTD_trace_compress_begin);
STAYS_NULL(ZSTD_trace_compress_end);
STAYS_NULL(ZSTD_trace_decompress_begin);
STAYS_NULL(ZSTD_trace_decompress_end);
