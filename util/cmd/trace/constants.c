/* x86 and arm64 agree on these values, so the headers of either serve for both. */
#include "util/cmd/trace/constants.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <netinet/in.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <sys/epoll.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <sys/wait.h>

/* clang-format off */
#define N(prefix, name) { (u32)prefix##name, #name }

static const struct constant open_modes[] = {
	N(O_, RDONLY), N(O_, WRONLY), N(O_, RDWR), { 0 },
};
static const struct constant open_flags[] = {
	N(O_, CREAT), N(O_, EXCL), N(O_, NOCTTY), N(O_, TRUNC), N(O_, APPEND), N(O_, NONBLOCK), N(O_, SYNC),
	N(O_, DSYNC), N(O_, ASYNC), N(O_, NOATIME), N(O_, CLOEXEC), N(O_, PATH), { 020000000, "TMPFILE" }, { 0 },
};
static const struct constant fd_flags[] = {
	N(O_, CLOEXEC), N(O_, NONBLOCK), { 0 },
};
static const struct constant access_modes[] = {
	{ R_OK, "R" }, { W_OK, "W" }, { X_OK, "X" }, { 0 },
};
static const struct constant access_flags[] = {
	N(AT_, EACCESS), N(AT_, SYMLINK_NOFOLLOW), N(AT_, EMPTY_PATH), { 0 },
};
static const struct constant at_flags[] = {
	N(AT_, SYMLINK_NOFOLLOW), N(AT_, SYMLINK_FOLLOW), N(AT_, NO_AUTOMOUNT), N(AT_, EMPTY_PATH),
	N(AT_, STATX_FORCE_SYNC), N(AT_, STATX_DONT_SYNC), N(AT_, RECURSIVE), { 0 },
};
static const struct constant unlink_flags[] = {
	N(AT_, REMOVEDIR), { 0 },
};
static const struct constant rename_flags[] = {
	N(RENAME_, NOREPLACE), N(RENAME_, EXCHANGE), N(RENAME_, WHITEOUT), { 0 },
};
static const struct constant statx_fields[] = {
	N(STATX_, BASIC_STATS), N(STATX_, TYPE), N(STATX_, MODE), N(STATX_, NLINK), N(STATX_, UID), N(STATX_, GID),
	N(STATX_, ATIME), N(STATX_, MTIME), N(STATX_, CTIME), N(STATX_, INO), N(STATX_, SIZE), N(STATX_, BLOCKS),
	N(STATX_, BTIME), N(STATX_, MNT_ID), { 0 },
};
static const struct constant seek_origins[] = {
	N(SEEK_, SET), N(SEEK_, CUR), N(SEEK_, END), N(SEEK_, DATA), N(SEEK_, HOLE), { 0 },
};
static const struct constant fcntl_commands[] = {
	N(F_, DUPFD), N(F_, GETFD), N(F_, SETFD), N(F_, GETFL), N(F_, SETFL), { 5, "GETLK" }, { 6, "SETLK" },
	{ 7, "SETLKW" }, N(F_, SETOWN), N(F_, GETOWN), N(F_, SETSIG), N(F_, GETSIG), N(F_, SETOWN_EX),
	N(F_, GETOWN_EX), N(F_, OFD_GETLK), N(F_, OFD_SETLK), N(F_, OFD_SETLKW), N(F_, SETLEASE), N(F_, GETLEASE),
	N(F_, NOTIFY), N(F_, DUPFD_CLOEXEC), N(F_, SETPIPE_SZ), N(F_, GETPIPE_SZ), N(F_, ADD_SEALS),
	N(F_, GET_SEALS), { 0 },
};
static const struct constant ioctl_commands[] = {
	N(, TCGETS), N(, TCSETS), N(, TCSETSW), N(, TCSETSF), N(, TCSBRK), N(, TCFLSH), N(, TIOCSCTTY),
	N(, TIOCGPGRP), N(, TIOCSPGRP), N(, TIOCGWINSZ), N(, TIOCSWINSZ), N(, TIOCNOTTY), N(, TIOCGPTN),
	N(, TIOCSPTLCK), N(, FIONREAD), N(, FIONBIO), N(, FIOCLEX), N(, FIONCLEX), N(, FIOASYNC), N(, SIOCGIFCONF),
	N(, SIOCGIFFLAGS), N(, SIOCGIFADDR), N(, SIOCGIFINDEX), { 0x40049409, "FICLONE" }, { 0 },
};
static const struct constant lock_flags[] = {
	N(LOCK_, SH), N(LOCK_, EX), N(LOCK_, NB), N(LOCK_, UN), { 0 },
};
static const struct constant file_advice[] = {
	N(POSIX_FADV_, NORMAL), N(POSIX_FADV_, RANDOM), N(POSIX_FADV_, SEQUENTIAL), N(POSIX_FADV_, WILLNEED),
	N(POSIX_FADV_, DONTNEED), N(POSIX_FADV_, NOREUSE), { 0 },
};
static const struct constant mount_flags[] = {
	N(MS_, RDONLY), N(MS_, NOSUID), N(MS_, NODEV), N(MS_, NOEXEC), N(MS_, SYNCHRONOUS), N(MS_, REMOUNT),
	N(MS_, MANDLOCK), N(MS_, DIRSYNC), N(MS_, NOATIME), N(MS_, NODIRATIME), N(MS_, BIND), N(MS_, MOVE),
	N(MS_, REC), N(MS_, SILENT), N(MS_, UNBINDABLE), N(MS_, PRIVATE), N(MS_, SLAVE), N(MS_, SHARED),
	N(MS_, RELATIME), N(MS_, STRICTATIME), N(MS_, LAZYTIME), { 0 },
};
static const struct constant umount_flags[] = {
	N(MNT_, FORCE), N(MNT_, DETACH), N(MNT_, EXPIRE), { UMOUNT_NOFOLLOW, "NOFOLLOW" }, { 0 },
};
static const struct constant epoll_operations[] = {
	N(EPOLL_CTL_, ADD), N(EPOLL_CTL_, DEL), N(EPOLL_CTL_, MOD), { 0 },
};
static const struct constant protections[] = {
	N(PROT_, READ), N(PROT_, WRITE), N(PROT_, EXEC), N(PROT_, GROWSDOWN), N(PROT_, GROWSUP), { 0 },
};
static const struct constant map_types[] = {
	N(MAP_, SHARED), N(MAP_, PRIVATE), N(MAP_, SHARED_VALIDATE), { 0 },
};
static const struct constant map_flags[] = {
	N(MAP_, FIXED), N(MAP_, ANONYMOUS), { 0x40, "32BIT" }, N(MAP_, GROWSDOWN), N(MAP_, DENYWRITE),
	N(MAP_, EXECUTABLE), N(MAP_, LOCKED), N(MAP_, NORESERVE), N(MAP_, POPULATE), N(MAP_, NONBLOCK),
	N(MAP_, STACK), N(MAP_, HUGETLB), N(MAP_, SYNC), N(MAP_, FIXED_NOREPLACE), { 0 },
};
static const struct constant remap_flags[] = {
	N(MREMAP_, MAYMOVE), N(MREMAP_, FIXED), N(MREMAP_, DONTUNMAP), { 0 },
};
static const struct constant msync_flags[] = {
	N(MS_, ASYNC), N(MS_, INVALIDATE), N(MS_, SYNC), { 0 },
};
static const struct constant memory_advice[] = {
	N(MADV_, NORMAL), N(MADV_, RANDOM), N(MADV_, SEQUENTIAL), N(MADV_, WILLNEED), N(MADV_, DONTNEED),
	N(MADV_, FREE), N(MADV_, REMOVE), N(MADV_, DONTFORK), N(MADV_, DOFORK), N(MADV_, MERGEABLE),
	N(MADV_, UNMERGEABLE), N(MADV_, HUGEPAGE), N(MADV_, NOHUGEPAGE), N(MADV_, DONTDUMP), N(MADV_, DODUMP),
	N(MADV_, WIPEONFORK), N(MADV_, KEEPONFORK), N(MADV_, COLD), N(MADV_, PAGEOUT), N(MADV_, POPULATE_READ),
	N(MADV_, POPULATE_WRITE), { 0 },
};
static const struct constant memfd_flags[] = {
	N(MFD_, CLOEXEC), N(MFD_, ALLOW_SEALING), N(MFD_, HUGETLB), { 0 },
};
static const struct constant clone_signals[] = {
	N(, SIGCHLD), { 0 },
};
static const struct constant clone_flags[] = {
	N(CLONE_, VM), N(CLONE_, FS), N(CLONE_, FILES), N(CLONE_, SIGHAND), N(CLONE_, PIDFD), N(CLONE_, PTRACE),
	N(CLONE_, VFORK), N(CLONE_, PARENT), N(CLONE_, THREAD), N(CLONE_, NEWNS), N(CLONE_, SYSVSEM),
	N(CLONE_, SETTLS), N(CLONE_, PARENT_SETTID), N(CLONE_, CHILD_CLEARTID), N(CLONE_, DETACHED),
	N(CLONE_, UNTRACED), N(CLONE_, CHILD_SETTID), N(CLONE_, NEWCGROUP), N(CLONE_, NEWUTS), N(CLONE_, NEWIPC),
	N(CLONE_, NEWUSER), N(CLONE_, NEWPID), N(CLONE_, NEWNET), N(CLONE_, IO), { 0 },
};
static const struct constant wait_options[] = {
	N(W, NOHANG), N(W, UNTRACED), N(W, EXITED), N(W, CONTINUED), N(W, NOWAIT), { __WNOTHREAD, "NOTHREAD" },
	{ __WALL, "ALL" }, { __WCLONE, "CLONE" }, { 0 },
};
static const struct constant wait_types[] = {
	N(P_, ALL), N(P_, PID), N(P_, PGID), { 3, "PIDFD" }, { 0 },
};
static const struct constant mask_changes[] = {
	N(SIG_, BLOCK), N(SIG_, UNBLOCK), N(SIG_, SETMASK), { 0 },
};
static const struct constant futex_operations[] = {
	N(FUTEX_, WAIT), N(FUTEX_, WAKE), N(FUTEX_, FD), N(FUTEX_, REQUEUE), N(FUTEX_, CMP_REQUEUE),
	N(FUTEX_, WAKE_OP), N(FUTEX_, LOCK_PI), N(FUTEX_, UNLOCK_PI), N(FUTEX_, TRYLOCK_PI), N(FUTEX_, WAIT_BITSET),
	N(FUTEX_, WAKE_BITSET), N(FUTEX_, WAIT_REQUEUE_PI), N(FUTEX_, CMP_REQUEUE_PI), N(FUTEX_, LOCK_PI2), { 0 },
};
static const struct constant futex_flags[] = {
	N(FUTEX_, PRIVATE_FLAG), N(FUTEX_, CLOCK_REALTIME), { 0 },
};
static const struct constant policies[] = {
	N(SCHED_, OTHER), N(SCHED_, FIFO), N(SCHED_, RR), N(SCHED_, BATCH), N(SCHED_, IDLE), N(SCHED_, DEADLINE),
	{ 0 },
};
static const struct constant policy_flags[] = {
	N(SCHED_, RESET_ON_FORK), { 0 },
};
static const struct constant resources[] = {
	N(RLIMIT_, CPU), N(RLIMIT_, FSIZE), N(RLIMIT_, DATA), N(RLIMIT_, STACK), N(RLIMIT_, CORE), N(RLIMIT_, RSS),
	N(RLIMIT_, NPROC), N(RLIMIT_, NOFILE), N(RLIMIT_, MEMLOCK), N(RLIMIT_, AS), N(RLIMIT_, LOCKS),
	N(RLIMIT_, SIGPENDING), N(RLIMIT_, MSGQUEUE), N(RLIMIT_, NICE), N(RLIMIT_, RTPRIO), N(RLIMIT_, RTTIME),
	{ 0 },
};
static const struct constant prctl_options[] = {
	N(PR_, SET_PDEATHSIG), N(PR_, GET_PDEATHSIG), N(PR_, GET_DUMPABLE), N(PR_, SET_DUMPABLE),
	N(PR_, GET_KEEPCAPS), N(PR_, SET_KEEPCAPS), N(PR_, SET_NAME), N(PR_, GET_NAME), N(PR_, GET_SECCOMP),
	N(PR_, SET_SECCOMP), N(PR_, CAPBSET_READ), N(PR_, CAPBSET_DROP), N(PR_, GET_SECUREBITS),
	N(PR_, SET_SECUREBITS), N(PR_, SET_TIMERSLACK), N(PR_, GET_TIMERSLACK), N(PR_, SET_MM), N(PR_, SET_PTRACER),
	N(PR_, SET_CHILD_SUBREAPER), N(PR_, GET_CHILD_SUBREAPER), N(PR_, SET_NO_NEW_PRIVS),
	N(PR_, GET_NO_NEW_PRIVS), N(PR_, SET_THP_DISABLE), N(PR_, GET_THP_DISABLE), N(PR_, CAP_AMBIENT),
	{ 0x53564d41, "SET_VMA" }, { 0 },
};
static const struct constant arch_prctl_options[] = {
	{ 0x1001, "SET_GS" }, { 0x1002, "SET_FS" }, { 0x1003, "GET_FS" }, { 0x1004, "GET_GS" }, { 0 },
};
static const struct constant random_flags[] = {
	N(GRND_, NONBLOCK), N(GRND_, RANDOM), N(GRND_, INSECURE), { 0 },
};
static const struct constant clocks[] = {
	N(CLOCK_, REALTIME), N(CLOCK_, MONOTONIC), N(CLOCK_, PROCESS_CPUTIME_ID), N(CLOCK_, THREAD_CPUTIME_ID),
	N(CLOCK_, MONOTONIC_RAW), N(CLOCK_, REALTIME_COARSE), N(CLOCK_, MONOTONIC_COARSE), N(CLOCK_, BOOTTIME),
	N(CLOCK_, REALTIME_ALARM), N(CLOCK_, BOOTTIME_ALARM), N(CLOCK_, TAI), { 0 },
};
static const struct constant timer_flags[] = {
	N(TIMER_, ABSTIME), { 0 },
};
static const struct constant interval_timers[] = {
	N(ITIMER_, REAL), N(ITIMER_, VIRTUAL), N(ITIMER_, PROF), { 0 },
};
static const struct constant families[] = {
	N(AF_, UNSPEC), N(AF_, LOCAL), N(AF_, INET), N(AF_, INET6), N(AF_, KEY), N(AF_, NETLINK), N(AF_, PACKET),
	N(AF_, CAN), N(AF_, TIPC), N(AF_, BLUETOOTH), N(AF_, ALG), N(AF_, VSOCK), N(AF_, XDP), { 0 },
};
static const struct constant socket_types[] = {
	N(SOCK_, STREAM), N(SOCK_, DGRAM), N(SOCK_, RAW), N(SOCK_, RDM), N(SOCK_, SEQPACKET), N(SOCK_, DCCP),
	N(SOCK_, PACKET), { 0 },
};
static const struct constant socket_levels[] = {
	N(SOL_, IP), N(SOL_, SOCKET), { 6, "TCP" }, { 17, "UDP" }, N(SOL_, IPV6), N(SOL_, RAW), N(SOL_, PACKET),
	N(SOL_, NETLINK), { 0 },
};
static const struct constant socket_options[] = {
	N(SO_, DEBUG), N(SO_, REUSEADDR), N(SO_, TYPE), N(SO_, ERROR), N(SO_, DONTROUTE), N(SO_, BROADCAST),
	N(SO_, SNDBUF), N(SO_, RCVBUF), N(SO_, KEEPALIVE), N(SO_, OOBINLINE), N(SO_, PRIORITY), N(SO_, LINGER),
	N(SO_, REUSEPORT), N(SO_, PASSCRED), N(SO_, PEERCRED), N(SO_, RCVLOWAT), N(SO_, SNDLOWAT), N(SO_, RCVTIMEO),
	N(SO_, SNDTIMEO), N(SO_, BINDTODEVICE), N(SO_, ATTACH_FILTER), N(SO_, TIMESTAMP), N(SO_, ACCEPTCONN),
	N(SO_, SNDBUFFORCE), N(SO_, RCVBUFFORCE), N(SO_, MARK), N(SO_, PROTOCOL), N(SO_, DOMAIN), { 0 },
};
static const struct constant message_flags[] = {
	N(MSG_, OOB), N(MSG_, PEEK), N(MSG_, DONTROUTE), N(MSG_, CTRUNC), N(MSG_, TRUNC), N(MSG_, DONTWAIT),
	N(MSG_, EOR), N(MSG_, WAITALL), N(MSG_, CONFIRM), N(MSG_, ERRQUEUE), N(MSG_, NOSIGNAL), N(MSG_, MORE),
	N(MSG_, WAITFORONE), N(MSG_, ZEROCOPY), N(MSG_, FASTOPEN), N(MSG_, CMSG_CLOEXEC), { 0 },
};
static const struct constant shutdown_sides[] = {
	N(SHUT_, RD), N(SHUT_, WR), N(SHUT_, RDWR), { 0 },
};
/* clang-format on */

static const struct constants by_type[ARG_TYPE_COUNT] = {
	[ARG_ACCESS_FLAGS] = { .flags = access_flags },
	[ARG_ACCESS_MODE] = { .flags = access_modes },
	[ARG_ARCH_PRCTL] = { UINT32_MAX, arch_prctl_options, NULL },
	[ARG_AT_FLAGS] = { .flags = at_flags },
	[ARG_CLOCK] = { UINT32_MAX, clocks, NULL },
	[ARG_CLONE_FLAGS] = { CSIGNAL, clone_signals, clone_flags },
	[ARG_EPOLL_OP] = { UINT32_MAX, epoll_operations, NULL },
	[ARG_FADVICE] = { UINT32_MAX, file_advice, NULL },
	[ARG_FAMILY] = { UINT32_MAX, families, NULL },
	[ARG_FCNTL] = { UINT32_MAX, fcntl_commands, NULL },
	[ARG_FD_FLAGS] = { .flags = fd_flags },
	[ARG_FLOCK] = { .flags = lock_flags },
	[ARG_FUTEX_OP] = { (u32)FUTEX_CMD_MASK, futex_operations, futex_flags },
	[ARG_IOCTL] = { UINT32_MAX, ioctl_commands, NULL },
	[ARG_ITIMER] = { UINT32_MAX, interval_timers, NULL },
	[ARG_MADVICE] = { UINT32_MAX, memory_advice, NULL },
	[ARG_MAP_FLAGS] = { MAP_TYPE, map_types, map_flags },
	[ARG_MEMFD_FLAGS] = { .flags = memfd_flags },
	[ARG_MOUNT_FLAGS] = { .flags = mount_flags },
	[ARG_MREMAP_FLAGS] = { .flags = remap_flags },
	[ARG_MSG_FLAGS] = { .flags = message_flags },
	[ARG_MSYNC_FLAGS] = { .flags = msync_flags },
	[ARG_OPEN_FLAGS] = { O_ACCMODE, open_modes, open_flags },
	[ARG_PRCTL] = { UINT32_MAX, prctl_options, NULL },
	[ARG_PROT] = { .flags = protections },
	[ARG_RANDOM_FLAGS] = { .flags = random_flags },
	[ARG_RENAME_FLAGS] = { .flags = rename_flags },
	[ARG_RLIMIT] = { UINT32_MAX, resources, NULL },
	[ARG_SCHED_POLICY] = { 0xff, policies, policy_flags },
	[ARG_SHUTDOWN] = { UINT32_MAX, shutdown_sides, NULL },
	[ARG_SIGMASK_HOW] = { UINT32_MAX, mask_changes, NULL },
	[ARG_SOCKET_LEVEL] = { UINT32_MAX, socket_levels, NULL },
	[ARG_SOCKET_OPTION] = { UINT32_MAX, socket_options, NULL },
	[ARG_SOCKET_TYPE] = { 0xf, socket_types, fd_flags },
	[ARG_STATX_MASK] = { .flags = statx_fields },
	[ARG_TIMER_FLAGS] = { .flags = timer_flags },
	[ARG_UMOUNT_FLAGS] = { .flags = umount_flags },
	[ARG_UNLINK_FLAGS] = { .flags = unlink_flags },
	[ARG_WAIT_OPTIONS] = { .flags = wait_options },
	[ARG_WAIT_TYPE] = { UINT32_MAX, wait_types, NULL },
	[ARG_WHENCE] = { UINT32_MAX, seek_origins, NULL },
};

const struct constants *constants__of(enum argument_type type)
{
	return &by_type[type];
}

static void put_part(const char *name, size_t start, struct outbuf *out)
{
	if (out->size > start)
		outbuf__putc(out, '|');
	outbuf__puts(out, name);
}

void constants__put(const struct constants *constants, u32 value, struct outbuf *out)
{
	const size_t start = out->size;

	for (const struct constant *choice = constants->choices; choice && choice->name; choice++) {
		if ((value & constants->mask) == choice->value) {
			put_part(choice->name, start, out);
			value &= ~constants->mask;
			break;
		}
	}
	for (const struct constant *flag = constants->flags; value && flag && flag->name; flag++) {
		if ((value & flag->value) == flag->value) {
			put_part(flag->name, start, out);
			value &= ~flag->value;
		}
	}
	if (value || out->size == start) {
		put_part(value ? "0x" : "", start, out);
		outbuf__put_hex(out, value, 0, '0');
	}
}

void put_signal(u32 number, struct outbuf *out)
{
	const char *name = sigabbrev_np((int)number);

	if (name)
		outbuf__puts(out, name);
	else
		outbuf__put_signed(out, (s32)number, 0);
}

/* Programs never see these: the kernel restarts the call, or turns them into EINTR. */
#define FIRST_INTERNAL_ERROR 512
static const struct {
	const char *name, *text;
} internal_errors[] = {
	{ "ERESTARTSYS", "Interrupted; restarted under SA_RESTART" },
	{ "ERESTARTNOINTR", "Interrupted; restarted" },
	{ "ERESTARTNOHAND", "Interrupted; restarted unless the signal has a handler" },
	{ "ENOIOCTLCMD", "No such ioctl command" },
	{ "ERESTART_RESTARTBLOCK", "Interrupted; resumed unless the signal has a handler" },
};

static bool is_internal(int code)
{
	return (size_t)(code - FIRST_INTERNAL_ERROR) < ARRAY_SIZE(internal_errors);
}

const char *errno_name(int code)
{
	return is_internal(code) ? internal_errors[code - FIRST_INTERNAL_ERROR].name : strerrorname_np(code);
}

const char *errno_text(int code)
{
	return is_internal(code) ? internal_errors[code - FIRST_INTERNAL_ERROR].text : strerrordesc_np(code);
}

void put_hex(u64 value, struct outbuf *out)
{
	outbuf__puts(out, value ? "0x" : "");
	outbuf__put_hex(out, value, 0, '0');
}

void put_mode(u32 mode, struct outbuf *out)
{
	outbuf__printf(out, "%#03o", mode);
}

void put_open_flags(const struct syscall_abi *abi, u32 flags, struct outbuf *out)
{
	const struct constant own[] = { { abi->open_flags.direct, "|DIRECT" },
		                        { abi->open_flags.large_file, "|LARGEFILE" },
		                        { abi->open_flags.directory, "|DIRECTORY" },
		                        { abi->open_flags.no_follow, "|NOFOLLOW" } };

	constants__put(constants__of(ARG_OPEN_FLAGS),
	               flags & ~(own[0].value | own[1].value | own[2].value | own[3].value), out);
	for (size_t i = 0; i < ARRAY_SIZE(own); i++)
		outbuf__puts(out, flags & own[i].value ? own[i].name : "");
}
