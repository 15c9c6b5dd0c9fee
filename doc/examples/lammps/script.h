/* Feeds an input script to LAMMPS one command at a time.
 *
 * LAMMPS can read a script itself, but then the caller never gets control between the command that
 * makes the box and the first run. So the commands that choose the next command (include, jump,
 * label, if and quit) are followed here. LAMMPS still evaluates every variable and condition.
 * Every rank makes each call. An error ends the job. */
#ifndef DEMO_SCRIPT_H
#define DEMO_SCRIPT_H

typedef struct script script;

/* Only rank 0 needs to be able to read `path`. */
script *script_open(const char *path);
void script_close(script *file);

/* Gives every other command to `handler`, which is to execute it; `name` is its first word.
 * Returns the status that `quit` was given, or 0. */
typedef void script_handler(const char *name, const char *command, void *arg);
int script_run(script *file, void *lammps, script_handler *handler, void *arg);

/* Has LAMMPS execute one command. */
void script_command(void *lammps, const char *command);

#endif
