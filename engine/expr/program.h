/* A program is the part of the graph that some results need, in an order that computes it; a
 * machine is one thread's vectors for a program. Step i fills vector i, and i is called its slot.
 */
#pragma once

#include "engine/expr/graph.h"

#define NO_SLOT UINT32_MAX

struct step {
    const struct node *node;
    uint32_t in[MOST_OPERANDS]; /* slots, then NO_SLOT */
    bool is_input;              /* its vector is filled from outside */
};

/* A zeroed program is empty. */
struct program {
    struct step *steps;
    size_t count;
    size_t capacity;
    struct buffer slots; /* by node id */
};

/* Adds what the node needs and the program lacks. Leaves other than constants become inputs.
 * Returns the node's slot, or NO_SLOT after a failure or for a null node. */
uint32_t program_add(struct program *program, struct graph *graph, const struct node *node);

/* Adds a step that is an input whatever its node is. */
uint32_t program_add_input(struct program *program, const struct node *node);

uint32_t program_slot(const struct program *program, const struct node *node);
void program_release(struct program *program);

/* Gives the errors that name no column yet this one, which may be null. */
void vector_name_errors(const struct vector *vector, size_t count, const char *column);

/* Runs one step on flat inputs. `work` gives the count, settings, arena and scratch. */
void step_run(const struct step *step, struct work *work);

struct machine {
    const struct program *program;
    const struct settings *settings;
    size_t rows;
    struct vector *vectors;
    struct value *cells;
    struct memo **memos;
    uint64_t memo_count;
    struct arena arena; /* the caller resets it for each batch */
    struct buffer scratch;
};

/* Release the machine even after a failure. */
bool machine_init(struct machine *machine, const struct program *program,
                  const struct settings *settings, size_t rows);
void machine_release(struct machine *machine);
size_t machine_footprint(const struct program *program, size_t rows);

/* Empties a vector and gives it its own cells back, for an input to be read into. */
struct vector *machine_clear(struct machine *machine, size_t slot);

/* Computes one step that is not an input. Its vector may have a dictionary. */
void machine_step(struct machine *machine, size_t slot, size_t count);

/* Slots in rising order, each once. */
struct slots {
    size_t count;
    const uint32_t *items;
};

/* Lists the rows whose condition is true or an error. Returns how many. */
size_t truths_choose(const struct vector *truths, size_t count, uint16_t *rows);

/* Keeps only the given rising rows in these vectors. Others may be spoilt. */
void machine_keep(struct machine *machine, struct slots slots, const uint16_t *rows, size_t count);
