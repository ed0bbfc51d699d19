/* The work of turning a query into a plan. Private to this folder.
 *
 *     plan.c reads the options in turn; scope.c says what names mean; calls.c reads aggregates;
 *     ordering.c reads --sort; layout.c makes the programs and records from what they gathered. */
#pragma once

#include "engine/expr/parser.h"
#include "engine/names.h"
#include "engine/plan/programs.h"

enum stage {
    STAGE_ROWS,
    STAGE_ARGUMENT, /* rows again, within an aggregate */
    STAGE_GROUPS,
};

/* Pointers in the order in which they were added. A zeroed list is empty. */
struct list {
    struct buffer bytes;
};

/* A key, a result column, or something sorted by. */
struct item {
    struct node *node;
    const char *name;
    uint32_t slot; /* in the group program */
};

struct planned_state {
    struct digest digest;
    struct state state; /* its `inputs` are yet to be filled */
    struct node *const *inputs;
    const struct node *watched; /* the column whose markers the first input shows as text */
    size_t index;
};

struct planned_call {
    struct call call; /* its `state` is yet to be filled */
    const struct planned_state *state;
};

struct planned_column {
    struct node *node;
    const char *mention; /* its latest outside an aggregate, in the option being read */
};

struct planner {
    const struct query *query;
    struct plan *plan;
    struct graph *graph;
    struct arena *arena;  /* the plan's */
    struct arena scratch; /* ends with the planner */
    struct parser parser;

    struct scope scope;
    enum stage stage;
    struct name_index header;
    bool allows_missing;
    struct node **header_nodes; /* by place; null for a column that is not used */
    struct digest twins;        /* of what scope_add_twins() added */
    struct digest_set aliases;
    struct span variables[2]; /* of the fold being read, by enum fold_variable */

    struct list columns;  /* struct planned_column */
    struct list keys;     /* struct item */
    struct list selected; /* struct item */
    struct list results;  /* struct item; those only sorted by come last */
    struct list states;   /* struct planned_state */
    struct list calls;    /* struct planned_call */
    struct digest_set known_states;
    struct node *filter;
};

static inline size_t list_count(const struct list *list)
{
    return list->bytes.size / sizeof(void *);
}

static inline void **list_items(const struct list *list)
{
    return (void **)(void *)list->bytes.data;
}

/* False if the item is null, as after a failure to make it. */
static inline bool list_add(struct list *list, void *item)
{
    if (!item || !buffer_reserve(&list->bytes, sizeof item))
        return false;
    buffer_append(&list->bytes, &item, sizeof item);
    return true;
}

/* scope.c */
bool scope_init(struct planner *planner, struct names header);
struct node *scope_column(struct planner *planner, size_t place);

/* Where the header has both `a` and `A` and the query uses one, adds the other to the columns, so
 * that a plan made again from them still knows which was meant. */
bool scope_add_twins(struct planner *planner);

/* Makes a result column's name usable in what is read later. */
bool scope_name_item(struct planner *planner, const struct item *item, bool is_alias);

/* Reports a name that is none of `names`. */
void *report_unknown_column(struct parser *parser, struct names names, struct span name);

/* False, with a problem, if what was read since `start` is a number and nothing else. */
bool refuse_bare_number(struct parser *parser, const char *start, struct names columns);

/* calls.c */
bool is_aggregate_name(struct span name);
struct node *parse_call(struct parser *parser, struct span name);
struct node *planner_count_rows(struct planner *planner);

/* Takes over the draft's inputs, unless an equal state is known. */
struct planned_state *planner_add_state(struct planner *planner, struct planned_state draft);

/* ordering.c */
bool planner_read_sort(struct planner *planner);

/* layout.c */

/* Adds an expression over groups to their program. NO_SLOT after a problem or failure. */
uint32_t planner_compile(struct planner *planner, const struct node *node);
bool planner_lay_out(struct planner *planner);
