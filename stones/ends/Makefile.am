libcore_la_SOURCES += \
	stones/ends/end.c stones/ends/end.h stones/ends/sink.c stones/ends/sink.h \
	stones/ends/source.c stones/ends/source.h \
	stones/ends/read_json.c stones/ends/read_records.c \
	stones/ends/write_json.c stones/ends/write_records.c \
	stones/ends/fill.c stones/ends/fill.h stones/ends/json.h stones/ends/json_from_record.c \
	stones/ends/json_parse.c stones/ends/json_parse.h stones/ends/json_to_record.c
