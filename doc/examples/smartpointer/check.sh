#!/usr/bin/env bash
# Runs the manual's pipeline and others, and compares every atom with LAMMPS's own computes.
# shellcheck source=../job/here.sh
source "$(dirname "$0")/../job/here.sh"

# Writes in.bubble: the manual's, edited by sed with these arguments. After its run, LAMMPS goes over
# the same positions without the gas, and writes oracle.dump.
write_script() {
    {
        sed -e '/^run /d' "$@" "$examples/smartpointer/in.bubble"
        cat <<END
group gas type 2
group crystal type 1
dump positions crystal custom 100 positions.dump id x y z
dump_modify positions format float %.17g
run \${steps}
undump positions
unfix stretch
delete_atoms group gas compress no
pair_style zero 1.34
pair_coeff * *
neighbor 1.4 bin
compute centro all centro/atom 12
compute cna all cna/atom 1.34
dump oracle all custom 100 oracle.dump id c_centro c_cna
dump_modify oracle format float %.17g
rerun positions.dump dump x y z
END
    } >in.bubble
}

# usage: expect_values CSV COLUMN_OF_THE_DUMP FIRST_TIMESTEP LAST_TIMESTEP
expect_values() {
    awk -v column="$2" -v first="$3" -v last="$4" -f "$examples/lammps/compare.awk" \
        oracle.dump "$1" || fail "$1 does not have LAMMPS's values"
}

# CSym has every step up to that of the deformation, and CNA every step from there.
expect_handover() {
    local when

    when=$(sed -n 's/^The crystal deforms at timestep \(.*\)\.$/\1/p' out)
    ((${when:-0} > 0)) || fail "no deformation was found: $(cat out)"
    expect_values centro.csv 2 0 "$when"
    expect_values structures.csv 3 "$when" "$1"
}

write_script
"$examples/smartpointer/pipeline.sh" | tee out
expect_handover 1200
[[ $(cut -d , -f 3 structures.csv | sort -u | xargs) == "1 2 3 5 structure" ]] ||
    fail "fcc, hcp, bcc and other should all occur"

# A box that tilts, and is so thin that atoms are bonded to their own images. The programs run in
# turn, so each reads a log.
write_script -e '/^lattice/s/$/ orient x 0 0 1 orient y 1 -1 0 orient z 1 1 0/' \
    -e 's/cube block .*/cube prism 0 9 0 5 0 0.5 0 0 0/' -e '/ deform /s/$/ xy erate 0.01/'
mpirun -n 1 simulate in.bubble -log none -screen none
mpirun -n 3 helper
mpirun -n 3 bonds --cutoff 1.34
csym --values centro.csv | tee out
if csym 2>err; then fail "a second CSym took a deformed crystal for the initial one"; fi
grep "initial bonds are gone" err || fail "CSym does not say why it refused: $(cat err)"
cna --values structures.csv
expect_handover 1200

# An icosahedron at rest: CSym finds nothing, and CNA, started by hand, finds its centre.
corners=$(for a in 0.58 -0.58; do for b in 0.94 -0.94; do
    printf '\\ncreate_atoms 1 single %s units box remap yes' "0 $a $b" "$a $b 0" "$b 0 $a"
done; done)
write_script -e "s/^create_atoms.*/create_atoms 1 single 0 0 0$corners/"
CAIRN_KEEP=on mpirun -n 1 simulate in.bubble -var rate 0 -var steps 200 -log none -screen none
mpirun -n 2 bonds --from atoms --to for-csym --cutoff 1.34 &
mpirun -n 2 bonds --from atoms --to for-cna --cutoff 1.34 &
status=0
csym --from for-csym --threshold 1 || status=$?
((status == 3)) || fail "CSym's status is $status for a cluster at rest"
cna --from for-cna --values structures.csv
wait
expect_values structures.csv 3 0 200
grep -x 200,1,4 structures.csv || fail "the icosahedron was not found"

# LAMMPS fails once CSym has its first step, and no later program takes that for the end.
rm -r ./*.cairnlog
write_script -e "/^thermo_style/a run 0\\nshell \"timeout 60 sh -c 'until test -s seen; do sleep 0.05; done'\"\\nno_such_command"
mpirun -n 1 simulate in.bubble -log none -screen none &
mpirun -n 1 helper &
mpirun -n 2 bonds &
status=0
csym >seen 2>err || status=$?
((status == 1)) || fail "CSym's status is $status after LAMMPS has failed"
grep "its own input failed" err || fail "CSym does not say why it failed: $(cat err)"
