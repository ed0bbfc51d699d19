/* What names mean. Among rows a column comes before a key's alias; among groups a result's name
 * comes before a column. A fold's variables come before both. */
#include <stdlib.h>

#include "engine/base/error.h"
#include "engine/plan/planner.h"

#define COLUMNS_LISTED 8

struct alias {
    struct digest digest;
    struct node *node;
    const char *name;
    bool is_ambiguous;
    bool is_of_rows;
};

static struct node *resolve(struct parser *parser, struct span name);

static struct planner *planner_of(const struct parser *parser)
{
    return CONTAINER_OF(parser->scope, struct planner, scope);
}

static struct digest name_digest(struct span name, bool is_loose)
{
    struct arena scratch = {};
    struct digest digest = digest_of(is_loose ? "loose name" : "name");
    digest_bytes(&digest, is_loose ? name_loosen(name, &scratch) : name);
    arena_release(&scratch);
    return digest;
}

static struct node *add_column(struct planner *planner, struct span name, struct digest digest)
{
    struct node draft = {.digest = digest, .operation = &operation_column, .has_columns = true};
    draft.column = arena_string(planner->arena, name);
    draft.detail = (uint32_t)list_count(&planner->columns);
    struct planned_column *column = arena_zeroed(&planner->scratch, 1, sizeof *column);
    if (!draft.column || !column)
        return nullptr;
    column->node = graph_intern(planner->graph, draft);
    return column->node && list_add(&planner->columns, column) ? column->node : nullptr;
}

/* A column's digest does not depend on how a shard spells it, unless that is all that tells it from
 * another. */
struct node *scope_column(struct planner *planner, size_t place)
{
    if (planner->header_nodes[place])
        return planner->header_nodes[place];
    struct span name = span_of(planner->header.names.items[place]);
    struct digest digest = name_digest(name, true);
    if (digest_set_find(&planner->graph->nodes, digest)) {
        digest_bytes(&digest, name);
        digest_number(&digest, list_count(&planner->columns));
    }
    planner->header_nodes[place] = add_column(planner, name, digest);
    return planner->header_nodes[place];
}

bool scope_add_twins(struct planner *planner)
{
    for (size_t i = 0; i < planner->header.names.count; i++) {
        struct span name = span_of(planner->header.names.items[i]);
        size_t place;
        if (planner->header_nodes[i] ||
            !digest_set_find(&planner->graph->nodes, name_digest(name, true)) ||
            name_index_find(&planner->header, name, &place) != NAME_FOUND)
            continue;
        const struct node *twin = scope_column(planner, i);
        if (!twin)
            return false;
        digest_join(&planner->twins, twin->digest);
    }
    return true;
}

static bool add_alias(struct planner *planner, const struct item *item, bool is_loose)
{
    struct digest digest = name_digest(span_of(item->name), is_loose);
    struct alias *alias = digest_set_find(&planner->aliases, digest);
    if (alias) {
        alias->is_ambiguous |= alias->node != item->node;
        return true;
    }
    alias = arena_alloc(&planner->scratch, sizeof *alias);
    if (!alias)
        return false;
    *alias = (struct alias){digest, item->node, item->name, false, planner->stage == STAGE_ROWS};
    return digest_set_add(&planner->aliases, &alias->digest);
}

bool scope_name_item(struct planner *planner, const struct item *item, bool is_alias)
{
    if (!is_alias && (item->node->operation == &operation_column || node_is_constant(item->node)))
        return true;
    planner->scope.longest_name = size_max(planner->scope.longest_name, strlen(item->name));
    return add_alias(planner, item, false) && (!is_alias || add_alias(planner, item, true));
}

static const struct alias *find_alias(const struct planner *planner, struct span name)
{
    if (!planner->aliases.count)
        return nullptr;
    const struct alias *alias = digest_set_find(&planner->aliases, name_digest(name, false));
    if (!alias)
        alias = digest_set_find(&planner->aliases, name_digest(name, true));
    return alias && (alias->is_of_rows || planner->stage == STAGE_GROUPS) ? alias : nullptr;
}

static bool find_variable(const struct planner *planner, struct span name, uint32_t *variable)
{
    for (*variable = 0; *variable < COUNT_OF(planner->variables); ++*variable)
        if (name.size && span_equal(planner->variables[*variable], name))
            return true;
    return false;
}

/* Where aggregates are expected, count() is one even if the input has a column of that name, as
 * groupx's own output does. */
static bool looks_like_aggregate(const struct planner *planner, struct span name)
{
    struct token first = token_read(name.data);
    return planner->stage == STAGE_GROUPS && planner->query->form == QUERY_AGGREGATE &&
           *token_end(first) == '(' && is_aggregate_name(first.text);
}

static bool knows(const struct parser *parser, struct span name)
{
    const struct planner *planner = planner_of(parser);
    size_t place;
    uint32_t variable;
    if (looks_like_aggregate(planner, name))
        return false;
    return name_index_find(&planner->header, name, &place) != NAME_UNKNOWN ||
           find_variable(planner, name, &variable) || find_alias(planner, name);
}

static void list_names(struct names names, struct buffer *out)
{
    for (size_t i = 0; i < size_min(names.count, COLUMNS_LISTED); i++)
        buffer_printf(out, "%s'%s'", i ? ", " : "", excerpt(span_of(names.items[i])).text);
    buffer_printf(out, "%s", names.count > COLUMNS_LISTED ? ", ..." : "");
}

/* In `Unit Prise` the slip is in the whole phrase, though the parser stops at its first word. */
static struct span widen_to_phrase(const struct parser *parser, struct names names,
                                   struct span name)
{
    const char *place = parser->graph->place;
    if (place != parser->phrase || *place == '"')
        return name;
    struct span phrase = {place, strcspn(place, ",()=<>!'")};
    while (phrase.size && byte_is_space(place[phrase.size - 1]))
        phrase.size--;
    const char *nearest = phrase.size > name.size ? names_nearest(names, phrase) : nullptr;
    return nearest && strpbrk(nearest, " -/") ? phrase : name;
}

void *report_unknown_column(struct parser *parser, struct names names, struct span name)
{
    struct graph *graph = parser->graph;
    name = widen_to_phrase(parser, names, name);
    const char *nearest = names_nearest(names, name);
    bool is_of_input = names.count && parser->scope->resolve == resolve &&
                       planner_of(parser)->stage != STAGE_GROUPS;
    struct buffer *hint = &graph->scratch;
    hint->size = 0;
    if (nearest) {
        buffer_printf(hint, "; did you mean '%s'?", excerpt(span_of(nearest)).text);
    } else {
        buffer_printf(hint, "%s", names.count ? "; the columns are " : "");
        list_names(names, hint);
        if (graph->place != parser->phrase)
            buffer_printf(hint, "; text goes in single quotes");
        else if (is_of_input)
            buffer_printf(hint, "; if that line is a title, use --skip%s",
                          names.count == 1 ? "; if it holds several names, use -d" : "");
    }
    graph->problem.is_unknown_column |= !graph->problem.is_found;
    return problem_at(&graph->problem, graph->place, "unknown column '%s'%s", excerpt(name).text,
                      hint->size ? hint->data : "");
}

/* Among groups the results' names are suggested too. */
static void *report_unknown(struct planner *planner, struct span name)
{
    struct names header = planner->header.names;
    size_t count = planner->stage == STAGE_GROUPS ? list_count(&planner->results) : 0;
    const char **names = arena_zeroed(&planner->scratch, count + header.count, sizeof *names);
    if (!names)
        return nullptr;
    size_t used = 0;
    for (size_t i = 0; i < count; i++) {
        const struct item *item = list_items(&planner->results)[i];
        size_t place;
        if (item->name &&
            name_index_find(&planner->header, span_of(item->name), &place) == NAME_UNKNOWN)
            names[used++] = item->name;
    }
    for (size_t i = 0; i < header.count; i++)
        names[used++] = header.items[i];
    return report_unknown_column(&planner->parser, (struct names){used, names}, name);
}

static struct node *resolve_column(struct planner *planner, struct span name, enum name_match match,
                                   size_t place)
{
    struct graph *graph = planner->graph;
    if (match == NAME_FOUND)
        return scope_column(planner, place);
    if (match == NAME_DUPLICATED)
        return problem_at(
            &graph->problem, graph->place,
            "more than one column is named '%s'; rename them with --names and --skip 1",
            excerpt(name).text);
    struct digest digest = name_digest(name, true);
    struct node *absent = digest_set_find(&graph->nodes, digest);
    if (absent)
        return absent;
    if (planner->allows_missing && planner->stage != STAGE_GROUPS)
        return add_column(planner, name, digest);
    return report_unknown(planner, name);
}

static struct node *resolve(struct parser *parser, struct span name)
{
    struct planner *planner = planner_of(parser);
    struct graph *graph = planner->graph;
    struct node draft = {.digest = digest_of("variable"), .operation = &operation_variable};
    if (find_variable(planner, name, &draft.detail)) {
        draft.has_variable = true;
        digest_number(&draft.digest, draft.detail);
        return graph_intern(graph, draft);
    }
    size_t place = 0;
    enum name_match match = name_index_find(&planner->header, name, &place);
    const struct alias *alias = find_alias(planner, name);
    if (alias && (planner->stage == STAGE_GROUPS || match == NAME_UNKNOWN)) {
        if (!alias->is_ambiguous)
            return alias->node;
        return problem_at(&graph->problem, graph->place, "more than one result is named '%s'",
                          excerpt(name).text);
    }
    struct node *node = resolve_column(planner, name, match, place);
    if (node && planner->stage == STAGE_GROUPS) {
        struct planned_column *column = list_items(&planner->columns)[node->detail];
        column->mention = graph->place;
    }
    return node;
}

bool refuse_bare_number(struct parser *parser, const char *start, struct names columns)
{
    struct token token = token_read(start);
    if (token.kind != TOKEN_NUMBER || token_end(token) != parser->last_end)
        return true;
    char *end;
    size_t number = strtoul(start, &end, 10);
    struct problem *problem = &parser->graph->problem;
    if (end == token_end(token) && number >= 1 && number <= columns.count)
        return problem_at(problem, start, "%zu is a number, not a column; column %zu is named '%s'",
                          number, number, excerpt(span_of(columns.items[number - 1])).text);
    return problem_at(problem, start, "%s is a number, not a column; use the column's name",
                      excerpt(token.text).text);
}

bool scope_init(struct planner *planner, struct names header)
{
    planner->scope = (struct scope){.knows = knows, .resolve = resolve, .call = parse_call};
    for (size_t i = 0; i < header.count; i++)
        planner->scope.longest_name =
            size_max(planner->scope.longest_name, strlen(header.items[i]));
    planner->header_nodes = arena_zeroed(&planner->scratch, header.count, sizeof(struct node *));
    return planner->header_nodes && name_index_init(&planner->header, header);
}
