#include "tools/record/run/hotplug.h"

#include <linux/netlink.h>
#include <sys/socket.h>
#include <unistd.h>

#include "tools/record/run/run.h"

/* The kernel announces a CPU only when it has long been running, so its gap begins at our last look. */
#define EXPECTANT_NS (20 * SIFT_MS)
/* It announces nothing in a suspend, nor in some containers. */
#define CHECK_NS (250 * SIFT_MS)
#define PATIENT_CHECK_NS (2 * SIFT_SECOND)
#define KERNEL_UEVENTS 1

static void close_sentinel(struct sift_watched_cpu *cpu)
{
	for (size_t i = 0; i < SIFT_COUNT(cpu->sentinel); i++) {
		if (cpu->sentinel[i] >= 0)
			close(cpu->sentinel[i]);
		cpu->sentinel[i] = -1;
	}
}

/* It is never enabled, so that reading it does not disturb its CPU. */
static bool open_sentinel(struct sift_watched_cpu *cpu)
{
	const union sift_wide_attr wide = { .attr = { .type = PERF_TYPE_SOFTWARE,
		                                      .size = PERF_ATTR_SIZE_VER0,
		                                      .config = PERF_COUNT_SW_DUMMY,
		                                      .read_format = PERF_FORMAT_GROUP,
		                                      .disabled = true,
		                                      .exclude_kernel = true } };

	close_sentinel(cpu);
	for (size_t i = 0; i < SIFT_COUNT(cpu->sentinel); i++)
		if ((cpu->sentinel[i] = sift_attr_open(wide, -1, cpu->number, cpu->sentinel[0])) < 0)
			return false;
	return true;
}

static bool sentinel_is_broken(const struct sift_watched_cpu *cpu)
{
	struct {
		uint64_t members, values[2];
	} group;

	return cpu->sentinel[0] >= 0 && read(cpu->sentinel[0], &group, sizeof group) > 0 && group.members < 2;
}

static bool has_whole_cpus(const struct sift_run *run)
{
	sift_vec_each(spec, &run->events.specs)
		if (sift_event_takes_cpus(spec, &run->target))
			return true;
	return false;
}

static bool needs_sentinels(const struct sift_run *run)
{
	return run->hotplug.client.needs_every_cpu || has_whole_cpus(run);
}

int sift_hotplug_open(struct sift_run *run)
{
	const struct sift_target *target = &run->target;
	bool with_sentinels = needs_sentinels(run);

	if (!with_sentinels && target->per_thread)
		return 0;
	if (!sift_vec_reserve(&run->hotplug.cpus, target->possible.len))
		return sift_no_memory(&run->session->err);
	sift_vec_each(number, &target->possible) {
		struct sift_watched_cpu cpu = { *number, .sentinel = { -1, -1 } };

		if (sift_cpus_have(&target->online, *number)) {
			cpu.state = SIFT_CPU_SEEN;
			cpu.is_ready = true;
			/* If it is refused, so are the counters, whose error says more. */
			if (!with_sentinels || !open_sentinel(&cpu))
				close_sentinel(&cpu);
		}
		run->hotplug.cpus.at[run->hotplug.cpus.len++] = cpu;
	}
	return 0;
}

static int equip(struct sift_run *run, struct sift_watched_cpu *cpu)
{
	const struct sift_hotplug_client *client = &run->hotplug.client;

	if (client->equip && client->equip(client->context, cpu->number) < 0)
		return -1;
	cpu->is_ready = sift_counters_reach(&run->counters, cpu->number);
	return 0;
}

/* Without them, the checks still find every change. */
static int open_uevents(struct sift_run *run)
{
	const struct sockaddr_nl kernel = { .nl_family = AF_NETLINK, .nl_groups = KERNEL_UEVENTS };
	int fd = socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, NETLINK_KOBJECT_UEVENT);
	int rc = 0;

	if (fd < 0)
		return 0;
	if (bind(fd, (const struct sockaddr *)&kernel, sizeof kernel) < 0 ||
	    (rc = sift_run_watch(run, fd)) < 0)
		close(fd);
	else
		run->hotplug.uevents = run->polls.len - 1;
	return rc;
}

int sift_hotplug_start(struct sift_run *run)
{
	struct sift_hotplug *hotplug = &run->hotplug;
	bool needs_all = needs_sentinels(run);
	size_t kept = 0;

	sift_vec_each(cpu, &hotplug->cpus) {
		/* The limit of locked memory grows with the CPUs that are online, so there may be room only
		 * then. */
		if (cpu->state == SIFT_CPU_OFFLINE && run->target.kind != SIFT_TARGET_CPUS &&
		    sift_counters_reach(&run->counters, cpu->number) && equip(run, cpu) < 0)
			run->session->err = (struct sift_error){ 0 };
		cpu->since_ns = sift_clock_ns(CLOCK_MONOTONIC);
		if (needs_all || !cpu->is_ready)
			hotplug->cpus.at[kept++] = *cpu;
	}
	hotplug->cpus.len = kept;
	hotplug->expects_one = kept;
	return kept ? open_uevents(run) : 0;
}

static uint64_t check_period_ns(const struct sift_run *run)
{
	return run->is_patient ? PATIENT_CHECK_NS : CHECK_NS;
}

uint64_t sift_hotplug_timeout_ns(const struct sift_run *run)
{
	if (!run->hotplug.cpus.len)
		return UINT64_MAX;
	return run->hotplug.expects_one && !run->is_patient ? EXPECTANT_NS : check_period_ns(run);
}

/* Whether the results lack anything while it runs unseen. */
static bool is_missed(const struct sift_run *run, const struct sift_watched_cpu *cpu)
{
	return sift_cpus_have(&run->target.cpus, cpu->number) && (!cpu->is_ready || has_whole_cpus(run));
}

static void begin_gap(struct sift_run *run, struct sift_watched_cpu *cpu, uint64_t ns)
{
	const struct sift_hotplug_client *client = &run->hotplug.client;

	cpu->state = SIFT_CPU_UNSEEN;
	if (client->begin_gap && is_missed(run, cpu))
		client->begin_gap(client->context, cpu->number, ns);
}

static void end_gap(struct sift_run *run, struct sift_watched_cpu *cpu)
{
	const struct sift_hotplug_client *client = &run->hotplug.client;
	uint64_t end = run->stopped_ns ? run->stopped_ns : sift_clock_ns(CLOCK_MONOTONIC);
	uint64_t start = sift_max(cpu->since_ns, run->enabled_ns);

	if (client->end_gap)
		client->end_gap(client->context, cpu->number, end);
	if (run->enabled_ns && end > start) {
		run->hotplug.unseen_ns += end - start;
		cpu->was_unseen = true;
	}
	cpu->since_ns = end;
}

static int reopen(struct sift_run *run, struct sift_watched_cpu *cpu)
{
	size_t first = run->counters.open.len;

	if (sift_counters_reopen(&run->counters, cpu->number, &run->session->err) < 0)
		return -1;
	if (equip(run, cpu) < 0) {
		sift_counters_end(&run->counters, cpu->number);
		return -1;
	}
	sift_run_catch_up(run, first);
	if (cpu->is_ready)
		return 0;
	return sift_fail(
		&run->session->err, SIFT_IO,
		"the kernel could not attach the tasks to it before it came; use -a, or begin again");
}

/* A CPU is listed as online a little before the kernel takes counters for it, and a little after. */
static bool start_measuring(struct sift_run *run, struct sift_watched_cpu *cpu)
{
	if (run->stopped_ns || cpu->was_refused || (needs_sentinels(run) && !open_sentinel(cpu)))
		return false;
	if (!reopen(run, cpu))
		return true;
	cpu->was_refused = !sentinel_is_broken(cpu);
	if (cpu->was_refused)
		sift_warn(&run->session->console, "CPU %d came online, but cannot be measured: %s",
		          cpu->number, run->session->err.text);
	run->session->err = (struct sift_error){ 0 };
	return false;
}

/* The list of online CPUs was read after @now. */
static void follow(struct sift_run *run, struct sift_watched_cpu *cpu, uint64_t now, bool must_check)
{
	bool is_online = sift_cpus_have(&run->hotplug.online, cpu->number), was_missed = is_missed(run, cpu);

	if (cpu->state == SIFT_CPU_SEEN && must_check && sentinel_is_broken(cpu)) {
		sift_counters_end(&run->counters, cpu->number);
		begin_gap(run, cpu, 0);
	} else if (cpu->state == SIFT_CPU_OFFLINE && is_online) {
		begin_gap(run, cpu, cpu->since_ns);
	}
	if (cpu->state == SIFT_CPU_UNSEEN) {
		if (!is_online)
			cpu->state = SIFT_CPU_OFFLINE;
		else if (start_measuring(run, cpu))
			cpu->state = SIFT_CPU_SEEN;
		/* One that lasts is written piece by piece, in case the recorder is killed. */
		if (was_missed && (cpu->state != SIFT_CPU_UNSEEN || must_check))
			end_gap(run, cpu);
	} else if (cpu->state == SIFT_CPU_OFFLINE || must_check) {
		cpu->since_ns = now;
	}
}

static bool read_uevents(struct sift_run *run)
{
	struct pollfd *uevents = &run->polls.at[run->hotplug.uevents];

	if (!run->hotplug.uevents || !uevents->revents)
		return false;
	uevents->revents = 0;
	while (recv(uevents->fd, NULL, 0, 0) >= 0)
		continue;
	return true;
}

void sift_hotplug_check(struct sift_run *run)
{
	struct sift_hotplug *hotplug = &run->hotplug;
	uint64_t now = sift_clock_ns(CLOCK_MONOTONIC);
	bool must_check =
		read_uevents(run) || now - hotplug->checked_ns >= check_period_ns(run) || run->stopped_ns;

	if (!hotplug->cpus.len || !(must_check || hotplug->expects_one))
		return;
	if (!sift_cpus_read(&hotplug->online, "online") ||
	    (must_check && !sift_cpus_read(&hotplug->present, "present")))
		return;
	hotplug->checked_ns = must_check ? now : hotplug->checked_ns;
	hotplug->expects_one = false;
	sift_vec_each(cpu, &hotplug->cpus) {
		follow(run, cpu, now, must_check);
		hotplug->expects_one |= cpu->state != SIFT_CPU_SEEN && !cpu->was_refused &&
		                        sift_cpus_have(&hotplug->present, cpu->number);
	}
}

void sift_hotplug_finish(struct sift_run *run)
{
	size_t count = 0;

	sift_hotplug_check(run);
	sift_vec_each(cpu, &run->hotplug.cpus)
		count += cpu->was_unseen;
	if (count)
		sift_warn(&run->session->console,
		          "%zu CPU%s came online or went offline, and ran unmeasured for at most %.0f ms in "
		          "all",
		          count, sift_plural(count), (double)run->hotplug.unseen_ns / SIFT_MS + 0.5);
}

void sift_hotplug_free(struct sift_run *run)
{
	struct sift_hotplug *hotplug = &run->hotplug;

	sift_vec_each(cpu, &hotplug->cpus)
		close_sentinel(cpu);
	if (hotplug->uevents)
		close(run->polls.at[hotplug->uevents].fd);
	sift_vec_free(&hotplug->cpus);
	sift_vec_free(&hotplug->online);
	sift_vec_free(&hotplug->present);
}
