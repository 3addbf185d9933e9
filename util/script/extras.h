/* The rarer fields of script: memory accesses, registers and branch stacks. */
#pragma once

#include "util/script/fields.h"
#include "util/session/session.h"

#define FIELDS_BEFORE_IP (FIELD_ADDR | FIELD_DATA_SRC | FIELD_WEIGHT | FIELD_INS_LAT | FIELD_RETIRE_LAT)
#define FIELDS_AFTER_IP                                                                                                \
	(FIELD_IREGS | FIELD_UREGS | FIELD_BRSTACK | FIELD_BRSTACKSYM | FIELD_BRSTACKOFF | FIELD_PHYS_ADDR |           \
	 FIELD_DATA_PAGE_SIZE | FIELD_CODE_PAGE_SIZE)

void put_misc_flags(const struct record *record, struct outbuf *out);
void put_fields_before_ip(struct worker *worker, const struct event *event, const struct sample *sample, u32 fields,
                          size_t *data_src_width);
void put_fields_after_ip(struct worker *worker, const struct event *event, const struct sample *sample, u32 fields);

/* Whether its data addresses are worth naming. */
bool evsel__is_page_fault(const struct evsel *evsel);

/* "NAME:0xVALUE " for each register. */
void format_registers(const struct session *session, const struct sample_regs *regs, struct outbuf *out);
