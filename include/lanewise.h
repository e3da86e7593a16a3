/* lanewise: compiles LLVM IR or SPIR-V for AMD GPUs, checks code objects and runs them on the CPU.
 *
 * Any number of threads may call these functions at once. None prints or ends the process, and none keeps a
 * pointer that it was given. Later releases only add functions, options, parts, JSON keys and statuses.
 * fork() waits for other threads' calls to return, so the child may call them too. */

#ifndef LANEWISE_H
#define LANEWISE_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define LANEWISE_API __attribute__((visibility("default")))

/* The release, such as "0.1.0". */
LANEWISE_API const char* lanewise_version(void);

/* The result of one call: a status, a message and named parts. It never changes, so threads may share it.
 * A call that runs out of memory returns NULL, which every function that takes a result accepts. */
typedef struct lanewise_result lanewise_result;

/* Treat a status that is not listed here as a failure. */
enum {
  LANEWISE_OK = 0,
  LANEWISE_FAILED = 1,    /* Invalid or unsupported input, errors found by a check, or a fault in a kernel. */
  LANEWISE_BAD_USAGE = 2, /* A wrong option, or arguments that do not fit the kernel. */
  LANEWISE_OUT_OF_MEMORY = 3,
  LANEWISE_INTERNAL_ERROR = 4
};

/* One of the values above. */
LANEWISE_API int lanewise_status(const lanewise_result* result);

/* What went wrong; empty for LANEWISE_OK. It lives as long as the result. */
LANEWISE_API const char* lanewise_message(const lanewise_result* result);

/* The bytes of a part, followed by a zero that `*size` does not count; NULL if the result has no such part.
 * They live as long as the result. `size` may be NULL. A compile's "stats" are written when first asked for,
 * and are NULL if there is no memory for that. */
LANEWISE_API const char* lanewise_part(const lanewise_result* result, const char* name, size_t* size);

/* Frees the result, with its message and parts. */
LANEWISE_API void lanewise_free(lanewise_result* result);

/* Below, `options` are the command line's, one word a string, with NULL after the last:
 *
 *   const char* options[] = {"-mcpu=gfx1100", "-O2", NULL};
 *
 * NULL in place of the array means none. Options that name files or only print are refused. */

/* Compiles LLVM bitcode, text IR or SPIR-V. Parts:
 *   "output"    the code object, or what -filetype asks for
 *   "stats"     JSON, as --stats=json prints it
 *   "assembly"  the output as text, given the option --with-asm
 *   "log"       what --print-after and --print-before ask for, also after a failure
 *   "warnings"  a line for each warning, if there are any */
LANEWISE_API lanewise_result* lanewise_compile(const void* input, size_t size, const char* const* options);

/* Looks for missing waits, hazards and wrong descriptors in any compiler's code object.
 * A finding that is an error makes the status LANEWISE_FAILED, and a warning does not. The options --error,
 * --warn and --ignore choose the severity of a class. Parts, unless the code object cannot be read:
 *   "output"    a line for each finding
 *   "findings"  JSON: [{"routine": ..., "address": ..., "instruction": ..., "cause": ...,
 *                       "severity": "error" or "warning", "class": ...}] */
LANEWISE_API lanewise_result* lanewise_check(const void* code_object, size_t size,
                                             const char* const* options);

/* Compiles the input and describes its registers, occupancy, spills and divergence. `beside` is another
 * compiler's code object to compare with, or NULL. Source files are opened only given the option
 * --read-sources. Parts:
 *   "output"    text
 *   "json"      JSON, as `lanewise explain --json` prints it
 *   "html"      a page that needs no other file
 *   "warnings"  as for a compile */
LANEWISE_API lanewise_result* lanewise_explain(const void* input, size_t size, const void* beside,
                                               size_t beside_size, const char* const* options);

/* One explicit argument of a kernel. `form` is one of:
 *   "buffer"          global memory: the `size` bytes at `data`, which the kernel updates in place
 *   "const-buffer"    the same, but a store to it is a fault
 *   "mapped"          the `size` bytes at `data`, which the kernel finds at that same address, so that
 *                     structures and tables may hold pointers to them. It takes no argument's place.
 *   "mapped:ADDRESS"  the same, but the kernel finds them at ADDRESS
 *   "const-mapped"    either of those, but a store to it is a fault
 *   "pointer"         `data` itself, which should point into mapped memory; `size` is unused
 *   "value"           the `size` bytes at `data`, by value
 *   "image:OPTIONS"   an OpenCL image: `data` holds a NumPy .npy file, which is updated in place
 *   an ARG of `lanewise run` that names no file, such as "f32:2.5", "local:256" or "null"; `data` is unused
 * Arguments go in the kernel's order, or each form starts with its name, as "set0.binding1=buffer" does. */
typedef struct lanewise_argument {
  const char* form;
  void* data;
  size_t size;
} lanewise_argument;

/* Runs a kernel of any compiler's code object on the CPU. The options must hold --global and --local, or
 * --groups. After a fault the buffers hold what the kernel had stored by then. Parts:
 *   "output"    what the kernel printed, also after a fault
 *   "log"       its failed assertions, also after a fault
 *   "stats"     JSON: {"waves": ..., "instructions": ...}
 *   "profile"   JSON, as `lanewise run --profile=json` prints it, given the option --profile
 *   "findings"  JSON, for faults and for --sanitize: [{"kind": ..., "kernel": ..., "argument": ...,
 *               "sites": [{"address": ..., "file": ..., "line": ...}], "text": ...}] */
LANEWISE_API lanewise_result* lanewise_run(const void* code_object, size_t size, const char* kernel,
                                           const lanewise_argument* arguments, size_t count,
                                           const char* const* options);

/* Fills memory, aligned to 4 bytes, with the pattern that --sanitize takes for memory that nothing set. */
LANEWISE_API void lanewise_mark_unset(void* data, size_t size);

/* Hears how many work-groups have ended. A nonzero result stops the run, which then fails. */
typedef int lanewise_poll(void* context, uint64_t ended_groups, uint64_t groups);

/* As lanewise_run, but calls `poll` about ten times a second, from one of the run's threads at a time. */
LANEWISE_API lanewise_result* lanewise_run_polled(const void* code_object, size_t size, const char* kernel,
                                                  const lanewise_argument* arguments, size_t count,
                                                  const char* const* options, lanewise_poll* poll,
                                                  void* context);

#ifdef __cplusplus
}
#endif

#endif
