libcore_la_SOURCES += \
	stones/ends/fill.c stones/ends/fill.h stones/ends/json.h stones/ends/json_from_record.c \
	stones/ends/json_parse.c stones/ends/json_parse.h stones/ends/json_to_record.c
