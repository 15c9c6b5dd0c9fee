# usage: awk [-v column=N] [-v first=TIMESTEP] [-v last=TIMESTEP] -f compare.awk DUMP CSV
#
# Succeeds if CSV has each atom of each timestep in LAMMPS's DUMP once, with the value that is in
# that column of the dump, and nothing else. Some of the values must be high.
function wrong(why) { print why; failed = 1; exit }

BEGIN { FS = "[ ,]"; column = column ? column : 2 }
FNR == NR {
    if (/^ITEM:/) item = $2
    else if (item == "TIMESTEP") timestep = $1
    else if (item == "ATOMS" && timestep >= first + 0 && (last == "" || timestep <= last + 0)) {
        theirs[timestep, $1] = $column
        wanted++
        high += $column > 0.5
    }
    next
}
FNR > 1 {
    if (!(($1, $2) in theirs)) wrong("not in the dump, or repeated: " $0)
    gap = $3 - theirs[$1, $2]
    if ($3 !~ /^[0-9]/ || gap > 1e-9 || gap < -1e-9) wrong($0 " is not " theirs[$1, $2])
    delete theirs[$1, $2]
    matched++
}
END {
    print matched + 0 " of " wanted + 0 " values match; " high + 0 " are above 0.5"
    exit failed || matched != wanted || !high
}
