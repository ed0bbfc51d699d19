/* Regular expressions, by PCRE2. A pattern is compiled once and shared; what a match needs is made
 * for each batch, in its arena. */
#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include "engine/base/error.h"
#include "engine/base/memory.h"
#include "engine/expr/graph.h"

enum {
    MATCH_LIMIT = 10'000'000, /* steps for one cell */
    HEAP_LIMIT_KIB = 1024,    /* of backtracking for one cell */
    SMALLEST_JIT_CHARGE = 4096,
    MESSAGE_SIZE = 256,
    DEFAULT_GROUP = -1,
};

struct regex {
    pcre2_code *code;
    size_t charged; /* for its machine code */
    uint32_t group_count;
};

struct matcher {
    pcre2_match_data *data;
    pcre2_match_context *limits;
};

static void *budget_alloc(size_t size, void *)
{
    return memory_alloc(size);
}

static void budget_free(void *block, void *)
{
    memory_free(block);
}

static void *batch_alloc(size_t size, void *arena)
{
    return arena_alloc(arena, size);
}

static void batch_free(void *, void *)
{
}

static void release_regex(void *object)
{
    struct regex *regex = object;
    pcre2_code_free(regex->code);
    memory_refund(regex->charged);
}

static pcre2_code *compile(struct graph *graph, struct span pattern)
{
    pcre2_general_context *general =
        pcre2_general_context_create(budget_alloc, budget_free, nullptr);
    pcre2_compile_context *context = general ? pcre2_compile_context_create(general) : nullptr;
    pcre2_code *code = nullptr;
    int fault = 0;
    PCRE2_SIZE offset = 0;
    uint32_t options = PCRE2_UTF | PCRE2_UCP | PCRE2_MATCH_INVALID_UTF | PCRE2_NEVER_BACKSLASH_C;
    if (context)
        code = pcre2_compile((PCRE2_SPTR)(pattern.size ? pattern.data : ""), pattern.size, options,
                             &fault, &offset, context);
    pcre2_compile_context_free(context);
    pcre2_general_context_free(general);
    if (code || !context)
        return code;
    PCRE2_UCHAR message[MESSAGE_SIZE];
    pcre2_get_error_message(fault, message, sizeof message);
    return problem_at(&graph->problem, graph->place, "'%s' is not a regular expression: %s",
                      excerpt(pattern).text, (const char *)message);
}

static bool prepare_regex(struct graph *graph, struct node *node)
{
    if (!node_is_constant(node->operands[1]))
        return problem_at(&graph->problem, graph->place,
                          "the pattern of %s() must be a 'text' or a :parameter",
                          node->operation->name);
    struct regex *regex = arena_zeroed(&graph->arena, 1, sizeof *regex);
    if (!regex || !graph_own(graph, regex, release_regex))
        return false;
    regex->code = compile(graph, value_span(node->operands[1]->constant));
    if (!regex->code)
        return false;
    node->data = regex;
    pcre2_pattern_info(regex->code, PCRE2_INFO_CAPTURECOUNT, &regex->group_count);

    /* Where the system forbids making code, pcre2_match() interprets. */
    size_t size = 0;
    pcre2_jit_compile(regex->code, PCRE2_JIT_COMPLETE);
    pcre2_pattern_info(regex->code, PCRE2_INFO_JITSIZE, &size);
    if (!memory_charge(size + SMALLEST_JIT_CHARGE))
        return false;
    regex->charged = size + SMALLEST_JIT_CHARGE;
    return true;
}

/* True, false or an error. */
static struct value match(const struct value *operands, const struct work *work)
{
    const struct regex *regex = work->node->data;
    const struct matcher *matcher = work->local;
    PCRE2_SPTR text = (PCRE2_SPTR)operands[0].text;
    size_t size = operands[0].length;
    int outcome = pcre2_match(regex->code, text, size, 0, 0, matcher->data, matcher->limits);
    if (outcome == PCRE2_ERROR_JIT_STACKLIMIT)
        outcome =
            pcre2_match(regex->code, text, size, 0, PCRE2_NO_JIT, matcher->data, matcher->limits);
    if (outcome >= 0 || outcome == PCRE2_ERROR_NOMATCH)
        return value_bool(outcome >= 0);
    return value_error(operands[0], "takes the regular expression past its match limit",
                       "simplify the pattern", work->arena);
}
BATCH_OF(match, 1, 1)

static struct value extract(const struct value *operands, const struct work *work)
{
    const struct regex *regex = work->node->data;
    const struct matcher *matcher = work->local;
    int64_t group;
    if (!operand_to_integer(operands[2], &group, work->arena))
        return operand_not_whole(operands[2], work->arena);
    if (group == DEFAULT_GROUP)
        group = regex->group_count > 0;
    if (group < 0 || group > regex->group_count)
        return value_error(operands[2], "is not a group of the pattern", nullptr, work->arena);
    struct value outcome = match(operands, work);
    if (!value_is_true(outcome))
        return outcome.kind == KIND_ERROR ? outcome : value_missing();
    const PCRE2_SIZE *bounds = pcre2_get_ovector_pointer(matcher->data) + 2 * group;
    if (bounds[0] >= bounds[1])
        return value_missing();
    struct value part = value_text(operands[0].text + bounds[0], bounds[1] - bounds[0]);
    part.flags = operands[0].flags;
    return part;
}
BATCH_OF(extract, 3, 3)

static void run_regex(const struct work *work)
{
    const struct regex *regex = work->node->data;
    struct matcher matcher = {};
    pcre2_general_context *general =
        pcre2_general_context_create(batch_alloc, batch_free, work->arena);
    if (general) {
        matcher.data = pcre2_match_data_create_from_pattern(regex->code, general);
        matcher.limits = pcre2_match_context_create(general);
    }
    if (!matcher.data || !matcher.limits) {
        memset(work->out->cells, 0, work->count * sizeof *work->out->cells);
        work->out->kinds = KIND_BIT(KIND_MISSING);
        return;
    }
    pcre2_set_match_limit(matcher.limits, MATCH_LIMIT);
    pcre2_set_heap_limit(matcher.limits, HEAP_LIMIT_KIB);
    struct work matching = *work;
    matching.local = &matcher;
    if (work->node->type == TYPE_TRUTH)
        match_batch(&matching);
    else
        extract_batch(&matching);
}

const struct operation regex_functions[] = {
    {"regex_match",
     "regex_match(x, pattern)",
     run_regex,
     2,
     {AS_TEXT, AS_TEXT},
     TYPE_TRUTH,
     .prepare = prepare_regex},
    {"regex_extract",
     "regex_extract(x, pattern [, group])",
     run_regex,
     3,
     {AS_TEXT, AS_TEXT, AS_NUMBER},
     .fallback = "-1",
     .stand_in = "0",
     .prepare = prepare_regex},
    {},
};
