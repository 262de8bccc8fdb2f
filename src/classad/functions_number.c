/* Functions of numbers and of lists of numbers. */
#include "classad/function.h"

#include <math.h>

enum { ROUND_DOWN, ROUND_UP, ROUND_TO_EVEN };

static Value round_number(const Call *call)
{
    static double (*const roundings[])(double) = {[ROUND_DOWN] = floor, [ROUND_UP] = ceil, [ROUND_TO_EVEN] = rint};
    Value real = convert_to_real(&call->args[0]);
    int64_t integer;

    if (call->args[0].type == VALUE_INT)
        return call->args[0];
    if (real.type == VALUE_REAL)
        real.real = roundings[call->variant](real.real);
    return value_to_int(&real, &integer) ? value_of_int(integer) : ERROR_VALUE;
}

static int64_t integer_power(uint64_t base, int64_t exponent)
{
    uint64_t result = 1;

    for (; exponent; exponent /= 2, base *= base) {
        if (exponent % 2)
            result *= base;
    }
    return (int64_t)result;
}

static Value power(const Call *call)
{
    const Value *args = call->args;
    Value base = convert_to_real(&args[0]);
    Value exponent = convert_to_real(&args[1]);

    if (args[0].type == VALUE_INT && args[1].type == VALUE_INT && args[1].integer >= 0)
        return value_of_int(integer_power(args[0].integer, args[1].integer));
    if (base.type != VALUE_REAL || exponent.type != VALUE_REAL)
        return ERROR_VALUE;
    return value_of_real(pow(base.real, exponent.real));
}

static Value next_multiple(const Value *number, const Value *step)
{
    Value real = convert_to_real(number);
    Value real_step = convert_to_real(step);

    if (real_step.type != VALUE_REAL)
        return ERROR_VALUE;
    if (fabs(real_step.real) <= 1e-8)
        return value_copy(number);
    if (number->type == VALUE_INT && step->type == VALUE_INT) {
        Value quotient = operator_apply(OP_DIVIDE, number, step);
        bool exact = operator_apply(OP_REMAINDER, number, step).integer == 0;
        quotient.integer += !exact && (number->integer > 0) == (step->integer > 0);
        return operator_apply(OP_MULTIPLY, &quotient, step);
    }
    return value_of_real(ceil(real.real / real_step.real) * real_step.real);
}

static Value quantize(const Call *call)
{
    const Value *steps = &call->args[1];
    Value real = convert_to_real(&call->args[0]);

    if (real.type != VALUE_REAL)
        return ERROR_VALUE;
    if (steps->type != VALUE_LIST)
        return next_multiple(&call->args[0], steps);
    for (size_t i = 0; evaluation_has_item(call->evaluation, steps, i); i++) {
        g_auto(Value) step = evaluation_item(call->evaluation, steps, i);
        if (step.type == VALUE_STRING)
            evaluation_spend_bytes(call->evaluation, strlen(step.string));

        Value real_step = convert_to_real(&step);
        if (real_step.type != VALUE_REAL)
            return ERROR_VALUE;
        if (real_step.real >= real.real)
            return value_copy(&step);
        if (i + 1 == value_list_size(steps))
            return next_multiple(&call->args[0], &step);
    }
    return value_copy(&call->args[0]);
}

static Value random_number(const Call *call)
{
    const World *world = call->evaluation->world;
    Value limit = call->count ? call->args[0] : value_of_real(1);
    double fraction = world && world->random ? g_rand_double(world->random) : g_random_double();

    if (limit.type == VALUE_REAL && limit.real > 0)
        return value_of_real(fraction * limit.real);
    if (limit.type == VALUE_INT && limit.integer > 0)
        return value_of_int(MIN((int64_t)(fraction * (double)limit.integer), limit.integer - 1));
    return ERROR_VALUE;
}

/* Folds a number into a sum, a least or a greatest. Once either is a real, so is the result. */
static Value fold(Summary summary, const Value *so_far, const Value *number)
{
    if (summary == SUMMARY_SUM || summary == SUMMARY_AVERAGE)
        return operator_apply(OP_ADD, so_far, number);

    bool better = operator_apply(summary == SUMMARY_MIN ? OP_LESS : OP_GREATER, number, so_far).boolean;
    const Value *best = better ? number : so_far;
    return so_far->type == number->type ? *best : convert_to_real(best);
}

Value summarize_list(Evaluation *evaluation, const Value *list, Summary summary)
{
    Value result = summary == SUMMARY_SUM || summary == SUMMARY_AVERAGE ? value_of_int(0) : UNDEFINED_VALUE;
    int64_t count = 0;

    for (size_t i = 0; evaluation_has_item(evaluation, list, i); i++) {
        g_auto(Value) item = evaluation_item(evaluation, list, i);
        if (item.type == VALUE_UNDEFINED)
            continue;
        if (item.type == VALUE_BOOL)
            item = value_of_int(item.boolean);
        if (item.type != VALUE_INT && item.type != VALUE_REAL)
            return ERROR_VALUE;
        result = count++ ? fold(summary, &result, &item) : item;
    }
    if (summary != SUMMARY_AVERAGE || !count)
        return result;

    Value divisor = value_of_real((double)count);
    return operator_apply(OP_DIVIDE, &result, &divisor);
}

static Value summarize(const Call *call)
{
    return summarize_list(call->evaluation, &call->args[0], call->variant);
}

const Function number_functions[] = {
    {"floor", "v", .body = round_number, .variant = ROUND_DOWN},
    {"ceiling", "v", .body = round_number, .variant = ROUND_UP},
    {"ceil", "v", .body = round_number, .variant = ROUND_UP},
    {"round", "v", .body = round_number, .variant = ROUND_TO_EVEN},
    {"pow", "vv", .body = power},
    {"quantize", "vv", .body = quantize},
    {"random", "|v", .body = random_number, .reads = READS_RANDOM},
    {"sum", "l", UNDEFINED_SPREADS, summarize, .variant = SUMMARY_SUM},
    {"avg", "l", UNDEFINED_SPREADS, summarize, .variant = SUMMARY_AVERAGE},
    {"min", "l", UNDEFINED_SPREADS, summarize, .variant = SUMMARY_MIN},
    {"max", "l", UNDEFINED_SPREADS, summarize, .variant = SUMMARY_MAX},
    {0},
};
