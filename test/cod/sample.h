/* A record with a field of every shape, which is the input of most snippets under test. */
#ifndef TEST_COD_SAMPLE_H
#define TEST_COD_SAMPLE_H

#include <cairn/types.h>

#include <complex.h>

typedef struct atom {
    int id;
    const char *element;
    int n;
    double *x;
} atom;

typedef struct node {
    int value;
    struct node *next;
    int degree;
    struct node **adjacent;
} node;

typedef struct sample {
    int id;
    unsigned char small;
    bool on;
    int phase;
    long double wide;
    double complex z;
    char tag[4];
    const char *name, *none;
    int count;
    double *values;
    int *marks;
    int fixed[2][3];
    int rows, columns;
    double *grid;
    int **apart;
    unsigned char word_count;
    const char **words;
    size_t atom_count;
    atom *atoms;
    atom first;
    node *graph;
    double *scale;
    int letter_count;
    const char *letters;
} sample;

/* Parses a type, which lasts as long as the process. */
const cairn_type *type_from(const char *text);

const cairn_type *sample_type(void);
/* It lies in read-only memory, with all that it points to. */
const sample *the_sample(void);

#endif
