perfsift(1) "perfsift @VERSION@"

# NAME

perfsift - answer questions about Linux perf.data files

# SYNOPSIS

*perfsift* _COMMAND_ [*-i* _FILE_] [_OPTION_]...++
*perfsift* _COMMAND_ *--help*++
*perfsift* *--version*

# DESCRIPTION

perfsift reads a recording that *perf-record*(1) or *perfsift-record*(1) made,
on any machine and long afterwards. It reads files, pipes and directories, of any
architecture and byte order. From a damaged recording it reads what it can, and
warns of the rest.

Where perf has a command or an option, perfsift's has the same name and meaning.
Start with *perfsift info*, which says what a recording holds and which commands
suit it.

# COMMANDS

@COMMANDS@
# THE RECORDER

The commands that end in *record*, and *stat*, *list* and *archive*, are run by a second
program, *perfsift-record*, which is looked for beside *perfsift* and then in
*PATH*. It takes the same words, and works on a machine that lacks *perfsift*.

# INPUT

*-i* names a file, a directory, or *-* for standard input. The default is
_perf.data_. A file keeps its tracepoint formats at its end; if it was cut,
borrow them from another recording with *--tracing-data*.

# FILTERS

*--time*, *--cpu*, *--pid*, *--tid*, *--comms* and *--cgroup* select samples,
slices, delays and waits before they are summed. They never hide the events that
those are computed from. A time is trace seconds (*35.646241*), a time since the start
(*+1.5s*), or a date and time in UTC if the recording has clock data.

# OUTPUT

Results go to standard output and warnings to standard error. *--format csv* and
*--format json* give one table, with no totals; JSON is one object to a line.
Columns that end in *\_ns* are integer nanoseconds. What is unknown is null,
never 0. A file that *-o* names appears whole or not at all, and replaces
no file that the command reads. If it holds raw addresses or stack bytes, it is
no more readable than those files.

# EXIT STATUS

*0*
	A result, even with warnings.

*1*
	A failure.

*2*
	Wrong usage.

*3*
	Under *--strict*, the input was truncated, lost records, had late ones or
	failed to decode.

*4*
	Otherwise, a result is past the limit of *--fail-above*.

The commands that end in *record*, and *stat*, pass on the status of the command that they
ran.

# ENVIRONMENT

*TMPDIR*
	Where streams are spooled.

*NO_COLOR*
	If set, no colour is used unless *--color* asks for it.

*PERF_BUILDID_DIR*
	perf's cache of binaries, if it is not _~/.debug_.

*DEBUGINFOD_URLS*
	Servers to ask for binaries that are not found. Without it, perfsift never
	uses the network.

*SYSFS_PATH*, *TRACEFS_PATH*
	What the recorder reads in place of _/sys_ and _/sys/kernel/tracing_.

# EXAMPLES

```
perfsift info -i perf.data
perfsift sched latency --format json
perfsift report --symbol-path build/
perfsift flamegraph -o flames.html
```

# SEE ALSO

*perf*(1), *libperfsift*(3)

The full manual starts at @DOC@/README.md.
