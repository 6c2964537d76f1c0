#!/usr/bin/env bash
# What `make install` puts in place works from there: the programs, the library, the manual pages and the completion.
# shellcheck source=tests/cli/lib.sh
. "$(dirname "$0")/lib.sh"

root=$(dirname "$TESTS")
built=$(dirname "$(command -v perfsift)")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
prefix=$scratch/stage/opt/sift

# All is built by now, so make need not look at the sources again.
run_make() {
	local old=("$built"/{perfsift,perfsift-record,libperfsift.so.*,manual/perfsift.1})
	MAKEFLAGS='' make -s -C "$root" BUILD="$scratch/build" FROM="$built" "${old[@]/#/--old-file=}" "$@"
}

run_make install DESTDIR="$scratch/stage" PREFIX=/opt/sift >"$scratch/log" 2>&1 || fail "$(<"$scratch/log")"

commands() {
	perfsift --help | sed -n '/^commands:/,/^$/ s/^  \([a-z]*\( [a-z]\+\)*\)  .*/\1/p'
}

public_functions() {
	grep -v '^ \*\|^/\*' "$prefix/include/perfsift.h" | grep -oE 'perfsift_[a-z_]+\(' | tr -d '(' | sort -u
}

test_the_programs_run_and_find_each_other() {
	expect 0 env PATH=/nowhere "$prefix/bin/perfsift" sched latency -i fixtures/late-wakeup.data
	expect 0 env PATH=/nowhere "$prefix/bin/perfsift" record --help
	! grep -rlI -e "$scratch" -e "$root/" -e '@[A-Z]*@' "$prefix" --exclude='*.md' || fail "these name the build"
}

test_the_example_builds_against_the_installed_library() {
	local flags
	export PKG_CONFIG_SYSROOT_DIR=$scratch/stage PKG_CONFIG_LIBDIR=$prefix/lib/pkgconfig
	same "perfsift $(pkg-config --modversion perfsift)" "$(perfsift --version)"
	read -ra flags < <(pkg-config --cflags --libs perfsift)
	${CC:-cc} -std=c99 -pedantic -Wall -Wextra -Werror -fsanitize=address,undefined -o example \
		"$prefix/share/doc/perfsift/example.c" "${flags[@]}"
	expect 0 env LD_LIBRARY_PATH="$prefix/lib" ./example fixtures/sched-8cpu-callchains.data fixtures/kallsyms.zst
	same "$(grep -ac ' left CPU ' out)" "$(perfsift script -F event -i fixtures/sched-8cpu-callchains.data 2>/dev/null |
		grep -c sched_switch)"
	holds out $'^\t__schedule$'
	refused 1 nothing env LD_LIBRARY_PATH="$prefix/lib" ./example nothing
}

test_pkg_config_follows_a_tree_that_was_moved() {
	same "$(PKG_CONFIG_LIBDIR=$prefix/lib/pkgconfig pkg-config --define-prefix --variable libdir perfsift)" "$prefix/lib"
}

test_the_links_of_the_installed_manual_lead_somewhere() {
	local page link
	grep -rHoP --include='*.md' '\]\(\K[^)#]+' "$prefix/share/doc" >links
	while IFS=: read -r page link; do
		[[ -e ${page%/*}/$link ]] || fail "$page leads to $link"
	done <links
}

test_a_folder_that_is_there_keeps_its_mode() {
	mkdir -m 700 bin
	(umask 077 && run_make install DESTDIR="$PWD" PREFIX= >out)
	same "$(stat -c %a bin lib | paste -sd' ')" "700 755"
}

# parallel ARGUMENT...: prints the -j with which make would run.
parallel() {
	MAKELEVEL='' make -C "$root" -pq BUILD="$scratch/build" "$@" | sed -n 's/^MAKEFLAGS = .* \(-j[0-9]\+\).*/\1/p' || true
}

test_make_uses_every_cpu_unless_it_must_not() {
	unset MAKEFLAGS
	(($(nproc) == 1)) || same "$(parallel help)" "-j$(nproc)"
	same "$(MAKEFLAGS=-j97 parallel help)" -j97
	same "$(parallel clean help)" ""
}

test_the_header_suits_cplusplus() {
	c++ -fsyntax-only -std=c++11 -pedantic -Wall -Wextra -Wshadow -Werror -x c++ "$prefix/include/perfsift.h"
}

test_the_library_exports_the_header_with_versions_and_nothing_else() {
	nm -D --defined-only "$prefix/lib/libperfsift.so.0" | awk '$2 != "A" { print $3 }' >exported
	diff -u <(public_functions) <(sed 's/@@PERFSIFT_[0-9.]*$//' exported | sort)
	! grep -v '@@PERFSIFT_' exported || fail "these have no version"
}

test_every_public_name_is_documented() {
	local name missing=
	for name in $(public_functions) $(sed -n 's/^#define \(PERFSIFT_[A-Z_]*\) .*/\1/p' "$prefix/include/perfsift.h"); do
		grep -qw "$name" "$root/doc/library.md" || missing+=" $name"
	done
	[[ ! $missing ]] || fail "doc/library.md does not mention$missing"
}

# complete_line WORD...: prints what is offered for the last.
complete_line() {
	local COMP_WORDS=("$@") COMP_CWORD=$(($# - 1)) COMPREPLY=()
	_perfsift "$1" "${*: -1}" "${*: -2:1}"
	echo "${COMPREPLY[*]}"
}

test_every_option_has_its_page_and_is_completed() {
	local command words page
	# shellcheck disable=SC1091 # it is generated
	. "$prefix/share/bash-completion/completions/perfsift"
	while read -r command; do
		read -ra words <<<"$command"
		page=$prefix/share/man/man1/perfsift-${command// /-}.1
		holds "$prefix/share/man/man1/perfsift.1" "perfsift-${command// /-}"
		perfsift "${words[@]}" --help | sed -n 's/^  .... *\(--[a-zA-Z0-9-]*\).*/\1/p' >options
		diff -u options <(sed 's/\\-/-/g' "$page" | sed -n '/^\.SH OPTIONS/,/^\.SH [ET]/ s/^\(\\fB-.\\fR, \)\?\\fB\(--[^\\]*\).*/\2/p')
		same "$(complete_line perfsift "${words[@]}" --)" "$(paste -sd' ' options)"
	done < <(commands)
}

test_completion_of_commands_and_values() {
	# shellcheck disable=SC1091 # it is generated
	. "$prefix/share/bash-completion/completions/perfsift-record"
	touch one.data
	same "$(complete_line perfsift sch)" sched
	same "$(complete_line perfsift sched la)" latency
	same "$(complete_line perfsift kvm s)" stat
	same "$(complete_line perfsift kvm stat rec)" record
	same "$(complete_line perfsift kvm stat record --all-cg)" --all-cgroups
	same "$(complete_line perfsift-record re)" record
	same "$(complete_line perfsift info --format '')" "text csv json"
	same "$(complete_line perfsift info --color = a)" "always auto"
	same "$(complete_line perfsift sched timehist --table c)" cpus
	same "$(complete_line perfsift export --format '')" "sqlite parquet csv json"
	same "$(complete_line perfsift sched latency --sort p)" p99
	same "$(complete_line perfsift help sched wh)" why
	same "$(complete_line perfsift stat -e cs : u -D 5 complete_l)" complete_line
	same "$(complete_line perfsift record -- complete_l)" complete_line
	same "$(complete_line perfsift sched record -g cat on)" one.data
	same "$(complete_line perfsift record -- cat -e on)" one.data
	same "$(complete_line perfsift report -i on)" one.data
	same "$(complete_line perfsift diff on)" one.data
	same "$(complete_line perfsift report --jobs '')" ""
	same "$(complete_line perfsift nonesuch thing --)" ""
}

test_uninstall_leaves_no_file() {
	run_make install DESTDIR="$PWD/a folder" >out
	[[ -x "a folder/usr/local/bin/perfsift" ]]
	run_make uninstall DESTDIR="$PWD/a folder"
	same "$(find "a folder" ! -type d)" ""
}

test_the_tarball_has_all_the_sources() {
	run_make dist >out
	tar -xf "$scratch"/build/perfsift-*.tar.gz
	MAKEFLAGS='' make -s -C perfsift-* dist >out
	cmp "$scratch"/build/perfsift-*.tar.gz perfsift-*/build/*.tar.gz
}

run_tests
