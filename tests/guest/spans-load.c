/*
 * Workloads with known spans. Each prints what it did as lines of "what key=value...", with times from its
 * own clock. usage: spans-load calls | irq | io DEVICE | locks
 */
#include <errno.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define MS 1000000L
#define BLOCK 4096
/* Keeps a function in the call chains. */
#define NAMED __attribute__((noinline))

static long must(long rc, const char *what)
{
	if (rc < 0) {
		perror(what);
		exit(1);
	}
	return rc;
}

static long now(void)
{
	struct timespec t;

	clock_gettime(CLOCK_MONOTONIC, &t);
	return t.tv_sec * 1000 * MS + t.tv_nsec;
}

/* Not the C library's, which calls clock_nanosleep. */
static NAMED long nap(long ms)
{
	struct timespec t = { ms / 1000, ms % 1000 * MS };

	return syscall(SYS_nanosleep, &t, NULL);
}

static pthread_t start(void *(*run)(void *), void *argument)
{
	pthread_t thread;

	errno = pthread_create(&thread, NULL, run, argument);
	must(-errno, "pthread_create");
	return thread;
}

static void known_calls(void)
{
	long begin = now();

	for (int i = 0; i < 100; i++)
		syscall(SYS_getppid);
	printf("getppid count=100 errors=0 within_ns=%ld\n", now() - begin);
	for (int i = 0; i < 7; i++)
		syscall(SYS_chdir, "/no/such/directory");
	for (int i = 0; i < 3; i++)
		syscall(SYS_chdir, "/dev/null");
	for (int i = 0; i < 2; i++)
		syscall(SYS_chdir, ".");
	printf("chdir count=12 ENOENT=7 ENOTDIR=3\n");
	for (int i = 0; i < 5; i++)
		syscall(SYS_dup, -1);
	printf("dup count=5 EBADF=5\n");
	syscall(999);
	printf("call-999 count=1 ENOSYS=1\n");
	for (int i = 0; i < 3; i++) {
		begin = now();
		nap(20);
		printf("nanosleep asked_ms=20 within_ns=%ld\n", now() - begin);
	}
}

static void on_alarm(int signal)
{
	(void)signal;
}

static void alarm_in(long ms, int flags)
{
	struct sigaction action = { .sa_handler = on_alarm, .sa_flags = flags };
	struct itimerval timer = { .it_value.tv_usec = ms * 1000 };

	sigaction(SIGALRM, &action, NULL);
	setitimer(ITIMER_REAL, &timer, NULL);
}

/* The byte comes after 150 ms, and a signal after 50. */
static void interrupted_read(int flags)
{
	int ends[2];
	char byte = 0;

	must(pipe(ends), "pipe");
	pid_t writer = must(fork(), "fork");
	if (!writer) {
		nap(150);
		_exit(write(ends[1], &byte, 1) != 1);
	}
	alarm_in(50, flags);
	long begin = now(), rc = read(ends[0], &byte, 1);

	printf("read sa_restart=%d result=%ld within_ns=%ld writer=%d\n", flags != 0, rc < 0 ? -errno : rc,
	       now() - begin, writer);
	waitpid(writer, NULL, 0);
}

static void interrupted_sleeps(void)
{
	alarm_in(30, SA_RESTART);
	long begin = now(), rc = nap(500);

	printf("nanosleep asked_ms=500 alarm_ms=30 result=%ld within_ns=%ld\n", rc < 0 ? -errno : rc,
	       now() - begin);
	pid_t sleeper = must(fork(), "fork");
	if (!sleeper) {
		begin = now();
		rc = nap(250);
		printf("nanosleep+restart_syscall tid=%d asked_ms=250 stopped_ms=40 result=%ld "
		       "within_ns=%ld\n",
		       gettid(), rc, now() - begin);
		_exit(0);
	}
	nap(80);
	kill(sleeper, SIGSTOP);
	nap(40);
	kill(sleeper, SIGCONT);
	waitpid(sleeper, NULL, 0);
}

static void *short_thread(void *unused)
{
	printf("thread tid=%d getsid=10\n", gettid());
	for (int i = 0; i < 10; i++)
		syscall(SYS_getsid, 0);
	return unused;
}

static void *exec_thread(void *self)
{
	nap(20);
	printf("execve-from-thread tid=%d becomes=%d\n", gettid(), getpid());
	execl(self, self, "nothing", (char *)NULL);
	_exit(1);
}

static void tasks(char *self)
{
	pid_t child;

	for (int i = 0; i < 2; i++)
		pthread_join(start(short_thread, NULL), NULL);
	if (!(child = must(fork(), "fork"))) {
		execl("/no/such/program", "none", (char *)NULL);
		execl(self, self, "nothing", (char *)NULL);
		_exit(1);
	}
	waitpid(child, NULL, 0);
	printf("execve tid=%d count=2 ENOENT=1\n", child);
	if (!(child = must(fork(), "fork"))) {
		start(exec_thread, self);
		pause();
	}
	waitpid(child, NULL, 0);
	if (!(child = must(fork(), "fork"))) {
		execl("./spans-exit32", "spans-exit32", (char *)NULL);
		_exit(1);
	}
	waitpid(child, NULL, 0);
	printf("32-bit tid=%d getpid=3 close=1 EBADF=1 exit=1\n", child);
}

static void calls(char *self)
{
	pid_t lingerer = must(fork(), "fork");

	if (!lingerer) {
		prctl(PR_SET_NAME, "lingerer");
		pause();
	}
	printf("pause tid=%d never_returns=1\n", lingerer);
	known_calls();
	interrupted_read(0);
	interrupted_read(SA_RESTART);
	interrupted_sleeps();
	tasks(self);
}

/* Each datagram raises NET_RX inside sendto, and each sleep ends in a timer interrupt. */
static void interrupts(void)
{
	struct sockaddr_in address = { .sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
	socklen_t size = sizeof(address);
	int fd = must(socket(AF_INET, SOCK_DGRAM, 0), "socket");
	char byte = 0;

	must(bind(fd, (struct sockaddr *)&address, size), "bind");
	must(getsockname(fd, (struct sockaddr *)&address, &size), "getsockname");
	for (int i = 0; i < 25; i++) {
		must(sendto(fd, &byte, 1, 0, (struct sockaddr *)&address, size), "sendto");
		must(recv(fd, &byte, 1, 0), "recv");
		nap(2);
	}
	printf("NET_RX count=25\n");
	for (long end = now() + 100 * MS; now() < end;)
		;
	printf("spin ms=100\n");
}

static _Alignas(BLOCK) char buffer[16 * BLOCK];

static void *parallel_reader(void *fd)
{
	static _Atomic long next = 4096;

	for (int i = 0; i < 5; i++)
		must(pread(*(int *)fd, buffer, 2 * BLOCK, (next += 64) * BLOCK), "pread");
	return NULL;
}

static void block_io(const char *device)
{
	int direct = must(open(device, O_RDWR | O_DIRECT), device),
	    buffered = must(open(device, O_RDWR), device);
	pthread_t readers[4];
	long begin = now();

	for (long i = 0; i < 20; i++)
		must(pread(direct, buffer, BLOCK, i * 16 * BLOCK), "pread");
	printf("direct-read count=20 bytes_each=%d within_ns=%ld\n", BLOCK, now() - begin);
	begin = now();
	for (long i = 0; i < 10; i++)
		must(pwrite(direct, buffer, sizeof(buffer), i * 32 * BLOCK), "pwrite");
	printf("direct-write count=10 bytes_each=%zu within_ns=%ld\n", sizeof(buffer), now() - begin);
	begin = now();
	for (int i = 0; i < 3; i++)
		must(fsync(direct), "fsync");
	printf("flush count=3 within_ns=%ld\n", now() - begin);

	begin = now();
	for (int i = 0; i < 4; i++)
		readers[i] = start(parallel_reader, &direct);
	for (int i = 0; i < 4; i++)
		pthread_join(readers[i], NULL);
	printf("parallel-read threads=4 count=20 bytes_each=%d within_ns=%ld\n", 2 * BLOCK, now() - begin);

	begin = now();
	for (long i = 0; i < 64; i++)
		must(pwrite(buffered, buffer, BLOCK, (1024 + i) * BLOCK), "pwrite");
	must(fsync(buffered), "fsync");
	printf("merged-write writes=64 bytes=%d flushes=1 within_ns=%ld\n", 64 * BLOCK, now() - begin);

	int synchronous = must(open(device, O_RDWR | O_DIRECT | O_DSYNC), device);

	begin = now();
	for (long i = 0; i < 2; i++)
		must(pwrite(synchronous, buffer, 3 * BLOCK, (2048 + 16 * i) * BLOCK), "pwrite");
	printf("dsync-write count=2 bytes_each=%d within_ns=%ld\n", 3 * BLOCK, now() - begin);
}

static pthread_mutex_t hot_mutex = PTHREAD_MUTEX_INITIALIZER, idle_mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t idle_condition = PTHREAD_COND_INITIALIZER;
static bool finished;

static NAMED void *wait_for_work(void *unused)
{
	long begin = now();

	prctl(PR_SET_NAME, "idler");
	pthread_mutex_lock(&idle_mutex);
	while (!finished)
		pthread_cond_wait(&idle_condition, &idle_mutex);
	pthread_mutex_unlock(&idle_mutex);
	printf("condition tid=%d address=%p waits=1 within_ns=%ld\n", gettid(), (void *)&idle_condition,
	       now() - begin);
	return unused;
}

static NAMED void *take_hot_mutex(void *unused)
{
	prctl(PR_SET_NAME, "waiter");
	long begin = now();

	pthread_mutex_lock(&hot_mutex);
	long waited = now() - begin;

	pthread_mutex_unlock(&hot_mutex);
	printf("mutex tid=%d address=%p holder=%d within_ns=%ld\n", gettid(), (void *)&hot_mutex, getpid(),
	       waited);
	return unused;
}

static NAMED void *map_memory(void *unused)
{
	prctl(PR_SET_NAME, "mapper");
	for (int i = 0; i < 25; i++)
		munmap(mmap(NULL, 4 << 20, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE,
		            -1, 0),
		       4 << 20);
	return unused;
}

static char large[4 << 20];

static NAMED void *write_file(void *fd)
{
	prctl(PR_SET_NAME, "file-writer");
	for (int i = 0; i < 25; i++)
		must(pwrite(*(int *)fd, large, sizeof(large), 0), "pwrite");
	return NULL;
}

static NAMED void *use_pipe(void *argument)
{
	int *ends = argument;

	prctl(PR_SET_NAME, "piper");
	for (int i = 0; i < 200; i++) {
		must(write(ends[1], large, 256 << 10), "write");
		for (long left = 256 << 10; left > 0;)
			left -= must(read(ends[0], large, left), "read");
	}
	return NULL;
}

static void contend(const char *lock, void *(*run)(void *), void *argument)
{
	pthread_t threads[3];
	long begin = now();

	for (int i = 0; i < 3; i++)
		threads[i] = start(run, argument);
	for (int i = 0; i < 3; i++)
		pthread_join(threads[i], NULL);
	printf("%s threads=3 within_ns=%ld\n", lock, now() - begin);
}

static void locks(void)
{
	pthread_t idler = start(wait_for_work, NULL);
	int file = must(memfd_create("file", 0), "memfd_create"), ends[2];

	for (int i = 0; i < 5; i++) {
		pthread_mutex_lock(&hot_mutex);
		pthread_t waiter = start(take_hot_mutex, NULL);

		nap(40);
		pthread_mutex_unlock(&hot_mutex);
		pthread_join(waiter, NULL);
	}
	contend("mmap_lock", map_memory, NULL);
	contend("inode-rwsem", write_file, &file);
	must(pipe(ends), "pipe");
	must(fcntl(ends[0], F_SETPIPE_SZ, 1 << 20), "F_SETPIPE_SZ");
	contend("pipe-mutex", use_pipe, ends);

	pthread_mutex_lock(&idle_mutex);
	finished = true;
	pthread_mutex_unlock(&idle_mutex);
	pthread_cond_signal(&idle_condition);
	pthread_join(idler, NULL);
}

int main(int argc, char **argv)
{
	const char *what = argc > 1 ? argv[1] : "";

	if (!strcmp(what, "nothing"))
		return 0;
	setvbuf(stdout, NULL, _IOLBF, 0);
	printf("%s pid=%d\n", what, getpid());
	if (!strcmp(what, "calls")) {
		calls(argv[0]);
	} else if (!strcmp(what, "irq")) {
		interrupts();
	} else if (!strcmp(what, "io") && argc == 3) {
		block_io(argv[2]);
	} else if (!strcmp(what, "locks")) {
		locks();
	} else {
		fprintf(stderr, "usage: spans-load calls | irq | io DEVICE | locks\n");
		return 2;
	}
	return 0;
}
