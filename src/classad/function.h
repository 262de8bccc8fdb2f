/* The built-in functions; private to this folder. Each subject has a file, functions_<subject>.c, that ends in a
 * table. To add a function, write its body and a row: the row's signature sees to the arguments. */
#pragma once
#include "classad/evaluation.h"
#include "classad/inspect.h"

typedef struct {
    Evaluation *evaluation;
    const AdContext *context;
    const Node *node;  /* holds the arguments unevaluated */
    const Value *args; /* evaluated, and of the types that the signature asks for */
    size_t count;
    int variant;
} Call;

/* What a call gives when an argument is undefined and the signature wants something else. */
typedef enum {
    UNDEFINED_FAILS,   /* error */
    UNDEFINED_SPREADS, /* undefined, whatever the other arguments are */
    UNDEFINED_YIELDS,  /* undefined, unless another argument is error */
    UNDEFINED_IN_TURN, /* undefined, unless an earlier argument is wrong */
} OnUndefined;

struct Function {
    const char *name;
    /* A letter for each argument:
     *     s  a string     u  a string or undefined     t  anything but undefined or error, turned into a string
     *     i  an integer   l  a list                    v  any value        e  an expression, left unevaluated
     * Those after a bar are optional, and a star repeats the last. The wrong number or type gives error. */
    const char *signature;
    OnUndefined on_undefined;
    Value (*body)(const Call *call);
    int variant; /* for a body that serves several functions */
    Reads reads; /* a function reads the clock only in place of an argument, so only when it is given none */
};

/* Each table ends with a zeroed row. */
extern const Function type_functions[], number_functions[], string_functions[], list_functions[],
    string_list_functions[], regexp_functions[], time_functions[], expression_functions[], job_functions[];

/* NULL if there is none. */
const Function *function_find(Name name);

Value function_call(Evaluation *evaluation, const Node *node, const AdContext *context);
Reads function_reads(const Node *call);

/* A string argument that may be left out or undefined. */
static inline const char *call_string(const Call *call, size_t index, const char *fallback)
{
    return index < call->count && call->args[index].type == VALUE_STRING ? call->args[index].string : fallback;
}

/* Appends the value as string() converts it. False for undefined and error, and when the cost is too high. */
bool call_append_text(const Call *call, GString *out, const Value *value);

/* The value as real() converts it: a real, or else error. */
Value convert_to_real(const Value *value);

/* Of the numbers in a list; undefined items are passed over. */
typedef enum { SUMMARY_SUM, SUMMARY_AVERAGE, SUMMARY_MIN, SUMMARY_MAX } Summary;

Value summarize_list(Evaluation *evaluation, const Value *list, Summary summary);

/* The items of a string argument such as "a, b", without the blanks around them; none is empty. */
GPtrArray *string_list_split(const Call *call, size_t list_index, size_t separators_index);

/* Separators. strcspn would read them all again for each item, and a user chooses how many they are. */
typedef struct {
    bool has[UCHAR_MAX + 1];
} ByteSet;

ByteSet byte_set(const char *members);
/* To the first member in the text, or its end. */
size_t byte_set_distance(const ByteSet *set, const char *text);
