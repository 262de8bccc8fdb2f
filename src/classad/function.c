#include "classad/function.h"
#include "classad/print.h"
#include "classad/times.h"

enum { USUAL_ARGUMENTS = 4, CALL_STEPS = 4 };

static const Function *const tables[] = {
    type_functions,   number_functions, string_functions,     list_functions, string_list_functions,
    regexp_functions, time_functions,   expression_functions, job_functions,
};

const Function *function_find(Name name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++) {
        for (const Function *function = tables[i]; function->name; function++) {
            if (g_ascii_strcasecmp(function->name, name_text(name)) == 0)
                return function;
        }
    }
    return NULL;
}

Reads function_reads(const Node *call)
{
    Reads reads = call->function ? call->function->reads : 0;

    return call->count ? reads & ~READS_CLOCK : reads;
}

static bool spend_on_printing(Evaluation *evaluation, const Value *value)
{
    expr_unref(evaluation_freeze(evaluation, value));
    return evaluation_spend(evaluation, CALL_STEPS);
}

bool call_append_text(const Call *call, GString *out, const Value *value)
{
    size_t before = out->len;

    if (value->type == VALUE_UNDEFINED || value->type == VALUE_ERROR)
        return false;
    if (value->type == VALUE_STRING)
        g_string_append(out, value->string);
    else if (!spend_on_printing(call->evaluation, value))
        return false;
    else if (value_is_time(value))
        time_print(out, value);
    else
        value_print(out, value, SYNTAX_NEW);
    return evaluation_spend_bytes(call->evaluation, out->len - before);
}

/* The letter for an argument, or 0 if the function takes fewer. */
static char letter_for(const char *signature, size_t index)
{
    for (; *signature; signature++) {
        if (*signature != '|' && (index-- == 0 || signature[1] == '*'))
            return *signature;
    }
    return 0;
}

static bool count_fits(const char *signature, size_t count)
{
    return count >= strcspn(signature, "|*") && (count == 0 || letter_for(signature, count - 1));
}

static bool turn_into_string(const Call *call, Value *value)
{
    g_autoptr(GString) text = g_string_new(NULL);

    if (!call_append_text(call, text, value))
        return false;
    value_clear(value);
    *value = value_of_text(text->str, text->len);
    return true;
}

static bool conform(const Call *call, Value *value, char letter)
{
    if (value->type == VALUE_STRING)
        return evaluation_spend_bytes(call->evaluation, strlen(value->string)) && strchr("sutv", letter);
    if (letter == 'u')
        return value->type == VALUE_UNDEFINED;
    if (letter == 't')
        return turn_into_string(call, value);
    return letter == 'v' || (letter == 'i' && value->type == VALUE_INT) || (letter == 'l' && value->type == VALUE_LIST);
}

/* Evaluates the arguments into `args`, and runs the body if they fit. */
static Value run(const Function *function, const Call *call, Value *args)
{
    bool undefined = false;
    bool erroneous = false;
    bool wrong = false;

    for (size_t i = 0; i < call->count; i++) {
        char letter = letter_for(function->signature, i);
        if (letter == 'e')
            continue;
        args[i] = evaluation_run(call->evaluation, call->node->operands[i].expr, call->context);
        if (conform(call, &args[i], letter))
            continue;
        wrong = true;
        undefined |= args[i].type == VALUE_UNDEFINED;
        erroneous |= args[i].type == VALUE_ERROR;
        if (function->on_undefined == UNDEFINED_IN_TURN)
            break;
    }
    if (!wrong)
        return function->body(call);
    if (function->on_undefined == UNDEFINED_FAILS || (function->on_undefined == UNDEFINED_YIELDS && erroneous))
        return ERROR_VALUE;
    return undefined ? UNDEFINED_VALUE : ERROR_VALUE;
}

Value function_call(Evaluation *evaluation, const Node *node, const AdContext *context)
{
    const Function *function = node->function;

    if (!function || !count_fits(function->signature, node->count) ||
        !evaluation_spend(evaluation, CALL_STEPS + node->count))
        return ERROR_VALUE;

    Value usual[USUAL_ARGUMENTS] = {0};
    g_autofree Value *many = node->count > USUAL_ARGUMENTS ? g_new0(Value, node->count) : NULL;
    Value *args = many ? many : usual;
    Value result = run(function, &(Call){evaluation, context, node, args, node->count, function->variant}, args);
    for (size_t i = 0; i < node->count; i++)
        value_clear(&args[i]);
    return result;
}
