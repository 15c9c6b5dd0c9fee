libcore_la_SOURCES += stones/define/outline.h

libcore_la_SOURCES += stones/define/parcel.c stones/define/parcel.h stones/define/recipe.h
