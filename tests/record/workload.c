/*
 * workload MODE NUMBER: things to record whose shape is known.
 *
 *	spin MS       uses that much CPU time in burn(), under middle() and outer()
 *	phases MS     spins in early() for that long by the clock, and then uses as much CPU time in late()
 *	family MS     spins so in itself, in a thread named "thread" and in a child named "child"
 *	relay N       has N idle threads, and four that each nap, start a successor and exit. Once the file
 *`go` exists, the last four take 500 page faults each, and the process ends rename N      fires the
 *tracepoint task:task_rename N times bpf N         loads a long BPF program named "busy", and runs it for N
 *seconds pingpong N    has two children pass a byte to and fro N times; prints the microseconds of CPU of all
 *three
 */
#include <err.h>
#include <linux/bpf.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define FRAME static __attribute__((noinline, used))

static long number;

static long now_ms(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static inline __attribute__((always_inline)) void spin_on(clockid_t clock)
{
	for (long end = now_ms(clock) + number; now_ms(clock) < end;)
		for (volatile int i = 0; i < 200000; i++)
			continue;
}

FRAME void burn(void)
{
	spin_on(CLOCK_THREAD_CPUTIME_ID);
}

FRAME void middle(void)
{
	burn();
}

FRAME void outer(void)
{
	middle();
}

FRAME void early(void)
{
	spin_on(CLOCK_MONOTONIC);
}

FRAME void late(void)
{
	spin_on(CLOCK_THREAD_CPUTIME_ID);
}

static void phases(void)
{
	early();
	late();
}

static void *spin_as(void *name)
{
	prctl(PR_SET_NAME, name);
	outer();
	return NULL;
}

static void family(void)
{
	pthread_t thread;

	if (!fork())
		_exit(!!spin_as("child"));
	pthread_create(&thread, NULL, spin_as, "thread");
	outer();
	pthread_join(thread, NULL);
	wait(NULL);
}

static void *idle(void *unused)
{
	pause();
	return unused;
}

FRAME void fault(void)
{
	const long size = 500 * sysconf(_SC_PAGESIZE);
	volatile char *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	madvise((void *)pages, size, MADV_NOHUGEPAGE);
	for (long at = 0; at < size; at += size / 500)
		pages[at] = 1;
}

static void *hand_on(void *finish)
{
	pthread_t next;

	prctl(PR_SET_NAME, "thread");
	pthread_detach(pthread_self());
	usleep(1000);
	if (!access("go", F_OK)) {
		fault();
		pthread_barrier_wait(finish);
		return NULL;
	}
	while (pthread_create(&next, NULL, hand_on, finish))
		continue;
	return NULL;
}

static void relay(void)
{
	static pthread_barrier_t finish;
	pthread_t thread;

	pthread_barrier_init(&finish, NULL, 4 + 1);
	for (long i = 0; i < number + 4; i++)
		pthread_create(&thread, NULL, i < number ? idle : hand_on, &finish);
	alarm(30);
	pthread_barrier_wait(&finish);
}

static void rename_often(void)
{
	for (long i = 0; i < number; i++)
		prctl(PR_SET_NAME, i % 2 ? "odd" : "even");
}

static void run_bpf(void)
{
	static struct bpf_insn code[2000];
	const size_t count = sizeof code / sizeof *code;
	static char packet[64];
	static union bpf_attr load = { .prog_type = BPF_PROG_TYPE_SOCKET_FILTER, .prog_name = "busy" }, run;

	code[0].code = BPF_ALU64 | BPF_MOV | BPF_K;
	for (size_t i = 1; i < count - 1; i++)
		code[i] = (struct bpf_insn){ .code = BPF_ALU64 | BPF_SUB | BPF_K, .imm = 1 };
	code[count - 1].code = BPF_JMP | BPF_EXIT;
	load.insns = (uintptr_t)code;
	load.insn_cnt = count;
	load.license = (uintptr_t) "MIT";
	run.test.prog_fd = syscall(SYS_bpf, BPF_PROG_LOAD, &load, sizeof load);
	run.test.data_in = (uintptr_t)packet;
	run.test.data_size_in = sizeof packet;
	run.test.repeat = 10000;
	for (alarm(number); !syscall(SYS_bpf, BPF_PROG_TEST_RUN, &run, sizeof run);)
		continue;
	err(1, "bpf");
}

static void play(const char *name, int from, int to)
{
	char ball = 0;

	if (fork())
		return;
	prctl(PR_SET_NAME, name);
	for (long i = 0; i < number; i++)
		if (read(from, &ball, 1) != 1 || write(to, &ball, 1) != 1)
			err(1, "%s", name);
	_exit(0);
}

static long cpu_us(int who)
{
	struct rusage usage;

	getrusage(who, &usage);
	return (usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) * 1000000 + usage.ru_utime.tv_usec +
	       usage.ru_stime.tv_usec;
}

static void pingpong(void)
{
	int there[2], back[2];

	if (pipe(there) || pipe(back) || write(back[1], "", 1) != 1)
		err(1, "pipe");
	play("ping", back[0], there[1]);
	play("pong", there[0], back[1]);
	while (wait(NULL) > 0)
		continue;
	printf("%ld\n", cpu_us(RUSAGE_SELF) + cpu_us(RUSAGE_CHILDREN));
}

int main(int argc, char **argv)
{
	static const struct mode {
		const char *name;
		void (*run)(void);
	} modes[] = { { "spin", outer },        { "phases", phases },
		      { "family", family },     { "rename", rename_often },
		      { "pingpong", pingpong }, { "relay", relay },
		      { "bpf", run_bpf },       { 0 } };

	for (const struct mode *mode = modes; argc == 3 && mode->name; mode++) {
		if (!strcmp(argv[1], mode->name)) {
			number = strtol(argv[2], NULL, 10);
			mode->run();
			return 0;
		}
	}
	errx(2, "usage: workload spin|phases|family|relay|rename|bpf|pingpong NUMBER");
}
