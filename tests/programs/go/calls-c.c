void calledBack(void);
void with_data_in_rbp(void (*function)(void));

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

void c_hides_entry(void)
{
	with_data_in_rbp(c_leaf);
	sink++;
}

void c_hides_callback(void)
{
	with_data_in_rbp(calledBack);
	sink++;
}
