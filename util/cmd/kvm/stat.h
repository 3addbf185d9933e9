/* Tables of exits, from a recording or as they happen. */
#pragma once

#include "util/capture/sampling.h"
#include "util/cmd/kvm/exits.h"
#include "util/cmd/kvm/sides.h"
#include "util/session/analysis.h"

struct kvm_stat {
	struct kvm_sides sides;
	string_vec inputs;
	struct kvm_options kvm;
	struct analysis analysis;
	struct sampling sampling;
	struct target_options target;
	int interval;
	bool stdio;
};

int kvm_stat__report(struct kvm_stat *stat, struct cli *cli, struct outbuf *out, struct error *err);

/* `status` gets the command's exit status. */
int kvm_stat__watch(struct kvm_stat *stat, struct cli *cli, char *const *command, int *status, struct error *err);
void kvm_stat__free(struct kvm_stat *stat);
