#include "tests/support/stacks.h"

#include "decode/pass/pass.h"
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

struct reading {
	struct rows *rows;
	bool addresses;
};

static int start(void *state SIFT_UNUSED, struct sift_pass *pass, const void *options SIFT_UNUSED)
{
	return sift_pass_use_symbols(pass);
}

static int take_sample(void *state, struct sift_pass *pass, const struct sift_hit *hit)
{
	const struct reading *reading = state;
	struct rows *rows = reading->rows;

	if (sift_pass_locate(pass, SIFT_LASTING) < 0 || sift_stack_read(&pass->stack, hit, pass->err) < 0)
		return -1;
	rows->at = must_realloc(rows->at, rows->count + 1, sizeof *rows->at);
	rows->at[rows->count++] = describe(&pass->stack, reading->addresses);
	return 0;
}

static int read_all(struct stack_request request, struct rows *rows, struct sift_error *err)
{
	static const struct sift_analysis reader = { .start = start, .take_sample = take_sample };
	struct sift_origin origin = {
		.open.path = request.path ? request.path : "perf.data",
		.symbols = { .paths = &request.symbol_path, .path_count = !!request.symbol_path },
		.max_depth = request.max_depth ? request.max_depth : SIFT_DEFAULT_MAX_DEPTH,
		.inlines = request.inlines,
	};
	struct reading reading = { rows, request.addresses };
	struct sift_pass pass = { &origin, .err = err };
	int rc;

	sift_pass_add(&pass, &reader, &reading);
	rc = sift_pass_run(&pass);
	if (rows->at)
		keep(rows->at);
	sift_pass_free(&pass);
	sift_origin_close(&origin);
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
