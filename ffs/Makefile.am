pkginclude_HEADERS += ffs/include/cairn/codec.h
pkginclude_HEADERS += ffs/include/cairn/records.h ffs/include/cairn/types.h

libcore_la_SOURCES += \
	ffs/box.c ffs/box.h ffs/box_gap.c ffs/box_tree.c ffs/box_tree.h \
	ffs/codec.h ffs/codec/decode.c ffs/codec/encode.c ffs/codec/plan.c ffs/codec/plan.h \
	ffs/codec/general.h ffs/codec/general_decode.c ffs/codec/general_encode.c \
	ffs/codec/survey.c ffs/codec/survey.h ffs/codec/walk.c ffs/codec/walk.h \
	ffs/codec/workspace.c ffs/codec/workspace.h \
	ffs/convert.h ffs/convert/converter.c ffs/convert/loops.c ffs/convert/loops.h \
	ffs/convert/match.c ffs/convert/moves.c ffs/convert/rule.h ffs/convert/rules.c \
	ffs/convert/arrays.c ffs/convert/graph.c ffs/convert/records.c ffs/convert/run.h \
	ffs/convert/columns.c ffs/convert/values.c \
	ffs/grid.c ffs/grid.h ffs/projection.c ffs/projection.h \
	ffs/hash.c ffs/hash.h \
	ffs/cast.c ffs/cast.h ffs/kernels.c ffs/kernels.h ffs/vectors.h \
	ffs/kind.c ffs/kind.h \
	ffs/number.c ffs/number.h \
	ffs/type.c ffs/type.h ffs/type/build.h ffs/type/cell.h \
	ffs/type/description.c ffs/type/description.h ffs/type/parse.c \
	ffs/type/enum.c ffs/type/fallback.c ffs/type/family.c ffs/type/layout.c ffs/type/native.c \
	ffs/type/set.c ffs/type/shape.c ffs/type/targets.c ffs/type/targets.h \
	ffs/text/scanner.c ffs/text/scanner.h ffs/text/source.c ffs/text/tokens.c ffs/text/tokens.h \
	ffs/attributes.c ffs/attributes.h \
	ffs/converters.c ffs/converters.h \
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

include ffs/text/Makefile.am
