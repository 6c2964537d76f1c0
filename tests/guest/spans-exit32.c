/* A static 32-bit program that makes three getpid calls, one failing close and an exit. Build with -m32
 * -nostdlib. */
enum {
	EXIT = 1,
	CLOSE = 6,
	GETPID = 20
};

static void call(int number, int argument)
{
	__asm__ volatile("int $0x80" : "+a"(number) : "b"(argument) : "memory");
}

void _start(void);

void _start(void)
{
	for (int i = 0; i < 3; i++)
		call(GETPID, 0);
	call(CLOSE, -1);
	call(EXIT, 0);
}
