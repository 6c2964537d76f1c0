/* Who stopped running, and where? Build: cc example.c $(pkg-config --cflags --libs perfsift) */
#include <inttypes.h>
#include <perfsift.h>
#include <stdio.h>

static int show(const struct perfsift_event *event, struct perfsift_error *error)
{
	const struct perfsift_value *trace = perfsift_event_trace(event, error);
	const char *comm = perfsift_value_text(perfsift_value_member(trace, "prev_comm"));
	uint64_t time_ns = perfsift_event_time_ns(event);
	const struct perfsift_stack *stack;
	const struct perfsift_frame *frame;

	if (!comm)
		return trace ? 1 : -1;
	if (!(stack = perfsift_event_stack(event, error)))
		return -1;
	printf("%s left CPU %d at %" PRIu64 "\n", comm, perfsift_event_cpu(event), time_ns);
	for (size_t i = 0; (frame = perfsift_stack_frame(stack, i)); i++)
		printf("\t%s\n", perfsift_frame_sym(frame) ? perfsift_frame_sym(frame) : "?");
	return 1;
}

int main(int argc, char **argv)
{
	struct perfsift_options options = { .size = sizeof options, .kallsyms = argc > 2 ? argv[2] : NULL };
	struct perfsift_error error;
	struct perfsift_recording *recording = perfsift_open(argc > 1 ? argv[1] : "-", &options, &error);
	const struct perfsift_event *event;
	int rc = recording ? 1 : -1;

	while (rc > 0 && (rc = perfsift_next(recording, &event, &error)) > 0)
		rc = show(event, &error);
	if (rc < 0)
		fprintf(stderr, "%s\n", error.text);
	else if (!perfsift_is_sound(recording))
		fprintf(stderr, "some records are missing or out of order\n");
	perfsift_close(recording);
	return rc < 0;
}
