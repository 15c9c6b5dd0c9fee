#!/bin/sh
# What cairn-gpp generates compiles, and passes each name on as the text that it is.
set -eu

gpp=$PWD/flexpath/adios1/cairn-gpp
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

cat >names.xml <<'END'
<adios-config host-language="C">
  <adios-group name="g">
    <var name="n" type="integer"/>
    <gwrite src="n++;"/>
    <var name='a");exit(1);//??/\' type="double" dimensions="n,2" gwrite="values"/>
    <var name="words" path="/notes" type="string"/>
  </adios-group>
</adios-config>
END
cat >main.c <<'END'
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#define adios_group_size(file, size, total) printf("%d bytes\n", (int)size)
#define adios_write(file, name, data) printf("%s %d\n", name, n + !(data))
int main(void)
{
    uint64_t adios_groupsize;
    int n = 3;
    double values[6];
    char *words = "four";
#include "gwrite_g.ch"
}
END
cat >expected <<'END'
56 bytes
n 3
a");exit(1);//??/\ 4
/notes/words 4
END
"$gpp" names.xml
cc -w -std=c11 -o main main.c
./main | diff expected -

rm gwrite_g.ch
sed -i 's/"double"/"dubble"/' names.xml
if "$gpp" names.xml 2>said; then exit 1; fi
grep 'names.xml:5: .*"dubble"' said
test ! -e gwrite_g.ch
