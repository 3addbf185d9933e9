/* The smallest program with the function table of Go 1.20: main, into which a call was inlined. */
	.text
	.globl main
main:	xor %eax, %eax
	xor %ecx, %ecx
	bts $27, %ecx
1:	dec %ecx
	jnz 1b
	ret
	.fill 3, 1, 0xcc

	.section .gopclntab, "a"
	.balign 8
table:	.long 0xfffffff1
	.byte 0, 0, 1, 8
	.quad 1, 1, 0, names - table, units - table, files - table, values - table, functions - table
names:	.asciz "main.outer"
inner:	.asciz "main.inner"
units:	.long 0
files:	.asciz "planted.go"

/* Runs of a zigzag change and a length. */
values:	.byte 0
zero:	.byte 2, 16, 0
lines:	.byte 22, 4, 20, 12, 0	/* 10, then 20 */
calls:	.byte 0, 4, 2, 12, 0	/* none, then the first */

	.balign 4
functions:
	.long 0, record - functions, 16
record:	.long 0, 0, 0, 0, zero - values, zero - values, lines - values, 3, 0, 1
	.byte 0, 0, 0, 4
	.long 0, 0, calls - values
	.long -1, -1, -1, 0
tree:	.long 0, inner - names, 0, 1

	.section .noptrdata, "aw"
	.balign 8
	.quad table, names
	.fill 20, 8, 0
	.quad main
	.fill 17, 8, 0
	.quad tree

	.section .note.GNU-stack, "", @progbits
