# Writes the Fortran for each SUBROUTINE in the C files that it is given, so the two cannot differ.
#
# With part=declarations it gives the interfaces. A subroutine that takes data of any type gets a
# generic name there; with part=procedures it gives what is behind those, which hands the data on as
# text of the same size. That way the C side has a string's length, with or without a module.

BEGIN {
    fortran["int"] = "integer(4)"
    fortran["int64_t"] = fortran["uint64_t"] = "integer(8)"
    fortran["float"] = "real(4)"
    fortran["double"] = "real(8)"
    fortran["char"] = "character(*)"
    fortran["void"] = "type(*), dimension(..), contiguous, target"
}

/^SUBROUTINE / {
    head = $0
    while (head !~ /\)$/ && (getline line) > 0)
        head = head line
    gsub(/SUBROUTINE |const |\*|\)/, "", head)
    split(head, halves, /_\(/)
    translate(halves[1], halves[2])
}

function translate(name, list,    count, parameters, words, i, dummies, actuals, types, bounds) {
    count = split(list, parameters, ",")
    for (i = 1; i <= count; i++) {
        split(parameters[i], words, " ")
        if (words[1] == "size_t")
            break
        bounds = sub(/\[\]/, "", words[2]) ? "(*)" : ""
        dummies = dummies (i > 1 ? ", &\n" : "") words[2]
        actuals = actuals (i > 1 ? ", &\n" : "") (words[1] == "void" ? "bytes_of(" words[2] ")" : words[2])
        types = types fortran[words[1]] " :: " words[2] bounds "\n"
    }
    if (actuals == dummies && part == "declarations")
        print "interface\nsubroutine " name "(" dummies ")\n" types "end subroutine\nend interface"
    else if (part == "declarations")
        print "interface " name "\nmodule procedure any_" name "\nend interface\nprivate any_" name
    else if (actuals != dummies)
        print "subroutine any_" name "(" dummies ")\n" types "external " name \
            "\ncall " name "(" actuals ")\nend subroutine"
}
