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
    split("character(*) integer(1) integer(2) integer(4) integer(8) logical(1) logical(2) " \
        "logical(4) logical(8) real(4) real(8) complex(4) complex(8)", data_types, " ")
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
    if (actuals != dummies)
        write_generic(name, dummies, actuals, types)
    else if (part == "declarations")
        print "interface\nsubroutine " name "(" dummies ")\n" types "end subroutine\nend interface"
}

# The first of the data has a type of its own in each procedure.
function write_generic(name, dummies, actuals, types,    i, specific, typed, passed) {
    for (i = 1; i in data_types; i++) {
        specific = name "_" i
        typed = types
        passed = actuals
        sub(/type\(\*\)/, data_types[i], typed)
        if (data_types[i] ~ /character/)
            sub(/bytes_of/, "text_of", passed)
        if (part == "declarations")
            print "interface " name "\nmodule procedure " specific "\nend interface\nprivate " specific
        else
            print "subroutine " specific "(" dummies ")\n" typed "external " name \
                "\ncall " name "(" passed ")\nend subroutine"
    }
}
