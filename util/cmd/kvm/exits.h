/* How long the host took to handle its guests' exits, by reason, MMIO address or I/O port. */
#pragma once

#include "util/base/statistics.h"
#include "util/cli/table.h"
#include "util/session/session.h"

#if defined(__x86_64__) || defined(__i386__)
#define KVM_EVENTS "kvm:kvm_entry,kvm:kvm_exit,kvm:kvm_mmio,kvm:kvm_pio"
#else
#define KVM_EVENTS "kvm:kvm_entry,kvm:kvm_exit,kvm:kvm_mmio"
#endif

#define ALL_VCPUS (-1)

enum kvm_subject {
	KVM_VMEXIT,
	KVM_MMIO,
	KVM_IOPORT,
};

struct kvm_options {
	enum kvm_subject subject;
	int vcpu;
	const char *pid_list; /* as typed, or NULL */
	int_vec pids;
	struct table_style style;
	u64 slow_us; /* name each event that takes longer; zero for none */
};

struct kvm_row {
	char *name;
	struct accumulator times;
	double sample_share, time_share, mean, stddev; /* only in the table */
};

struct kvm_decoder {
	enum {
		KVM_UNDECIDED,
		KVM_OTHER,
		KVM_ENTRY,
		KVM_EXIT,
		KVM_MMIO_ACCESS,
		KVM_PORT_ACCESS
	} kind;
	const struct tracepoint *tracepoint;
	const struct tracepoint_field *vcpu, *what, *detail; /* the last two tell rows apart */
};

struct vcpu_thread {
	int vcpu;
	u32 row;   /* plus one; zero while it is not known */
	u64 since; /* zero while the guest runs */
};

extern const struct table_column kvm_columns[];

/* Zero it and set the options. */
struct kvm_exits {
	const struct kvm_options *options;
	VEC(struct kvm_row) rows;

	VEC(struct kvm_decoder) decoders; /* by evsel index */
	VEC(struct vcpu_thread) threads;
	struct hashmap row_places, thread_places;
};

struct consumer kvm_exits__consumer(struct kvm_exits *exits);

/* Fails if the recording lacks the events or fields that it takes. */
int kvm_exits__check_events(const struct kvm_exits *exits, const struct session *session, struct error *err);
void kvm_exits__format(const struct kvm_exits *exits, struct outbuf *out);

/* Starts a new interval. */
void kvm_exits__reset(struct kvm_exits *exits);
void kvm_exits__free(struct kvm_exits *exits);
