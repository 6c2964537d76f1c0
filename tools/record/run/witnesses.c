#include "tools/record/run/witnesses.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

/* Half of what anyone may lock for each CPU. */
#define RING_SIZE (256 * SIFT_KIB)
/* A switch record: the header, the pid and tid, and the id. */
#define RECORD_SIZE 24

struct sift_witness_ring {
	int32_t cpu;
	int fd;
	struct perf_event_mmap_page *control;
};

struct witness {
	struct sift_root *root;
	bool is_last;
};

static int open_dummy(int32_t tid, int32_t cpu, bool is_witness)
{
	const union sift_wide_attr wide = { .attr = { .type = PERF_TYPE_SOFTWARE,
		                                      .size = sizeof wide.attr,
		                                      .config = PERF_COUNT_SW_DUMMY,
		                                      .sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_IDENTIFIER,
		                                      .sample_id_all = true,
		                                      .inherit = is_witness,
		                                      .context_switch = is_witness,
		                                      .exclude_kernel = true } };

	return sift_attr_open(wide, tid, cpu, -1);
}

static size_t mapping_size(void)
{
	return sysconf(_SC_PAGESIZE) + RING_SIZE;
}

bool sift_witnesses_open(struct sift_witnesses *witnesses, const sift_cpu_list *cpus)
{
	if (!sift_vec_reserve(&witnesses->rings, cpus->len))
		return false;
	sift_vec_each(cpu, cpus) {
		int fd = open_dummy(0, *cpu, false);
		void *at;

		if (fd < 0)
			return false;
		at = mmap(NULL, mapping_size(), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
		if (at == MAP_FAILED) {
			close(fd);
			return false;
		}
		witnesses->rings.at[witnesses->rings.len++] = (struct sift_witness_ring){ *cpu, fd, at };
	}
	return true;
}

static bool post(struct sift_witnesses *witnesses, struct sift_root *root, bool is_last)
{
	struct witness *witness = sift_arena_new(&witnesses->arena, struct witness);

	if (!witness || !sift_vec_reserve(&root->fds, 2 * witnesses->rings.len))
		return false;
	*witness = (struct witness){ root, is_last };
	sift_vec_each(ring, &witnesses->rings) {
		int fd = open_dummy(root->tid, ring->cpu, true);
		uint64_t id;

		if (fd < 0)
			return errno == ESRCH;
		root->fds.at[root->fds.len++] = fd;
		if (ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, ring->fd) < 0 ||
		    ioctl(fd, PERF_EVENT_IOC_ID, &id) < 0 || !sift_map_put(&witnesses->by_id, id, witness))
			return false;
	}
	return true;
}

struct sift_root *sift_witnesses_begin(struct sift_witnesses *witnesses, int32_t tid)
{
	struct sift_root *root = sift_arena_new(&witnesses->arena, struct sift_root);

	if (!root)
		return NULL;
	*root = (struct sift_root){ .tid = tid, .index = witnesses->roots.len };
	if (!sift_vec_push(&witnesses->roots, root))
		return NULL;
	return post(witnesses, root, false) ? root : NULL;
}

/* A root needs no record to be vouched for. */
bool sift_witnesses_end(struct sift_witnesses *witnesses, struct sift_root *root)
{
	return sift_map_put(&witnesses->whole, root->tid, root) && post(witnesses, root, true);
}

void sift_witnesses_dismiss(struct sift_root *root)
{
	sift_vec_each(fd, &root->fds)
		close(*fd);
	sift_vec_free(&root->fds);
	root->is_dismissed = true;
}

static bool stands(const struct sift_root *root)
{
	return root && !root->is_dismissed;
}

static bool take_record(struct sift_witnesses *witnesses, int32_t tid, uint64_t id)
{
	const struct witness *witness = sift_map_get(&witnesses->by_id, id);

	/* A task that has been reaped has no tid any more. */
	if (!witness || !stands(witness->root) || tid <= 0)
		return true;
	if (witness->is_last)
		return sift_map_put(&witnesses->whole, tid, witness->root);
	return sift_map_put(&witnesses->begun, (uint64_t)tid << 32 | witness->root->index, witness->root);
}

static const void *word_at(const struct sift_witness_ring *ring, uint64_t at)
{
	return (const uint8_t *)ring->control + ring->control->data_offset + at % RING_SIZE;
}

static bool hear(struct sift_witnesses *witnesses, const struct sift_witness_ring *ring)
{
	uint64_t head = __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE);
	uint64_t first = ring->control->data_tail, tail = first;
	bool ok = true;

	while (ok && tail < head) {
		const struct perf_event_header *header = word_at(ring, tail);
		const int32_t *pid_and_tid = word_at(ring, tail + 8);
		const uint64_t *id = word_at(ring, tail + 16);

		if (header->type == PERF_RECORD_SWITCH)
			ok = take_record(witnesses, pid_and_tid[1], *id);
		else
			witnesses->has_lost = true;
		tail += header->size;
	}
	__atomic_store_n(&ring->control->data_tail, tail, __ATOMIC_RELEASE);
	/* The kernel tells of a loss only with its next record. */
	witnesses->has_lost |= head - first > RING_SIZE - 4 * RECORD_SIZE;
	return ok;
}

bool sift_witnesses_read(struct sift_witnesses *witnesses)
{
	sift_vec_each(ring, &witnesses->rings)
		if (!hear(witnesses, ring))
			return false;
	return true;
}

bool sift_witnesses_confirm(const struct sift_witnesses *witnesses, int32_t tid)
{
	return stands(sift_map_get(&witnesses->whole, tid));
}

struct sift_root *sift_witnesses_find_torn(const struct sift_witnesses *witnesses)
{
	sift_map_each(slot, &witnesses->begun)
		if (stands(slot->value) && !sift_witnesses_confirm(witnesses, slot->key >> 32))
			return slot->value;
	return NULL;
}

void sift_witnesses_close(struct sift_witnesses *witnesses)
{
	sift_vec_each(root, &witnesses->roots)
		sift_witnesses_dismiss(*root);
	sift_vec_each(ring, &witnesses->rings) {
		munmap(ring->control, mapping_size());
		close(ring->fd);
	}
	sift_vec_free(&witnesses->rings);
	sift_vec_free(&witnesses->roots);
	sift_map_free(&witnesses->by_id);
	sift_map_free(&witnesses->whole);
	sift_map_free(&witnesses->begun);
	sift_arena_free(&witnesses->arena);
}
