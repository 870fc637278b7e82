# Programs that only read, with the flags known to keep them so. Any other program or flag is left to the next step.
# cd, command -v, echo, find and xargs have their rules in code.
#
# flags      take no value; "--name=" takes one only after its equals sign; "-NUM" stands for -5 and the like
# valued     take a value, attached or as the next word
# detached   take a value, only as the next word: to these programs `-ps a b` is not `-p -s a b`
# operands   content: files that are shown (the default); names: paths whose content is not shown; text: not paths
# most       how many operands there may be, where one more would be written to or would set something
# script     what the first operand must match, where it is a program or a pattern; script_flags can supply it instead
#            No group in it captures: inside a possessive repeat, that can crash Python's `re`.
# recursive  flags that make it read whole folders, or "always": a name does not tell a file from a folder
# quiet      flags that make it show names or counts and no content
# inert      no flag at all makes it write, run or show a file, so a glob that matches a name like a flag does no harm
#            (du and wc would print the file that --files0-from names)
# needs      flags, of which one must be given

ls:
  operands: names
  inert: true
  flags: >-
    -1 -a -A -b -B -c -C -d -F -g -G -h -i -k -l -m -n -o -p -q -Q -r -R -s -S -t -u -U -v -x -X --all --almost-all
    --classify --color --color= --directory --full-time --group-directories-first --human-readable --inode --recursive
    --reverse --size --sort= --time= --time-style= --author --block-size= --format= --hide= --ignore= --no-group
    --numeric-uid-gid --si
tree:
  operands: names
  flags: -a -C -d -D -f -F -h -i -p -s -t --dirsfirst --du --gitignore --noreport --prune
  detached: -I -L -P
du:
  operands: names
  flags: -a -b -c -h -k -m -s -x --all --apparent-size --bytes --exclude= --human-readable --max-depth= --summarize --total --inodes --si --time
  valued: -d
df: {operands: names, flags: -a -h -H -i -k -m -P -T --all --human-readable --inodes --print-type --total}
stat: {operands: names, inert: true, flags: -f -t --file-system --format= --printf= --terse, valued: -c --format}
file: {operands: names, flags: -b -i -k --brief --keep-going --mime --mime-encoding --mime-type}
wc: {operands: names, flags: -c -l -L -m -w --bytes --chars --lines --max-line-length --words}
readlink: {operands: names, flags: -e -f -m -n --canonicalize}
realpath: {operands: names, flags: -e -m -s}
test: {operands: names, most: 1, flags: -d -e -f -L -r -s -w -x}

cat: {flags: -A -b -e -E -n -s -t -T -u -v --number --number-nonblank --show-all --show-ends --squeeze-blank}
head: &head {flags: -NUM -q -v --quiet --verbose, valued: -c -n --bytes --lines}
tail: *head
tac: {}
rev: {}
nl: {valued: -b -n -s -v -w}
cut: {flags: -s --complement -z --only-delimited --output-delimiter= --zero-terminated, valued: -b -c -d -f --characters --delimiter --fields}
paste: {flags: -s --serial, valued: -d --delimiters}
fold: {flags: -b -s --bytes --spaces, valued: -w --width}
column: {flags: -t -x --table, valued: -s --separator}
expand: {flags: -i --initial, valued: -t --tabs}
fmt: {flags: -s -u, valued: -w --width}
join: {flags: -i, valued: -1 -2 -a -t -v}
base64: {most: 1, flags: -d --decode, valued: -w --wrap}
comm: {flags: -1 -2 -3}
cmp: {flags: -b -l -s --quiet --silent --verbose}
sort:
  flags: >-
    -b -c -d -f -g -h -M -n -r -s -u -V --general-numeric-sort --human-numeric-sort --ignore-case --numeric-sort
    --reverse --stable --unique --version-sort
  valued: -k -t --field-separator --key
uniq: {most: 1, flags: -c -d -D -i -u --count --ignore-case --repeated --unique}
od: {flags: -a -b -c -d -o -v -x, valued: -A -j -N -t}
hexdump: {flags: -b -c -C -d -v -x --canonical, valued: -n -s --length}
xxd: {most: 1, flags: -b -p -u, detached: -c -g -l -s}
strings: {flags: -a --all, valued: -n -t --bytes}
readelf: {flags: -a -d -e -h -l -n -r -s -S -W --all --file-header --headers --symbols --wide}
nm: {flags: -a -C -D -g -n -u --demangle}
objdump: {flags: -C -d -D -f -h -p -r -s -t -T -x --disassemble, valued: -j -M}
md5sum: &sum {flags: -b --tag}
sha1sum: *sum
sha256sum: *sum
sha512sum: *sum
sha224sum: *sum
sha384sum: *sum
b2sum: *sum
shasum: {valued: -a --algorithm}
cksum: {}
diff:  # given two folders, it shows the files in them
  flags: -a -b -B -i -r -s -w -N -q --ignore-all-space --ignore-case --ignore-space-change --new-file --recursive --report-identical-files --text
  needs: &brief -q --brief
  quiet: *brief

# No -R: it follows links.
grep: &grep
  inert: true
  script: .*
  script_flags: -e --regexp
  flags: >-
    -NUM -a -b -c -E -F -G -h -H -i -I -l -L -n -o -P -q -r -s -v -w -x --binary-files= --color --color= --count
    --extended-regexp --files-with-matches --files-without-match --fixed-strings --ignore-case --invert-match
    --line-number --line-regexp --no-filename --no-messages --only-matching --perl-regexp --quiet --recursive --text
    --with-filename --word-regexp --context= -T -z -Z --basic-regexp --byte-offset --colour --colour= --initial-tab
    --line-buffered --no-group-separator --null --null-data --silent
  valued: -A -B -C -e -m --after-context --before-context --exclude --exclude-dir --include --max-count --regexp
  recursive: -r --recursive
  quiet: -c -l -L -q --count --files-with-matches --files-without-match --quiet
egrep: *grep
fgrep: *grep
rg:
  script: .*
  script_flags: -e --regexp --files
  flags: >-
    -c -F -H -i -l -n -N -o -P -q -s -S -U -v -w -x --color= --column --count --files --files-with-matches
    --fixed-strings --heading --ignore-case --invert-match --line-number --multiline --no-heading --only-matching
    --smart-case --word-regexp --case-sensitive --no-filename --no-line-number --stats --with-filename
  valued: -A -B -C -e -g -m -t --after-context --before-context --context --glob --max-count --max-depth --regexp --type
  recursive: always
  quiet: -c -l -q --count --files --files-with-matches

# Printing, deleting and replacing in the output. Brackets stay simple, since a slash inside them ends nothing.
sed:
  flags: -E -n -r --quiet --regexp-extended
  valued: -e --expression
  script_flags: -e --expression
  script: |
    (?x)(?:
      (?: (?:\d++ | \$ | /(?:[^/\\\[\n] | \\[^c\n] | \[\^?[\w\ .,-]+\])*+/ | \+\d++) ,? ){0,2}+ \ *+
      (?: [pdq=] | s(?:/(?:[^/\\\[\n] | \\[^c\n] | \[\^?[\w\ .,-]+\])*+){2}/[gip\d]*+ )
      (?:;\ *+ | \Z)
    )++
# Line ranges, plain patterns, and printing fields.
awk:
  valued: -F
  script: |
    (?x)(?:END | (?:(?:N[RF] \ *+ (?:==|[<>!]=|[<>]) \ *+ \d++ | /[\w\ ^$.*+:=,-]++/) \ *+ (?:(?:&&|\|\||,) \ *+ | (?=\{|\Z)))*+) \ *+
    (?:\{ \ *+ print (?:\ | , | \$\d | \$?NF | NR | "[\w\ :,.-]*+")*+ ;? \ *+ \})?
# Picking fields. The rest of the language can read the environment and other files.
jq:
  flags: -c -e -M -r -s -S --compact-output --raw-output --slurp --sort-keys
  script: (?:\.\w*+|\[[\d:-]*+\]|[ |,]|(?:keys|length|type|first|last)\b)++

printf: {operands: text, script: '(?:[^%]|%[-\d.]*+[s%])*+'}
tr: {operands: text, flags: -c -d -s --delete --squeeze-repeats}
basename: {operands: text}
dirname: {operands: text}
seq: {operands: text, most: 3, flags: -w}
which: {operands: text, flags: -a --all}
whereis: {operands: text, flags: -b -m}
type: {operands: text, flags: -p -P -t}
date: {operands: text, most: 0, flags: -I -R -u --utc, script: \+.*}
pwd: {most: 0, flags: -L -P}
uname: {most: 0, flags: -a -i -m -n -o -p -r -s -v --all --kernel-name --kernel-release --machine --kernel-version --nodename --operating-system --processor}
id: {most: 0, flags: -g -G -n -u --group --groups --name --user}
free: {most: 0, flags: -b -g -h -k -m --human}
nproc: {most: 0, flags: --all}
whoami: {most: 0}
hostname: {most: 0}
arch: {most: 0}
uptime: {most: 0, flags: -p}
lscpu: {most: 0}
lsblk: {most: 0, flags: -a -b -f -l --all --bytes --fs --list}
lsb_release: {most: 0, flags: -a -c -d -i -r -s --all}
groups: {most: 0}
tty: {most: 0}
locale: {most: 0, flags: -a --all-locales}
cal: {operands: text, most: 2, flags: -3 -y}
sleep: {operands: text, most: 1}
clear: {most: 0}
"true": {most: 0}
"false": {most: 0}

# Not cargo, go, yarn and the like: a file in the project can choose what those run or download.
python: &python {most: 0, needs: -V --version}
python3: *python
node: {most: 0, needs: -v --version}
gcc: &version {most: 0, needs: --version}
g++: *version
cc: *version
clang: *version
make: *version
cmake: *version
git: *version
bash: *version
curl: *version
wget: *version
perl: *version
ruby: *version
php: *version
gdb: *version
gfortran: *version
ld: *version
sqlite3: *version
tar: *version
pip: *version
pip3: *version
openssl version: {most: 0}
java: {most: 0, needs: -version --version}

git status: {operands: names, flags: -b -s -u -uall -uno --branch --ignored --porcelain --porcelain= --short --untracked-files=}
git log:
  operands: names
  flags: >-
    -NUM -i --abbrev-commit --after= --all --author= --before= --date= --decorate --decorate= --first-parent --follow
    --format= --graph --grep= --merges --name-only --name-status --no-color --no-merges --numstat --oneline --pretty
    --pretty= --reverse --shortstat --since= --stat --until=
  valued: -G -n -S --after --author --before --grep --max-count --since --skip --until
git diff: &changes
  flags: -b -w --cached --color --no-color --no-ext-diff --oneline --staged --summary
  needs: &counts --name-only --name-status --numstat --quiet --shortstat --stat
  quiet: *counts
git show: *changes
git blame: {flags: -e -l -s -w, valued: -L}
git ls-files: {operands: names, flags: -c -d -m -o --cached --deleted --exclude-standard --modified --others}
git rev-parse: {operands: names, flags: --abbrev-ref --is-inside-work-tree --short --show-toplevel --verify}
git describe: {most: 0, flags: --abbrev= --always --long --tags}
git shortlog: {operands: names, flags: -e -n -s --all --numbered --summary}
git rev-list: {operands: names, flags: --all --count}
git merge-base: {operands: names}
git branch: {most: 0, flags: -a -r -v --sort= --all --list --merged --no-merged --remotes --show-current --verbose}
git tag: {most: 0, flags: -l --list --sort=}
git reflog: {most: 0, flags: -NUM --all --oneline}
git remote: {most: 0}  # -v shows addresses, which can hold a token
git stash list: {most: 0}
git worktree list: {most: 0}
