libcore_la_SOURCES += stones/define/outline.c stones/define/outline.h \
	stones/define/outline_parcel.c stones/define/outline_settings.c \
	stones/define/outline_values.c \
	stones/define/yaml_reader.c stones/define/yaml_text.c stones/define/yaml_text.h

libcore_la_SOURCES += stones/define/parcel.c stones/define/parcel.h stones/define/recipe.h

libcore_la_SOURCES += \
	stones/define/actions.c stones/define/define.c stones/define/from_specs.c \
	stones/define/ingredients.c stones/define/makers.c stones/define/makers.h \
	stones/define/recipe.c stones/define/scope.c stones/define/scope.h
