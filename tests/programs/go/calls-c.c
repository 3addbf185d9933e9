void calledBack(void);

static volatile unsigned long sink;

__attribute__((noinline)) void c_leaf(void)
{
	for (unsigned long i = 0; i < 1000000; i++)
		sink += i;
}

void c_entry(void)
{
	c_leaf();
	sink++;
}

void c_calls_back(void)
{
	calledBack();
	sink++;
}
