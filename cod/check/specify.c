/* Reads types as C writes them: specifiers, declarators, structures and enums. */
#include "cod/check/checker.h"

enum {
    MAX_MEMBERS = 4096,
    MAX_NESTING = 32, /* of arrays and pointers in one type */
};

/* How often each of C's words for a number's type has been given. */
typedef struct words {
    int is_void, is_bool, is_char, is_short, is_int, is_long, is_float, is_double;
    int is_signed, is_unsigned, all;
} words;

static bool count_word(words *w, const char *text)
{
    const struct {
        const char *text;
        int *count;
    } known[] = {{"int", &w->is_int},       {"double", &w->is_double},     {"long", &w->is_long},
                 {"char", &w->is_char},     {"float", &w->is_float},       {"short", &w->is_short},
                 {"signed", &w->is_signed}, {"unsigned", &w->is_unsigned}, {"void", &w->is_void},
                 {"_Bool", &w->is_bool}};

    for (size_t i = 0; i < CM_COUNT(known); i++) {
        if (strcmp(text, known[i].text) == 0) {
            ++*known[i].count;
            return ++w->all;
        }
    }
    return false;
}

/* NULL if the words do not go together. */
static const cod_type *type_of_words(const words *w)
{
    int sign = w->is_signed + w->is_unsigned;
    int widths = w->is_char + w->is_short + (w->is_long > 0);
    cairn_kind kind = w->is_char    ? CAIRN_INT8
                      : w->is_short ? CAIRN_INT16
                      : w->is_long  ? CAIRN_INT64
                                    : CAIRN_INT32;

    if (w->is_void || w->is_bool || w->is_float)
        return w->all > 1   ? NULL
               : w->is_void ? &cod_void
                            : cod_number(w->is_bool ? CAIRN_BOOL : CAIRN_FLOAT32);
    if (w->is_double)
        return w->all == 1                 ? COD_DOUBLE
               : w->all == 2 && w->is_long ? cod_number(CAIRN_LONG_DOUBLE)
                                           : NULL;
    if (!w->all || sign > 1 || widths > 1 || w->is_long > 2 || w->is_int + w->is_char > 1)
        return NULL;
    if (w->is_char && !sign)
        return cod_number(CAIRN_CHAR);
    return cod_number(w->is_unsigned ? kind + (CAIRN_UINT8 - CAIRN_INT8) : kind);
}

static bool take_qualifier(cod_specifiers *s, const char *text)
{
    bool ignored;
    const struct {
        const char *text;
        bool *flag;
    } known[] = {{"const", &s->is_const},     {"static", &s->is_static}, {"extern", &s->is_extern},
                 {"typedef", &s->is_typedef}, {"param", &s->is_param},   {"inline", &ignored},
                 {"register", &ignored},      {"volatile", &ignored},    {"restrict", &ignored},
                 {"auto", &ignored}};

    for (size_t i = 0; i < CM_COUNT(known); i++) {
        if (strcmp(text, known[i].text) == 0)
            return *known[i].flag = true;
    }
    return false;
}

static const cod_type *find_type(cod_checker *k, const cod_node *word)
{
    static const char *const likely[] = {"int",    "long",  "double", "float",  "char",  "unsigned",
                                         "static", "const", "struct", "return", "param", "else"};
    const char *name = word->token->text;
    cm_guess guess = {.typed = name};

    for (const cod_symbol *symbol = cod_find(k, name); symbol; symbol = symbol->hidden) {
        if (symbol->type)
            return symbol->type;
    }
    if (cod_find(k, cod_tag(k, name)))
        refuse(k, word, "unknown type '%s'; did you mean 'struct %s'?", name, name);
    for (size_t i = 0; i < CM_COUNT(likely); i++)
        cm_guess_consider(&guess, likely[i], strlen(likely[i]));
    cod_guess_symbols(k, &guess);
    refuse(k, word, "unknown type '%s'%s", name, cm_guess_source_hint(&guess));
}

static void add_member(cod_checker *k, cod_type *record, size_t *size, const cod_node *where,
                       const cod_declarator *d)
{
    const char *name = where->token->text;

    if (d->function || d->unsized)
        refuse(k, where,
               d->function ? "a structure cannot hold a function"
                           : "the count of an array in a structure is a constant, or an earlier "
                             "member that is an integer");
    if (cod_find_member(record, name))
        refuse(k, where, "there is already a member '%s'", name);

    const cod_type *type = cod_stored(k, d->type, where);
    size_t offset = cm_round_up(*size, CM_MAX(type->alignment, 1));

    cod_need_size(k, type, where);
    record->members[record->member_count++] = (cod_member){name, offset, .type = type};
    record->alignment = CM_MAX(record->alignment, type->alignment);
    record->has_pointers |= type->has_pointers;
    record->has_references |= cod_holds_references(type);
    *size = offset + type->size;
    if (*size > COD_MAX_OBJECT)
        refuse(k, where, "the structure is too large");
}

static void define_members(cod_checker *k, cod_type *record, const cod_node *syntax)
{
    size_t count = 0, size = 0;

    for (const cod_node *declaration = syntax->a; declaration; declaration = declaration->next) {
        for (const cod_node *next = declaration->b; next; next = next->next)
            count++;
    }
    if (count == 0 || count > MAX_MEMBERS)
        refuse(k, syntax, "a structure has from 1 to %d members", MAX_MEMBERS);
    record->members = cod_allocate(k->unit, count * sizeof *record->members);
    for (const cod_node *declaration = syntax->a; declaration; declaration = declaration->next) {
        cod_specifiers specifiers = cod_specify(k, declaration->a);

        if (!declaration->b)
            refuse(k, declaration, "a member needs a name");
        for (const cod_node *next = declaration->b; next; next = next->next) {
            cod_declarator d = cod_derive(k, &specifiers, next->a, record);

            if (next->b)
                refuse(k, next->b, "a member cannot have an initial value");
            add_member(k, record, &size, next, &d);
        }
    }
    record->size = cm_round_up(size, record->alignment);
}

static const cod_type *specify_struct(cod_checker *k, const cod_node *syntax)
{
    bool tagged = syntax->token->form == FFS_TOKEN_NAME;
    const char *tag = tagged ? cod_tag(k, syntax->token->text) : NULL;
    const cod_symbol *symbol = tagged ? cod_find(k, tag) : NULL;
    cod_type *record = symbol ? (cod_type *)symbol->type : NULL;

    if (record && record->form == COD_RECORD && !syntax->has_body)
        return record;
    if (!record || record->size || record->members || symbol->level != k->level) {
        record = cod_allocate(k->unit, sizeof *record);
        *record = (cod_type){COD_RECORD, .name = tagged ? syntax->token->text : "struct {...}"};
        if (tagged)
            cod_define(k, tag, syntax)->type = record;
    }
    if (syntax->has_body)
        define_members(k, record, syntax);
    return record;
}

static const cod_type *specify_enum(cod_checker *k, const cod_node *syntax)
{
    const char *tag = cod_tag(k, syntax->token->text);
    const cod_symbol *symbol = cod_find(k, tag);
    int64_t value = 0;

    if (!syntax->has_body) {
        if (!symbol || !cod_is_integer(symbol->type))
            refuse(k, syntax, "enum %s has not been defined", syntax->token->text);
        return symbol->type;
    }
    for (const cod_node *next = syntax->a; next; next = next->next, value++) {
        if (next->a)
            value = (int64_t)cod_check_constant(k, next->a, "an enumerator's value")->integer;
        if (value != (int32_t)value)
            refuse(k, next, "an enumerator's value must fit in an int");
        cod_define(k, next->token->text, next)->value =
            cod_integer(k, next->at, COD_INT, (uint64_t)value);
    }
    if (syntax->token->form == FFS_TOKEN_NAME)
        cod_define(k, tag, syntax)->type = COD_INT;
    return COD_INT;
}

cod_specifiers cod_specify(cod_checker *k, const cod_node *specifiers)
{
    cod_specifiers s = {0};
    size_t at = specifiers->at;
    words w = {0};

    for (const cod_node *next = specifiers; next; next = next->next) {
        const char *text = next->token->text;

        if (next->kind == COD_WORD && (count_word(&w, text) || take_qualifier(&s, text)))
            continue;
        if (s.type)
            refuse(k, next, "this is a second type; is a ';' missing before it?");
        s.type = next->kind == COD_STRUCT ? specify_struct(k, next)
                 : next->kind == COD_ENUM ? specify_enum(k, next)
                                          : find_type(k, next);
    }
    if (s.type && w.all)
        cod_mistake(k->unit, at, "this has two types; is a ';' missing?");
    if (!s.type && !(s.type = type_of_words(&w)))
        cod_mistake(k->unit, at, w.all ? "these words do not make a type" : "the type is missing");
    if (s.is_static + s.is_extern + s.is_typedef + s.is_param > 1)
        cod_mistake(k->unit, at, "a declaration is one of static, extern, typedef and param");
    return s;
}

static cod_member *length_member(const cod_type *in_record, const cod_node *count)
{
    cod_member *member = NULL;

    if (in_record && count && count->kind == COD_NAME)
        member = cod_find_member(in_record, count->token->text);
    return member && cod_is_integer(member->type) && member->type->kind != CAIRN_BOOL ? member
                                                                                      : NULL;
}

static cod_member *add_length(cod_checker *k, cod_declarator *d, const cod_node *syntax,
                              cod_node *count)
{
    if (!d->holder) {
        d->holder = cod_allocate(k->unit, sizeof *d->holder);
        d->holder->members = cod_allocate(k->unit, (MAX_NESTING + 1) * sizeof(cod_member));
        d->counts = cod_allocate(k->unit, MAX_NESTING * sizeof *d->counts);
    }

    size_t index = d->holder->member_count++;

    d->counts[index] = count;
    d->holder->members[index] =
        (cod_member){syntax->kind == COD_NAME ? syntax->token->text : "[...]", index * sizeof(long),
                     .type = COD_LONG};
    return &d->holder->members[index];
}

/* The dimensions of one array are behind a pointer if any has a length member. */
static void derive_array(cod_checker *k, cod_declarator *d, const cod_node *syntax,
                         const cod_type *in_record, bool may_vary)
{
    const cod_type *element = cod_stored(k, d->type, syntax);
    cod_member *length = length_member(in_record, syntax->b);
    bool open = element->form == COD_ARRAY && !element->size;
    bool outermost = !syntax->a || syntax->a->kind != COD_ARRAY_OF;
    cod_node *count = length || !syntax->b ? NULL : cod_check(k, syntax->b);

    if (!open)
        cod_need_size(k, element, syntax);
    if (count)
        count = cod_whole_number(k, count, "the count of an array");
    if (count && count->kind != COD_CONSTANT && may_vary) {
        length = add_length(k, d, syntax->b, count);
        count = NULL;
    }
    if (!length && (!count || count->kind != COD_CONSTANT)) {
        d->unsized = true;
        d->type = element;
        return;
    }
    if (count && (int64_t)count->integer <= 0)
        refuse(k, count, "the count of an array must be positive");
    d->type =
        cod_array_of(k, element, count ? count->integer : 0, length, outermost && (length || open));
    if (!d->type)
        refuse(k, syntax, "the array is too large");
}

static size_t nesting(const cod_type *type)
{
    return type->element ? 1 + nesting(type->element) : 0;
}

cod_declarator cod_derive(cod_checker *k, const cod_specifiers *specifiers, cod_node *declarator,
                          const cod_type *in_record)
{
    cod_declarator d = {.type = specifiers->type, .is_const = specifiers->is_const};

    for (; declarator && declarator->kind != COD_NAME; declarator = declarator->a) {
        if (d.function)
            refuse(k, declarator, "snippets do not have pointers to functions");
        if (d.unsized)
            refuse(k, declarator,
                   "only the first count of this array may be variable or left out; pass a "
                   "pointer, and index it as a[i * columns + j]");
        if (d.holder && (declarator->kind != COD_ARRAY_OF || !declarator->b))
            refuse(k, declarator,
                   "an array whose counts vary is a plain variable, with all its counts");
        if (nesting(d.type) == MAX_NESTING)
            refuse(k, declarator, "arrays and pointers nest more than %d deep", MAX_NESTING);
        if (declarator->kind == COD_FUNCTION_OF) {
            d.function = declarator;
        } else if (declarator->kind == COD_ARRAY_OF) {
            derive_array(k, &d, declarator, in_record, specifiers->is_local);
        } else {
            d.type = d.type->form == COD_VOID
                         ? &cod_untyped
                         : cod_pointer_to(k, cod_stored(k, d.type, declarator), d.is_const);
            d.is_const = false;
        }
    }
    d.name = declarator;
    return d;
}

const cod_type *cod_read_type_name(cod_checker *k, const cod_node *declaration)
{
    cod_specifiers specifiers = cod_specify(k, declaration->a);
    cod_declarator d = cod_derive(k, &specifiers, declaration->b, NULL);

    if (d.unsized)
        refuse(k, declaration, "the count of this array must be a constant");
    return d.type;
}
