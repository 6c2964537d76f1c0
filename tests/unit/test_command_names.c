/* How words choose among commands of one, two and three words, where one name may begin another. */
#include "tests/support/test.h"
#include "tools/program.h"
#include "tools/session.h"

static int say_name(struct sift_session *session)
{
	sift_putf(&session->out, "%s", session->args.command->name);
	return 0;
}

#define COMMAND(name_)                                                                       \
	&(const struct sift_command)                                                         \
	{                                                                                    \
		.name = (name_), .summary = "", .example = "", .run = say_name, .options = { \
			SIFT_OPTIONS({ "input", 'i', "FILE", "", SIFT_NOWHERE },             \
			             { "help", 'h', NULL, "", SIFT_COMMON(help) },           \
			             { "comms", 0, "LIST", "", SIFT_NOWHERE })               \
		}                                                                            \
	}

static const struct sift_command *const commands[] = {
	COMMAND("io"),  COMMAND("io record"),       COMMAND("irq record"),
	COMMAND("irq"), COMMAND("kvm stat record"), COMMAND("kvm stat report"),
	NULL,
};

static int toy_main(int argc, char **argv, const struct sift_io *io)
{
	const struct sift_program program = { "toy", "has commands", "", "", .commands = commands };

	return sift_program_run(&program, argc, argv, io);
}

TEST(the_longest_name_wins)
{
	use_program(toy_main);
	assert_text(sift_ok("io").out, "io");
	assert_text(sift_ok("io record").out, "io record");
	assert_text(sift_ok("irq").out, "irq");
	assert_text(sift_ok("irq rec").out, "irq record");
	assert_text(sift_ok("kvm -i a stat rep").out, "kvm stat report");
	assert_text(sift_ok("kvm stat -i report record").out, "kvm stat record");
}

TEST(an_option_s_value_is_no_subcommand)
{
	use_program(toy_main);
	assert_text(sift_ok("io --comms record").out, "io");
	assert_text(sift_ok("irq --comms record").out, "irq");
}

TEST(a_group_lists_its_commands)
{
	use_program(toy_main);
	assert_refused(sift("kvm"), 2, "kvm needs a subcommand: stat record, stat report");
	assert_refused(sift("kvm stat"), 2, "kvm stat needs a subcommand: record, report");
	assert_text(sift_ok("kvm stat --help").out, sift_ok("--help").out);
	assert_contains(sift_ok("io --help").out, "usage: toy io [");
	assert_contains(sift_ok("help kvm stat report").out, "usage: toy kvm stat report [");
}
