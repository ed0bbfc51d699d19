#include "engine/plan/key_notation.h"

#include "engine/value/key.h"
#include "engine/value/number.h"

#define NOTATION_BIT(notation) (1u << (notation))

/* A number prints with a point and no digit groups, so it counts as NOTATION_UNSHOWN. */
static unsigned bit_of(const struct value *cell)
{
    return (unsigned)(cell->kind != KIND_MISSING) << (cell->flags & VALUE_NOTATION);
}

/* One cell speaks for a batch of a column. Only computed text can come from several. */
static unsigned notations_of(const struct vector *vector, size_t count, bool is_computed)
{
    unsigned met = 0;
    if (is_computed && (vector->kinds & KIND_BIT(KIND_TEXT))) {
        for (size_t row = 0; row < count; row++)
            met |= bit_of(&vector->cells[row]);
        return met;
    }
    for (size_t row = 0; !met && row < count; row++)
        met = bit_of(vector_cell(vector, row));
    return met;
}

void key_notations_record(const struct plan *plan, const struct scanned *scanned)
{
    for (size_t i = 0; scanned->count && i < plan->key_count; i++) {
        const struct plan_key *key = &plan->keys[i];
        unsigned met =
            notations_of(scanned->vectors[key->input], scanned->count, key->style & KEY_BY_VALUE);
        if (met & ~plan->key_notations[i])
            plan->key_notations[i] |= (uint8_t)met;
    }
}

/* The notation that doubts every cell on which those of the set differ. */
static enum notation most_careful(unsigned met)
{
    if (met == NOTATION_BIT(NOTATION_COMMA))
        return NOTATION_COMMA;
    if (met == NOTATION_BIT(NOTATION_POINT))
        return NOTATION_POINT;
    return met & (NOTATION_BIT(NOTATION_COMMA) | NOTATION_BIT(NOTATION_UNSHOWN_SEMICOLON))
               ? NOTATION_UNSHOWN_SEMICOLON
               : NOTATION_UNSHOWN;
}

void key_notations_restore(const struct plan *plan, size_t key, struct value *cells, size_t count)
{
    unsigned met = plan->key_notations[key];
    enum notation usual = most_careful(met);
    bool has_some_commas = usual != NOTATION_COMMA && (met & NOTATION_BIT(NOTATION_COMMA));
    for (size_t i = 0; usual != NOTATION_UNSHOWN && i < count; i++) {
        if (cells[i].kind != KIND_TEXT)
            continue;
        bool shows_comma =
            has_some_commas && number_notation_shown(value_span(cells[i])) == NOTATION_COMMA;
        cells[i].shape |= value_shape(KIND_MISSING, 0, 0, shows_comma ? NOTATION_COMMA : usual);
    }
}
