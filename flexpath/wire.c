#include "flexpath/wire.h"

#include <pthread.h>

fp_type_set fp_types;

#define TEXT(type, member)                                                                         \
    {                                                                                              \
        .name = #member, .kind = CAIRN_UINT8, .offset = offsetof(type, member),                    \
        .count = sizeof((type *)0)->member                                                         \
    }

static const cairn_field signal_fields[] = {
    FP_FIELD(fp_signal, kind, CAIRN_UINT32),
    FP_FIELD(fp_signal, status, CAIRN_UINT32),
    FP_FIELD(fp_signal, rank, CAIRN_INT64),
    FP_WORD(fp_signal, subscriber),
    FP_WORD(fp_signal, step),
    FP_WORD(fp_signal, count),
    FP_FIELD(fp_signal, text, CAIRN_STRING),
};

#define JOIN_FIELDS                                                                                \
    FP_WORD(fp_join, sought), FP_WORD(fp_join, former), FP_FIELD(fp_join, look, CAIRN_UINT32),     \
        FP_FIELD(fp_join, ranks, CAIRN_UINT32), FP_FIELD(fp_join, flow, CAIRN_UINT32),             \
        FP_FIELD(fp_join, share, CAIRN_UINT32), FP_FIELD(fp_join, look_next, CAIRN_UINT32),        \
        FP_FIELD(fp_join, uncontrolled, CAIRN_UINT32), FP_WORD(fp_join, staged),                   \
        FP_WORD(fp_join, every), FP_WORD(fp_join, not_before),                                     \
        FP_FIELD(fp_join, subscription, CAIRN_STRING), FP_WORD(fp_join, wants_size),               \
        FP_ARRAY(fp_join, wants, CAIRN_UINT8, wants_size), FP_WORD(fp_join, subscriber),           \
        FP_WORD(fp_join, mark), FP_FIELD(fp_join, peer, CAIRN_STRING)

static const cairn_field join_fields[] = {JOIN_FIELDS};

static const cairn_field call_fields[] = {
    JOIN_FIELDS,
    FP_FIELD(fp_call, run, CAIRN_STRING),
    FP_WORD(fp_call, choice),
    FP_WORD(fp_call, again),
    FP_WORD(fp_call, kept),
    FP_WORD(fp_call, first),
    FP_WORD(fp_call, finished),
    FP_WORD(fp_call, announced),
    FP_WORD(fp_call, demanded),
    FP_WORD(fp_call, first_layouts),
};

static const cairn_field welcome_fields[] = {
    FP_WORD(fp_welcome, subscriber),
    FP_WORD(fp_welcome, first),
    FP_WORD(fp_welcome, end),
    FP_FIELD(fp_welcome, ranks, CAIRN_UINT32),
    FP_FIELD(fp_welcome, subscribers, CAIRN_UINT32),
    FP_FIELD(fp_welcome, kept, CAIRN_UINT32),
    FP_FIELD(fp_welcome, writers, CAIRN_UINT32),
    FP_WORD(fp_welcome, resumed),
    FP_WORD(fp_welcome, suggest),
    FP_WORD(fp_welcome, is_over),
    FP_FIELD(fp_welcome, run, CAIRN_STRING),
    FP_FIELD(fp_welcome, stone, CAIRN_STRING),
    FP_WORD(fp_welcome, contacts_size),
    FP_ARRAY(fp_welcome, contacts, CAIRN_UINT8, contacts_size),
    FP_FIELD(fp_welcome, transport, CAIRN_STRING),
};

static const cairn_field notice_fields[] = {
    FP_WORD(fp_notice, subscriber),
    FP_WORD(fp_notice, turn),
    FP_WORD(fp_notice, step),
    FP_FIELD(fp_notice, ended, CAIRN_UINT32),
    FP_FIELD(fp_notice, short_rank, CAIRN_UINT32),
    FP_FIELD(fp_notice, uneven, CAIRN_UINT32),
    FP_FIELD(fp_notice, largest, CAIRN_UINT32),
    FP_WORD(fp_notice, dropped),
    FP_WORD(fp_notice, layouts_size),
    FP_WORD(fp_notice, values_size),
    FP_ARRAY(fp_notice, layouts, CAIRN_UINT8, layouts_size),
    FP_ARRAY(fp_notice, values, CAIRN_UINT8, values_size),
};

static const cairn_field request_fields[] = {
    FP_WORD(fp_request, subscriber),
    FP_WORD(fp_request, turn),
    FP_WORD(fp_request, standing),
    FP_WORD(fp_request, key_words),
    FP_ARRAY(fp_request, keys, CAIRN_UINT64, key_words),
};

static const cairn_field parcel_fields[] = {
    FP_WORD(fp_parcel, turn),
    FP_WORD(fp_parcel, flags),
    FP_WORD(fp_parcel, piece_words),
    FP_ARRAY(fp_parcel, pieces, CAIRN_UINT64, piece_words),
};

static const cairn_field census_fields[] = {
    FP_WORD(fp_census, number),
    FP_WORD(fp_census, partial),
    FP_WORD(fp_census, step),
    FP_WORD(fp_census, memory_bytes),
    FP_WORD(fp_census, log_bytes),
    FP_WORD(fp_census, rows_size),
    FP_ARRAY(fp_census, rows, CAIRN_UINT8, rows_size),
};

static const cairn_field result_fields[] = {
    FP_WORD(fp_parcel, turn),        FP_WORD(fp_parcel, flags),
    FP_WORD(fp_parcel, piece_words), FP_ARRAY(fp_parcel, pieces, CAIRN_UINT64, piece_words),
    FP_WORD(fp_result, status),      FP_FIELD(fp_result, text, CAIRN_STRING),
    FP_WORD(fp_result, size_count),  FP_ARRAY(fp_result, sizes, CAIRN_UINT64, size_count),
    FP_WORD(fp_result, took),        FP_WORD(fp_result, worked),
};

static const cairn_field order_fields[] = {
    FP_FIELD(fp_order, kind, CAIRN_UINT32),
    FP_FIELD(fp_order, flags, CAIRN_UINT32),
    FP_FIELD(fp_order, element, CAIRN_UINT32),
    FP_FIELD(fp_order, place, CAIRN_UINT32),
    FP_WORD(fp_order, subscriber),
    FP_FIELD(fp_order, audience, CAIRN_STRING),
    FP_FIELD(fp_order, name, CAIRN_STRING),
    FP_FIELD(fp_order, from, CAIRN_STRING),
    FP_FIELD(fp_order, with, CAIRN_STRING),
    FP_FIELD(fp_order, where, CAIRN_STRING),
    FP_FIELD(fp_order, snippet, CAIRN_STRING),
    FP_FIELD(fp_order, snippet_name, CAIRN_STRING),
    FP_FIELD(fp_order, function, CAIRN_STRING),
    FP_WORD(fp_order, type_size),
    FP_ARRAY(fp_order, type, CAIRN_UINT8, type_size),
};

static const cairn_field receipt_fields[] = {
    FP_WORD(fp_receipt, status),
    FP_FIELD(fp_receipt, text, CAIRN_STRING),
    FP_WORD(fp_receipt, layouts_size),
    FP_WORD(fp_receipt, values_size),
    FP_ARRAY(fp_receipt, layouts, CAIRN_UINT8, layouts_size),
    FP_ARRAY(fp_receipt, values, CAIRN_UINT8, values_size),
};

static const cairn_field part_fields[] = {
    FP_WORD(fp_part, step),
    FP_WORD(fp_part, layout_version),
    FP_WORD(fp_part, attributes_version),
    FP_WORD(fp_part, values_size),
    FP_ARRAY(fp_part, values, CAIRN_UINT8, values_size),
};

static const cairn_field card_fields[] = {
    TEXT(fp_card, run),
    TEXT(fp_card, host),
    FP_FIELD(fp_card, pid, CAIRN_INT64),
    FP_FIELD(fp_card, started, CAIRN_INT64),
    FP_WORD(fp_card, ranks),
    FP_WORD(fp_card, closed),
    FP_WORD(fp_card, first),
    FP_WORD(fp_card, end),
    FP_WORD(fp_card, readers),
    TEXT(fp_card, stone),
    TEXT(fp_card, contact),
};

/* The number in a name is the version of the protocol, or of the log's format. */
#define MAKE(name)                                                                                 \
    (fp_types.name ? CAIRN_OK                                                                      \
                   : cairn_type_create("cairn_" #name "_1", sizeof(fp_##name), name##_fields,      \
                                       CM_COUNT(name##_fields), &fp_types.name))

static cairn_status make_types(void)
{
    CM_TRY(MAKE(signal));
    CM_TRY(MAKE(join));
    CM_TRY(MAKE(call));
    CM_TRY(MAKE(welcome));
    CM_TRY(MAKE(notice));
    CM_TRY(MAKE(request));
    CM_TRY(MAKE(parcel));
    CM_TRY(MAKE(census));
    CM_TRY(MAKE(result));
    CM_TRY(MAKE(order));
    CM_TRY(MAKE(receipt));
    CM_TRY(MAKE(part));
    return MAKE(card);
}

static void make_types_once(void)
{
    (void)make_types();
}

cairn_status fp_types_init(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, make_types_once);
    return fp_types.card ? CAIRN_OK : cm_fail_memory();
}
