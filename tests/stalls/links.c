/* The ways in which one task waits for another. */
#include "tests/stalls/stalls.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

static void open_file(struct link *link)
{
	link->near[1] = MUST(open(LOCKED_FILE, O_WRONLY | O_CREAT, 0600));
	link->far[1] = MUST(open(LOCKED_FILE, O_WRONLY));
}

static void hold_flock(struct link *link)
{
	MUST(flock(link->far[1], LOCK_EX));
}

static void wait_for_flock(struct link *link)
{
	MUST(flock(link->near[1], LOCK_EX));
}

static void release_flock(struct link *link)
{
	MUST(flock(link->far[1], LOCK_UN));
}

static void wait_for_inode(struct link *link)
{
	MUST(write(link->near[1], "", 1));
}

static void wait_for_mmap_lock(struct link *link)
{
	(void)link;
	MUST(mmap(NULL, PAGE, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
}

static void open_pipes(struct link *link)
{
	int request[2], answer[2];

	MUST(pipe(request));
	MUST(pipe(answer));
	link->far[0] = request[0];
	link->near[1] = request[1];
	link->near[0] = answer[0];
	link->far[1] = answer[1];
}

static void open_eventfds(struct link *link)
{
	link->far[0] = link->near[1] = MUST(eventfd(0, 0));
	link->near[0] = link->far[1] = MUST(eventfd(0, 0));
}

static void open_unix(struct link *link)
{
	int pair[2];

	MUST(socketpair(AF_UNIX, SOCK_STREAM, 0, pair));
	link->near[0] = link->near[1] = pair[0];
	link->far[0] = link->far[1] = pair[1];
}

void connect_locally(int ends[static 2])
{
	struct sockaddr_in address = { .sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
	int listener = MUST(socket(AF_INET, SOCK_STREAM, 0));
	socklen_t size = sizeof address;

	MUST(bind(listener, (struct sockaddr *)&address, size));
	MUST(listen(listener, 1));
	MUST(getsockname(listener, (struct sockaddr *)&address, &size));
	ends[0] = MUST(socket(AF_INET, SOCK_STREAM, 0));
	MUST(connect(ends[0], (struct sockaddr *)&address, size));
	ends[1] = MUST(accept(listener, NULL, NULL));
}

static void open_tcp(struct link *link)
{
	int ends[2];

	connect_locally(ends);
	link->near[0] = link->near[1] = ends[0];
	link->far[0] = link->far[1] = ends[1];
}

static void put_message(int fd)
{
	const uint64_t message = 1;

	MUST(write(fd, &message, sizeof message));
}

static void get_message(int fd)
{
	uint64_t message;

	MUST(read(fd, &message, sizeof message));
}

static void ask(struct link *link)
{
	put_message(link->near[1]);
	get_message(link->near[0]);
}

static void ask_with_epoll(struct link *link)
{
	struct epoll_event event = { .events = EPOLLIN };
	int epoll = MUST(epoll_create1(0));

	MUST(epoll_ctl(epoll, EPOLL_CTL_ADD, link->near[0], &event));
	put_message(link->near[1]);
	MUST(epoll_wait(epoll, &event, 1, 10000));
	get_message(link->near[0]);
}

static void take_request(struct link *link)
{
	get_message(link->far[0]);
}

static void answer(struct link *link)
{
	put_message(link->far[1]);
}

/* A trap: the far task reads a disk while the near one sleeps, before anybody waits for it. */
static void ask_late(struct link *link)
{
	stall_in_nanosleep();
	ask(link);
}

static void take_request_after_other_work(struct link *link)
{
	read_blocks("/dev/nullb1", 3);
	take_request(link);
}

static void wait_for_child(struct link *link)
{
	MUST(waitpid(link->child, NULL, 0));
}

static void note_signal(int number)
{
	(void)number;
}

static void handle_sigchld(struct link *link)
{
	(void)link;
	signal(SIGCHLD, note_signal);
}

#define MESSAGES .accept = take_request, .release = answer

const struct link_kind link_kinds[] = {
	{ "flock", open_file, hold_flock, wait_for_flock, .release = release_flock },
	/* The kernel holds these two for the causes disk-copy and running-populate. */
	{ "inode", open_file, .wait = wait_for_inode },
	{ "mmap_lock", .wait = wait_for_mmap_lock },
	{ "pipe", open_pipes, .wait = ask, MESSAGES },
	{ "eventfd", open_eventfds, .wait = ask, MESSAGES },
	{ "unix", open_unix, .wait = ask, MESSAGES },
	{ "tcp", open_tcp, .wait = ask, MESSAGES },
	{ "epoll", open_tcp, .wait = ask_with_epoll, MESSAGES },
	{ "late", open_pipes, .wait = ask_late, .accept = take_request_after_other_work, .release = answer },
	{ "wait", .wait = wait_for_child, .far_task = CHILD },
	{ "shell", handle_sigchld, .wait = wait_for_child, .far_task = CHILD },
	{ "vfork", .far_task = VFORK_CHILD },
	{ 0 },
};
