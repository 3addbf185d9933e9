/* The compressed input comes from the gzip, xz and zstd programs. */
#include "tests/unit/unit.h"
#include "util/base/compress.h"
#include "util/dwarf/cfi-section.h"

static const struct {
	const char *command;
	enum codec codec;
} tools[] = { { "gzip", CODEC_GZIP }, { "xz -1", CODEC_XZ }, { "zstd -q", CODEC_ZSTD } };

static struct outbuf sample_text(size_t size)
{
	struct outbuf text = { 0 };
	u64 seed = 5;

	while (text.size < size)
		outbuf__printf(&text, "line %" PRIu64 "\n", next_random(&seed) % 1000);
	text.size = size;
	return text;
}

static struct outbuf filter(const char *tool, const struct outbuf *input)
{
	const struct memory_file file = memory_file__new(input->data, input->size);
	auto_free char *command = xasprintf("%s <%s", tool, file.path);
	FILE *pipe = popen(command, "r");
	struct outbuf output = { 0 };

	assert_non_null(pipe);
	output.data = read_fd(fileno(pipe), &output.size);
	output.capacity = output.size;
	assert_int_equal(pclose(pipe), 0);
	close(file.fd);
	return output;
}

static void assert_same(const struct outbuf *actual, const struct outbuf *expected)
{
	assert_int_equal(actual->size, expected->size);
	assert_memory_equal(actual->data, expected->data, actual->size);
}

TEST(whole_buffers_unpack_within_the_limit)
{
	static const size_t sizes[] = { 0, 1, 256 * KIB, 600001 };

	for (size_t i = 0; i < ARRAY_SIZE(tools) * ARRAY_SIZE(sizes); i++) {
		const enum codec codec = tools[i % ARRAY_SIZE(tools)].codec;
		struct outbuf text = sample_text(sizes[i / ARRAY_SIZE(tools)]), out = { 0 };
		struct outbuf packed = filter(tools[i % ARRAY_SIZE(tools)].command, &text);

		assert_int_equal(codec__detect(packed.data, packed.size), codec);
		assert_int_equal(codec__detect(text.data, text.size), CODEC_NONE);
		assert_int_equal(decompress_all(codec, packed.data, packed.size, &out, text.size), 0);
		assert_same(&out, &text);
		if (text.size)
			assert_int_equal(decompress_all(codec, packed.data, packed.size, &out, text.size - 1), -1);
		outbuf__free(&text);
		outbuf__free(&packed);
		outbuf__free(&out);
	}
}

TEST(damaged_or_cut_buffers_are_refused)
{
	struct outbuf text = sample_text(2000), out = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(tools); i++) {
		struct outbuf packed = filter(tools[i].command, &text);

		for (size_t size = 0; size < packed.size; size++)
			assert_int_equal(decompress_all(tools[i].codec, packed.data, size, &out, MIB), -1);
		packed.data[packed.size / 2] ^= 0x55;
		assert_int_equal(decompress_all(tools[i].codec, packed.data, packed.size, &out, MIB), -1);
		outbuf__free(&packed);
	}
	outbuf__free(&text);
	outbuf__free(&out);
}

TEST(concatenated_streams_unpack_in_pieces_of_any_size)
{
	struct outbuf text = sample_text(50000), twice = { 0 };
	u64 seed = 6;

	outbuf__put(&twice, text.data, text.size);
	outbuf__put(&twice, text.data, text.size);
	for (size_t i = 0; i < ARRAY_SIZE(tools); i++) {
		struct decompressor *decompressor = decompressor__new(tools[i].codec);
		struct outbuf packed = filter(tools[i].command, &text), out = { 0 };

		for (size_t done = 0, size; done < 2 * packed.size; done += size) {
			const size_t wanted = 1 + next_random(&seed) % 40, room = 1 + next_random(&seed) % 100;
			ssize_t produced;

			size = MIN(wanted, packed.size - done % packed.size);

			struct cursor input = cursor__over(packed.data + done % packed.size, size, false);

			do {
				produced = decompressor__run(decompressor, &input, outbuf__reserve(&out, room), room);
				assert_true(produced >= 0);
				out.size += (size_t)produced;
			} while ((size_t)produced == room);
			assert_int_equal(cursor__left(&input), 0);
		}
		assert_same(&out, &twice);
		decompressor__delete(decompressor);
		outbuf__free(&packed);
		outbuf__free(&out);
	}
	outbuf__free(&text);
	outbuf__free(&twice);
}

TEST(each_compressed_piece_can_be_read_at_once)
{
	struct compressor *compressor = compressor__new(3);
	struct decompressor *decompressor = decompressor__new(CODEC_ZSTD);

	for (size_t size = 1; size < MIB; size *= 5) {
		struct outbuf text = sample_text(size), packed = { 0 }, out = { 0 };

		assert_int_equal(compressor__run(compressor, text.data, size, &packed), 0);
		assert_true(size < 1000 || packed.size < size / 2);

		struct cursor input = cursor__over(packed.data, packed.size, false);

		out.size = (size_t)decompressor__run(decompressor, &input, outbuf__reserve(&out, MIB), MIB);
		assert_same(&out, &text);
		outbuf__free(&text);
		outbuf__free(&packed);
		outbuf__free(&out);
	}
	compressor__delete(compressor);
	decompressor__delete(decompressor);
}

TEST(sections_unpack_only_to_their_exact_size)
{
	static const char zlib[] =
		"python3 -c 'import sys, zlib; sys.stdout.buffer.write(zlib.compress(sys.stdin.buffer.read()))'";
	char output[3001];
	struct outbuf text = sample_text(3000), deflated = filter(zlib, &text), zstd = filter("zstd -q", &text);

	for (size_t size = 2999; size <= 3001; size++) {
		assert_int_equal(inflate_exact(deflated.data, deflated.size, output, size), size == 3000 ? 0 : -1);
		assert_true(size != 3000 || !memcmp(output, text.data, size));
		memset(output, 0, sizeof(output));
		assert_int_equal(unzstd_exact(zstd.data, zstd.size, output, size), size == 3000 ? 0 : -1);
		assert_true(size != 3000 || !memcmp(output, text.data, size));
	}
	outbuf__free(&text);
	outbuf__free(&deflated);
	outbuf__free(&zstd);
}

TEST(a_debug_frame_gets_no_memory_for_a_size_that_it_cannot_have)
{
	const struct image {
		Elf64_Ehdr header;
		Elf64_Shdr sections[3];
		Elf64_Chdr compression;
		char stream[64], names[16];
	} image = {
		.header = { .e_ident = { ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT },
		            .e_type = ET_DYN,
		            .e_version = EV_CURRENT,
		            .e_shoff = offsetof(struct image, sections),
		            .e_shentsize = sizeof(Elf64_Shdr),
		            .e_shnum = 3,
		            .e_shstrndx = 1 },
		.sections[1] = { 0, SHT_STRTAB, .sh_offset = offsetof(struct image, names), .sh_size = 16 },
		.sections[2] = { 1, SHT_PROGBITS, SHF_COMPRESSED, .sh_offset = offsetof(struct image, compression),
		                 .sh_size = sizeof(Elf64_Chdr) + 64 },
		.compression = { .ch_type = ELFCOMPRESS_ZLIB, .ch_size = 1 * GIB },
		.names = "\0.debug_frame",
	};
	auto_ptr(elf_file) file = elf_file__from_memory(xmemdup(&image, sizeof(image)), sizeof(image), "crafted");
	auto_outbuf struct outbuf out = { 0 };

	assert_non_null(file);
	assert_non_null(elf_file__section(file, ".debug_frame", NULL));
	assert_false(cfi__isolate_debug_frame(file, &out));
	assert_int_equal(out.capacity, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(whole_buffers_unpack_within_the_limit),
		cmocka_unit_test(damaged_or_cut_buffers_are_refused),
		cmocka_unit_test(concatenated_streams_unpack_in_pieces_of_any_size),
		cmocka_unit_test(each_compressed_piece_can_be_read_at_once),
		cmocka_unit_test(sections_unpack_only_to_their_exact_size),
		cmocka_unit_test(a_debug_frame_gets_no_memory_for_a_size_that_it_cannot_have),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
