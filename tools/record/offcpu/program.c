#include "tools/record/offcpu/program.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <sys/epoll.h>
#include <unistd.h>

#include "reader/base/cursor.h"
#include "reader/base/file.h"

/* Below this, direct samples may be so many that the recorder should not be woken for each. */
#define RARE_NS (10 * SIFT_MS)
#define SUMS_AT_ONCE 512

static const _Alignas(8) uint8_t object_file[] = {
#include "tools/record/offcpu/waits.bpf.o.inc"
};

static const uint32_t only_entry;

static int map_fd(const struct sift_bpf_program *program, const char *name)
{
	return bpf_object__find_map_fd_by_name(program->object, name);
}

static int explain(const char *doing, struct sift_error *err)
{
	int cause = errno;
	char text[128];

	if (access("/sys/kernel/btf/vmlinux", F_OK))
		return sift_fail(err, SIFT_IO, "this kernel was built without CONFIG_DEBUG_INFO_BTF");
	if (cause == EPERM)
		return sift_fail(err, SIFT_IO, "it takes root, or CAP_BPF and CAP_PERFMON");
	libbpf_strerror(cause, text, sizeof text);
	return sift_fail(err, SIFT_IO, "%s failed (%s)", doing, text);
}

static int send_settings(const struct sift_bpf_program *program)
{
	return bpf_map_update_elem(map_fd(program, "settings"), &only_entry, &program->settings, BPF_ANY);
}

int sift_bpf_load(struct sift_bpf_program *program, struct sift_error *err)
{
	LIBBPF_OPTS(bpf_object_open_opts, options, .object_name = "perfsift");
	static const char *const names[] = { "on_switch", "on_new_task", "list_open_waits" };

	libbpf_set_print(NULL);
	program->object = bpf_object__open_mem(object_file, sizeof object_file, &options);
	if (!program->object || bpf_object__load(program->object))
		return explain("loading the program, which needs Linux 5.13,", err);
	for (size_t i = 0; i < SIFT_COUNT(program->links); i++) {
		program->links[i] =
			bpf_program__attach(bpf_object__find_program_by_name(program->object, names[i]));
		if (!program->links[i])
			return explain("attaching the program", err);
	}
	return 0;
}

/* The kernel adds LOST records for the samples that did not fit, but those are in the sums. */
static enum bpf_perf_event_ret take_record(void *context, int cpu, struct perf_event_header *header)
{
	struct sift_cursor c = { .at = (const uint8_t *)(header + 1), .left = header->size - sizeof *header };
	const struct sift_bpf_program *program = context;
	struct sift_bpf_wait wait = { 0 };
	struct sift_bytes raw;
	uint64_t time;

	if (header->type != PERF_RECORD_SAMPLE)
		return LIBBPF_PERF_EVENT_CONT;
	time = sift_take_u64(&c);
	raw = sift_take(&c, sift_take_u32(&c));
	memcpy(&wait, raw.at, sift_min(raw.len, sizeof wait));
	program->take(program->context, &wait, time, cpu);
	return LIBBPF_PERF_EVENT_CONT;
}

int sift_bpf_configure(struct sift_bpf_program *program, const struct perf_event_attr *model, size_t pages,
                       struct sift_error *err)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.size = sizeof attr,
		.config = PERF_COUNT_SW_BPF_OUTPUT,
		.sample_period = 1,
		.sample_type = PERF_SAMPLE_TIME | PERF_SAMPLE_RAW,
		.wakeup_events = program->settings.threshold_ns >= RARE_NS,
		.use_clockid = model->use_clockid,
		.clockid = model->clockid,
	};

	program->ring_attr = attr;
	program->ring_pages = pages;
	program->rings =
		perf_buffer__new_raw(map_fd(program, "rings"), pages, &attr, take_record, program, NULL);
	return program->rings && !send_settings(program) ? 0 : explain("making its buffers", err);
}

void sift_bpf_extend(struct sift_bpf_program *program, int cpu)
{
	LIBBPF_OPTS(perf_buffer_raw_opts, only, .cpu_cnt = 1, .cpus = &cpu, .map_keys = &cpu);
	struct perf_buffer **ring;

	if (!sift_vec_extend(&program->late_rings, (size_t)cpu + 1))
		return;
	ring = &program->late_rings.at[cpu];
	if (*ring)
		perf_buffer__consume(*ring);
	perf_buffer__free(*ring);
	*ring = perf_buffer__new_raw(map_fd(program, "rings"), program->ring_pages, &program->ring_attr,
	                             take_record, program, &only);
	if (*ring)
		epoll_ctl(sift_bpf_fd(program), EPOLL_CTL_ADD, perf_buffer__epoll_fd(*ring),
		          &(struct epoll_event){ .events = EPOLLIN });
}

int sift_bpf_add_target(struct sift_bpf_program *program, uint32_t tid, struct sift_error *err)
{
	return bpf_map_update_elem(map_fd(program, "targets"), &tid, &(uint8_t){ 0 }, BPF_ANY)
	               ? explain("naming its targets", err)
	               : 0;
}

void sift_bpf_enable(struct sift_bpf_program *program, bool enabled)
{
	program->settings.enabled = enabled;
	program->settings.stopped = !enabled;
	/* The entry of an array is always there to be replaced. */
	send_settings(program);
}

int sift_bpf_fd(const struct sift_bpf_program *program)
{
	return perf_buffer__epoll_fd(program->rings);
}

void sift_bpf_drain(struct sift_bpf_program *program)
{
	perf_buffer__consume(program->rings);
	sift_vec_each(ring, &program->late_rings)
		if (*ring)
			perf_buffer__consume(*ring);
}

static void take_map(struct sift_bpf_program *program, int map, sift_bpf_sum_taker *take)
{
	struct sift_bpf_key keys[SUMS_AT_ONCE];
	struct sift_bpf_sum sums[SUMS_AT_ONCE];
	uint32_t place;
	int rc = 0;

	for (uint32_t *from = NULL; !rc; from = &place) {
		uint32_t count = SUMS_AT_ONCE;

		/* The last batch comes with ENOENT. */
		rc = bpf_map_lookup_batch(map, from, &place, keys, sums, &count, NULL);
		for (uint32_t i = 0; i < count && (!rc || rc == -ENOENT); i++)
			take(program->context, &keys[i], sums[i].ns);
	}
}

void sift_bpf_take_sums(struct sift_bpf_program *program, sift_bpf_sum_taker *take)
{
	take_map(program, map_fd(program, "sums"), take);
	take_map(program, map_fd(program, "spare_sums"), take);
}

uint64_t sift_bpf_retire_sum(struct sift_bpf_program *program, const struct sift_bpf_key *key)
{
	int map = map_fd(program, key->stack ? "sums" : "spare_sums");
	struct sift_bpf_sum sum = { 0 };

	bpf_map_lookup_elem(map, key, &sum);
	bpf_map_delete_elem(map, key);
	return sum.ns;
}

void sift_bpf_stack_of(const struct sift_bpf_program *program, const struct sift_bpf_key *key,
                       struct sift_bpf_stack *stack)
{
	if (!key->stack || bpf_map_lookup_elem(map_fd(program, "stacks"), &key->stack, stack))
		stack->depth = stack->kernel_depth = 0;
}

bool sift_bpf_take_open_waits(struct sift_bpf_program *program, sift_bpf_open_taker *take)
{
	int fd = bpf_iter_create(bpf_link__fd(program->links[SIFT_COUNT(program->links) - 1]));
	struct sift_bpf_open_wait wait;
	size_t filled = 0;
	ssize_t got;

	if (fd < 0)
		return false;
	while ((got = sift_read_some(fd, (char *)&wait + filled, sizeof wait - filled)) > 0) {
		filled = (filled + got) % sizeof wait;
		if (!filled && wait.waiter.key.tid)
			take(program->context, &wait);
	}
	close(fd);
	return !got;
}

struct sift_bpf_losses sift_bpf_losses(const struct sift_bpf_program *program)
{
	struct sift_bpf_losses losses = { 0 };

	bpf_map_lookup_elem(map_fd(program, "losses"), &only_entry, &losses);
	return losses;
}

void sift_bpf_free(struct sift_bpf_program *program)
{
	for (size_t i = 0; i < SIFT_COUNT(program->links); i++)
		bpf_link__destroy(program->links[i]);
	sift_vec_each(ring, &program->late_rings)
		perf_buffer__free(*ring);
	sift_vec_free(&program->late_rings);
	perf_buffer__free(program->rings);
	bpf_object__close(program->object);
	*program = (struct sift_bpf_program){ 0 };
}
