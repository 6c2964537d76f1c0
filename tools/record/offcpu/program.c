#include "tools/record/offcpu/program.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <sys/epoll.h>
#include <unistd.h>

#include "decode/symbols/contents.h"
#include "reader/base/cursor.h"
#include "reader/base/file.h"

/* Below this, direct samples may be so many that the recorder should not be woken for each. */
#define RARE_NS (10 * SIFT_MS)
#define SUMS_AT_ONCE 512

static const uint8_t packed_object[] = {
#include "tools/record/offcpu/program.bpf.o.zst.inc"
};

#define JUDGES (SIFT_BPF_JUDGES_WAITS | SIFT_BPF_JUDGES_CALLS)

struct part {
	const char *name;
	unsigned uses;
};

/* In the order in which they are attached. A task's last switch tells that it has died. */
static const struct part functions[] = {
	{ "list_open_waits", SIFT_BPF_TIMES_WAITS },
	{ "on_switch", SIFT_BPF_TIMES_WAITS },
	{ "on_new_task", SIFT_BPF_TIMES_WAITS },
	{ "list_stalls", JUDGES },
	{ "time_birth", JUDGES },
	{ "time_switch", JUDGES },
	{ "time_waking", SIFT_BPF_JUDGES_WAITS },
	{ "time_call", SIFT_BPF_JUDGES_CALLS },
	{ "time_return", SIFT_BPF_JUDGES_CALLS },
};

/* The maps that are too large to make for nothing. */
static const struct part maps[] = {
	{ "stacks", SIFT_BPF_TIMES_WAITS },
	{ "sums", SIFT_BPF_TIMES_WAITS },
	{ "spare_sums", SIFT_BPF_TIMES_WAITS },
	{ "deadlines", JUDGES },
	{ "free_slots", JUDGES },
	{ "stalls", JUDGES },
};

static const uint32_t only_entry;

int sift_bpf_map_fd(const struct sift_bpf_program *program, const char *name)
{
	return bpf_object__find_map_fd_by_name(program->object, name);
}

int sift_bpf_explain(const char *doing, struct sift_error *err)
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

/* The entry of an array is always there to be replaced. */
static void send_settings(const struct sift_bpf_program *program)
{
	bpf_map_update_elem(sift_bpf_map_fd(program, "settings"), &only_entry, &program->settings, BPF_ANY);
}

static void choose_parts(struct bpf_object *object, unsigned uses)
{
	for (size_t i = 0; i < SIFT_COUNT(functions); i++)
		bpf_program__set_autoload(bpf_object__find_program_by_name(object, functions[i].name),
		                          functions[i].uses & uses);
	for (size_t i = 0; i < SIFT_COUNT(maps); i++)
		bpf_map__set_autocreate(bpf_object__find_map_by_name(object, maps[i].name),
		                        maps[i].uses & uses);
}

int sift_bpf_load(struct sift_bpf_program *program, unsigned uses, struct sift_error *err)
{
	LIBBPF_OPTS(bpf_object_open_opts, options, .object_name = "perfsift");
	struct sift_contents file = { 0 };

	if (!sift_vec_reserve(&program->links, SIFT_COUNT(functions)) ||
	    sift_contents_copy(&file, (struct sift_bytes){ packed_object, sizeof packed_object }) < 0 ||
	    sift_contents_unpack(&file) < 0) {
		sift_contents_free(&file);
		return sift_no_memory(err);
	}
	libbpf_set_print(NULL);
	program->object = bpf_object__open_mem(file.at, file.len, &options);
	sift_contents_free(&file);
	if (program->object)
		choose_parts(program->object, uses);
	if (!program->object || bpf_object__load(program->object))
		return sift_bpf_explain("loading the program, which needs Linux 5.13,", err);
	for (size_t i = 0; i < SIFT_COUNT(functions); i++) {
		struct bpf_link *link;

		if (!(functions[i].uses & uses))
			continue;
		link = bpf_program__attach(
			bpf_object__find_program_by_name(program->object, functions[i].name));
		if (!link)
			return sift_bpf_explain("attaching the program", err);
		program->links.at[program->links.len++] = link;
	}
	return 0;
}

int sift_bpf_list(const struct sift_bpf_program *program)
{
	return bpf_iter_create(bpf_link__fd(program->links.at[0]));
}

void sift_bpf_aim(struct sift_bpf_program *program, const struct sift_target *target)
{
	struct sift_bpf_settings *settings = &program->settings;

	settings->pid_namespace = sift_pid_namespace();
	settings->own_pid = getpid();
	settings->everyone = target->kind == SIFT_TARGET_CPUS;
	settings->inherits = target->kind != SIFT_TARGET_CPUS && target->inherits;
	sift_vec_each(cpu, &target->cpus)
		if (*cpu < SIFT_BPF_CPUS)
			settings->cpus[*cpu / 8] |= 1 << *cpu % 8;
	send_settings(program);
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

struct perf_event_attr sift_bpf_output_attr(const struct perf_event_attr *model)
{
	return (struct perf_event_attr){
		.type = PERF_TYPE_SOFTWARE,
		.size = sizeof(struct perf_event_attr),
		.config = PERF_COUNT_SW_BPF_OUTPUT,
		.sample_period = 1,
		.sample_type = PERF_SAMPLE_TIME | PERF_SAMPLE_RAW,
		.use_clockid = model->use_clockid,
		.clockid = model->clockid,
	};
}

int sift_bpf_configure(struct sift_bpf_program *program, const struct perf_event_attr *model, size_t pages,
                       struct sift_error *err)
{
	program->ring_attr = sift_bpf_output_attr(model);
	program->ring_attr.wakeup_events = program->settings.threshold_ns >= RARE_NS;
	program->ring_pages = pages;
	program->rings = perf_buffer__new_raw(sift_bpf_map_fd(program, "rings"), pages, &program->ring_attr,
	                                      take_record, program, NULL);
	return program->rings ? 0 : sift_bpf_explain("making its buffers", err);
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
	*ring = perf_buffer__new_raw(sift_bpf_map_fd(program, "rings"), program->ring_pages,
	                             &program->ring_attr, take_record, program, &only);
	if (*ring)
		epoll_ctl(sift_bpf_fd(program), EPOLL_CTL_ADD, perf_buffer__epoll_fd(*ring),
		          &(struct epoll_event){ .events = EPOLLIN });
}

/* Threads may have started since the counters were opened, and then while the first pass went on. */
int sift_bpf_add_targets(struct sift_bpf_program *program, struct sift_target *target, struct sift_error *err)
{
	for (int pass = 0; pass < 2; pass++) {
		if (sift_target_refresh(target, err) < 0)
			return -1;
		sift_vec_each(thread, &target->threads)
			if (bpf_map_update_elem(sift_bpf_map_fd(program, "targets"), &thread->tid,
			                        &(uint8_t){ 0 }, BPF_ANY))
				return sift_bpf_explain("naming its targets", err);
	}
	return 0;
}

void sift_bpf_enable(struct sift_bpf_program *program, bool enabled)
{
	if (!program->object || program->settings.enabled == enabled)
		return;
	program->settings.enabled = enabled;
	program->settings.stopped = !enabled;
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
	take_map(program, sift_bpf_map_fd(program, "sums"), take);
	take_map(program, sift_bpf_map_fd(program, "spare_sums"), take);
}

uint64_t sift_bpf_retire_sum(struct sift_bpf_program *program, const struct sift_bpf_key *key)
{
	int map = sift_bpf_map_fd(program, key->stack ? "sums" : "spare_sums");
	struct sift_bpf_sum sum = { 0 };

	bpf_map_lookup_elem(map, key, &sum);
	bpf_map_delete_elem(map, key);
	return sum.ns;
}

void sift_bpf_stack_of(const struct sift_bpf_program *program, const struct sift_bpf_key *key,
                       struct sift_bpf_stack *stack)
{
	if (!key->stack || bpf_map_lookup_elem(sift_bpf_map_fd(program, "stacks"), &key->stack, stack))
		stack->depth = stack->kernel_depth = 0;
}

bool sift_bpf_take_open_waits(struct sift_bpf_program *program, sift_bpf_open_taker *take)
{
	int fd = sift_bpf_list(program);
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

	bpf_map_lookup_elem(sift_bpf_map_fd(program, "losses"), &only_entry, &losses);
	return losses;
}

void sift_bpf_free(struct sift_bpf_program *program)
{
	sift_vec_each(link, &program->links)
		bpf_link__destroy(*link);
	sift_vec_free(&program->links);
	sift_vec_each(ring, &program->late_rings)
		perf_buffer__free(*ring);
	sift_vec_free(&program->late_rings);
	perf_buffer__free(program->rings);
	bpf_object__close(program->object);
	*program = (struct sift_bpf_program){ 0 };
}
