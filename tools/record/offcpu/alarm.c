#include "tools/record/offcpu/alarm.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <sys/mman.h>
#include <unistd.h>

#include "reader/base/clock.h"
#include "reader/base/file.h"
#include "tools/record/host/cgroups.h"

#define DEADLINES_SIZE (SIFT_BPF_SLOTS * sizeof(struct sift_bpf_deadlines))

static int take_stall(void *context, void *stall, size_t size SIFT_UNUSED)
{
	const struct sift_alarm *alarm = context;

	alarm->take(alarm->context, stall);
	return 0;
}

static void *map_array(const struct sift_alarm *alarm, const char *name, size_t size)
{
	void *at = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED,
	                sift_bpf_map_fd(&alarm->program, name), 0);

	return at == MAP_FAILED ? NULL : at;
}

static bool offer_slots(const struct sift_alarm *alarm)
{
	int map = sift_bpf_map_fd(&alarm->program, "free_slots");

	for (uint32_t slot = SIFT_BPF_SLOTS; slot; slot--)
		if (bpf_map_update_elem(map, NULL, &slot, BPF_ANY))
			return false;
	return true;
}

static void send_limits(struct sift_alarm *alarm)
{
	const struct sift_conditions *conditions = &alarm->conditions;
	int map = sift_bpf_map_fd(&alarm->program, "limits");

	for (size_t i = 0; i < conditions->all.len; i++) {
		const struct sift_condition *condition = &conditions->all.at[i];

		for (size_t k = 0; k < condition->limit_count; k++) {
			const struct sift_bpf_limit *key =
				&conditions->limits.at[condition->first_limit + k].key;
			uint32_t having = 0;

			alarm->shared->limited_by[sift_min(key->kind, SIFT_LIMIT_PID)] |= 1U << i;
			bpf_map_lookup_elem(map, key, &having);
			having |= 1U << i;
			/* The map has room for them all. */
			bpf_map_update_elem(map, key, &having, BPF_ANY);
		}
	}
	alarm->shared->version++;
}

void sift_alarm_follow_cgroups(struct sift_alarm *alarm)
{
	bool has_changed = false;

	sift_vec_each(limit, &alarm->conditions.limits) {
		uint64_t id = limit->folder ? sift_cgroup_id(limit->folder) : 0;

		if (!limit->folder || id == limit->key.value[0])
			continue;
		bpf_map_delete_elem(sift_bpf_map_fd(&alarm->program, "limits"), &limit->key);
		limit->key.value[0] = id;
		has_changed = true;
	}
	if (has_changed)
		send_limits(alarm);
}

int sift_alarm_load(struct sift_alarm *alarm, struct sift_error *err)
{
	const struct sift_conditions *conditions = &alarm->conditions;
	unsigned uses = 0;

	sift_vec_each(condition, &conditions->all)
		uses |= condition->kind == SIFT_STALL_SYSCALL ? SIFT_BPF_JUDGES_CALLS : SIFT_BPF_JUDGES_WAITS;
	if (sift_bpf_load(&alarm->program, uses, err) < 0)
		return -1;
	if (!(alarm->shared = map_array(alarm, "alarm", sizeof *alarm->shared)) ||
	    !(alarm->deadlines = map_array(alarm, "deadlines", DEADLINES_SIZE)) || !offer_slots(alarm) ||
	    !(alarm->stalls =
	              ring_buffer__new(sift_bpf_map_fd(&alarm->program, "stalls"), take_stall, alarm, NULL)))
		return sift_bpf_explain("making its buffers", err);
	for (size_t i = 0; i < conditions->all.len; i++) {
		alarm->shared->threshold_ns[i] = conditions->all.at[i].threshold_ns;
		alarm->shared->of_kind[conditions->all.at[i].kind] |= 1U << i;
	}
	send_limits(alarm);
	sift_alarm_follow_cgroups(alarm);
	return 0;
}

int sift_alarm_fd(const struct sift_alarm *alarm)
{
	return ring_buffer__epoll_fd(alarm->stalls);
}

static bool has_deadline(const struct sift_alarm *alarm, uint64_t from_ns, uint64_t to_ns)
{
	for (size_t i = 0; i < SIFT_BPF_SLOTS && alarm->deadlines[i].wait_ns; i++) {
		uint64_t wait_ns = alarm->deadlines[i].wait_ns, call_ns = alarm->deadlines[i].call_ns;

		if ((wait_ns >= from_ns && wait_ns < to_ns) || (call_ns >= from_ns && call_ns < to_ns))
			return true;
	}
	return false;
}

void sift_alarm_poll(struct sift_alarm *alarm)
{
	uint64_t now = sift_clock_ns(CLOCK_MONOTONIC);

	if (has_deadline(alarm, alarm->polled_ns, now)) {
		int fd = sift_bpf_list(&alarm->program);

		if (fd < 0)
			return;
		/* It writes nothing here, so one read goes through all tasks. */
		sift_read_some(fd, &(char){ 0 }, 1);
		close(fd);
	}
	alarm->polled_ns = now;
}

void sift_alarm_drain(struct sift_alarm *alarm)
{
	ring_buffer__consume(alarm->stalls);
}

void sift_alarm_free(struct sift_alarm *alarm)
{
	ring_buffer__free(alarm->stalls);
	if (alarm->deadlines)
		munmap((void *)alarm->deadlines, DEADLINES_SIZE);
	if (alarm->shared)
		munmap((void *)alarm->shared, sizeof *alarm->shared);
	sift_bpf_free(&alarm->program);
	sift_conditions_free(&alarm->conditions);
}
