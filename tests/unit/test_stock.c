/* What the passes over many recordings share. Names that are at one address were loaded once. */
#include "decode/analyses/profile.h"
#include "decode/symbols/state.h"
#include "decode/symbols/stock.h"
#include "tests/support/lettered.h"
#include "tests/support/test.h"

struct reading {
	struct sift_origin origin;
	struct sift_error err;
	struct sift_pass pass;
};

static void begin(struct reading *reading, struct sift_stock *stock, const char *path, const char *kallsyms)
{
	static const char *const program = "fixtures/load";

	*reading = (struct reading){
		{ .open.path = path,
		  .symbols = { .kallsyms = kallsyms, .paths = &program, .path_count = 1, .stock = stock },
		  .max_depth = SIFT_DEFAULT_MAX_DEPTH },
		.pass = { &reading->origin, .err = &reading->err }
	};
	sift_pass_add(&reading->pass, &sift_profile_analysis, NULL);
	require(!sift_pass_run(&reading->pass), "%s", reading->err.text);
}

static void end(struct reading *reading)
{
	sift_pass_close(&reading->pass, 0);
	sift_origin_close(&reading->origin);
}

static const struct sift_binary *program_of(const struct reading *reading)
{
	sift_vec_each(binary, &reading->pass.stack.resolver->catalog.binaries)
		if (!strcmp((*binary)->dso.short_name, "load") && (*binary)->table.entries.len)
			return *binary;
	require(false, "the program was not loaded");
	return NULL;
}

static const char *kernel_name_of(const struct reading *reading)
{
	return reading->pass.stack.resolver->kernel.kallsyms.table.entries.at->name;
}

TEST(passes_that_are_open_at_once_share_symbols_but_no_handle)
{
	struct sift_stock stock = { 0 };
	struct reading first, second;

	begin(&first, &stock, "fixtures/dwarf.data", "fixtures/kallsyms.zst");
	begin(&second, &stock, "fixtures/dwarf.data", "fixtures/kallsyms.zst");
	require(program_of(&first)->table.entries.at->name == program_of(&second)->table.entries.at->name,
	        "the program was loaded twice");
	require(kernel_name_of(&first) == kernel_name_of(&second), "kallsyms was read twice");
	require(program_of(&first)->files.code->elf != program_of(&second)->files.code->elf,
	        "they share a handle");
	end(&first);
	end(&second);
	sift_stock_free(&stock);
}

TEST(a_recording_that_is_left_out_gives_back_what_it_borrowed)
{
	struct sift_stock stock = { 0 };
	const struct sift_stocked *stocked;
	struct reading reading;

	begin(&reading, &stock, "fixtures/dwarf.data", NULL);
	stocked = program_of(&reading)->stocked;
	sift_error_set(&reading.err, SIFT_WRONG_INPUT, "it is a copy");
	end(&reading);
	begin(&reading, &stock, "fixtures/dwarf.data", NULL);
	require(program_of(&reading)->stocked == stocked, "its files were opened again");
	end(&reading);
	sift_stock_free(&stock);
}

TEST(many_builds_may_take_turns_but_not_all_stay)
{
	struct writer *w = writer_open("perf.data", NULL);
	struct event event = clock_event(SAMPLE_USUAL);
	struct sift_stock stock = { 0 };
	const char *path = "letters";
	struct reading reading;

	writer_add_event(w, &event);
	write_lettered_kernel(w);
	write_sample(w, 0, AT(1000, 0, 101), &(struct sample){ .ip = letter_address('a'), .period = 1 });
	writer_close(w);
	for (size_t builds = 1; builds <= 400; builds++) {
		/* Under another path, it passes for that of another kernel. */
		path = text_of("./%s", path);
		begin(&reading, &stock, "perf.data", path);
		end(&reading);
		if (builds == 100)
			assert_number(stock.shelves.len, builds, "shelves");
	}
	require(stock.shelves.len < 300, "%zu stay", stock.shelves.len);
	sift_stock_free(&stock);
}
