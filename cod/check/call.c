/* Calls of the snippet's functions, the host's, and the built-in ones. */
#include "cod/check/checker.h"
#include "cod/host.h"

static const cod_builtin *const tables[] = {cod_math_builtins, cod_array_builtins,
                                            cod_text_builtins, cod_attribute_builtins,
                                            cod_queue_builtins};

/* Arguments are linked in a list, and the node may be in another. */
static cod_list add_argument(cod_checker *k, cod_list list, const cod_node *argument)
{
    cod_node *copy = cod_allocate(k->unit, sizeof *copy);

    *copy = *argument;
    copy->next = NULL;
    return cod_append(list, copy);
}

static void need_count(cod_checker *k, size_t at, const char *name, size_t least, size_t most,
                       size_t count)
{
    if (count < least || count > most)
        cod_mistake(k->unit, at, "'%s' takes %s%zu argument%s, and is given %zu", name,
                    least == most   ? ""
                    : count < least ? "at least "
                                    : "at most ",
                    count < least ? least : most, (count < least ? least : most) == 1 ? "" : "s",
                    count);
}

static cod_node *call_function(cod_checker *k, size_t at, cod_function *function,
                               cod_node **arguments, size_t count)
{
    cod_list list = {0};

    need_count(k, at, function->name, function->parameter_count, function->parameter_count, count);
    for (size_t i = 0; i < count; i++)
        list = add_argument(k, list, cod_convert(k, arguments[i], function->parameters[i]->type));

    const cod_type *result = function->result;
    cod_node *room = result->form == COD_RECORD ? cod_temporary(k, at, result, COD_IN_FRAME) : NULL;
    cod_node *node = cod_typed(k, COD_CALL, at, result, list.first, room);

    if (function->native && result->form == COD_POINTER)
        node->type = &cod_string;
    if (!function->native) {
        function->called = k->function->repeats = true;
        node->reshapes |= !function->body || function->body->reshapes;
    }
    node->function = function;
    node->effects = true;
    return node;
}

/* NULL for a letter that stands for no one type. */
static const cod_type *type_of_letter(char letter)
{
    static const char numbers[] = "ilqzfd";
    static const cairn_kind kinds[] = {CAIRN_INT32,  CAIRN_INT64,   CAIRN_INT64,
                                       CAIRN_UINT64, CAIRN_FLOAT32, CAIRN_FLOAT64};

    if (strchr(numbers, letter))
        return cod_number(kinds[strchr(numbers, letter) - numbers]);
    if (letter == 's' || letter == 'S')
        return &cod_text;
    return letter == 'a' ? &cod_attributes : NULL;
}

static cod_node *record_argument(cod_checker *k, cod_node *node)
{
    if (node->type->form != COD_ARRAY && node->type->element)
        node = cod_element_of(k, node->at, node, NULL);
    if (!node->type->described)
        refuse(k, node, "an event is a record of a type that the host has given, and this is '%s'",
               named(k, node->type));
    return node;
}

static cod_node *builtin_argument(cod_checker *k, const char *name, char letter, cod_node *node)
{
    const cod_type *type = type_of_letter(letter);

    if (letter == 'r')
        return record_argument(k, node);
    if (letter == 'u')
        return cod_truth(k, node);
    if (strcmp(name, "abs") == 0 && cod_is_real(node->type))
        refuse(k, node, "'abs' would cut this '%s' to an integer; use 'fabs'",
               named(k, node->type));
    if (letter == 'l' && cod_is_real(node->type))
        refuse(k, node, "'%s' takes an integer here, and this is '%s'", name, named(k, node->type));
    node = type ? cod_convert(k, node, type) : cod_flattened(k, node);
    if (!type && node->type->form != COD_POINTER)
        refuse(k, node, "'%s' takes an array here, and this is '%s'", name, named(k, node->type));
    if (strchr("nN", letter) &&
        (node->type->element->form != COD_NUMBER || node->type->element->kind == CAIRN_LONG_DOUBLE))
        refuse(k, node, "'%s' takes an array of integers, floats or doubles, and this is '%s'",
               name, named(k, node->type));
    if (strchr("SNM", letter) && node->type->read_only)
        refuse(k, node, "'%s' writes to this, which is read-only%s", name,
               letter == 'S' ? "; fill an array of char, and assign that" : "");
    return node;
}

/* An integer is promoted as in C, and any other number goes as a double. */
static cod_list add_formatted(cod_checker *k, cod_list list, cod_node **arguments, size_t count)
{
    const cod_node *format = arguments[0];
    size_t used = 1;

    if (format->kind != COD_LITERAL)
        refuse(k, format, "a format must be a string in quotes");
    list = add_argument(k, list, format);
    for (const char *at = format->token->text; (at = strchr(at, '%'));) {
        cod_conversion conversion;
        const char *start = at;

        if (!(at = cod_read_conversion(at + 1, &conversion)))
            refuse(k, format, "snippets do not have the conversion at '%.8s'", start);
        if (conversion.letter == '%')
            continue;
        if (used == count)
            refuse(k, format, "'%.*s' has no argument", (int)(at - start), start);

        cod_node *next = arguments[used++];
        const char *what = cod_format(k->unit, "the argument of '%.*s'", (int)(at - start), start);

        if (strchr("diouxXc", conversion.letter)) {
            cod_whole_number(k, next, what);
            next = cod_convert(k, next, cod_promoted(next->type));
        } else {
            next = cod_convert(k, next, conversion.letter == 's' ? &cod_text : COD_DOUBLE);
        }
        list = add_argument(k, list, next);
    }
    if (used < count)
        refuse(k, arguments[used], "the format has no conversion for this");
    return list;
}

static const cod_type *event_type(cod_checker *k, size_t at, const cod_node *queue)
{
    const cod_unit *unit = k->unit;

    if (queue->kind != COD_CONSTANT || queue->integer >= unit->queue_count ||
        !unit->queues[queue->integer])
        cod_mistake(k->unit, at,
                    "an event's data needs a queue that is a constant, and has a type");
    return cod_pointer_to(k, unit->queues[queue->integer], true);
}

static const cod_type *result_type(cod_checker *k, size_t at, char letter, cod_node **arguments)
{
    switch (letter) {
    case 'v':
        return &cod_void;
    case 'u':
        return &cod_untyped;
    case 's':
        return &cod_string;
    case 'p':
    case '#':
        return arguments[0]->type;
    case '=':
        return arguments[0]->type->element;
    case '+':
        return cod_is_real(arguments[0]->type->element)
                   ? COD_DOUBLE
                   : cod_common(arguments[0]->type->element, COD_LONG);
    case 'e':
        return event_type(k, at, arguments[0]);
    default:
        return type_of_letter(letter);
    }
}

/* What the letters cannot say: a copy keeps its type, and a histogram counts in whole numbers. */
static void check_elements(cod_checker *k, const cod_builtin *builtin, cod_node **arguments)
{
    const char *letters = builtin->signature + 1;
    bool copies = strncmp(letters, "Mm", 2) == 0;

    if (!copies && letters[0] != 'N')
        return;

    const cod_type *to = arguments[0]->type->element;

    if (copies && !cod_same_type(to, arguments[1]->type->element))
        refuse(k, arguments[1], "'%s' takes arrays of one type, and is given '%s' and '%s'",
               builtin->name, named(k, arguments[0]->type), named(k, arguments[1]->type));
    if (copies && to->has_pointers)
        refuse(k, arguments[0], "'%s' holds pointers, so copy it by assignment", named(k, to));
    if (!copies && (cod_is_real(to) || to->size < sizeof(int)))
        refuse(k, arguments[0], "counts are ints or longs, and these are '%s'", named(k, to));
}

cod_node *cod_call_builtin(cod_checker *k, size_t at, const cod_builtin *builtin,
                           cod_node **arguments, size_t count)
{
    const char *letters = builtin->signature + 1;
    size_t least = strcspn(letters, "?"), most = strlen(letters) - (letters[least] == '?');
    const cod_type *common = COD_INT;
    cod_list list = {0};

    need_count(k, at, builtin->name, least, strchr(letters, '.') ? SIZE_MAX : most, count);
    for (size_t i = 0; i < count && arguments[i]->type->form == COD_NUMBER; i++)
        common = cod_common(common, arguments[i]->type);
    for (size_t i = 0; i < count; i++) {
        char letter = letters[i + (i >= least)];

        if (letter == '.') {
            list = add_formatted(k, list, arguments + i, count - i);
            break;
        }
        k->only_reading = strchr("nms", letter) && builtin->signature[0] != 'p';
        arguments[i] = letter == '#' ? cod_convert(k, arguments[i], common)
                                     : builtin_argument(k, builtin->name, letter, arguments[i]);
        k->only_reading = false;
        list = add_argument(k, list, arguments[i]);
    }
    check_elements(k, builtin, arguments);

    cod_node *node = cod_typed(
        k, COD_BUILTIN, at, result_type(k, at, builtin->signature[0], arguments), list.first, NULL);

    node->builtin = builtin;
    node->effects |= strpbrk(letters, "SNM") != NULL;
    node->reshapes |= letters[0] == 'M' && arguments[0]->type->element->has_pointers;
    return node;
}

/* Of two with one name, the one that takes single numbers is for calls that start with one. */
static const cod_builtin *find_builtin(const char *name, bool for_number, cm_guess *guess)
{
    for (size_t i = 0; i < CM_COUNT(tables); i++) {
        for (const cod_builtin *next = tables[i]; next->name; next++) {
            if (guess)
                cm_guess_consider(guess, next->name, strlen(next->name));
            else if (strcmp(next->name, name) == 0 && (for_number || next->signature[1] != '#'))
                return next;
        }
    }
    return NULL;
}

/* Past the last queue is the name of them all. */
static const char *queue_name(const cod_unit *unit, size_t queue)
{
    if (queue == unit->queue_count)
        return "full";
    return unit->queues[queue] ? unit->queues[queue]->name : "anonymous";
}

static bool find_queue(const cod_unit *unit, const char *name, int64_t *queue)
{
    for (size_t i = 0; i <= unit->queue_count; i++) {
        *queue = i < unit->queue_count ? (int64_t)i : COD_ALL_QUEUES;
        if (strcmp(queue_name(unit, i), name) == 0)
            return true;
    }
    return false;
}

/* EVcount_reading() is EVcount(reading_ID), and so on. NULL if the name is not of that form. */
static cod_node *call_on_queue(cod_checker *k, const cod_node *syntax, cod_node **arguments,
                               size_t count)
{
    const char *name = syntax->token->text;

    for (const cod_builtin *next = cod_queue_builtins; next->name; next++) {
        const char *letter = strchr(next->signature, 'q');
        size_t length = strlen(next->name), place = (size_t)(letter - next->signature) - 1;
        int64_t queue;

        if (!letter || strncmp(name, next->name, length) != 0 || name[length] != '_' ||
            !find_queue(k->unit, name + length + 1, &queue))
            continue;
        need_count(k, syntax->at, name, strlen(next->signature) - 2, strlen(next->signature) - 2,
                   count);
        memmove(arguments + place + 1, arguments + place, (count - place) * sizeof *arguments);
        arguments[place] = cod_integer(k, syntax->at, COD_LONG, (uint64_t)queue);
        return cod_call_builtin(k, syntax->at, next, arguments, count + 1);
    }
    return NULL;
}

static _Noreturn void no_such_function(cod_checker *k, const cod_node *syntax)
{
    const cod_unit *unit = k->unit;
    const char *name = syntax->token->text;
    cm_guess guess = {.typed = name};
    size_t cursor = 0;

    if (cod_find(k, name))
        refuse(k, syntax, "'%s' is not a function", name);
    find_builtin(name, false, &guess);
    cod_guess_symbols(k, &guess);
    for (const cod_native *next; unit->host && (next = cm_map_next(&unit->host->natives, &cursor));)
        cm_guess_consider(&guess, next->declaration->name, strlen(next->declaration->name));
    for (size_t i = 0; unit->queue_count && i <= unit->queue_count; i++) {
        for (const cod_builtin *next = cod_queue_builtins; next->name; next++) {
            const char *whole = cod_format(k->unit, "%s_%s", next->name, queue_name(unit, i));

            if (strchr(next->signature, 'q'))
                cm_guess_consider(&guess, whole, strlen(whole));
        }
    }
    refuse(k, syntax, "there is no function '%s' above this, built in or offered by the host%s",
           name, cm_guess_source_hint(&guess));
}

/* A variable does not hide a function: `double sum = sum(x);` means what it says. */
cod_node *cod_check_call(cod_checker *k, const cod_node *syntax)
{
    const char *name = syntax->token->text;
    const cairn_host *host = k->unit->host;
    cod_node **arguments = cod_allocate(k->unit, (COD_MAX_ARGUMENTS + 1) * sizeof *arguments);
    size_t count = 0;

    for (cod_node *next = syntax->a; next; next = next->next) {
        if (count == COD_MAX_ARGUMENTS)
            refuse(k, next, "a call has at most %d arguments", COD_MAX_ARGUMENTS);
        arguments[count++] = cod_check(k, next);
    }
    for (const cod_symbol *symbol = cod_find(k, name); symbol; symbol = symbol->hidden) {
        if (symbol->function)
            return call_function(k, syntax->at, symbol->function, arguments, count);
    }

    const cod_native *native = host ? cm_map_get_name(&host->natives, name) : NULL;
    const cod_builtin *builtin =
        find_builtin(name, count > 0 && arguments[0]->type->form == COD_NUMBER, NULL);

    if (native)
        return call_function(k, syntax->at, (cod_function *)native->declaration, arguments, count);
    if (builtin)
        return cod_call_builtin(k, syntax->at, builtin, arguments, count);

    cod_node *node = call_on_queue(k, syntax, arguments, count);

    if (!node)
        no_such_function(k, syntax);
    return node;
}
