# shellcheck shell=bash
# What the scripts that run in a guest share. Each step leaves NAME.data, NAME.err and NAME.status.
set -u
PATH=$PWD:$PATH

# step NAME COMMAND...
step() {
	"${@:2}" 2>"$1.err"
	echo $? >"$1.status"
}

# record NAME OPTION...
record() {
	step "$1" perfsift-record record -o "$1.data" "${@:2}"
}
