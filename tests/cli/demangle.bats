#!/usr/bin/env bats
# The names that each language's symbols are shown by, and the choice among aliases.

load helpers
load names

# names_in BINARY: writes them to the file "actual".
names_in() {
	nm "$1" | awk '$2 ~ /^[tT]$/ { print "0x" $1 }' | sample_at "$1" >perf.data
	stacks --no-inline >actual
}

# check_names <"SYMBOL NAME" LINES
check_names() {
	local symbol name
	while read -r symbol name; do
		printf '.type "%s", %%function\n"%s": nop\n.size "%s", 4\n.balign 4\n' "$symbol" "$symbol" "$symbol" >>names.s
		echo "$name" >>expected
	done
	gcc -shared -nostdlib names.s -o names.so
	nm -n names.so | awk '$2 == "t" { print "0x" $1 }' | sample_at names.so >perf.data
	stacks >actual
	assert_same_file actual expected
}

@test "the C++ of clang 18 and later" {
	/sbin/ldconfig -p | grep -qE 'libLLVM(-|\.so\.)(1[89]|2[0-6])' || skip "needs libllvm18 or later"
	check_names <<-'END'
		_Z10by_conceptITkSt8integraliEvT_ by_concept<int>
		_Z11by_requiresIiQsr3stdE8integralIT_EEvS0_ by_requires<int>
		_Z12by_enable_ifIiTnNSt9enable_ifIXsr3std11is_integralIT_EE5valueEiE4typeELi0EEvS1_ by_enable_if<int, 0>
		_Z7by_autoITnDaLi1EEvv.cold by_auto<1>.cold
		_ZNH5Shape4areaERKS_ Shape::area
		_Z99cut _Z99cut
	END
}

@test "OCaml, Java and D, and names that only look like theirs" {
	check_names <<-'END'
		camlShapes__$2b$3e_42 Shapes.+>_42
		camlStdlib__List.map_310 Stdlib.List.map_310
		caml_alloc_small caml_alloc_small
		camlCase camlCase
		Ljava/lang/StringLatin1;equals([B[[Ljava/lang/Object;J)Z java.lang.StringLatin1.equals(byte[], java.lang.Object[][], long)
		Lcom/Shape;<init>()V com.Shape.<init>()
		Lcom/Shape;cut(I Lcom/Shape;cut(I
		LZ4_compress LZ4_compress
		_D6shapes3Box4areaMxFiZl shapes.Box.area
		_D6shapes__T5scaleTiZQjFNaNbNiNfiZi shapes.scale!(int).scale
		_Dmain D main
		_Dispatch _Dispatch
		not__ada not__ada
		_ZGVbN2v_sin _ZGVbN2v_sin
	END
}

@test "Ada, with its runtime shared or static" {
	require_command gnatmake
	cat >shapes.adb <<-'END'
		procedure Shapes is
		   Sink : Integer := 0 with Volatile;
		   procedure Step with Inline_Always;
		   procedure Step is begin Sink := Sink + 1; end Step;
		   procedure Draw with No_Inline;
		   procedure Draw is begin Step; end Draw;
		begin
		   Draw;
		end Shapes;
	END
	for runtime in -shared -static; do
		gnatmake -q -f -g -O1 shapes.adb -bargs $runtime
		names_in shapes
		assert_file_matches actual '^shapes$'
		assert_file_matches actual '^shapes\.draw(\.|$)'
	done
	instructions shapes --disassemble="$(nm shapes | grep -o 'shapes__draw.*')" | sample_at shapes >perf.data
	run stacks
	assert_output_matches '^shapes\.step \(inlined\);shapes\.draw'
}

@test "libc's functions have the names that people call, with and without its debug file" {
	local libc name names=(free malloc calloc puts read write open fopen strtol mmap pthread_create)
	libc=$(realpath "$(gcc -print-file-name=libc.so.6)")
	for name in "${names[@]}"; do
		nm -D "$libc" | awk -v name="$name" 'index($3, name "@@") == 1 { print "0x" $1 }'
	done | sample_at "$libc" >perf.data
	printf '%s\n' "${names[@]}" >expected
	stacks --no-inline >actual
	assert_same_file actual expected
	mkdir root
	cp --parents "$libc" root
	stacks --no-inline --symfs root >actual
	assert_same_file actual expected
}
