/* Integer types and small macros. They need no libc, so BPF programs share them. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef uint8_t u8;
typedef uint16_t u16;
typedef uint32_t u32;
typedef uint64_t u64;
typedef int32_t s32;
typedef int64_t s64;

/* Records can start at any byte of a file, so their arrays are read through this type. */
typedef u64 __attribute__((aligned(1), may_alias)) unaligned_u64;

#define PACKED __attribute__((packed, may_alias))
#define UNUSED __attribute__((unused))
#define PRINTF(format_at, args_at) __attribute__((format(printf, format_at, args_at)))
#define likely(x) __builtin_expect(!!(x), 1)
#define unlikely(x) __builtin_expect(!!(x), 0)

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))
#define ALIGN_UP(value, unit) (((value) + (unit)-1) / (unit) * (unit))
#define BIT(n) (UINT64_C(1) << (n))
