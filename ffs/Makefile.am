pkginclude_HEADERS += ffs/include/cairn/records.h ffs/include/cairn/types.h

libcore_la_SOURCES += \
	ffs/box.c ffs/box.h ffs/box_copy.c ffs/box_gap.c ffs/box_tree.c ffs/box_tree.h \
	ffs/codec.h ffs/decode.c ffs/encode.c \
	ffs/description.c ffs/description.h ffs/parse.c \
	ffs/hash.c ffs/hash.h \
	ffs/kernels.c ffs/kernels.h ffs/vectors.h \
	ffs/kind.c ffs/kind.h \
	ffs/layout.c ffs/layout.h \
	ffs/plan.c ffs/plan.h \
	ffs/type.c ffs/type.h \
	ffs/text/scanner.c ffs/text/scanner.h ffs/text/source.c ffs/text/tokens.c ffs/text/tokens.h \
	ffs/attributes.c ffs/attributes.h \
	ffs/file.h \
	ffs/file/catalog.c ffs/file/catalog.h \
	ffs/file/format.c ffs/file/format.h \
	ffs/file/frames.c ffs/file/frames.h \
	ffs/file/handle.c ffs/file/handle.h \
	ffs/file/index.c ffs/file/index.h \
	ffs/file/input.c ffs/file/input.h \
	ffs/file/output.c ffs/file/output.h \
	ffs/file/reader.c \
	ffs/file/scratch.c ffs/file/scratch.h \
	ffs/file/survey.c ffs/file/survey.h \
	ffs/file/writer.c

pkginclude_HEADERS += ffs/include/cairn/attributes.h
