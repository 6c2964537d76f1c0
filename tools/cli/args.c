#include "tools/cli/args.h"

#include <inttypes.h>
#include <stdio.h>
#include <strings.h>

#include "export/formats/unicode.h"
#include "reader/base/nearest.h"
#include "tools/cli/numbers.h"

#define MOST_SUBCOMMANDS 2
#define NEED_NO_QUOTES "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_./+,:=@%-"

/* The words that are left. Those that name subcommands are skipped when they come up. */
struct words {
	char **at, **end, **subcommands[MOST_SUBCOMMANDS];
};

static bool names_subcommand(const struct words *words, char **word)
{
	for (size_t i = 0; i < MOST_SUBCOMMANDS; i++)
		if (word == words->subcommands[i])
			return true;
	return false;
}

static const char *next_word(struct words *words)
{
	while (words->at < words->end && names_subcommand(words, words->at))
		words->at++;
	return words->at < words->end ? *words->at++ : NULL;
}

/* As in perf, `sched -i FILE lat` is `sched latency -i FILE`. */
static char **find_subcommand(char **from, char **end)
{
	for (char **word = from; word < end; word++) {
		if (**word != '-')
			return word;
		word += word + 1 < end && (!strcmp(*word, "-i") || !strcmp(*word, "--input"));
	}
	return NULL;
}

static int unknown_command(const struct sift_program *program, const char *first, const char *second,
                           bool is_group, struct sift_error *err)
{
	struct sift_nearest nearest = { .typed = sift_text_of(is_group && second ? second : first) };
	const char *separator = ": ";
	char prefix[40] = "";

	if (is_group)
		snprintf(prefix, sizeof prefix, "%s ", first);
	if (is_group && !second)
		sift_error_set(err, SIFT_USAGE, "%s needs a subcommand", first);
	else
		sift_error_set(err, SIFT_USAGE, "unknown command '%s%s'", prefix, is_group ? second : first);
	if (*first == '-') {
		sift_nearest_offer(&nearest, "--help");
		sift_nearest_offer(&nearest, "--version");
	}
	for (const struct sift_command *const *command = program->commands; *command; command++) {
		struct sift_text name = sift_text_of((*command)->name);
		const char *space = strchr(name.at, ' ');

		if (!sift_text_skip(&name, prefix))
			continue;
		if (is_group && !second)
			sift_error_append(err, "%s%s", separator, name.at);
		else if (!is_group && space && second && !strcmp(space + 1, second))
			nearest = (struct sift_nearest){ nearest.typed, name.at, 0 };
		else if (!is_group && space && (!strcmp(space + 1, first) || !strncmp(name.at, first, 4)))
			nearest.best = nearest.best ? nearest.best : name.at;
		else
			sift_nearest_offer(&nearest, name.at);
		separator = ", ";
	}
	if (!sift_nearest_suggest(&nearest, prefix, err))
		sift_error_append(err, "; %ssee `%s --help`",
		                  *first == '-' ? "the command comes before its options: " : "",
		                  program->name);
	return -1;
}

/* How far the words go towards naming a command. */
struct match {
	const struct sift_command *command;
	size_t len; /* of the part of its name that they give */
	struct words words;
	char **next; /* the word that would have to continue the name; may be NULL */
};

static struct match match_command(const struct sift_command *command, const char *first, struct words words)
{
	struct match match = { command, .words = words, .next = find_subcommand(words.at, words.end) };
	struct sift_text rest = sift_text_of(command->name), part = sift_text_split(&rest, ' ');

	if (!sift_text_is(part, first))
		return match;
	match.len = part.len;
	for (size_t i = 0; i < MOST_SUBCOMMANDS && rest.len && match.next; i++) {
		part = sift_text_split(&rest, ' ');
		if (strlen(*match.next) < 3 || !sift_text_skip(&part, *match.next))
			break;
		match.len = part.at + part.len - command->name;
		match.words.subcommands[i] = match.next;
		match.next = find_subcommand(match.next + 1, words.end);
	}
	return match;
}

/* `io record` is a command of its own, but in `io --comms record` that word is a value. */
static bool is_better(const struct match *match, const struct match *best)
{
	const struct match *longer = match->len > best->len ? match : best;

	if (!best->command)
		return true;
	if (match->len == best->len)
		return false;
	return (longer->words.subcommands[0] == longer->words.at) == (longer == match);
}

static int find_command(struct sift_args *args, struct words *words, struct sift_error *err)
{
	const char *first = words->at < words->end ? *words->at++ : "";
	struct match whole = { 0 }, partial = { .next = find_subcommand(words->at, words->end) };
	char group[32];

	for (const struct sift_command *const *command = args->program->commands; *command; command++) {
		struct match match = match_command(*command, first, *words);

		if (!(*command)->name[match.len] && is_better(&match, &whole))
			whole = match;
		else if (match.len > partial.len)
			partial = match;
	}
	if (whole.command) {
		args->command = whole.command;
		*words = whole.words;
		return 0;
	}
	if (*first == '-' && args->program->implied) {
		args->command = args->program->implied;
		words->at--;
		return 0;
	}
	if (partial.command) {
		snprintf(group, sizeof group, "%.*s", (int)partial.len, partial.command->name);
		first = group;
	}
	return unknown_command(args->program, first, partial.next ? *partial.next : NULL, partial.command,
	                       err);
}

static const struct sift_refusal *refusal_of(const struct sift_args *args, struct sift_text name,
                                             bool is_letter)
{
	for (const struct sift_refusal *each = args->program->refusals; each && each->name; each++) {
		if (is_letter ? name.len != 1 || *name.at != each->letter : !sift_text_is(name, each->name))
			continue;
		for (struct sift_text rest = sift_text_of(each->commands); rest.len;)
			if (sift_text_is(sift_text_split(&rest, ' '), args->command->name))
				return each;
	}
	return NULL;
}

static int unknown_option(const struct sift_args *args, struct sift_text name, const char *dashes,
                          struct sift_error *err)
{
	const struct sift_command *command = args->command;
	struct sift_nearest nearest = { .typed = name };
	const struct sift_refusal *refusal = refusal_of(args, name, !dashes[1]);
	const struct sift_option *option = NULL;

	if (refusal)
		return sift_fail(err, SIFT_USAGE, "%s does not have perf's --%s; %s", command->name,
		                 refusal->name, refusal->advice);
	for (size_t group = 0; sift_command_next_option(command, &group, &option);)
		sift_nearest_offer(&nearest, option->name);
	sift_error_set(err, SIFT_USAGE, "%s has no option %s%.*s", command->name, dashes,
	               SIFT_TEXT_ARGS(name));
	if (!sift_nearest_suggest(&nearest, "--", err))
		sift_error_append(err, "; see `%s %s --help`", args->program->name, command->name);
	return -1;
}

static void *member_of(struct sift_args *args, const struct sift_option *option)
{
	if (option->place.keeps == SIFT_KEEPS_NOTHING)
		return NULL;
	return (char *)(option->place.own_size ? args->own : &args->common) + option->place.offset;
}

/* False when out of memory. */
static bool store(void *member, const struct sift_option *option, const char *value)
{
	bool denies = !strncmp(option->name, "no-", strlen("no-"));
	struct sift_values *values = member;

	switch (option->place.keeps) {
	case SIFT_KEEPS_FLAG:
		*(bool *)member = true;
		return true;
	case SIFT_KEEPS_TEXT:
		*(const char **)member = value;
		return true;
	case SIFT_KEEPS_TOGGLE:
		*(enum sift_toggle *)member = denies ? SIFT_OFF : SIFT_ON;
		return true;
	case SIFT_KEEPS_VALUES:
		values->is_denied = denies;
		return denies || sift_vec_push(&values->all, value);
	default:
		return true;
	}
}

static bool was_given(const struct sift_args *args, const struct sift_option *option)
{
	sift_vec_each(arg, &args->given)
		if (!strcmp(arg->option->name, option->name))
			return true;
	return false;
}

/* @joined is the value that was in the same word as the option, or NULL. */
static int add_option(struct sift_args *args, const struct sift_option *option, const char *joined,
                      struct words *words, struct sift_error *err)
{
	void *member = member_of(args, option);
	const char *value = joined;

	if (joined && !option->value)
		return sift_fail(err, SIFT_USAGE, "--%s takes no value", option->name);
	/* Where the next word could be nothing else, it is an optional value too, as in `-g none`. */
	if (!joined && option->value && !args->command->operands && words->at < words->end &&
	    **words->at != '-' && !names_subcommand(words, words->at))
		value = next_word(words);
	if (!value && option->value && *option->value != '[' && !(value = next_word(words)))
		return sift_fail(err, SIFT_USAGE, "--%s needs a value: %s", option->name, option->value);
	if (sift_option_names_one_file(option) && was_given(args, option))
		return sift_fail(err, SIFT_USAGE, "--%s was given twice, but %s takes only one%s",
		                 option->name, args->command->name,
		                 member == &args->common.input ? ", as it follows a single time line" : "");
	if (!value)
		value = "";
	if (option->value && !strcmp(option->value, "LIST") && !strncmp(value, "file://", strlen("file://")))
		return sift_fail(err, SIFT_USAGE, "--%s reads no file; give it \"$(paste -sd, FILE)\"",
		                 option->name);
	if (!sift_vec_push(&args->given, (struct sift_arg){ option, value, member }) ||
	    !store(member, option, value))
		return sift_no_memory(err);
	return 0;
}

static int parse_long(struct sift_args *args, const char *word, struct words *words, struct sift_error *err)
{
	const char *equals = strchr(word, '=');
	struct sift_text name = { word, equals ? (size_t)(equals - word) : strlen(word) };
	const struct sift_option *option = sift_command_option(args->command, name, 0);

	if (!option)
		return unknown_option(args, name, "--", err);
	return add_option(args, option, equals ? equals + 1 : NULL, words, err);
}

static int parse_short(struct sift_args *args, const char *letters, struct words *words,
                       struct sift_error *err)
{
	struct sift_text name = { letters, strcspn(letters, "=") };

	/* Or else `-output x` would write to "utput". As in perf, two letters are always letters. */
	if (name.len > 2 && sift_command_option(args->command, name, 0))
		return unknown_option(args, name, "-", err);
	for (; *letters; letters++) {
		const struct sift_option *option =
			sift_command_option(args->command, sift_text_of(""), *letters);

		if (!option)
			return unknown_option(args, (struct sift_text){ letters, 1 }, "-", err);
		if (option->value)
			return add_option(args, option, letters[1] ? letters + 1 : NULL, words, err);
		if (add_option(args, option, NULL, words, err) < 0)
			return -1;
	}
	return 0;
}

static int add_operand(struct sift_args *args, const char *word, struct sift_error *err)
{
	const struct sift_arg *last = args->given.len ? &args->given.at[args->given.len - 1] : NULL;

	if (!args->command->operands && last && last->option->value && !strcmp(last->option->value, "FILES"))
		return sift_fail(err, SIFT_USAGE,
		                 "unexpected argument '%s'; for many recordings, put the glob in quotes or "
		                 "repeat --%s",
		                 word, last->option->name);
	if (!args->command->operands && sift_is_digit(*word))
		return sift_fail(err, SIFT_USAGE,
		                 "unexpected argument '%s'; did you mean --pid %s, or -i %s?", word, word,
		                 word);
	if (!args->command->operands)
		return sift_fail(err, SIFT_USAGE, "unexpected argument '%s'; to name a recording, use -i %s",
		                 word, word);
	return sift_vec_push(&args->operands, word) ? 0 : sift_no_memory(err);
}

int sift_args_parse(struct sift_args *args, char **given, size_t count, struct sift_error *err)
{
	struct words words = { .at = given, .end = given + count };
	const struct sift_option *option = NULL;
	bool options_ended = false;
	int rc = find_command(args, &words, err);

	for (size_t group = 0; !rc && !args->own && sift_command_next_option(args->command, &group, &option);)
		if (option->place.own_size && !(args->own = sift_zalloc(1, option->place.own_size)))
			return sift_no_memory(err);
	for (const char *word; !rc && !args->command->forwarded && (word = next_word(&words));) {
		/* No option starts with "-- ", but SQL with a comment does. */
		if (options_ended || word[0] != '-' || !word[1] || !strncmp(word, "-- ", 3)) {
			rc = add_operand(args, word, err);
			options_ended |= args->command->runs_workload;
		} else if (!strcmp(word, "--")) {
			options_ended = true;
		} else {
			rc = word[1] == '-' ? parse_long(args, word + 2, &words, err)
			                    : parse_short(args, word + 1, &words, err);
		}
	}
	return rc;
}

void sift_args_free(struct sift_args *args)
{
	sift_vec_each(arg, &args->given) {
		struct sift_values *values = member_of(args, arg->option);

		if (arg->option->place.keeps == SIFT_KEEPS_VALUES)
			sift_vec_free(&values->all);
	}
	sift_free(args->own);
	sift_vec_free(&args->given);
	sift_vec_free(&args->operands);
}

static bool can_be_shown(struct sift_text text, bool only_ascii)
{
	uint32_t code;

	for (size_t len; text.len; text.at += len, text.len -= len)
		if (!(len = sift_utf8_decode(text, &code)) || sift_is_control(code) ||
		    (only_ascii && len > 1))
			return false;
	return true;
}

void sift_put_shell_word(struct sift_writer *w, const char *word, bool only_ascii)
{
	const char *quote = !*word || word[strspn(word, NEED_NO_QUOTES)] ? "'" : "";
	bool escapes = !can_be_shown(sift_text_of(word), only_ascii);

	sift_putf(w, "%s%s", escapes ? "$" : "", quote);
	for (; *word; word++) {
		if (escapes && (*word < ' ' || *word > '~' || *word == '\'' || *word == '\\'))
			sift_putf(w, "\\x%02x", (uint8_t)*word);
		else if (*word == '\'')
			sift_put_string(w, "'\\''");
		else
			sift_put_char(w, *word);
	}
	sift_put_string(w, quote);
}

bool sift_items_next(struct sift_items *items, struct sift_text *item)
{
	if (!items->rest.len) {
		if (items->next == items->values->all.len)
			return false;
		items->rest = sift_text_of(items->values->all.at[items->next++]);
	}
	*item = sift_text_split(&items->rest, ',');
	while (items->rest.len && item->len && item->at[item->len - 1] == ' ')
		item->len--;
	while (sift_text_skip(&items->rest, " "))
		continue;
	return true;
}

int sift_choose(const char *option, struct sift_text word, const char *choices, struct sift_error *err)
{
	struct sift_text rest = sift_text_of(choices);

	word = sift_text_trim(word);
	for (int index = 0; rest.len; index++) {
		struct sift_text choice = sift_text_split(&rest, ' ');

		if (choice.len == word.len && !strncasecmp(choice.at, word.at, word.len))
			return index;
	}
	sift_error_set(err, SIFT_USAGE, "--%s has no choice '%.*s'; it takes ", option, SIFT_TEXT_ARGS(word));
	for (rest = sift_text_of(choices); rest.len;) {
		struct sift_text choice = sift_text_split(&rest, ' ');

		sift_error_append(err, "%s%.*s",
		                  choice.at == choices ? ""
		                  : rest.len           ? ", "
		                                       : " or ",
		                  SIFT_TEXT_ARGS(choice));
	}
	return -1;
}

int sift_option_choice(const char *option, const char *given, const char *choices, struct sift_error *err)
{
	return given ? sift_choose(option, sift_text_of(given), choices, err) : 0;
}

int sift_option_number(const char *option, const char *given, uint64_t least, uint64_t most, uint64_t *value,
                       struct sift_error *err)
{
	struct sift_text text = sift_text_trim(sift_text_of(given ? given : ""));

	if (!given || (sift_text_number(&text, 10, value) && !text.len && *value >= least && *value <= most))
		return 0;
	return sift_fail(err, SIFT_USAGE,
	                 "--%s takes a whole number from %" PRIu64 " to %" PRIu64 ", not '%s'", option, least,
	                 most, given);
}

int sift_option_duration(const char *option, const char *given, uint64_t *ns, struct sift_error *err)
{
	if (!given || sift_parse_duration(sift_text_of(given), 0, ns))
		return 0;
	return sift_fail(err, SIFT_USAGE,
	                 "--%s takes a duration with its unit, such as 500us, 10ms or 1.5s, not '%s'", option,
	                 given);
}
