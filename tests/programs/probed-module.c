/*
 * Compiled with -c and named brd.ko, this stands in for the debug information of that module, which the guest lacks.
 * It describes the start of the kernel's struct bio.
 */
struct bio {
	struct bio *bi_next;
	void *bi_bdev;
	unsigned char operation;
};

int brd_calls;

__attribute__((section(".text.other"))) int brd_elsewhere(int n)
{
	return n + brd_calls;
}

void brd_submit_bio(struct bio *bio)
{
	brd_calls += bio->operation;
}
