# shellcheck shell=bash
# The channel suite, for scripts that run it over a fabric from the build directory.

# Cases about sheer volume, by program. They run only with --all.
declare -A voluminous=(
    [data/test_extremes]='sixty_four_ranks_to_sixty_four_*'
    [data/test_random]='many_selections_among_many_blocks_match *'
    [data/test_scale]='a_process_has_200_channels_*'
    [reduce/test_places]='*'
    [stage/test_staging]='killed_stagers_*'
    [test_reopening]='*' # both of its cases open a channel 220 times
)

channel_programs() {
    find test/flexpath -name 'test_*' -type f -executable \
        ! -path '*/sim/*' ! -path '*/gateway/*' ! -path '*/.libs/*' | sort | grep .
}

# The pattern for TEST_EXCEPT.
left_out_of() {
    echo "${voluminous[${1#test/flexpath/}]:-}"
}
