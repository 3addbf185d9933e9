/*
 * tiny-vm OUTS INS STORES LOADS SPINS: runs a real-mode x86 guest under KVM. It writes to port 0x10 OUTS times, reads
 * port 0x21 INS times, stores to and loads from the unbacked addresses 0x8000 and 0x8010, spins at 0x1100 for SPINS
 * times 65,536 rounds, and halts. With VCPUS=2 in the environment, a second processor then does the same, on a thread
 * of its own.
 */
#include <err.h>
#include <fcntl.h>
#include <linux/kvm.h>
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

#define CODE_ADDRESS 0x1000
#define CODE_SIZE 0x1000

extern const char guest_start[], guest_end[];

__asm__(".pushsection .rodata\n"
        ".code16\n"
        ".macro repeat counter, instruction:vararg\n"
        "1:	sub $1, \\counter\n"
        "	jc 2f\n"
        "	\\instruction\n"
        "	jmp 1b\n"
        "2:\n"
        ".endm\n"
        "guest_start:\n"
        "	repeat %ebx, out %al, $0x10\n"
        "	repeat %edx, in $0x21, %al\n"
        "	repeat %esi, mov %al, 0x8000\n"
        "	repeat %edi, mov 0x8010, %al\n"
        "	.org guest_start + 0x100, 0x90\n"
        "	repeat %ebp, loop .\n"
        "	hlt\n"
        "guest_end:\n"
        ".code64\n"
        ".popsection\n");

static int checked(int result, const char *what)
{
	if (result < 0)
		err(1, "%s", what);
	return result;
}

struct start {
	int kvm, vm;
	long id;
	const struct kvm_regs *regs;
};

static void *run_vcpu(void *argument)
{
	const struct start *start = argument;
	const int vcpu = checked(ioctl(start->vm, KVM_CREATE_VCPU, start->id), "KVM_CREATE_VCPU");
	const size_t size = (size_t)checked(ioctl(start->kvm, KVM_GET_VCPU_MMAP_SIZE, 0), "KVM_GET_VCPU_MMAP_SIZE");
	const struct kvm_run *run = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, vcpu, 0);
	struct kvm_sregs segments;

	if (run == MAP_FAILED)
		err(1, "mmap");
	checked(ioctl(vcpu, KVM_GET_SREGS, &segments), "KVM_GET_SREGS");
	segments.cs.base = segments.cs.selector = 0;
	checked(ioctl(vcpu, KVM_SET_SREGS, &segments), "KVM_SET_SREGS");
	checked(ioctl(vcpu, KVM_SET_REGS, start->regs), "KVM_SET_REGS");
	do
		checked(ioctl(vcpu, KVM_RUN, 0), "KVM_RUN");
	while (run->exit_reason == KVM_EXIT_IO || run->exit_reason == KVM_EXIT_MMIO);
	if (run->exit_reason != KVM_EXIT_HLT)
		errx(1, "the guest stopped for reason %u", run->exit_reason);
	return NULL;
}

int main(int argc, char **argv)
{
	if (argc != 6)
		errx(2, "usage: tiny-vm OUTS INS STORES LOADS SPINS");

	const struct kvm_regs regs = {
		.rip = CODE_ADDRESS,
		.rflags = 2,
		.rbx = strtoul(argv[1], NULL, 0),
		.rdx = strtoul(argv[2], NULL, 0),
		.rsi = strtoul(argv[3], NULL, 0),
		.rdi = strtoul(argv[4], NULL, 0),
		.rbp = strtoul(argv[5], NULL, 0),
	};
	const int kvm = checked(open("/dev/kvm", O_RDWR), "/dev/kvm");
	const int vm = checked(ioctl(kvm, KVM_CREATE_VM, 0), "KVM_CREATE_VM");
	void *code = mmap(NULL, CODE_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	const struct kvm_userspace_memory_region memory = { .guest_phys_addr = CODE_ADDRESS,
		                                            .memory_size = CODE_SIZE,
		                                            .userspace_addr = (uintptr_t)code };

	if (code == MAP_FAILED)
		err(1, "mmap");
	memcpy(code, guest_start, (size_t)(guest_end - guest_start));
	checked(ioctl(vm, KVM_SET_USER_MEMORY_REGION, &memory), "KVM_SET_USER_MEMORY_REGION");
	for (long id = 0; id < (getenv("VCPUS") ? atol(getenv("VCPUS")) : 1); id++) {
		struct start start = { kvm, vm, id, &regs };
		pthread_t thread;

		if (pthread_create(&thread, NULL, run_vcpu, &start) || pthread_join(thread, NULL))
			errx(1, "cannot run a thread");
	}
	return 0;
}
