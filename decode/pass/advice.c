/* What to do about missing names, broken stacks and filters that leave nothing, said once the results are
 * out. */
#include <ctype.h>
#include <stdio.h>

#include "decode/pass/engine.h"
#include "decode/symbols/binary.h"
#include "decode/unwind/arch.h"

/* Past the first few, a binary is listed only if it affects 1% of the samples. */
#define ALWAYS_LISTED 3
#define MOST_LISTED 5
#define MOST_FLAWED_MAPS 3
#define LONGEST_COMMAND 300

struct share {
	char text[32];
};

static struct share share_of(uint64_t part, uint64_t all)
{
	uint64_t tenths = all ? (part * 1000 + all / 2) / all : 0;
	struct share share = { "<0.1%" };

	if (tenths)
		snprintf(share.text, sizeof share.text, "%u.%u%%", (unsigned)(tenths / 10),
		         (unsigned)(tenths % 10));
	return share;
}

/* A binary whose code a hardware trace lacked has had its warning. */
static void drop_named(struct sift_shortfall *shortfall, const struct sift_pass *pass)
{
	size_t listed = sift_min(shortfall->count, SIFT_MOST_LACKING), kept = 0;

	for (size_t i = 0; i < listed; i++) {
		if (sift_trace_review_names(pass, shortfall->worst[i].dso))
			shortfall->samples -= shortfall->worst[i].samples;
		else
			shortfall->worst[kept++] = shortfall->worst[i];
	}
	/* There is nothing to move up in their places. */
	if (kept < listed)
		shortfall->count = kept;
}

static size_t count_listed(const struct sift_shortfall *shortfall)
{
	size_t count = sift_min(shortfall->count, ALWAYS_LISTED);

	while (count < sift_min(shortfall->count, MOST_LISTED) &&
	       shortfall->worst[count].samples * 100 >= shortfall->all_samples &&
	       shortfall->worst[count].samples)
		count++;
	return count;
}

static void list_lacking(struct sift_pass *pass, const struct sift_shortfall *shortfall, size_t count)
{
	for (const struct sift_lacking *each = shortfall->worst; each < shortfall->worst + count; each++)
		sift_origin_warn_more(pass->origin, "%.300s (%s, %s)", each->dso->name,
		                      each->samples ? share_of(each->samples, shortfall->all_samples).text
		                                    : "in stacks",
		                      sift_lack_reason(each->lack));
	if (count < shortfall->count)
		sift_origin_warn_more(pass->origin, "and %zu more", shortfall->count - count);
}

static void warn_of_map_files(const struct sift_resolver *resolver, struct sift_pass *pass)
{
	const struct sift_dso *dso = NULL;
	struct sift_map_flaws flaws;

	for (int i = 0; i < MOST_FLAWED_MAPS && (dso = sift_resolver_flawed_map(resolver, dso, &flaws));
	     i++) {
		const char *name = basename(dso->name);

		if (flaws.bad_lines == 1)
			sift_pass_warn(pass,
			               "%s: line %zu is not `START SIZE NAME` in hex, and names nothing",
			               name, flaws.first_bad_line);
		else if (flaws.bad_lines)
			sift_pass_warn(pass,
			               "%s: line %zu and %zu more are not `START SIZE NAME` in hex, and name "
			               "nothing",
			               name, flaws.first_bad_line, flaws.bad_lines - 1);
		if (flaws.cut_line)
			sift_pass_warn(
				pass,
				"%s: line %zu may be cut, and names nothing; if it is whole, end it with a "
				"line feed",
				name, flaws.cut_line);
	}
}

void sift_advise_on_symbols(struct sift_pass *pass)
{
	struct sift_shortfall shortfall = sift_resolver_shortfall(pass->stack.resolver);
	bool kernel = false, guest = false, others = false, symbols = false, details = false;
	struct sift_error extent = { 0 };
	size_t count;

	warn_of_map_files(pass->stack.resolver, pass);
	if (pass->trace)
		drop_named(&shortfall, pass);
	count = count_listed(&shortfall);
	if (!count)
		return;
	for (const struct sift_lacking *each = shortfall.worst; each < shortfall.worst + count; each++) {
		if (each->dso->foreign_mode)
			guest = true;
		else if (each->dso->is_kernel)
			kernel = true;
		else
			others = true;
		symbols |= each->lack < SIFT_LACK_ONLY_DETAIL;
		details |= each->lack >= SIFT_LACK_ONLY_DETAIL;
	}
	if (shortfall.samples)
		sift_error_append(&extent, " for %s of the samples",
		                  share_of(shortfall.samples, shortfall.all_samples).text);
	sift_pass_warn(pass, "%s: %s%s%s are missing%s:", pass->header->name, symbols ? "symbols" : "",
	               symbols && details ? " or " : "", details ? "source lines" : "", extent.text);
	list_lacking(pass, &shortfall, count);
	if (others)
		sift_origin_warn_more(pass->origin,
		                      "supply binaries with --symbol-path, --symfs or DEBUGINFOD_URLS");
	if (kernel)
		sift_origin_warn_more(pass->origin,
		                      "supply the kernel's symbols with --kallsyms or --vmlinux");
	if (guest)
		sift_origin_warn_more(pass->origin,
		                      "supply the guest's symbols with --guestkallsyms or --guestvmlinux");
}

/* Quotes it for a shell, if it needs that. */
static void append_word(struct sift_error *command, struct sift_text word)
{
	bool is_plain = word.len;

	for (size_t i = 0; i < word.len; i++)
		is_plain &= isalnum((unsigned char)word.at[i]) || strchr("%+,-./:=@_", word.at[i]);
	sift_error_append(command, is_plain ? " " : " '");
	for (size_t i = 0; i < sift_min(word.len, LONGEST_COMMAND); i++)
		sift_error_append(command, word.at[i] == '\'' ? "'\\%c'" : "%c", word.at[i]);
	sift_error_append(command, "%s", is_plain ? "" : "'");
}

/* Such as -g or -ag. */
static bool has_letter_g(struct sift_text word)
{
	if (!sift_text_skip(&word, "-"))
		return false;
	for (size_t i = 0; i < word.len && isalpha((unsigned char)word.at[i]); i++)
		if (word.at[i] == 'g')
			return true;
	return false;
}

/* The recorder's command line, changed to `--call-graph dwarf`. False if it does not ask for stacks. */
static bool spell_with_dwarf(struct sift_error *command, const struct sift_header *header)
{
	struct sift_value words = sift_header_feature(header, SIFT_FEATURE_CMDLINE);
	bool is_replaced = false;

	for (uint32_t i = 0; words.kind == SIFT_LIST && i < words.len; i++) {
		struct sift_text word = sift_value_text(words.items[i]), rest = word;
		bool is_long = sift_text_skip(&rest, "--call-graph");

		if (!is_replaced && sift_text_is(word, "--"))
			return false;
		if (is_replaced || !(is_long || has_letter_g(word))) {
			append_word(command, word);
			continue;
		}
		/* Both recorders let --call-graph overrule a -g, wherever that stands. */
		if (!is_long && word.len > 2)
			append_word(command, word);
		sift_error_append(command, " --call-graph dwarf");
		i += is_long && !rest.len;
		is_replaced = true;
	}
	return is_replaced && strlen(command->text) < LONGEST_COMMAND;
}

static bool can_unwind(const struct sift_header *header, const struct sift_binary *binary)
{
	const struct sift_image *image = sift_files_layout(&binary->files);

	return header->attrs.len && sift_arch_of(header, header->attrs.at[0]) &&
	       (!image || image->header.e_ident[EI_CLASS] == ELFCLASS64);
}

void sift_advise_on_stacks(struct sift_pass *pass)
{
	const struct sift_chain_check *check = &pass->stack.check;
	const struct sift_header *header = pass->header;
	const struct sift_dso *culprit = sift_chain_check_culprit(check, header);
	struct sift_error command = { 0 };

	if (!culprit)
		return;
	sift_pass_warn(pass,
	               "%s: about %u%% of the user stacks lose their callers for lack of frame pointers:",
	               header->name, (unsigned)((check->broken * 100 + check->chains / 2) / check->chains));
	sift_origin_warn_more(pass->origin, "the most break in %.300s", culprit->name);
	if (culprit->is_jit) {
		sift_origin_warn_more(pass->origin,
		                      "have its JIT keep them, as with `java -XX:+PreserveFramePointer`");
		return;
	}
	sift_origin_warn_more(pass->origin, "rebuild it with %s",
	                      sift_text_contains(sift_header_text(header, SIFT_FEATURE_ARCH), "s390")
	                              ? "-mbackchain"
	                              : "-fno-omit-frame-pointer");
	if (!check->has_off_cpu && can_unwind(header, sift_binary_of(culprit)))
		sift_origin_warn_more(pass->origin, "or record again with:%s",
		                      spell_with_dwarf(&command, header)
		                              ? command.text
		                              : " perfsift record --call-graph dwarf COMMAND");
}

/* One such warning is enough, however many tables are empty. */
static bool is_first_to_blame_filter(struct sift_pass *pass)
{
	bool is_first = !pass->origin->has_blamed_filter;

	pass->origin->has_blamed_filter = true;
	return is_first;
}

void sift_pass_warn_of_no_samples(struct sift_pass *pass)
{
	if (is_first_to_blame_filter(pass))
		sift_pass_warn(pass, "none of the samples in %s was selected", pass->header->name);
}

void sift_pass_warn_of_no_tasks(struct sift_pass *pass)
{
	const char *hint = "";

	if (pass->filter->cgroups.len)
		hint = "; `perfsift sched latency --by cgroup` lists its cgroups";
	else if (pass->filter->pids.len)
		hint = "; note that --pid takes a process, and --tid a thread";
	if (is_first_to_blame_filter(pass))
		sift_pass_warn(pass, "no task that ran in %s passes the filters%s", pass->header->name, hint);
}
