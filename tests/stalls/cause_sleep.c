/* Sleeps that an interrupt ends: timer, network and device. */
#include "tests/stalls/stalls.h"

#include <arpa/inet.h>
#include <err.h>
#include <fcntl.h>
#include <linux/rtc.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/timerfd.h>
#include <unistd.h>

static int source, sender;

void stall_in_nanosleep(void)
{
	int64_t start = now();

	sleep_ns(STALL_NS);
	truth_since(start, "timer", NULL);
}

static void prepare_silent_socket(void)
{
	const struct timeval timeout = { .tv_usec = STALL_NS / 1000 };
	int pair[2];

	MUST(socketpair(AF_UNIX, SOCK_STREAM, 0, pair));
	source = pair[0];
	MUST(setsockopt(source, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout));
}

static void stall_in_poll(void)
{
	struct pollfd silent = { .fd = source, .events = POLLIN };
	int64_t start = now();

	MUST(poll(&silent, 1, STALL_NS / MS));
	truth_since(start, "timer", NULL);
}

/* A socket's timeout is counted in jiffies. */
static void stall_in_receive_timeout(void)
{
	int64_t start = now();
	char byte;

	if (recv(source, &byte, 1, 0) >= 0)
		errx(1, "the silent socket spoke");
	truth_since(start, "timer", NULL);
}

static void stall_in_timerfd(void)
{
	const struct itimerspec later = { .it_value.tv_nsec = STALL_NS };
	int timer = MUST(timerfd_create(CLOCK_MONOTONIC, 0));
	int64_t start = now();
	uint64_t expiries;

	MUST(timerfd_settime(timer, 0, &later, NULL));
	MUST(read(timer, &expiries, sizeof expiries));
	truth_since(start, "timer", NULL);
}

/* The sender is in the namespace `far`, behind a veth whose netem holds each packet back. */
static void prepare_slow_network(void)
{
	struct sockaddr_in address = { .sin_family = AF_INET, .sin_addr.s_addr = inet_addr("192.0.2.1") };
	int home = MUST(open("/proc/thread-self/ns/net", O_RDONLY));
	socklen_t size = sizeof address;

	source = MUST(socket(AF_INET, SOCK_DGRAM, 0));
	MUST(bind(source, (struct sockaddr *)&address, size));
	MUST(getsockname(source, (struct sockaddr *)&address, &size));
	MUST(setns(MUST(open("/run/netns/far", O_RDONLY)), CLONE_NEWNET));
	sender = MUST(socket(AF_INET, SOCK_DGRAM, 0));
	MUST(connect(sender, (struct sockaddr *)&address, size));
	MUST(setns(home, CLONE_NEWNET));
}

static void stall_for_packet(void)
{
	char byte = 0;
	int64_t start;

	MUST(send(sender, &byte, 1, 0));
	start = now();
	MUST(recv(source, &byte, 1, 0));
	truth_since(start, "network", NULL);
}

static int connection[2];

static void *answer_pairs(void *unused)
{
	char bytes[2];

	name_and_pin("echo", OTHER_CPU);
	while (MUST(recv(connection[1], bytes, 2, MSG_WAITALL)))
		MUST(send(connection[1], bytes, 1, 0));
	return unused;
}

/* Nagle's algorithm keeps the second byte until the first is acknowledged, and the ACK is delayed. */
static void ask_in_two_parts(int times)
{
	char byte = 0;

	while (times--) {
		/* Some kernels acknowledge at once after a delayed ACK. */
		MUST(setsockopt(connection[1], IPPROTO_TCP, TCP_QUICKACK, &(int){ 0 }, sizeof(int)));
		MUST(send(connection[0], &byte, 1, 0));
		MUST(send(connection[0], &byte, 1, 0));
		MUST(recv(connection[0], &byte, 1, 0));
	}
}

/* A new connection acknowledges at once. */
static void prepare_delayed_acks(void)
{
	connect_locally(connection);
	start_thread(answer_pairs, NULL);
	ask_in_two_parts(2);
}

static void stall_for_delayed_acks(void)
{
	int64_t start = now(), end;

	ask_in_two_parts(4);
	end = now();
	truth_add((struct part){ "timer", 0, 0, NULL, start, end, end - start });
}

static void await_second(void)
{
	unsigned long ticks;

	MUST(read(source, &ticks, sizeof ticks));
}

/* The clock interrupts once a second, so most of one is slept away first. The first may come at once. */
static void prepare_rtc(void)
{
	source = MUST(open("/dev/rtc0", O_RDONLY));
	MUST(ioctl(source, RTC_UIE_ON, 0));
	await_second();
	await_second();
	sleep_ns(750 * MS);
}

/* The interrupt wakes a kworker, and that wakes the reader. */
static void stall_for_rtc(void)
{
	int64_t start = now(), end;

	await_second();
	end = now();
	truth_add((struct part){ "device", 0, 0, "rtc0", start, end, end - start });
}

const struct cause sleep_causes[] = {
	{ "timer-nanosleep", .stall = stall_in_nanosleep },
	{ "timer-poll", prepare_silent_socket, .stall = stall_in_poll },
	{ "timer-jiffies", prepare_silent_socket, .stall = stall_in_receive_timeout },
	{ "timer-timerfd", .stall = stall_in_timerfd },
	{ "timer-ack", prepare_delayed_acks, .stall = stall_for_delayed_acks },
	{ "network", prepare_slow_network, .stall = stall_for_packet },
	{ "device-rtc", prepare_rtc, .stall = stall_for_rtc },
	{ 0 },
};
