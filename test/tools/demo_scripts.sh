#!/usr/bin/env bash
# Scripts run as LAMMPS itself would run them, and those that cannot are refused with the reason.
# shellcheck source=demo_support.sh
source "$(dirname "$0")/demo_support.sh"

cat >"set up" <<'END'
lattice fcc 0.9
region box block 0 ${size} &
    0 2 0 2   # a comment with a ' and ${nothing}
create_box 1 box
create_atoms 1 box
mass 1 1
pair_style lj/cut 2.5
pair_coeff 1 1 1 1
velocity all create 1 5 loop geom
fix motion all nve
END
cat >in.last <<'END'
print "mark: never, before the label"
label here
variable go string "run 10"
${go} pre no post no
replicate 2 1 1
reset_timestep 0
run 0
print """mark: two
mark: lines"""
if "1 > 2" then quit else "if 1 then quit"
print "mark: never, after quit"
END
{
    printf '\xEF\xBB\xBF'
    sed 's/$/\r/' <<'END'
variable size index 2 3
label sizes
clear
include "set up"
variable i loop 5
label runs
run 10
if "$i == 1" then "print 'mark: first of ${size}'" &
elif $(v_i == 2) "print 'mark: second'" "variable i delete" "jump SELF done" &
else "print 'mark: never'"
next i
jump SELF runs
label done
next size
jump in.loops sizes
variable file string in.last
jump ${file} here
END
} >in.loops

stream loops 2 1 10 in.loops --
diff <(grep '^mark' loops.lammps) - <<'END' || fail "the script took another path"
mark: first of 2
mark: second
mark: first of 3
mark: second
mark: two
mark: lines
END
diff <(tail -n +2 loops.csv | cut -d , -f 1 | uniq -c | awk '{ print $2 ":" $1 }' | xargs) - \
    <<<"0:32 10:32 20:32 0:48 10:48 20:48 30:48 0:96" || fail "other timesteps were published"

# Open MPI need not give the ranks of a failed job time to end.
export OMPI_MCA_odls_base_sigkill_timeout=0

# usage: refused MESSAGE SCRIPT_TEXT
refused() {
    printf '%b' "$2" >in.bad
    if simulate 1 in.bad -var size 2 >refused.out 2>&1; then
        fail "this was accepted: $2"
    fi
    expect refused.out "$1"
}

refused "label nowhere, which it does not have" 'jump SELF nowhere\n'
refused "cannot read the script absent: No such file" 'include absent\n'
refused "more than 64 deep" 'include in.bad\n'
refused "save it as ASCII or UTF-8" '\xFF\xFEr\0u\0n\0'
refused "jump inside a run command" 'include "set up"\nrun 9 every 3 "jump SELF out"\nlabel out\n'
refused "Unknown command: nonsense" 'nonsense\n'
