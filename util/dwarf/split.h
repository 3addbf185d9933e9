/*
 * The units that -gsplit-dwarf leaves outside a binary: in a .dwp package, in .dwo files, or in object files. libdw
 * 0.188 reads no packages, so each unit is lent to it as a file of its own, with its part of the binary's tables.
 */
#pragma once

#include "util/dwarf/reader.h"
#include "util/dwarf/scopes.h"
#include "util/symbol/dso.h"

struct split_units {
	const struct dso *dso;
	struct dwarf_reader *main;
	bool sought_packages;
	VEC(struct split_file *) packages, files;
	VEC(struct dwarf_reader *) readers;
};

/* Moves from a skeleton unit to the whole one. Fails when that is absent or from another build. */
bool split_units__enter(struct split_units *units, Dwarf_Die *root, struct range_lists *lists);
void split_units__free(struct split_units *units);
