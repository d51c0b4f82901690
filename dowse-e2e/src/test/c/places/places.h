#pragma once
#include "../truth.h"

enum color {
    RED,
    GREEN = 5,
    BLUE = -2
};

struct point {
    int x, y;
};

struct request {
    int id;
    long len;
    const char *path;
    enum color color;
    struct point origin;
    struct request *next;
    unsigned urgent : 1;
    int delta : 5;
    unsigned wide : 20;
    char tag[8];
    short ports[3];
    double ratio;
};

// Prints that a marked line has run, and the value of the first expression in its marker.
void ran(const char *marker, long value);

void run_lines(void);
void run_functions(void);
void run_left(void);
void run_right(void);
void run_values(void);
