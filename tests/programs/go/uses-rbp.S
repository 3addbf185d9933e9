/* with_data_in_rbp(function) calls it as optimized C does: the frame pointer's register holds a number. */
	.text
	.globl	with_data_in_rbp
	.type	with_data_in_rbp, @function
with_data_in_rbp:
	.cfi_startproc
	push	%rbp
	.cfi_def_cfa_offset 16
	.cfi_offset %rbp, -16
	mov	$42, %ebp
	call	*%rdi
	pop	%rbp
	.cfi_def_cfa_offset 8
	ret
	.cfi_endproc
	.size	with_data_in_rbp, . - with_data_in_rbp
	.section .note.GNU-stack, "", @progbits
