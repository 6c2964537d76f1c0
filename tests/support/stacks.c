#include "tests/support/stacks.h"

#include "decode/stack.h"
#include "tests/support/alloc.h"
#include "tests/support/test.h"

static const char *describe(const struct sift_stack *stack, bool addresses)
{
	struct bytes text = { 0 };

	sift_vec_each(frame, &stack->frames)
		if (frame->symbol && !addresses)
			put_text(&text, " %s", frame->symbol->name);
		else
			put_text(&text, " %" PRIx64, frame->ip);
	put_string(&text, stack->cut_short ? " ..." : text.len ? "" : " ");
	return (char *)keep(text.at) + 1;
}

static int read_all(struct stack_request request, struct rows *rows, struct sift_error *err)
{
	struct sift_open_options input = { .path = request.path ? request.path : "perf.data" };
	struct sift_symbol_options symbols = { .paths = &request.symbol_path,
		                               .path_count = !!request.symbol_path };
	struct sift_filter all = { 0 };
	struct sift_sampler sampler = { .recording = sift_recording_open(&input, err), .filter = &all };
	struct sift_stack stack = { .max_depth =
		                            request.max_depth ? request.max_depth : SIFT_DEFAULT_MAX_DEPTH,
		                    .inlines = request.inlines };
	int rc = -1;

	if (sampler.recording)
		stack.resolver = sampler.resolver =
			sift_resolver_create(&sampler.recording->header, &symbols, err);
	while (sampler.resolver && (rc = sift_sampler_next(&sampler, err)) > 0 &&
	       !(rc = sift_stack_read(&stack, &sampler.hit, err))) {
		rows->at = must_realloc(rows->at, rows->count + 1, sizeof *rows->at);
		rows->at[rows->count++] = describe(&stack, request.addresses);
	}
	if (rows->at)
		keep(rows->at);
	sift_stack_free(&stack);
	sift_sampler_free(&sampler);
	sift_resolver_free(stack.resolver);
	sift_recording_close(sampler.recording);
	assert_number(alloc_counts().blocks, 0, "blocks left");
	return rc;
}

struct rows read_stacks(struct stack_request request)
{
	struct rows rows = { 0 };
	struct sift_error err;

	alloc_restart(0);
	require(!read_all(request, &rows, &err), "%s", err.text);
	return rows;
}

void read_stacks_short_of_memory(struct stack_request request)
{
	struct rows whole = read_stacks(request);

	for (size_t calls = alloc_counts().calls, failing = 1; failing <= calls; failing++) {
		struct rows rows = { 0 };
		struct sift_error err;

		test_case("allocation %zu of %zu fails", failing, calls);
		alloc_restart(failing);
		if (read_all(request, &rows, &err) < 0)
			assert_contains(err.text, "memory");
		else
			assert_number(rows.count, whole.count, "stacks");
		for (size_t i = 0; i < rows.count && i < whole.count; i++)
			assert_text(rows.at[i], whole.at[i]);
	}
	alloc_restart(0);
}
