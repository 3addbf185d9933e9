/* Keeps a target away from the machine, whatever its input makes the code do. */
#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/landlock.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include "tests/fuzz/fuzz.h"

#define REFUSE(call)                                                                                                   \
	BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_##call, 0, 1), BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM)

void isolate_process(void)
{
	struct sock_filter filter[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		REFUSE(perf_event_open),
		REFUSE(bpf),
		REFUSE(mount),
		REFUSE(connect),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};

	unsetenv("DEBUGINFOD_URLS");
	setenv("PERF_CONFIG", "/dev/null", 1);
	setenv("PERF_BUILDID_DIR", "/dev/null", 1);
	unsetenv("HOME");
	require(!prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0));
	require(!prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){ ARRAY_SIZE(filter), filter }));
}

static void allow(int rules, const char *path, u64 access)
{
	auto_close const int fd = open(path, O_PATH | O_CLOEXEC);
	const struct landlock_path_beneath_attr rule = { .allowed_access = access, .parent_fd = fd };

	require(!syscall(SYS_landlock_add_rule, rules, LANDLOCK_RULE_PATH_BENEATH, &rule, 0));
}

void confine_writes(void)
{
	const struct landlock_ruleset_attr writes = {
		.handled_access_fs = LANDLOCK_ACCESS_FS_WRITE_FILE | LANDLOCK_ACCESS_FS_REMOVE_DIR |
		                     LANDLOCK_ACCESS_FS_REMOVE_FILE | LANDLOCK_ACCESS_FS_MAKE_DIR |
		                     LANDLOCK_ACCESS_FS_MAKE_REG | LANDLOCK_ACCESS_FS_MAKE_SYM,
	};
	auto_close const int rules = (int)syscall(SYS_landlock_create_ruleset, &writes, sizeof(writes), 0);

	if (rules < 0)
		return;
	allow(rules, ".", writes.handled_access_fs);
	allow(rules, "/dev/null", LANDLOCK_ACCESS_FS_WRITE_FILE);
	require(!syscall(SYS_landlock_restrict_self, rules, 0));
}
