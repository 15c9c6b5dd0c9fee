typedef enum phase {
    SOLID,
    LIQUID
} phase;

typedef struct atom {
    double position[3];
    const char *element;
    struct atom *bond;
} atom;

typedef struct frame {
    double dt;
    phase phase;
    int count;
    atom *atoms;
} frame;
