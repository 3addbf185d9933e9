/* The forms of JSON in which Intel, Arm and the kernel's tree describe events and metrics. */
#pragma once

#include "util/metric/definitions.h"
#include "util/metric/json-tree.h"

/* The entries that others in the kernel's form extend, by naming them in "ArchStdEvent". A zeroed one is empty. */
struct standard_entries {
	struct interner names;
	VEC(const struct json_node *) entries; /* by name */
};

/* `document` must outlive them. */
void standard_entries__add(struct standard_entries *standard, const struct json_node *document);
void standard_entries__free(struct standard_entries *standard);

struct document_reader {
	struct definitions *set;
	const struct standard_entries *standard;
	const char *core; /* the core PMU that the document is for; NULL for any */
	const char *cpu;  /* to pass over a document that says it is for another; or NULL */
};

int document_reader__read(const struct document_reader *reader, const struct json_node *document, struct error *err);
