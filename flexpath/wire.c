#include "flexpath/wire.h"

#include <pthread.h>

fp_type_set fp_types;

#define FIELD(type, member, as)                                                                    \
    {                                                                                              \
        .name = #member, .kind = (as), .offset = offsetof(type, member)                            \
    }
#define WORD(type, member) FIELD(type, member, CAIRN_UINT64)
#define ARRAY(type, member, as, size)                                                              \
    {                                                                                              \
        .name = #member, .kind = (as), .offset = offsetof(type, member), .length = #size           \
    }
#define TEXT(type, member)                                                                         \
    {                                                                                              \
        .name = #member, .kind = CAIRN_UINT8, .offset = offsetof(type, member),                    \
        .count = sizeof((type *)0)->member                                                         \
    }

static const cairn_field signal_fields[] = {
    FIELD(fp_signal, kind, CAIRN_UINT32),
    FIELD(fp_signal, status, CAIRN_UINT32),
    FIELD(fp_signal, rank, CAIRN_INT64),
    WORD(fp_signal, subscriber),
    WORD(fp_signal, step),
    WORD(fp_signal, count),
    FIELD(fp_signal, text, CAIRN_STRING),
};

static const cairn_field join_fields[] = {
    WORD(fp_join, sought),
    WORD(fp_join, former),
    FIELD(fp_join, look, CAIRN_UINT32),
    FIELD(fp_join, ranks, CAIRN_UINT32),
    FIELD(fp_join, flow, CAIRN_UINT32),
    FIELD(fp_join, share, CAIRN_UINT32),
    FIELD(fp_join, look_next, CAIRN_UINT32),
    FIELD(fp_join, uncontrolled, CAIRN_UINT32),
    WORD(fp_join, every),
    FIELD(fp_join, subscription, CAIRN_STRING),
    WORD(fp_join, wants_size),
    ARRAY(fp_join, wants, CAIRN_UINT8, wants_size),
    WORD(fp_join, subscriber),
    WORD(fp_join, mark),
    FIELD(fp_join, peer, CAIRN_STRING),
};

static const cairn_field welcome_fields[] = {
    WORD(fp_welcome, subscriber),
    WORD(fp_welcome, first),
    WORD(fp_welcome, end),
    FIELD(fp_welcome, ranks, CAIRN_UINT32),
    FIELD(fp_welcome, subscribers, CAIRN_UINT32),
    WORD(fp_welcome, resumed),
    FIELD(fp_welcome, run, CAIRN_STRING),
    FIELD(fp_welcome, stone, CAIRN_STRING),
    WORD(fp_welcome, contacts_size),
    ARRAY(fp_welcome, contacts, CAIRN_UINT8, contacts_size),
    FIELD(fp_welcome, transport, CAIRN_STRING),
};

static const cairn_field notice_fields[] = {
    WORD(fp_notice, subscriber),
    WORD(fp_notice, turn),
    WORD(fp_notice, step),
    FIELD(fp_notice, ended, CAIRN_UINT32),
    FIELD(fp_notice, short_rank, CAIRN_UINT32),
    FIELD(fp_notice, uneven, CAIRN_UINT32),
    FIELD(fp_notice, largest, CAIRN_UINT32),
    WORD(fp_notice, dropped),
    WORD(fp_notice, layouts_size),
    WORD(fp_notice, values_size),
    ARRAY(fp_notice, layouts, CAIRN_UINT8, layouts_size),
    ARRAY(fp_notice, values, CAIRN_UINT8, values_size),
};

static const cairn_field request_fields[] = {
    WORD(fp_request, subscriber),
    WORD(fp_request, turn),
    WORD(fp_request, standing),
    WORD(fp_request, key_words),
    ARRAY(fp_request, keys, CAIRN_UINT64, key_words),
};

static const cairn_field parcel_fields[] = {
    WORD(fp_parcel, turn),
    WORD(fp_parcel, flags),
    WORD(fp_parcel, piece_words),
    ARRAY(fp_parcel, pieces, CAIRN_UINT64, piece_words),
};

static const cairn_field census_fields[] = {
    WORD(fp_census, number),
    WORD(fp_census, partial),
    WORD(fp_census, step),
    WORD(fp_census, memory_bytes),
    WORD(fp_census, log_bytes),
    WORD(fp_census, rows_size),
    ARRAY(fp_census, rows, CAIRN_UINT8, rows_size),
};

static const cairn_field result_fields[] = {
    WORD(fp_parcel, turn),        WORD(fp_parcel, flags),
    WORD(fp_parcel, piece_words), ARRAY(fp_parcel, pieces, CAIRN_UINT64, piece_words),
    WORD(fp_result, status),      FIELD(fp_result, text, CAIRN_STRING),
    WORD(fp_result, size_count),  ARRAY(fp_result, sizes, CAIRN_UINT64, size_count),
};

static const cairn_field order_fields[] = {
    FIELD(fp_order, kind, CAIRN_UINT32),
    FIELD(fp_order, flags, CAIRN_UINT32),
    FIELD(fp_order, element, CAIRN_UINT32),
    FIELD(fp_order, place, CAIRN_UINT32),
    WORD(fp_order, subscriber),
    FIELD(fp_order, audience, CAIRN_STRING),
    FIELD(fp_order, name, CAIRN_STRING),
    FIELD(fp_order, from, CAIRN_STRING),
    FIELD(fp_order, with, CAIRN_STRING),
    FIELD(fp_order, where, CAIRN_STRING),
    FIELD(fp_order, snippet, CAIRN_STRING),
    FIELD(fp_order, snippet_name, CAIRN_STRING),
    FIELD(fp_order, function, CAIRN_STRING),
    WORD(fp_order, type_size),
    ARRAY(fp_order, type, CAIRN_UINT8, type_size),
};

static const cairn_field receipt_fields[] = {
    WORD(fp_receipt, status),
    FIELD(fp_receipt, text, CAIRN_STRING),
    WORD(fp_receipt, layouts_size),
    WORD(fp_receipt, values_size),
    ARRAY(fp_receipt, layouts, CAIRN_UINT8, layouts_size),
    ARRAY(fp_receipt, values, CAIRN_UINT8, values_size),
};

static const cairn_field part_fields[] = {
    WORD(fp_part, step),
    WORD(fp_part, layout_version),
    WORD(fp_part, attributes_version),
    WORD(fp_part, values_size),
    ARRAY(fp_part, values, CAIRN_UINT8, values_size),
};

static const cairn_field card_fields[] = {
    TEXT(fp_card, run),
    TEXT(fp_card, host),
    FIELD(fp_card, pid, CAIRN_INT64),
    FIELD(fp_card, started, CAIRN_INT64),
    WORD(fp_card, ranks),
    WORD(fp_card, closed),
    WORD(fp_card, first),
    WORD(fp_card, end),
    WORD(fp_card, readers),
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
