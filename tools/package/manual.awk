# Writes a command's manual page, in scdoc, to `folder`/perfsift-COMMAND.1.scd, and prints its entry for perfsift(1).
# Follows read-help.awk.

function escaped(text)
{
	gsub(/[\\*_]/, "\\\\&", text)
	return text
}

# A line that begins with punctuation would be a list, a table or a heading.
function line(text)
{
	return (text ~ /^[^A-Za-z\\]/ ? "\\" : "") text
}

function sentence(text)
{
	return line(escaped(text)) (text ~ /[.?]$/ ? "" : ".")
}

function spelling(i,    text)
{
	text = (letter[i] == "" ? "" : "*-" letter[i] "*, ") "*--" name[i] "*"
	if (value[i] == "")
		return text
	return text (optional[i] ? "[=_" : " _") escaped(value[i]) (optional[i] ? "_]" : "_")
}

# The pages of doc/ that show the command in use, as `mentions` lists them.
function put_further_reading(file,    entries, count, i, words)
{
	count = split(mentions, entries, ",")
	for (i = 1; i <= count; i++)
		if (split(entries[i], words, ":") == 2 && words[2] == "perfsift " command)
			print "- @DOC@/doc/" escaped(words[1]) >file
}

function show_command(    page, file, i)
{
	page = "perfsift-" command
	gsub(/ /, "-", page)
	file = folder "/" page ".1.scd"
	print "*" command "*\n\t" sentence(summary) " See *" page "*(1).\n"

	print page "(1) \"perfsift " version "\"\n\n# NAME\n\n" page " - " escaped(summary) >file
	print "\n# SYNOPSIS\n\n*perfsift " command "* " escaped(usage) "\n\n# OPTIONS" >file
	for (i = 1; i <= options; i++)
		print "\n" spelling(i) "\n\t" sentence(help[i]) >file
	if (tables)
		print "\n# TABLES\n\n*--table* chooses one. The first is the default." >file
	for (i = 1; i <= tables; i++)
		print "\n*" escaped(table[i]) "*\n\t" sentence(table_help[i]) >file
	gsub(/\\/, "&&", example)
	print "\n# EXAMPLE\n\n```\n" example "```" >file
	print "\n# SEE ALSO\n\n*perfsift*(1), for the filters, formats and exit statuses that commands share.\n" >file
	put_further_reading(file)
	close(file)
}
