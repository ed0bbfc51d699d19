#include "engine/expr/program.h"

#include "engine/base/memory.h"

uint32_t program_slot(const struct program *program, const struct node *node)
{
    size_t offset = node->id * sizeof(uint32_t);
    return offset < program->slots.size ? load32(program->slots.data + offset) : NO_SLOT;
}

static bool record_slot(struct buffer *slots, const struct node *node, uint32_t slot)
{
    size_t end = (node->id + 1) * sizeof slot;
    if (end > slots->size) {
        char *added = buffer_reserve(slots, end - slots->size);
        if (!added)
            return false;
        memset(added, 0xff, end - slots->size);
        slots->size = end;
    }
    store32(slots->data + end - sizeof slot, slot);
    return true;
}

static uint32_t append(struct program *program, struct step step)
{
    if (program->count == program->capacity) {
        size_t capacity = program->capacity + program->capacity / 2 + 8;
        struct step *steps = memory_resize(program->steps, capacity * sizeof *steps);
        if (!steps)
            return NO_SLOT;
        program->steps = steps;
        program->capacity = capacity;
    }
    /* A constant key must not stand in for the same constant elsewhere: it may become (all). */
    bool is_shared = !step.is_input || !node_is_constant(step.node);
    if (is_shared && !record_slot(&program->slots, step.node, (uint32_t)program->count))
        return NO_SLOT;
    program->steps[program->count] = step;
    return (uint32_t)program->count++;
}

uint32_t program_add_input(struct program *program, const struct node *node)
{
    return append(program, (struct step){node, {NO_SLOT, NO_SLOT, NO_SLOT}, true});
}

/* Where the program already parses the operand as a number, ordering it can start from that. */
static uint32_t slot_of_number(const struct program *program, struct graph *graph,
                               const struct node *node)
{
    struct node draft;
    if (!graph_draft(graph, &operation_to_number, 0, node->operands, &draft))
        return NO_SLOT;
    const struct node *number = digest_set_find(&graph->nodes, draft.digest);
    return number ? program_slot(program, number) : NO_SLOT;
}

/* Appends the node's step, or returns an operand that must come first. */
static const struct node *try_step(struct program *program, struct graph *graph,
                                   const struct node *node, uint32_t *slot)
{
    struct step step = {node, {NO_SLOT, NO_SLOT, NO_SLOT}, false};
    step.is_input = !node->operation->run && !node_is_constant(node);
    for (size_t i = 0; i < node->operation->arity; i++) {
        step.in[i] = program_slot(program, node->operands[i]);
        if (step.in[i] == NO_SLOT)
            return node->operands[i];
    }
    if (node->operation == &operation_to_ordered)
        step.in[1] = slot_of_number(program, graph, node);
    *slot = append(program, step);
    return nullptr;
}

/* Walks with a stack of its own, since a chain such as a + b + c + ... is as deep as it is long. */
uint32_t program_add(struct program *program, struct graph *graph, const struct node *node)
{
    if (!node)
        return NO_SLOT;
    uint32_t slot = program_slot(program, node);
    if (slot != NO_SLOT)
        return slot;
    size_t entry = sizeof(const struct node *);
    struct buffer waiting = {};
    while (buffer_reserve(&waiting, entry)) {
        const struct node *operand = try_step(program, graph, node, &slot);
        if (operand) {
            buffer_append(&waiting, &node, entry);
            node = operand;
            continue;
        }
        if (slot == NO_SLOT || !waiting.size)
            break;
        waiting.size -= entry;
        memcpy(&node, waiting.data + waiting.size, entry);
        slot = NO_SLOT;
    }
    buffer_release(&waiting);
    return slot;
}

void program_release(struct program *program)
{
    memory_free(program->steps);
    buffer_release(&program->slots);
    *program = (struct program){};
}
