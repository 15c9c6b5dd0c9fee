bin_PROGRAMS += cairn
cairn_SOURCES = \
	tools/cairn/main.c tools/cairn/command.c tools/cairn/command.h \
	tools/cairn/check.c tools/cairn/clean.c tools/cairn/info.c tools/cairn/ls.c \
	tools/cairn/dump.c tools/cairn/dump.h tools/cairn/dump_channel.c tools/cairn/dump_records.c \
	tools/cairn/gateway.c tools/cairn/key.c \
	tools/cairn/topic.c tools/cairn/entries.c tools/cairn/entries.h \
	tools/cairn/stage.c tools/cairn/record.c tools/cairn/relay.c tools/cairn/relay.h \
	tools/cairn/census.c tools/cairn/census.h tools/cairn/csv.c tools/cairn/csv.h \
	tools/cairn/links.c tools/cairn/links.h tools/cairn/show.c tools/cairn/show.h \
	tools/cairn/channels.c tools/cairn/channels.h \
	tools/cairn/overlays.c tools/cairn/overlays.h tools/cairn/graph.c \
	tools/cairn/deploy.c tools/cairn/deploy.h tools/cairn/deploy_channel.c \
	tools/cairn/run/run.c tools/cairn/run/crew.c tools/cairn/run/crew.h \
	tools/cairn/run/node.c tools/cairn/run/node.h tools/cairn/run/ranks.c tools/cairn/run/ranks.h \
	tools/cairn/run/signals.c tools/cairn/run/signals.h \
	tools/cairn/run/supervisor.c tools/cairn/run/supervisor.h \
	tools/cairn/evict.c tools/cairn/top/subscribers.c tools/cairn/top/subscribers.h \
	tools/cairn/top/top.c tools/cairn/top/screen.c tools/cairn/top/screen.h \
	tools/cairn/top/sheet.c tools/cairn/top/sheet.h tools/cairn/top/view.c tools/cairn/top/view.h \
	tools/cairn/text.c tools/cairn/text.h tools/cairn/values.c tools/cairn/values.h
cairn_CPPFLAGS = -D_GNU_SOURCE $(PUBLIC_INCLUDES) $(JANSSON_CFLAGS)
cairn_LDADD = libbench.la libcairn.la $(JANSSON_LIBS) -lm

EXTRA_DIST += tools/quickstart
