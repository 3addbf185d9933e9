/* Code that an older disassembler gets wrong. It is only read, never run. */
	.text
	.globl main
	.type main, @function
main:
#ifdef __aarch64__
	.arch armv8.5-a+sve+memtag
	paciasp
	ldaddal x0, x1, [x2]
	cbz x0, 1f
	ld1b z0.b, p0/z, [x0]
	tbnz w0, #3, main
	irg x0, x1
	bl helper
1:	ret
#else
	kmovd %k1, %eax
	vpcmpeqb 0x40(%rdi,%rsi), %zmm16, %k0
	vpternlogd $0xde, 0x1234(%rdi), %ymm17, %ymm20
	vfmadd213pd {rz-sae}, %zmm2, %zmm1, %zmm4
	nop
	vaddph %zmm1, %zmm2, %zmm3
	vfmadd132ph 0x80(%rax), %zmm2, %zmm3
	vcvttps2uqq %ymm1, %zmm2
	vcvtusi2sd %rax, %xmm1, %xmm2
	vpshufd $1, %zmm20, %zmm21
	vgf2p8affineqb $7, (%rax), %zmm1, %zmm2
	gf2p8mulb %xmm1, %xmm2
	tileloadd (%rax,%rbx,4), %tmm1
	tilerelease
	rdpkru
	serialize
	movdir64b (%rax), %rbx
	vzeroupper
	call helper
	ret
#endif
	.size main, . - main

	.type helper, @function
helper:
	ret
	.size helper, . - helper

#ifdef __x86_64__
/* The table looks like the start of a ten-byte instruction. */
	.type with_table, @function
with_table:
	jmp 1f
	.byte 0x48, 0xb8
1:	imul %rsi, %rdi
	add $5, %rdi
	mov %rdi, %rax
	ret
	.size with_table, . - with_table
#endif

	.section .note.GNU-stack, "", @progbits
