FFS_TESTS = test/ffs/test_box test/ffs/test_codec test/ffs/test_damage test/ffs/test_description \
	test/ffs/test_file test/ffs/test_file_io test/ffs/test_sample test/ffs/test_type
FFS_TESTS += test/ffs/test_attributes test/ffs/test_index test/ffs/test_read_as
FFS_TESTS += test/ffs/test_cast test/ffs/test_kernels
FFS_TESTS += test/ffs/test_convert test/ffs/test_graph test/ffs/test_model test/ffs/test_shape
FFS_TESTS += test/ffs/test_graph_sample
check_PROGRAMS += $(FFS_TESTS)
TESTS += $(FFS_TESTS)

FFS_SUPPORT = test/ffs/support.c test/ffs/support.h test/ffs/values.c test/ffs/values.h
FFS_MODEL = $(FFS_SUPPORT) test/ffs/model.c test/ffs/model.h test/ffs/model_bytes.c
FFS_FILE_SUPPORT = $(FFS_SUPPORT) test/ffs/files.c test/ffs/files.h

test_ffs_test_attributes_SOURCES = test/ffs/test_attributes.c $(FFS_SUPPORT)
test_ffs_test_box_SOURCES = test/ffs/test_box.c $(FFS_SUPPORT)
test_ffs_test_box_LDFLAGS = -Wl,--wrap=malloc
test_ffs_test_codec_SOURCES = test/ffs/test_codec.c $(FFS_SUPPORT)
test_ffs_test_damage_SOURCES = test/ffs/test_damage.c $(FFS_FILE_SUPPORT)
test_ffs_test_description_SOURCES = test/ffs/test_description.c $(FFS_SUPPORT)
test_ffs_test_file_SOURCES = test/ffs/test_file.c $(FFS_FILE_SUPPORT)
test_ffs_test_file_io_SOURCES = test/ffs/test_file_io.c $(FFS_FILE_SUPPORT)
test_ffs_test_file_io_LDFLAGS = -Wl,--wrap=pwritev,--wrap=pread,--wrap=ftruncate
test_ffs_test_kernels_SOURCES = test/ffs/test_kernels.c $(FFS_SUPPORT)
test_ffs_test_index_SOURCES = test/ffs/test_index.c $(FFS_FILE_SUPPORT)
test_ffs_test_convert_SOURCES = test/ffs/test_convert.c $(FFS_SUPPORT)
test_ffs_test_graph_SOURCES = test/ffs/test_graph.c $(FFS_SUPPORT)
test_ffs_test_graph_LDFLAGS = -Wl,--wrap=malloc,--wrap=calloc,--wrap=reallocarray
test_ffs_test_graph_sample_SOURCES = test/ffs/test_graph_sample.c $(FFS_SUPPORT)
test_ffs_test_shape_SOURCES = test/ffs/test_shape.c $(FFS_SUPPORT)
test_ffs_test_model_SOURCES = test/ffs/test_model.c $(FFS_MODEL)
test_ffs_test_read_as_SOURCES = test/ffs/test_read_as.c test/ffs/reading.h $(FFS_FILE_SUPPORT)
test_ffs_test_sample_SOURCES = test/ffs/test_sample.c $(FFS_FILE_SUPPORT)
test_ffs_test_type_SOURCES = test/ffs/test_type.c $(FFS_SUPPORT)

EXTRA_DIST += test/ffs/samples/version-1.records test/ffs/samples/indexed.records
EXTRA_DIST += test/ffs/samples/version-1.records

include test/ffs/text/Makefile.am
EXTRA_DIST += test/ffs/samples/graph.records
