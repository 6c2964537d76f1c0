/* An Intel PT recording of the programs in tests/traced, with its settings and sideband, through the decoder.
 */
#include "tests/fuzz/fuzz.h"
#include "tests/gen/pt/run.h"

static const char *const commands[] = {
	"pt stats",
	"pt stats --jobs 1 --format json",
	"pt calls",
	"script --itrace=bexwpI -F +flags,+ipc",
	"script --itrace=i50ig4l4e",
	"script --itrace=i200nsy --format json",
	"script --itrace=qi",
	"script --itrace=qqi",
	"script --itrace=G4L4",
	"script --itrace=be --pt-engine libipt",
	"script --call-ret-trace",
	"report --itrace=i20il4 -b",
	"flamegraph",
	"timeline",
	"inject --itrace=i100il4 -o out.data",
	"export --itrace=cr -o out.db",
};

void try_input(struct sift_bytes input)
{
	scratch_enter();
	write_file("perf.data", input.at, input.len);
	try_command(text_of("%s --vmlinux %s", DRAW(input, commands), (char *)keep(traced_path("vmlinux"))));
	scratch_leave();
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed)
{
	return mutate_words(data, size, room, seed);
}
