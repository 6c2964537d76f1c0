#include "tools/record/run/orders.h"

#include <errno.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "reader/base/clock.h"

/* An order that follows another so closely is the same one, come by another way. */
#define ECHO_NS (500 * SIFT_MS)
/* How long a reader may take nothing, once an order has come. */
#define TIMEOUT_NS (3 * SIFT_SECOND)
/* How often a write that waits is interrupted, to look for orders. */
#define TICK_NS (100 * SIFT_MS)
/* It is ignored by default, so our use of it changes nothing for those who send it. */
#define TICK_SIGNAL SIGURG

static void interrupt(int signal_number SIFT_UNUSED)
{
}

/* A hangup that was ignored, as under nohup, stays so. */
int sift_orders_catch(struct sift_orders *orders, struct sift_error *err)
{
	struct sigevent tick = { .sigev_notify = SIGEV_SIGNAL, .sigev_signo = TICK_SIGNAL };
	struct sigaction hangup;
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, SIGINT);
	sigaddset(&set, SIGTERM);
	if (!sigaction(SIGHUP, NULL, &hangup) && hangup.sa_handler != SIG_IGN)
		sigaddset(&set, SIGHUP);
	orders->has_timer = !timer_create(CLOCK_MONOTONIC, &tick, &orders->timer);
	if (!orders->has_timer || (orders->fd = signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK)) < 0)
		return sift_fail(err, SIFT_IO, "cannot catch signals: %s", strerror(errno));
	sigprocmask(SIG_BLOCK, &set, NULL);

	sigaction(TICK_SIGNAL, &(struct sigaction){ .sa_handler = interrupt }, NULL);
	sigemptyset(&set);
	sigaddset(&set, TICK_SIGNAL);
	sigprocmask(SIG_UNBLOCK, &set, NULL);
	return 0;
}

unsigned sift_orders_take(struct sift_orders *orders)
{
	struct signalfd_siginfo info;

	while (orders->fd >= 0 && read(orders->fd, &info, sizeof info) == sizeof info) {
		uint64_t now = sift_clock_ns(CLOCK_MONOTONIC);

		if (orders->count && now - orders->last_ns < ECHO_NS)
			continue;
		orders->count++;
		orders->signal_number = info.ssi_signo;
		orders->last_ns = now;
	}
	return orders->count;
}

/* One that was left waiting would end the program as soon as it is unblocked. */
void sift_orders_release(struct sift_orders *orders)
{
	sift_orders_take(orders);
	if (orders->fd >= 0)
		close(orders->fd);
	orders->fd = -1;
	orders->obey = NULL;
}

void sift_orders_free(struct sift_orders *orders)
{
	if (orders->has_timer)
		timer_delete(orders->timer);
	orders->has_timer = false;
}

static void set_ticks(const struct sift_orders *orders, long ns)
{
	if (orders->has_timer)
		timer_settime(orders->timer, 0, &(struct itimerspec){ { 0, ns }, { 0, ns } }, NULL);
}

/*
 * As write(), but gives 0 if nothing could be written for a tick. O_NONBLOCK would do without a timer, but it
 * would also reach every other process that has the descriptor.
 */
static ssize_t write_for_a_tick(const struct sift_orders *orders, int fd, const void *bytes, size_t size)
{
	ssize_t put;
	int error;

	set_ticks(orders, TICK_NS);
	put = write(fd, bytes, size);
	error = errno;
	set_ticks(orders, 0);
	if (put < 0 && error == EAGAIN)
		poll(&(struct pollfd){ .fd = fd, .events = POLLOUT }, 1, TICK_NS / SIFT_MS);
	errno = error;
	return put < 0 && (error == EAGAIN || error == EINTR) ? 0 : put;
}

/* What a socket, a terminal or a pipe holds. It shrinks long before a slow reader has made room for more. */
static int backlog_of(int fd)
{
	int bytes = 0;

	if (ioctl(fd, TIOCOUTQ, &bytes) < 0)
		ioctl(fd, FIONREAD, &bytes);
	return bytes;
}

static void obey(struct sift_orders *orders)
{
	void (*action)(void *context) = orders->obey;

	orders->obey = NULL;
	if (action)
		action(orders->context);
}

size_t sift_orders_write(struct sift_outlet *outlet, int fd, const void *bytes, size_t size)
{
	struct sift_orders *orders = sift_orders_of(outlet);
	uint64_t moved_ns = 0;
	int backlog = 0;

	for (size_t done = 0;;) {
		ssize_t put = write_for_a_tick(orders, fd, (const char *)bytes + done, size - done);
		int before = backlog;
		uint64_t now;

		if (put < 0)
			return done;
		done += put;
		if (done == size)
			return done;
		if (!sift_orders_take(orders))
			continue;
		obey(orders);
		now = sift_clock_ns(CLOCK_MONOTONIC);
		backlog = backlog_of(fd);
		if (put || backlog != before || !moved_ns)
			moved_ns = now;
		/* Once is enough: the error that follows may be meant for the same reader. */
		orders->has_given_up |= orders->count > 1 || now - moved_ns >= TIMEOUT_NS;
		if (orders->has_given_up) {
			errno = SIFT_GAVE_UP;
			return done;
		}
	}
}
