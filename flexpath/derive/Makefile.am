libcore_la_SOURCES += \
	flexpath/derive/book.c flexpath/derive/deploy.c flexpath/derive/deploy.h \
	flexpath/derive/deployer.c flexpath/derive/deployer.h flexpath/derive/derived.h \
	flexpath/derive/engine.c flexpath/derive/engine.h flexpath/derive/entries.c \
	flexpath/derive/entries.h flexpath/derive/file.c flexpath/derive/lay_out.c \
	flexpath/derive/listing.c flexpath/derive/orders.c flexpath/derive/orders.h \
	flexpath/derive/local.c flexpath/derive/obtain.c flexpath/derive/recipe.c \
	flexpath/derive/recipe.h flexpath/derive/registry.c flexpath/derive/sieve.c \
	flexpath/derive/sieve.h flexpath/derive/text.c flexpath/derive/text.h \
	flexpath/derive/worker.c flexpath/derive/workshop.c flexpath/derive/workshop.h
