/*
 * Planted stalls. A scenario is a chain of tasks: the victim waits through a link for the next task, and so
 * on to the holder, which meets the cause. Without links the victim is the holder.
 */
#ifndef TESTS_STALLS_STALLS_H
#define TESTS_STALLS_STALLS_H

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#define MS INT64_C(1000000)
#define STALL_NS (150 * MS)
#define PAGE 4096
#define COUNT(array) (sizeof(array) / sizeof *(array))

/* Only the holder, and what is planted beside it, run on HOLDER_CPU. */
enum {
	OTHER_CPU,
	HOLDER_CPU
};

/* tasks.c. Every failure ends the process with a message. */

#define MUST(call) must((long)(call), #call)
long must(long result, const char *call);
int64_t now(void);
int64_t cpu_time(void);
/* How long the kernel says that the calling thread has waited for a CPU. */
int64_t run_delay(void);
void spin(int64_t ns);
void sleep_ns(int64_t ns);
/* Zeroed, aligned to a page, and shared with later children. */
void *shared_memory(size_t size);
void name_and_pin(const char *comm, int cpu);
/* With 0, an ordinary task again. */
void make_realtime(int priority);
pthread_t start_thread(void *(*body)(void *), void *argument);
void write_setting(const char *path, const char *text);
/* Returns once the new process has its name and CPU. */
pid_t start_helper(const char *comm, int cpu, void (*body)(void));

/* A gate starts shut and stays open. It works between processes if it is in shared memory. */
struct gate {
	atomic_int open;
};
void gate_open(struct gate *gate);
void gate_wait(struct gate *gate);

/* cgroup.c. A cgroup is named by its path from the root, with a leading slash. */

/* Makes PARENT/NAME-PID; the name is never freed. */
const char *cgroup_make(const char *parent, const char *name);
/* Makes one below the root, and moves the calling process there. */
const char *cgroup_enter_new(const char *name);
int cgroup_open(const char *cgroup, const char *file, int flags);
void cgroup_write(const char *cgroup, const char *file, const char *text);
/* The number after the first KEY in an open file. */
int64_t cgroup_number(int fd, const char *key);

/* truth.c */

struct part {
	const char *cause;
	pid_t tid; /* 0 if the chain may end in a kernel thread */
	pid_t culprit;
	const char *detail;
	int64_t start, end;
	int64_t ns; /* how much of start..end the cause took */
};
void truth_print_header(void);
void truth_begin(void);
void truth_add(struct part part);
/* The calling thread has spent all its time since START in the cause. */
void truth_since(int64_t start, const char *cause, const char *detail);
/* Likewise, but for the time that it ran, which is what cpu_time() has gained on @ran. */
void truth_off_cpu_since(int64_t start, int64_t ran, const char *cause, pid_t culprit, const char *detail);
/* Notes what run_delay() has gained on @delayed. That is no part of the stall, but shows what else befell it.
 */
void truth_runnable_since(int64_t delayed);
/* Ends a scenario that this guest cannot have. */
_Noreturn void truth_skip(void);
/* Leaves what came before @start out of the window. */
void truth_not_before(int64_t start);
void truth_window(int64_t start, int64_t end);
/* False if the scenario did not get to its end. */
bool truth_print(const char *scenario);

/* cause_*.c. Each table ends with an entry without a name. */

struct cause {
	const char *name;
	void (*prepare)(void); /* in the holder, before the request; may be NULL */
	void (*stall)(void);
	bool own_process; /* it would hit the holder's other threads too */
	bool realtime_victim;
};
extern const struct cause cpu_causes[], quota_causes[], disk_causes[], memory_causes[], sleep_causes[],
	stop_causes[], wakeup_causes[];

void stall_running(void);
void stall_in_nanosleep(void);
void stall_in_direct_read(void);
void read_blocks(const char *device, int count);
#define FAIR_SERVER "/sys/kernel/debug/sched/fair_server/cpu1"
/* In memory; its inode's lock is the link `inode`. */
#define LOCKED_FILE "/tmp/stalls-locked"

/* links.c, and mutexes.c for those with a mutex */

struct link {
	const struct link_kind *kind;
	int near[2], far[2]; /* each side reads [0] and writes [1] */
	pthread_mutex_t mutex;
	pthread_cond_t cond;
	atomic_bool asked, answered;
	pid_t child;
	struct gate *start; /* opens HEAD_START_NS before the request */
};
/* Those who hold locks begin this long before the victim does. */
#define HEAD_START_NS (40 * MS)

enum far_task {
	ANY_TASK,
	CHILD,
	VFORK_CHILD
};

/* Any step may be NULL. The far task does its work between `accept` and `release`. */
struct link_kind {
	const char *name;
	void (*open)(struct link *);    /* near, before the far task exists */
	void (*hold)(struct link *);    /* far, before the start */
	void (*wait)(struct link *);    /* near */
	void (*accept)(struct link *);  /* far */
	void (*release)(struct link *); /* far */
	enum far_task far_task;
};
extern const struct link_kind link_kinds[], mutex_link_kinds[];

/* Makes a TCP connection on loopback. */
void connect_locally(int ends[static 2]);

/* bystanders.c */

void start_bystanders(void);
/* Threads that wait for work, on a pipe, a condition variable and epoll, until they are ended. */
void start_idlers(void);
void end_idlers(void);
/*
 * Puts `hog`, `rival` or `chatter` on the holder's CPU, or `capped` or `idlers` on the other. False for
 * another name.
 */
bool start_neighbour(const char *name);

#endif
