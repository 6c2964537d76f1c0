libperfsift(3) "perfsift @VERSION@"

# NAME

libperfsift - read Linux perf.data recordings from C

# SYNOPSIS

```
#include <perfsift.h>

cc program.c $(pkg-config --cflags --libs perfsift)
```

# DESCRIPTION

*perfsift_open*() opens a recording, *perfsift_next*() gives its events in time
order, and *perfsift_close*() ends it. The *perfsift_event_\** calls read an
event, its tracepoint fields and its stack. _perfsift.h_ gives the contract of
each call.

The library prints nothing, handles no signal, starts no thread and never exits.
Damage is no failure: what can be read is delivered, and *perfsift_is_sound*()
tells whether that was all.

Files are mapped, so one that is shortened meanwhile raises *SIGBUS*. The flag
*PERFSIFT_NO_MMAP* reads them into memory instead.

# RETURN VALUE

A call that fails returns NULL or -1, and fills in the caller's
*struct perfsift_error*. With *PERFSIFT_ERROR_IO*, its _errnum_ is the _errno_
of the system call that failed, if one did; otherwise it is 0.

*perfsift_next*() returns 1 for an event and 0 at the end.

# SEE ALSO

*perfsift*(1)

- @DOC@/doc/library.md
- @DOC@/example.c
