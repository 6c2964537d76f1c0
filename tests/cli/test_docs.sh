#!/usr/bin/env bash
# The manual tells the truth: its examples run, its transcripts are exact, its links lead somewhere, and each
# command's page describes its options.
# shellcheck source=tests/cli/lib.sh
. "$(dirname "$0")/lib.sh"

root=$(dirname "$TESTS")

pages=("$root"/README.md "$root"/doc/{,contributing/}*.md)

# A page's console blocks hold commands after `$ `, each followed by its output. A command that is not whole goes on in
# the next line. Prints the page with fresh output.
replay() {
	local line command in_block=false
	while IFS= read -r line; do
		if $in_block && [[ $line == '$ '* ]]; then
			echo "$line"
			command=${line#$ }
			while ! bash -n <<<"$command" 2>/dev/null && IFS= read -r line; do
				echo "$line"
				command+=$'\n'${line#>}
			done
			eval "$command" 2>/dev/null </dev/null
		elif ! $in_block || [[ $line == '```' ]]; then
			echo "$line"
			[[ $line == '```console' ]] && in_block=true || in_block=false
		fi
	done <"$1"
}

test_transcripts_are_exact() {
	local page transcripts
	ln -s "$TESTS" tests
	mapfile -t transcripts < <(grep -l '^```console' "${pages[@]}")
	((${#transcripts[@]})) || fail "no page has a transcript"
	for page in "${transcripts[@]}"; do
		replay "$page" >fresh
		[[ ! ${UPDATE-} ]] || cp fresh "$page"
		diff -u "$page" fresh || fail "if this is meant, run: make check ONLY=docs UPDATE=1"
	done
}

test_examples_on_fixtures_run() {
	local example examples
	ln -s "$TESTS" tests
	mapfile -t examples < <(sed -n 's/^    \(perfsift .*tests\/fixtures.*\)/\1/p' "$root"/doc/*.md)
	((${#examples[@]})) || fail "no page has an example"
	for example in "${examples[@]}"; do
		expect 0 eval "$example"
	done
}

# The anchors that GitHub makes of a page's headings.
anchors() {
	sed -n 's/^#\+ //p' "$1" | tr 'A-Z ' 'a-z-' | tr -cd 'a-z0-9_\n-'
}

test_links_lead_to_a_page_and_a_heading() {
	local page link file
	grep -HoP '\]\(\K[^)]+' "${pages[@]}" "$root"/CHANGELOG.md >links
	while IFS=: read -r page link; do
		file=${page%/*}/${link%#*}
		[[ $link != '#'* ]] || file=$page
		if [[ ! -f $file ]] || { [[ $link == *'#'* ]] && ! grep -qxF -- "${link#*#}" <(anchors "$file"); }; then
			echo "${page#"$root"/} leads to $link"
		fi
	done <links >broken
	[[ ! -s broken ]] || fail "$(<broken)"
}

# page_of COMMAND: the page that the README's table of commands gives for it.
page_of() {
	sed -n "s/^|[^|]*|[^|]*\`$1\`[^|]*| \[.*\](\(doc\/.*\)) |$/\1/p" "$root"/README.md
}

# help_of COMMAND: a line for each of its options, such as ` -i, --input FILE the recording`.
help_of() {
	# shellcheck disable=SC2086 # a command is several words
	perfsift $1 --help | grep -E '^  .... *--[a-zA-Z]' | tr -s ' '
}

# describes PAGE HELP: the first cell of a row on the page has the option's name, or its letter and its value.
describes() {
	[[ $2 =~ ^\ ((-.),\ )?(--[a-zA-Z0-9-]+)(\ [A-Z]+)? ]]
	local letter=${BASH_REMATCH[2]} name=${BASH_REMATCH[3]} value=${BASH_REMATCH[4]}
	local spellings=$name
	[[ ! $letter || ! $value ]] || spellings+="|$letter$value"
	grep -qE -- "^\| [^|]*\`($spellings)[[\` ]" "$root/$1"
}

# `report` takes every shared option. Another command's option is one of those only if its help is the same, so that
# the row for the filter --pid does not pass for `record --pid`.
test_each_option_is_described_on_its_commands_page() {
	local command page help
	{ help_of report && help_of info | grep -e --input; } >shared
	perfsift --help | sed -n '/^commands:/,/^$/ s/^  \([a-z]*\( [a-z]\+\)*\)  .*/\1/p' >commands
	holds commands '^sched latency$'
	while read -r command; do
		page=$(page_of "$command")
		[[ $page ]] || fail "the README's table of commands lacks $command"
		help_of "$command" >options
		holds options ' --help '
		while IFS= read -r help; do
			describes "$page" "$help" || { grep -qF -- " --${help#*--}" shared && describes doc/usage.md "$help"; } ||
				echo "$page has no row for this option of $command:$help"
		done <options
	done <commands >missing
	[[ ! -s missing ]] || fail "$(<missing)"
}

run_tests
