/* Stacks from call chains and from LBR, as perf 6.12 makes them. */
#include "tests/support/stacks.h"
#include "tests/support/test.h"
#include "tests/support/tower.h"

#define K1 0xffffffff81000010
#define K2 0xffffffff81000020
#define KERNEL_FRAMES "ffffffff81000010 ffffffff81000020"
#define CONTEXT_USER_DEFERRED ((uint64_t)-640)
#define AARCH64_LR 30

#define X86(function) tower_address("x86_64", function)
#define ARM(function) tower_address("aarch64", function)
#define WORDS(...) (uint64_t[]){ __VA_ARGS__ }, COUNT(((uint64_t[]){ __VA_ARGS__ }))

static const char *finish(struct writer *w, const char *arch, const struct bytes *tail, const uint64_t *chain,
                          size_t depth)
{
	tower_map(w, tower_path(arch));
	write_sample(w, 0, AT(1000, 0, ALPHA.tid),
	             &(struct sample){ chain[depth > 1], .period = 1, .chain = chain, .depth = depth,
	                               .tail = tail });
	writer_close(w);
	return only_row(read_stacks((struct stack_request){ .inlines = true }));
}

static const char *of_chain(uint16_t kernel_limit, const uint64_t *chain, size_t depth)
{
	struct event event = clock_event(SAMPLE_USUAL | PERF_SAMPLE_CALLCHAIN);

	event.attr.sample_max_stack = kernel_limit;
	return finish(tower_scene("x86_64", &event), "x86_64", NULL, chain, depth);
}

static const char *limited_to(unsigned depth)
{
	return only_row(read_stacks((struct stack_request){ .max_depth = depth }));
}

TEST(markers_say_whose_frames_follow_and_are_not_counted)
{
	assert_text(
		of_chain(0, WORDS(PERF_CONTEXT_KERNEL, K1, K2, PERF_CONTEXT_USER, X86("leaf"), X86("run"))),
		KERNEL_FRAMES " leaf run");
	assert_text(limited_to(4), KERNEL_FRAMES " leaf run");
	assert_text(limited_to(3), KERNEL_FRAMES " leaf ...");
	assert_text(of_chain(0, WORDS(X86("leaf"), X86("run"))), "leaf run");
}

TEST(a_hypervisor_has_no_symbols)
{
	assert_text(of_chain(0, WORDS(PERF_CONTEXT_HV, X86("leaf"), PERF_CONTEXT_USER, X86("run"))),
	            text_of("%" PRIx64 " run", X86("leaf")));
}

TEST(a_marker_in_the_user_part_is_a_stray_word)
{
	assert_text(of_chain(0, WORDS(PERF_CONTEXT_USER, X86("leaf"), PERF_CONTEXT_HV, X86("run"))),
	            "leaf run");
}

TEST(an_unknown_marker_ends_the_chain)
{
	assert_text(of_chain(0, WORDS(PERF_CONTEXT_USER, X86("leaf"), -1, X86("run"))), "leaf ...");
}

TEST(the_kernel_half_is_kept_if_the_user_half_is_deferred)
{
	assert_text(of_chain(0, WORDS(PERF_CONTEXT_KERNEL, K1, K2, CONTEXT_USER_DEFERRED)),
	            KERNEL_FRAMES " ...");
}

TEST(a_chain_as_long_as_the_kernel_allows_was_cut)
{
	uint64_t chain[128] = { PERF_CONTEXT_USER };

	assert_text(of_chain(3, WORDS(PERF_CONTEXT_KERNEL, K1, K2, PERF_CONTEXT_USER, X86("leaf"))),
	            KERNEL_FRAMES " leaf ...");
	assert_text(of_chain(4, WORDS(PERF_CONTEXT_KERNEL, K1, K2, PERF_CONTEXT_USER, X86("leaf"))),
	            KERNEL_FRAMES " leaf");
	for (size_t i = 1; i < COUNT(chain); i++)
		chain[i] = i;
	assert_contains(of_chain(0, chain, 128), " 7f ...");
	require(!strstr(of_chain(0, chain, 127), "..."), "126 frames fit");
}

static const char *with_link_register(uint64_t link, const uint64_t *chain, size_t depth)
{
	struct event event = clock_event(SAMPLE_USUAL | PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_REGS_USER);
	struct bytes tail = { 0 };

	event.attr.sample_regs_user = 1 << AARCH64_LR;
	PUT_WORDS(&tail, PERF_SAMPLE_REGS_ABI_64, link);
	keep(tail.at);
	return finish(tower_scene("aarch64", &event), "aarch64", &tail, chain, depth);
}

TEST(the_link_register_gives_the_caller_of_an_aarch64_leaf)
{
	uint64_t link = ARM("handler") + 12;

	assert_text(with_link_register(link, WORDS(PERF_CONTEXT_KERNEL, K1, K2, PERF_CONTEXT_USER,
	                                           ARM("leaf"), ARM("run"), ARM("_start"))),
	            KERNEL_FRAMES " leaf handler run _start");
	read_stacks_short_of_memory((struct stack_request){ 0 });
	assert_text(with_link_register(link, WORDS(PERF_CONTEXT_USER, ARM("leaf"), link)), "leaf handler");
	/* This function has saved its return address, so the register is stale. */
	assert_text(with_link_register(link, WORDS(PERF_CONTEXT_USER, ARM("sized") + 20, ARM("run"))),
	            "sized run");
}

/* The hardware remembers @capacity calls, and the sample holds the first @calls of those that lead to the
 * leaf. Only a hybrid processor names its @pmu. */
static const char *of_lbr(const char *pmu, const char *capacity, size_t calls, const uint64_t *chain,
                          size_t depth)
{
	static const char *const tower[] = { "leaf", "handler", "sized", "run" };
	struct event event = clock_event(SAMPLE_USUAL | PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_BRANCH_STACK);
	struct bytes tail = { 0 }, *caps;
	struct writer *w;

	event.attr.branch_sample_type = PERF_SAMPLE_BRANCH_USER | PERF_SAMPLE_BRANCH_CALL_STACK;
	w = tower_scene("x86_64", &event);
	caps = writer_add_feature(w, pmu ? FEATURE_PMU_CAPS : FEATURE_CPU_PMU_CAPS);
	if (pmu)
		put_u32(caps, 1);
	put_u32(caps, 1);
	put_feature_text(caps, "branches");
	put_feature_text(caps, capacity);
	if (pmu)
		put_feature_text(caps, pmu);
	put_u64(&tail, calls);
	for (size_t i = 0; i < calls; i++)
		PUT_WORDS(&tail, X86(tower[i + 1]) + 1, X86(tower[i]), 0);
	keep(tail.at);
	return finish(w, "x86_64", &tail, chain, depth);
}

TEST(lbr_calls_replace_the_user_half)
{
	uint64_t chain[] = { PERF_CONTEXT_KERNEL, K1, K2, PERF_CONTEXT_USER, X86("leaf") + 2, 0xbad };

	assert_text(of_lbr(NULL, "32", 3, chain, 6), KERNEL_FRAMES " leaf handler sized run");
	assert_text(limited_to(1), "ffffffff81000010 ...");
	assert_text(of_lbr(NULL, "32", 3, chain + 3, 3), "leaf handler sized run");
	assert_text(of_lbr(NULL, "3", 3, chain, 6), KERNEL_FRAMES " leaf handler sized run ...");
	assert_text(of_lbr(NULL, "32", 0, chain, 6), KERNEL_FRAMES " leaf");
	assert_text(of_lbr(NULL, "32", 3, chain, 3), KERNEL_FRAMES);
}

TEST(a_hybrid_processor_tells_the_depth_of_its_lbr_too)
{
	uint64_t chain[] = { PERF_CONTEXT_USER, X86("leaf") + 2 };

	assert_text(of_lbr("cpu_core", "3", 3, chain, 2), "leaf handler sized run ...");
	assert_text(of_lbr("cpu_core", "4", 3, chain, 2), "leaf handler sized run");
}
