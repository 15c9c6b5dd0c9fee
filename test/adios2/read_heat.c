/* Reads what write_heat.F90 and heat.py write, through ADIOS2's C binding and without MPI. */
#include <adios2_c.h>
#include <err.h>

int main(void)
{
    adios2_adios *adios = adios2_init_config_serial("heat.xml");
    adios2_io *io = adios2_declare_io(adios, "heat");
    adios2_engine *in = adios2_open(io, "heat.bp", adios2_mode_read);
    adios2_step_status status = adios2_step_status_other_error;
    int step = 0;

    while (!adios2_begin_step(in, adios2_step_mode_read, -1, &status) &&
           status == adios2_step_status_ok) {
        adios2_variable *t = adios2_inquire_variable(io, "T");
        double row[3], most;

        if (adios2_set_selection(t, 2, (size_t[]){1, 0}, (size_t[]){1, 3}) ||
            adios2_variable_max(&most, t) || adios2_get(in, t, row, adios2_mode_deferred) ||
            adios2_end_step(in) || row[0] != 10 * step + 3 || row[2] != 10 * step + 5 ||
            most != row[2])
            errx(1, "step %d is wrong", step);
        step++;
    }
    if (status != adios2_step_status_end_of_stream || step != 2)
        errx(1, "the stream broke off after %d steps", step);
    return adios2_close(in) || adios2_finalize(adios);
}
