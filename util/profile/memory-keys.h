/* The sort keys and columns for memory accesses and their latencies, as entries for the table in keys.c. */
#pragma once

#include "util/profile/collector.h"

typedef u64 key_value_fn(const struct sample_source *source, enum key_id key);
typedef void key_format_fn(const struct profile *profile, enum key_id key, u64 value, struct outbuf *out);

key_value_fn weight_of_sample, instruction_latency_of_sample, retire_latency_of_sample, data_address_of_sample,
	physical_address_of_sample, data_page_size_of_sample, code_page_size_of_sample, transaction_of_sample;
key_value_fn operation_part, cache_part, memory_part, tlb_part;
key_format_fn format_physical_address, format_page_size_key, format_transaction;

/* clang-format off */
#define LATENCY_KEYS(name, alias, title, mean, mean_title, function) \
	{ name, alias, title, .value = (function), .summary = SUMMARY_TOTAL, WEIGHT }, \
	{ mean, NULL, mean_title, .value = (function), .summary = SUMMARY_MEAN, WEIGHT }
#define SHARES_KEY(name, titles, function) \
	{ name, NULL, titles, .value = (function), .format = format_number, .summary = SUMMARY_SHARES, SOURCE }

#define MEMORY_KEYS \
	LATENCY_KEYS("weight", NULL, "Weight", "weight1", "Weight1", weight_of_sample), \
	LATENCY_KEYS("ins_lat", NULL, "INSTR Latency", "weight2", "Weight2", instruction_latency_of_sample), \
	LATENCY_KEYS("retire_lat", "p_stage_cyc", "Retire Latency", "weight3", "Weight3", retire_latency_of_sample), \
	SHARES_KEY("op", "   Load  Store  Ld+St Pfetch   Exec  Other", operation_part), \
	SHARES_KEY("cache", "     L1     L2     L3     L4 L1-buf L2-buf  Other", cache_part), \
	SHARES_KEY("memory", "    RAM    MSC Uncach    CXL     IO   PMEM  Other", memory_part), \
	SHARES_KEY("dtlb", " L1-Hit L2-Hit L?-Hit   Miss  Other", tlb_part), \
	{ "data_addr", NULL, "Data Address", .value = data_address_of_sample, .format = format_address, ADDRESS }, \
	{ "phys_daddr", NULL, "Data Physical Address", .value = physical_address_of_sample, \
	  .format = format_physical_address, NEEDS(PERF_SAMPLE_PHYS_ADDR, "--phys-data") }, \
	{ "data_page_size", NULL, "Data Page Size", .value = data_page_size_of_sample, .format = format_page_size_key, \
	  NEEDS(PERF_SAMPLE_DATA_PAGE_SIZE, "--data-page-size") }, \
	{ "code_page_size", NULL, "Code Page Size", .value = code_page_size_of_sample, .format = format_page_size_key, \
	  NEEDS(PERF_SAMPLE_CODE_PAGE_SIZE, "--code-page-size") }, \
	{ "transaction", NULL, "Transaction", .value = transaction_of_sample, .format = format_transaction, \
	  NEEDS(PERF_SAMPLE_TRANSACTION, "--transaction") }
/* clang-format on */
