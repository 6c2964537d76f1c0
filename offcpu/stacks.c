/* The stacks of waits and of their wakers, from samples and from memos. */
#include "decode/unwind/arch.h"
#include "offcpu/adapter.h"

#define ABI_64_BIT 2
/* The recorder looks no further up a stack. */
#define MOST_STACK_BYTES (64 * SIFT_KIB)

bool sift_symbol_enters_interrupt(const struct sift_symbol *symbol)
{
	static const char *const starts[] = {
		"asm_sysvec_",          "asm_common_interrupt", "ret_from_intr",
		"apic_timer_interrupt", "el1h_64_irq",          "el0t_64_irq",
		"handle_softirqs",      "__do_softirq",         "__softirqentry_text_start"
	};

	for (size_t i = 0; symbol && i < SIFT_COUNT(starts); i++)
		if (sift_starts_with(symbol->name, starts[i]))
			return true;
	return false;
}

/* Whether the frames from @first on send a packet, and are no interrupt's. */
static bool are_sending(const struct sift_stack *stack, size_t first)
{
	bool sends = false;

	for (size_t i = first; i < stack->frames.len && sift_location_in_kernel(stack->frames.at[i].location);
	     i++) {
		const struct sift_symbol *symbol = stack->frames.at[i].symbol;

		if (sends && sift_symbol_enters_interrupt(symbol))
			return false;
		if (symbol && (strstr(symbol->name, "sysvec_") || strstr(symbol->name, "irq_exit")))
			return false;
		sends |= symbol &&
		         (strstr(symbol->name, "dev_queue_xmit") || strstr(symbol->name, "_finish_output2"));
	}
	return sends;
}

/*
 * An interrupt's stack goes on into whatever it interrupted, which has no part in the wakeup. Returns whether
 * that was a task sending a packet, which has.
 */
static bool drop_interrupted_frames(struct sift_stack *stack)
{
	size_t kept = 0;
	bool is_in_send;

	while (kept < stack->frames.len && sift_location_in_kernel(stack->frames.at[kept].location))
		if (sift_symbol_enters_interrupt(stack->frames.at[kept++].symbol))
			break;
	is_in_send = are_sending(stack, kept);
	stack->cut_short &= kept == stack->frames.len;
	stack->frames.len = kept;
	return is_in_send;
}

int sift_read_wait_stack(struct sift_pass *pass, struct sift_hit *hit, bool in_interrupt,
                         struct sift_wait_stack *stack)
{
	struct sift_stack *reader = &pass->stack;

	*stack = (struct sift_wait_stack){ 0 };
	if (!sift_user_stacks_join(&pass->user_stacks, hit))
		return sift_no_memory(pass->err);
	if (sift_stack_read(reader, hit, pass->err) < 0)
		return -1;
	stack->is_in_send = in_interrupt && drop_interrupted_frames(reader);
	if (!reader->frames.len)
		return 0;
	stack->path = sift_paths_add(&pass->paths, reader);
	stack->cut_short = reader->cut_short;
	return stack->path ? 0 : sift_no_memory(pass->err);
}

/* In both architectures, a sample has the stack pointer just before the program counter. */
static uint64_t mask_of_sp_and_pc(const struct sift_arch *arch)
{
	for (unsigned bit = 0; arch && bit < SIFT_COUNT(arch->of_sample); bit++)
		if (arch->of_sample[bit] == arch->sp + 1)
			return UINT64_C(3) << bit;
	return 0;
}

/* The words that the memo lacks were no addresses, and read as zeros. */
static size_t copy_stack(uint8_t *copy, struct sift_words pairs)
{
	size_t len = sizeof(uint64_t);

	for (uint32_t i = 0; i < pairs.count; i += 2) {
		uint64_t offset = sift_word(pairs, i), word = sift_word(pairs, i + 1);

		if (offset > MOST_STACK_BYTES - sizeof word)
			continue;
		memcpy(copy + offset, &word, sizeof word);
		len = sift_max(len, offset + sizeof word);
	}
	return len;
}

/* It is read as a sample would be that had a call chain, two registers and a copy of the user stack. */
int sift_read_memo_stack(struct sift_pass *pass, const struct sift_task *task, const struct sift_memo *memo,
                         struct sift_wait_stack *stack)
{
	const struct sift_attr attr = { .sample_type = SIFT_SAMPLE_CALLCHAIN | SIFT_SAMPLE_REGS_USER |
		                                       SIFT_SAMPLE_STACK_USER };
	const uint64_t registers[] = { memo->sp, memo->pc };
	struct sift_event sample = { .attr = &attr };
	struct sift_hit hit = { &sample,
		                &attr,
		                task,
		                .time = pass->recording->event.time,
		                .ip = memo->pc,
		                .cpumode = SIFT_MISC_USER,
		                .callchain = memo->callchain };
	uint8_t *copy = NULL;
	int rc;

	if (memo->pc) {
		uint64_t mask = mask_of_sp_and_pc(sift_arch_of(pass->header, &attr));

		if (!(copy = sift_zalloc(1, MOST_STACK_BYTES)))
			return sift_no_memory(pass->err);
		sample.sample.user_regs = (struct sift_registers){
			ABI_64_BIT, mask, { (const uint8_t *)registers, mask ? 2 : 0, false }
		};
		sample.sample.user_stack = (struct sift_bytes){ copy, copy_stack(copy, memo->pairs) };
	}
	rc = sift_read_wait_stack(pass, &hit, false, stack);
	sift_free(copy);
	return rc;
}

static unsigned count_user_frames(const struct sift_path *path)
{
	unsigned count = 0;

	for (; path; path = sift_path_caller(path))
		count += sift_path_frame(path)->location->dso &&
		         !sift_location_in_kernel(sift_path_frame(path)->location);
	return count;
}

/* Frame pointers often lead no further than the C library, and the stack that was found is unwound by CFI. */
void sift_task_wait_choose_stack(struct sift_task_wait *current)
{
	if (current->found_ns >= current->left_ns &&
	    (!current->stack.path ||
	     count_user_frames(current->found_stack.path) > count_user_frames(current->stack.path)))
		current->stack = current->found_stack;
}
